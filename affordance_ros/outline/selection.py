"""From scored candidates to outlines that do not overlap."""

import cv2
import numpy as np

from affordance_ros.outline.candidates import Candidates, with_unions
from affordance_ros.outline.cues import CROSS, DOUBT, OBJECT, DepthView, nearest
from affordance_ros.outline.features import ON_OBJECT, SURFACE_AROUND, describe
from affordance_ros.runtime.spec import Network
from affordance_ros.segment.outlines import DEPTH, MEASURED, SAME_LOOK, SLACK, measure_looks
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Outlines

LEAST_SCORE = 0.055
SURELY_OBJECT = 0.8
"""Where the map network is this sure and no candidate is chosen, depth decides."""
WHOLENESS = 0.2
"""Real things have more kinds of part than simulated ones, so a larger mask is favoured."""
MAX_OVERLAP = 0.3
TILE_CELLS = 24
LEAST_MEASURED = 0.3
"""With depth on less of its outline, a thing's surface is estimated. This is above the share at
which a segment loses its points, so that no thing falls between the two."""
UNMOVED = np.append(SAME_LOOK[:DEPTH] / 2, [0.01, 2.5, 2.5])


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


def score_candidates(
    found: Candidates, depth: DepthView, maps: Array, patches: Array, scorer: Network
) -> tuple[Candidates, Array, Array]:
    """Score the candidates, and again with the unions of the best. Also their features."""
    count, features = len(found.segment), describe(found, depth, maps, patches)

    def scored() -> Array:
        """A poor mask is better than none, but only where the map shows a thing. A thin thing is
        faint on the map, so less is asked of one with bare surface round it."""
        whole, glass = scorer(features[None], found.shared[None])[0][0].T
        seen = features[:, ON_OBJECT] ** (3 - 1.5 * features[:, SURFACE_AROUND])
        return np.column_stack([whole * seen, glass])

    scores = scored()
    if len(chosen := choose(scores[:, 0], found.shared)) < 2:
        return found, features, scores
    found = with_unions(found, chosen, scores[:, 0])
    if len(found.segment) > count:
        features = np.vstack([features, describe(found.since(count), depth, maps, patches)])
    return found, features, scored()


def paint_chosen(
    found: Candidates, scores: Array, depth: DepthView
) -> tuple[Array, int, tuple[int, ...]]:
    """The chosen candidates as labels on the grid, how many they are, and the labels of glass."""
    chosen, labels = choose(scores[:, 0], found.shared), np.zeros_like(depth.labels)
    inside = labels[found.window]
    for number, index in reversed([*enumerate(chosen, 1)]):
        if found.segment[index]:
            labels[depth.labels == found.segment[index]] = number
        else:
            inside[cv2.resize(found.logits[index], inside.shape[::-1]) > 0] = number
    return labels, len(chosen), tuple((np.flatnonzero(scores[chosen, 1] > 0.5) + 1).tolist())


def examined_and_scenery(depth: DepthView, maps: Array) -> tuple[Array, Array]:
    """All that depth might take for a thing, and the part of it that the map network does not."""
    surface, height_m, margin_m = depth.height_map
    raised = (surface < 0) | (np.abs(height_m) > margin_m) | (depth.labels > 0)
    examined = cv2.dilate((raised | (maps[DOUBT] > 0.25)).view(np.uint8), CROSS).view(bool)
    return examined, examined & (maps[OBJECT] < SURELY_OBJECT)


def make_outlines(
    labels: Array,
    count: int,
    glass: tuple[int, ...],
    examined: Array,
    scenery: Array,
    depth: DepthView,
) -> Outlines:
    """`labels` has `count` objects. The rest is cut into tiles, so that a change in the image
    undoes only the tiles that it is in."""
    rows, columns = (np.arange(size, dtype=np.uint16) // TILE_CELLS for size in labels.shape)
    tile = rows[:, None] * (columns[-1] + 1) + columns + 1
    tiles = int(tile[-1, -1])
    rest = np.where(scenery & ~depth.held, tile, tile + tiles) + count
    labels = np.where(examined & (labels == 0), rest, labels) * depth.grid.allowed
    looks = measure_looks(labels, count + 2 * tiles, depth.grid)
    numbers = np.arange(1, count + tiles + 1)
    lacks_depth = np.isin(numbers, glass) | (looks[: len(numbers), MEASURED] < LEAST_MEASURED)
    return Outlines(labels, numbers <= count, lacks_depth & (numbers <= count), looks, glass)


def still_explained(earlier: Outlines, depth: DepthView) -> Array:
    """The cells that earlier outlines account for: none, if any object has moved or changed."""
    labels = nearest(earlier.labels, depth.labels.shape)
    change = np.abs(measure_looks(labels, len(earlier.looks), depth.grid) - earlier.looks)
    change[np.flatnonzero(earlier.lacks_depth), MEASURED : DEPTH + 1] = 0  # it flickers
    # An outline that others have covered wholly has no looks, then or now.
    moved = (np.nan_to_num(change, nan=np.inf) > UNMOVED).any(axis=1) & (earlier.looks[:, 0] > 0)
    if moved[np.flatnonzero(earlier.is_object)].any():
        return np.zeros(labels.shape, np.uint8)
    fresh = np.append(False, (change < SAME_LOOK).all(axis=1))
    return cv2.dilate(fresh.take(labels).view(np.uint8), SLACK)
