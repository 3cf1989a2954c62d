"""The foreground as a list of cells, each with its place, normal and colour."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.segment.foreground import Foreground
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

HIGH_M = 0.4
"""The clearance of a cell that has no support in view."""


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
    firm: Array
    level_from_camera: Array
    focal: float


def list_cells(grid: Grid, foreground: Foreground, supports: list[Plane], up: Vector) -> Cells:
    places = np.flatnonzero(foreground.depth_m > 0)
    row, column = np.divmod(places, grid.depth_m.shape[1])
    index = np.full(grid.depth_m.shape, -1, np.int32)
    index.ravel()[places] = np.arange(len(places))
    z = foreground.depth_m.take(places)
    points = np.stack([grid.ray_x[column] * z, grid.ray_y[row] * z, z], axis=1)
    normals = _normals(foreground.depth_m, row, column, points, grid.focal)
    clearance_m = np.full(len(z), HIGH_M, np.float32)
    for plane in supports:
        height_m = height_above(plane, points)
        np.minimum(clearance_m, np.abs(height_m), out=clearance_m, where=height_m > -0.015)
    axes = level_axes(up).astype(np.float32)
    return Cells(
        index,
        row,
        column,
        z,
        points @ axes.T,
        normals @ axes.T,
        grid.tone.reshape(-1, 3).take(places, axis=0),
        clearance_m,
        foreground.firm.take(places),
        axes,
        grid.focal,
    )


@njit(cache=True, nogil=True)
def _normals(depth_m: Array, rows: Array, columns: Array, points: Array, focal: float) -> Array:
    """Fit depth's slope over five by five cells, leaving out those beyond a jump."""
    normals = np.empty_like(points)
    for cell in range(len(rows)):
        row, column, z = rows[cell], columns[cell], points[cell, 2]
        jump = 0.006 + 5 * z / focal
        n = su = sv = sd = suu = svv = suv = sud = svd = 0.0
        for v in range(max(-2, -row), min(3, depth_m.shape[0] - row)):
            for u in range(max(-2, -column), min(3, depth_m.shape[1] - column)):
                d = depth_m[row + v, column + u] - z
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
