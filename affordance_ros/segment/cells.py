"""The foreground as a list of cells, each with its place, normal and colour."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.segment.foreground import Foreground
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.surfaces import RING, Relief
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

HIGH_M = 0.4
"""The clearance of a cell that has no support in view."""
STENCIL = tuple((u, v) for v in range(-2, 3) for u in range(-2, 3) if (u + v) % 2 == 0)
"""Every other cell of five by five. Neighbours share their noise, so the rest add little."""
# Rows of the marks: off its surface beyond doubt; of that surface's colour; the log of its
# height in margins; skin-coloured; beside something excluded; at the range limit; on the
# foreground's rim; how patterned the main surface is.
FIRM, BLENDS, RISE, SKIN, BY_EXCLUDED, AT_RANGE, RIM, PATTERNED, MARKS = range(9)


@dataclass(frozen=True, eq=False)
class Cells:
    """Arrays have a row for each cell, in reading order. The level frame has z up."""

    index: Array
    """(rows, columns) int32: each cell's row in the other arrays, -1 outside the foreground."""
    row: Array
    column: Array
    depth_m: Array
    level: Array
    """(n, 3) points in the level frame."""
    normal: Array
    """(n, 3) in the level frame, facing the camera."""
    tone: Array
    clearance_m: Array
    """Height above the nearest support below."""
    marks: Array
    level_from_camera: Array
    focal: float


def list_cells(
    grid: Grid, foreground: Foreground, relief: Relief, supports: list[Plane], up: Vector
) -> Cells:
    places = np.flatnonzero(foreground.depth_m > 0)
    index = np.full(grid.depth_m.shape, -1, np.int32)
    index.ravel()[places] = np.arange(len(places))
    row = places // grid.depth_m.shape[1]
    column = places - row * grid.depth_m.shape[1]
    z = foreground.depth_m.take(places)
    points = np.stack([grid.ray_x[column] * z, grid.ray_y[row] * z, z], axis=1)
    normals = _normals(np.pad(foreground.depth_m, 2), row, column, points, grid.focal)
    clearance_m = np.full(len(z), HIGH_M, np.float32)
    for plane in supports:
        height_m = height_above(plane, points)
        clearance_m = np.minimum(clearance_m, np.abs(height_m) + (height_m < -0.015))
    tone = grid.tone.reshape(-1, 3).take(places, axis=0)
    inside = (index >= 0).view(np.uint8)
    marks = np.empty((MARKS, len(z)), np.float32)
    marks[FIRM], marks[BLENDS] = foreground.firm.take(places), foreground.blends.take(places)
    rise = (np.abs(relief.height_m.take(places)) + 1e-6) / (relief.margin_m.take(places) + 1e-8)
    marks[RISE], marks[SKIN] = np.log(rise.clip(0.3, 30)), is_skin(tone)
    marks[BY_EXCLUDED] = cv2.dilate((~grid.allowed).view(np.uint8), RING).take(places)
    marks[AT_RANGE] = z > 0.993 * grid.range_m
    marks[RIM] = 1 - cv2.erode(inside, RING).take(places)
    marks[PATTERNED] = np.sqrt(foreground.patterned)
    axes = level_axes(up).astype(np.float32)
    level, normals = points @ axes.T, normals @ axes.T
    return Cells(index, row, column, z, level, normals, tone, clearance_m, marks, axes, grid.focal)


def is_skin(tone: Array) -> Array:
    """Skin of any shade is redder than green and greener than blue, both mildly. So is wood."""
    red, green = tone[..., 1], tone[..., 2]
    return (red > 0.11) & (red < 0.62) & (green > -0.06) & (green < 0.1 + red) & (green < 0.5)


@njit(cache=True, nogil=True, error_model="numpy")
def _normals(padded_m: Array, rows: Array, columns: Array, points: Array, focal: float) -> Array:
    """Fit depth's slope over the stencil, leaving out those beyond a jump."""
    normals = np.empty_like(points)
    for cell in range(len(rows)):
        row, column, z = rows[cell], columns[cell], points[cell, 2]
        jump = 0.006 + 5 * z / focal
        n = su = sv = sd = suu = svv = suv = sud = svd = 0.0
        for u, v in STENCIL:
            d = padded_m[row + 2 + v, column + 2 + u] - z
            if abs(d) < jump:
                n, su, sv, sd = n + 1, su + u, sv + v, sd + d
                suu, svv, suv = suu + u * u, svv + v * v, suv + u * v
                sud, svd = sud + u * d, svd + v * d
        suu, svv, suv = suu - su * su / n + 0.1, svv - sv * sv / n + 0.1, suv - su * sv / n
        sud, svd = sud - su * sd / n, svd - sv * sd / n
        scale = focal / (suu * svv - suv * suv)
        x, y = (sud * svv - svd * suv) * scale, (svd * suu - sud * suv) * scale
        w = -z - (x * points[cell, 0] + y * points[cell, 1]) / z
        unit = 1 / math.sqrt(x * x + y * y + w * w)
        normals[cell, 0], normals[cell, 1], normals[cell, 2] = x * unit, y * unit, w * unit
    return normals
