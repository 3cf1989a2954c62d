"""From judged candidates to outlines that do not overlap."""

import cv2
import numpy as np

from affordance_ros.outline.candidates import Candidates
from affordance_ros.outline.cues import CROSS, DOUBT, OBJECT, Ground, nearest
from affordance_ros.segment.assembly import MIN_DEPTH_SHARE
from affordance_ros.segment.drawn import MEASURED, SAME_LOOK, draw, measure_looks
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Outlines

LEAST_SCORE = 0.12
SURELY_OBJECT = 0.7
"""Where the glance is this sure and no candidate is chosen, depth decides."""
MAX_OVERLAP = 0.3
TILE_CELLS = 24
UNMOVED = np.append(SAME_LOOK[: MEASURED + 1] / 2, [0.01, 2.5, 2.5])


def choose(scores: Array, shared: Array) -> list[int]:
    """The best first, and then each that is not largely taken already."""
    chosen: list[int] = []
    for index in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > LEAST_SCORE)]:
        if shared[index, chosen].sum() < MAX_OVERLAP * shared[index, index]:
            chosen.append(int(index))
    return chosen


def paint_chosen(found: Candidates, verdicts: Array, ground: Ground) -> tuple[Array, Array]:
    """The chosen candidates as labels on the grid, and whether each is glass."""
    chosen, labels = choose(verdicts[:, 0], found.shared), np.zeros_like(ground.labels)
    inside = labels[found.window]
    for number, index in reversed([*enumerate(chosen, 1)]):
        if found.segment[index]:
            labels[ground.labels == found.segment[index]] = number
        else:
            inside[cv2.resize(found.logits[index], inside.shape[::-1]) > 0] = number
    return labels, verdicts[chosen, 1] > 0.5


def scenery_of(ground: Ground, maps: Array) -> Array:
    """All that depth might take for a thing, and the glance does not."""
    surface, height_m, margin_m = ground.relief
    raised = (surface < 0) | (np.abs(height_m) > margin_m) | (ground.labels > 0)
    raised |= maps[DOUBT] > 0.25
    return cv2.dilate(raised.view(np.uint8), CROSS).view(bool) & (maps[OBJECT] < SURELY_OBJECT)


def make_outlines(labels: Array, clear: Array, scenery: Array, ground: Ground) -> Outlines:
    """Scenery is cut into tiles, so that a change undoes only its own."""
    rows, columns = (np.arange(size, dtype=np.uint16) // TILE_CELLS for size in labels.shape)
    tiles = rows[:, None] * (columns[-1] + 1) + columns + len(clear) + 1
    labels = np.where(scenery & ~ground.held & (labels == 0), tiles, labels) * ground.grid.allowed
    looks = measure_looks(labels, int(tiles[-1, -1]), ground.grid)
    is_object = np.arange(len(looks)) < len(clear)
    lacks_depth = is_object & (looks[:, MEASURED] < MIN_DEPTH_SHARE)
    lacks_depth[is_object] |= clear
    return Outlines(labels, is_object, lacks_depth, looks)


def still_explained(earlier: Outlines, ground: Ground) -> Array:
    """The cells that earlier outlines account for: none, if any object has moved or changed."""
    labels = nearest(earlier.labels, ground.labels.shape)
    change = np.abs(measure_looks(labels, len(earlier.looks), ground.grid) - earlier.looks)
    change[earlier.lacks_depth, MEASURED : MEASURED + 2] = 0  # their depth flickers
    return (draw(earlier, ground.grid).owner > 0) & (change < UNMOVED)[earlier.is_object].all()
