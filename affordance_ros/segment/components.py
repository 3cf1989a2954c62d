"""The connected components of a mask: how large each is, and what its outline meets."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cell_classes import COLOURED, FIRM, PLAIN
from affordance_ros.types.basic import Array

LOW_M = 0.04
AROUND = np.array([(-2, 0), (2, 0), (0, -2), (0, 2)])
SIZE, HOLES, FIRMS, COLOUREDS, OUTLINE, LOW, TALL, ODD, VOID, LENGTH, WIDTH, AREA, SUMS = range(13)


class Components(NamedTuple):
    """From `size` on, a value for each component, counted in cells. Spot 0 is empty."""

    places: Array
    """The flat index of each cell in the mask."""
    of_place: Array
    size: Array
    holes: Array
    firm: Array
    coloured: Array
    outline: Array
    low: Array
    """How much of the outline meets a low object."""
    tall: Array
    odd: Array
    """How much of the outline meets no object, and yet not the surface's usual colour."""
    void: Array
    """How much of the outline leaves the surface: at its edge, or the view's."""
    length_m: Array
    width_m: Array
    area_m2: Array

    def cells(self, chosen: Array) -> Array:
        """The flat indices of the chosen components' cells."""
        return self.places[chosen.take(self.of_place)]


def find_components(
    mask: Array, objects: Array, kind: Array, height_m: Array, depth_m: Array, focal: float
) -> Components:
    count, components = cv2.connectedComponents(mask.view(np.uint8))
    places = np.flatnonzero(mask)
    sums = _survey(components, count, places, (objects, kind, height_m, depth_m), focal)
    return Components(places, components.take(places), *sums.T)


@kernel
def _survey(components: Array, count: int, places: Array, maps: tuple, focal: float) -> Array:
    objects, kind, height_m, depth_m = maps
    sums, moments = np.zeros((count, SUMS)), np.zeros((count, 6))
    rows, columns = components.shape
    for place in places:
        at = row, column = divmod(np.uint32(place), np.uint32(columns))
        component, own_m = np.uint32(components[at]), depth_m[at]
        y, x = np.float64(row), np.float64(column)
        counts = (True, own_m == 0, kind[at] == FIRM, kind[at] == COLOURED)
        terms = (np.float64(own_m), y, x, y * y, y * x, x * x)
        for k in range(4):
            sums[component, SIZE + k] += counts[k]
        for k in range(6):
            moments[component, k] += terms[k]
        # Two cells out, past the blur of the component's own edge.
        for side in range(4):
            r, c = row + AROUND[side, 0], column + AROUND[side, 1]
            to = np.uint32(r), np.uint32(c)
            if to[0] >= rows or to[1] >= columns:
                sums[component, OUTLINE] += 1
                sums[component, VOID] += 1
            elif components[to] != component:
                tall = abs(height_m[to]) > LOW_M
                void = (depth_m[to] == 0) | ((own_m > 0) & (abs(depth_m[to] - own_m) > 0.05))
                thing, bare = objects[to], not objects[to]
                meets = (True, thing & (not tall), thing & tall, bare & (kind[to] != PLAIN))
                for k in range(4):
                    sums[component, OUTLINE + k] += meets[k]
                sums[component, VOID] += bare & void
    for label in range(1, count):
        size = sums[label, SIZE]
        cell_m = moments[label, 0] / max(size - sums[label, HOLES], 1) / focal
        y, x = moments[label, 1] / size, moments[label, 2] / size
        yy, xx = moments[label, 3] / size - y * y, moments[label, 5] / size - x * x
        split = math.sqrt((yy - xx) ** 2 + 4 * (moments[label, 4] / size - x * y) ** 2)
        sums[label, LENGTH] = cell_m * math.sqrt(6 * max(yy + xx + split, 0) + 1)
        sums[label, WIDTH] = cell_m * math.sqrt(6 * max(yy + xx - split, 0) + 1)
        sums[label, AREA] = size * cell_m**2
    return sums
