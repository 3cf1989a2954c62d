"""What depth and colour show at each cell, in the form that the two small networks take."""

from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.segment.bodies import body_cells
from affordance_ros.segment.grid import Grid, make_grid
from affordance_ros.segment.height_map import HeightMap, measure_heights
from affordance_ros.segment.oversegmentation import USUAL_UP
from affordance_ros.segment.surfaces import find_surfaces
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Segmentation

VERSION = 1
"""Raise it when a cue or a feature of a candidate changes its meaning."""
CUES, PATCH_CHANNELS = 12, 768
CELLS_PER_PATCH = 4
# The maps: the probabilities of an object, its edge, a mistake by depth, and glass.
OBJECT, EDGE, DOUBT, CLEAR, MAPS = range(5)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class DepthView(NamedTuple):
    """A frame on the grid, with the answer of depth alone."""

    grid: Grid
    height_map: HeightMap
    labels: Array
    up: Vector
    held: Array
    """bool: the segments that a person touches. No network here has learnt what a hand leaves
    visible of a thing, so these never become scenery."""


def view_depth(
    frame: Frame, found: Segmentation, bodies: Bodies | None, range_m: float
) -> DepthView:
    assert found.labels is not None
    grid = make_grid(frame, range_m)
    grid = grid._replace(allowed=~body_cells(frame, bodies, grid).taken)
    labels = nearest(found.labels, grid.depth_m.shape)
    height_map = measure_heights(grid, find_surfaces(grid, frame.up))
    held = np.take([False, *(own.touched_by_body for own in found.segments)], labels)
    return DepthView(grid, height_map, labels, found.up or USUAL_UP, held)


def nearest(image: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(image, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def borders(labels: Array) -> Array:
    return cv2.dilate(labels, CROSS) != cv2.erode(labels, CROSS)


def soft(values: Array, half: float) -> Array:
    """Squash to within 1, with `half` going to a half."""
    return values / (np.abs(values) + half)


def dense_cues(depth: DepthView, patches: tuple[int, ...]) -> Array:
    """(CUES, rows, columns) float32, with `CELLS_PER_PATCH` rows and columns to a patch."""
    grid, (surface, height_m, margin_m), labels, *_ = depth
    shape = CELLS_PER_PATCH * patches[0], CELLS_PER_PATCH * patches[1]
    depth_m, height_m, margin_m, labels = (
        nearest(own, shape) for own in (grid.depth_m, height_m, margin_m, labels)
    )
    measured = (depth_m > 0).astype(np.float32)
    inverse = measured / np.maximum(depth_m, 0.05)

    def bulge_m(cells: int) -> Array:
        """How far a cell is before those round it. Inverse depth is linear on a plane."""
        sums, counts = (cv2.blur(own, (cells, cells)) for own in (inverse, measured))
        return (inverse - sums / (counts + 1e-6)) * depth_m**2

    light = grid.tone[0]
    seam = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((3, 3)))
    light, seam, red, green = (
        cv2.resize(cv2.blur(own, (2, 2)), shape[::-1]) for own in (light, seam, *grid.tone[1:])
    )
    hue = sum(cv2.morphologyEx(own, cv2.MORPH_GRADIENT, CROSS) for own in (red, green))
    cues = (
        measured,
        measured * np.log(np.maximum(depth_m, 0.05)) / 2,
        soft(bulge_m(3), 0.004),
        soft(bulge_m(13), 0.015),
        soft(height_m / (margin_m + 1e-4), 2),
        soft(height_m, 0.08),
        nearest(surface, shape) < 0,
        labels > 0,
        borders(labels),
        soft(light - cv2.blur(light, (5, 5)), 0.2),
        soft(seam, 0.1),
        soft(np.asarray(hue), 0.2),
    )
    return np.array(cues, np.float32)
