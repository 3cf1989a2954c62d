"""From judged candidates to outlines that do not overlap."""

import cv2
import numpy as np

from affordance_ros.outline.candidates import Candidates, with_unions
from affordance_ros.outline.cues import CROSS, DOUBT, OBJECT, Ground, nearest
from affordance_ros.outline.features import ON_OBJECT, describe
from affordance_ros.runtime.spec import Network
from affordance_ros.segment.assembly import MIN_DEPTH_SHARE
from affordance_ros.segment.drawn import MEASURED, SAME_LOOK, SLACK, measure_looks
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Outlines

LEAST_SCORE = 0.055
SURELY_OBJECT = 0.8
"""Where the glance is this sure and no candidate is chosen, depth decides."""
WHOLENESS = 0.1
"""Real things have more kinds of part than simulated ones, so a larger mask is favoured."""
MAX_OVERLAP = 0.3
TILE_CELLS = 24
UNMOVED = np.append(SAME_LOOK[: MEASURED + 1] / 2, [0.01, 2.5, 2.5])


def choose(scores: Array, shared: Array) -> list[int]:
    """The best first, and then each that is not largely taken already."""
    chosen: list[int] = []
    for index in np.argsort(-scores * shared.diagonal() ** WHOLENESS, kind="stable"):
        if (
            scores[index] > LEAST_SCORE
            and shared[index, chosen].sum() < MAX_OVERLAP * shared[index, index]
        ):
            chosen.append(int(index))
    return chosen


def judge_all(
    found: Candidates, ground: Ground, maps: Array, patches: Array, judge: Network
) -> tuple[Candidates, Array, Array]:
    """Judge the candidates, and again with the unions of the best. Also their features."""
    count, features = len(found.segment), describe(found, ground, maps, patches)

    def judged() -> Array:
        """A poor mask is better than none, but only where the glance sees a thing."""
        verdicts = judge(features[None], found.shared[None])[0][0]
        return np.column_stack([verdicts[:, 0] * features[:, ON_OBJECT] ** 2, verdicts[:, 1]])

    verdicts = judged()
    if len(chosen := choose(verdicts[:, 0], found.shared)) < 2:
        return found, features, verdicts
    found = with_unions(found, chosen, verdicts[:, 0])
    if len(found.segment) > count:
        features = np.vstack([features, describe(found.since(count), ground, maps, patches)])
    return found, features, judged()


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


def the_rest(ground: Ground, maps: Array) -> tuple[Array, Array]:
    """All that depth might take for a thing, and the part of it that the glance does not."""
    surface, height_m, margin_m = ground.height_map
    raised = (surface < 0) | (np.abs(height_m) > margin_m) | (ground.labels > 0)
    examined = cv2.dilate((raised | (maps[DOUBT] > 0.25)).view(np.uint8), CROSS).view(bool)
    return examined, examined & (maps[OBJECT] < SURELY_OBJECT)


def make_outlines(
    labels: Array, clear: Array, examined: Array, scenery: Array, ground: Ground
) -> Outlines:
    """The rest is cut into tiles, so that a change undoes only its own."""
    rows, columns = (np.arange(size, dtype=np.uint16) // TILE_CELLS for size in labels.shape)
    tiles = rows[:, None] * (columns[-1] + 1) + columns + 1
    count = int(tiles[-1, -1])
    rest = np.where(scenery & ~ground.held, tiles, tiles + count) + len(clear)
    labels = np.where(examined & (labels == 0), rest, labels) * ground.grid.allowed
    looks = measure_looks(labels, len(clear) + 2 * count, ground.grid)
    is_object, lacks_depth = np.zeros((2, len(clear) + count), bool)
    is_object[: len(clear)] = True
    lacks_depth[is_object] = clear | (looks[: len(clear), MEASURED] < MIN_DEPTH_SHARE)
    return Outlines(
        labels, is_object, lacks_depth, looks, tuple((np.flatnonzero(clear) + 1).tolist())
    )


def still_explained(earlier: Outlines, ground: Ground) -> Array:
    """The cells that earlier outlines account for: none, if any object has moved or changed."""
    labels = nearest(earlier.labels, ground.labels.shape)
    change = np.abs(measure_looks(labels, len(earlier.looks), ground.grid) - earlier.looks)
    change[np.flatnonzero(earlier.lacks_depth), MEASURED : MEASURED + 2] = 0  # it flickers
    # An outline that others have covered wholly has no looks, then or now.
    moved = (np.nan_to_num(change, nan=np.inf) > UNMOVED).any(axis=1) & (earlier.looks[:, 0] > 0)
    if moved[np.flatnonzero(earlier.is_object)].any():
        return np.zeros(labels.shape, np.uint8)
    fresh = np.append(False, (change < SAME_LOOK).all(axis=1))
    return cv2.dilate(fresh.take(labels).view(np.uint8), SLACK)
