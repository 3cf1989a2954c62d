"""The cells that may belong to objects: those off every surface, in an outline, or on a blade."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.segment.cell_classes import COLOURED, FIRM, PLAIN, SHADED, classify, lifted
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap
from affordance_ros.segment.outlines import SLACK, GridOutlines, missed_cells
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import Surface
from affordance_ros.types.basic import Array

MAX_PATTERNED = 0.14
MAX_HANDLE_HEIGHT_M = 0.04
MAX_BLADE_LENGTH_M = 0.3
BLADE_WIDTH_M = (0.004, 0.05)


@dataclass(frozen=True, eq=False)
class Foreground:
    places: Array
    """The flat indices of its cells, in order."""
    depth_m: Array
    """(rows, columns), 0 elsewhere. A blade without depth gets its surface's."""
    kind: Array
    """Each cell's class, from `cell_classes`."""
    blends: Array
    """bool: has the colour of the surface behind it, or of a shadow on that."""
    usual_tone: Array
    """(3,) of the surfaces as a whole."""
    patterned: float
    """The share of the largest surface that is not of its usual colour."""


def find_foreground(
    grid: Grid, surfaces: list[Surface], height_map: HeightMap, outlines: GridOutlines | None = None
) -> Foreground:
    kind, blends, usual = classify(grid, height_map)
    chosen, depth_m = lifted(kind, height_map, grid.depth_m), grid.depth_m.copy()
    counts = np.bincount(kind[::3, ::3][height_map.surface[::3, ::3] == 0], minlength=FIRM)
    patterned = (counts[COLOURED] + counts[SHADED] / 4) / max(counts[PLAIN:FIRM].sum(), 1)
    if patterned < MAX_PATTERNED:
        _add_blades(chosen, depth_m, kind, grid, surfaces, height_map)
    chosen &= grid.allowed & (depth_m > 0)
    if outlines:
        chosen |= missed_cells(outlines, chosen)
    depth_m *= chosen & (depth_m < grid.range_m)
    seen = usual[::3, ::3][kind[:: 3 * BLOCK, :: 3 * BLOCK] == PLAIN]
    usual_tone = np.sort(seen, axis=0)[len(seen) // 2] if len(seen) else usual[0, 0]
    return Foreground(np.flatnonzero(depth_m > 0), depth_m, kind, blends, usual_tone, patterned)


def _add_blades(
    chosen: Array,
    depth_m: Array,
    kind: Array,
    grid: Grid,
    surfaces: list[Surface],
    height_map: HeightMap,
) -> None:
    """A blade is too flat for depth. It is a strip of another colour that meets a low object."""
    flat = ((kind == COLOURED) | ((kind == SHADED) & (depth_m == 0))) & ~chosen
    _, strips, boxes, _ = cv2.connectedComponentsWithStats(flat.view(np.uint8))
    beside_m = cv2.dilate(np.abs(height_map.height_m) * (kind == FIRM), SLACK)
    for number in np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] >= 12) + 1:
        x, y, width, height, _ = boxes[number]
        cells = np.argwhere(strips[y : y + height, x : x + width] == number) + np.array([y, x])
        at = rows, columns = tuple(cells.T)
        surface = surfaces[height_map.surface[at][0]]
        if not 0 < beside_m[at].max() < MAX_HANDLE_HEIGHT_M:
            continue
        nx, ny, nz = surface.plane.normal
        facing = -(nx * grid.ray_x[columns] + ny * grid.ray_y[rows] + nz)
        surface_m = surface.plane.offset_m / np.maximum(facing, 1e-3)
        sides = np.sqrt(12 * np.linalg.eigvalsh(np.cov(cells.T)).clip(0) + 1)
        width_m, length_m = sides * surface_m.mean() / grid.focal
        is_strip = BLADE_WIDTH_M[0] < width_m < min(BLADE_WIDTH_M[1], length_m / 2)
        holes = depth_m[at] == 0
        within = (surface.reach[rows // BLOCK, columns // BLOCK] == 2).all()
        if is_strip and length_m < MAX_BLADE_LENGTH_M and within:
            chosen[at], depth_m[at] = True, np.where(holes, surface_m, depth_m[at])
