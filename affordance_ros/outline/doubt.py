"""Where depth's answer is in doubt, and which of those doubts the maps settle without SAM."""

from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.outline.cues import CLEAR, DOUBT, EDGE, OBJECT, DepthView
from affordance_ros.types.basic import Array

LEAST_DOUBT = 0.6
CERTAIN = 4.0
"""A doubt that is serious even on a strip two cells wide."""
MISSED_WEIGHT = 1.3
"""What depth misses is often thin, and so faint on the maps."""
# Probabilities of an object. A segment with a mean under STRAY is scenery, and a cell under BLANK
# may be. The cells over SEEN form blobs, and a blob with MIN_CELLS over SURE may be
# a thing; if its mean is over SURE, it is one.
STRAY, BLANK, SEEN, SURE = 0.1, 0.3, 0.4, 0.6
MIN_CELLS, MAX_CELLS = 15, 1500
MAX_EDGE = MAX_CLEAR = 0.3
LEAST_MEASURED, LEAST_BARE = 0.5, 0.7


class LoneThings(NamedTuple):
    """The blobs of the object map that have no edge inside, and so are at most one thing each."""

    labels: Array
    """On the grid, 0 for none."""
    sure: Array
    """By label: the map alone is evidence enough of a thing."""
    solid: Array
    """By label: it is sure, opaque and has depth. The others need SAM's finer outline."""
    on_surface: Array
    """By label: a bare surface shows nearly all round it."""

    def added_to(self, labels: Array, count: int, chosen: Array) -> tuple[Array, int]:
        """`labels`, which end at `count`, with the chosen things after them; and the new count."""
        chosen = np.append(False, chosen[1:])
        numbers = ((count + np.cumsum(chosen)) * chosen).astype(np.uint16)
        return np.where(labels, labels, numbers.take(self.labels)), count + int(chosen.sum())

    def missed_by(self, labels: Array) -> Array:
        """By label: it lies alone on a surface, and yet `labels` have nothing there."""
        return self.on_surface & _mean_exceeds(self.labels, labels == 0, 0.9, len(self.sure))


def weigh_doubt(maps: Array, depth: DepthView, lone: LoneThings) -> Array:
    """A lone thing that depth has missed counts however thin it is."""
    doubt = maps[DOUBT] * np.where(depth.labels, np.float32(1), np.float32(MISSED_WEIGHT))
    doubt[lone.missed_by(depth.labels).take(lone.labels)] = CERTAIN
    return doubt


def serious(doubt: Array) -> Array:
    return cv2.blur(doubt, (9, 9)) > LEAST_DOUBT


def find_scenery(maps: Array, depth: DepthView) -> tuple[Array, Array]:
    """The cells of depth's segments that are furniture or a swell in the table, and all the cells
    where there is nothing for SAM to find."""
    labels = depth.labels
    stray = ~_mean_exceeds(labels, maps[OBJECT], STRAY, 1).take(labels) & (labels > 0)
    blank = grown(maps[OBJECT], 1) < BLANK
    return stray | (blank & (labels > 0) & (maps[DOUBT] > BLANK)), stray | blank


def find_lone_things(maps: Array, depth: DepthView) -> LoneThings:
    seen = (maps[OBJECT] > SEEN).view(np.uint8)
    count, labels = cv2.connectedComponents(seen, ltype=cv2.CV_16U)
    lone = np.bincount(labels[maps[OBJECT] > SURE], minlength=count) >= MIN_CELLS
    lone[labels[(grown(1 - seen, 5) == 0) & (maps[EDGE] > MAX_EDGE)]] = False
    labels *= lone.take(labels)
    sure = _mean_exceeds(labels, maps[OBJECT], SURE, count)
    solid = sure & _mean_exceeds(labels, depth.grid.depth_m > 0, LEAST_MEASURED, count)
    solid &= np.bincount(labels.ravel(), None, count) < MAX_CELLS
    solid &= ~_mean_exceeds(labels, maps[CLEAR], MAX_CLEAR, count)
    _, height_m, margin_m = depth.height_map
    ring = grown(labels, 4) * (grown(labels, 2) == 0)
    bare = (height_m != 0) & (np.abs(height_m) < 2 * margin_m)
    on_surface = _mean_exceeds(ring, bare, LEAST_BARE, count)
    on_surface[0] = False
    return LoneThings(labels, sure, solid, on_surface)


def grown(image: Array, cells: int) -> Array:
    return cv2.dilate(image, np.ones((2 * cells + 1, 2 * cells + 1), np.uint8))


def _mean_exceeds(labels: Array, values: Array, limit: float, count: int) -> Array:
    """For each label; there are at least `count`."""
    return np.bincount(labels.ravel(), values.ravel() - limit, count) > 0
