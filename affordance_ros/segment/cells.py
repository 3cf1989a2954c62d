"""The foreground as a list of cells, each with its place, normal and colour."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import level_axes
from affordance_ros.segment import cell_classes
from affordance_ros.segment.foreground import Foreground
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap
from affordance_ros.segment.surfaces import RING
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

HIGH_M = 0.4
"""The clearance of a cell that has no support in view."""
EDGE_CELLS = 4
# Rows of a cell's marks:
#   FIRM       it is clearly off its surface
#   BLENDS     it has that surface's colour
#   RISE       the log of its height, in margins of noise
#   AT_RANGE   it is at the range limit
#   RIM        it is on the foreground's rim
#   PATTERNED  how patterned the main surface is
#   AT_EDGE    it is at the edge of the view
FIRM, BLENDS, RISE, AT_RANGE, RIM, PATTERNED, AT_EDGE, MARKS = range(8)


class Cells(NamedTuple):
    """Arrays have a row for each cell, in reading order. The level frame has z up."""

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
    """(MARKS, n)"""
    number: Array
    """(rows, columns): each cell's row in the other arrays, -1 outside the foreground."""
    level_from_camera: Array
    focal: float


def list_cells(
    grid: Grid, foreground: Foreground, height_map: HeightMap, supports: list[Plane], up: Vector
) -> Cells:
    places, count = foreground.places, len(foreground.places)
    row, column = np.empty((2, count), np.int32)
    depth_m, clearance_m = np.empty((2, count), np.float32)
    level, normal, tone = np.empty((3, count, 3), np.float32)
    marks, axes = np.empty((MARKS, count), np.float32), level_axes(up).astype(np.float32)
    number = np.full(grid.depth_m.shape, -1, np.int32)
    cells = Cells(
        row, column, depth_m, level, normal, tone, clearance_m, marks, number, axes, grid.focal
    )
    planes = np.array([(*plane.normal, plane.offset_m) for plane in supports], np.float32)
    _place(cells, places, foreground.depth_m, grid, planes.reshape(-1, 4))
    _fit_normals(cells, cv2.copyMakeBorder(foreground.depth_m, 2, 2, 2, 2, 0), grid)
    inside = cv2.erode((number >= 0).view(np.uint8), RING)
    _mark(cells, grid, height_map, foreground.kind, foreground.blends, inside)
    np.log(marks[RISE], out=marks[RISE])
    marks[PATTERNED] = math.sqrt(foreground.patterned)
    return cells


@kernel
def _place(cells: Cells, places: Array, map_m: Array, grid: Grid, supports: Array) -> None:
    rows, columns, depth_m, level = cells.row, cells.column, cells.depth_m, cells.level
    clearance_m, number, axes = cells.clearance_m, cells.number, cells.level_from_camera
    ray_x, ray_y, tones, tone = grid.ray_x, grid.ray_y, grid.tone, cells.tone
    for cell in range(len(places)):
        row, column = divmod(np.uint32(places[cell]), np.uint32(len(ray_x)))
        z = map_m[row, column]
        x, y = ray_x[column] * z, ray_y[row] * z
        rows[cell], columns[cell], depth_m[cell], number[row, column] = row, column, z, cell
        for axis in range(3):
            level[cell, axis] = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
            tone[cell, axis] = tones[axis, row, column]
        least = HIGH_M
        for k in range(len(supports)):
            height = supports[k, 0] * x + supports[k, 1] * y + supports[k, 2] * z + supports[k, 3]
            least = min(least, abs(height) if height >= -0.015 else HIGH_M)
        clearance_m[cell] = least


@kernel
def _fit_normals(cells: Cells, padded_m: Array, grid: Grid) -> None:
    """Fit depth's slope over every other cell of five by five, but for those beyond a jump.
    Neighbours share their noise, so the rest would add little."""
    rows, columns, depth_m, normal = cells.row, cells.column, cells.depth_m, cells.normal
    axes, focal = cells.level_from_camera, cells.focal
    ray_x, ray_y, count, width = grid.ray_x, grid.ray_y, len(rows), padded_m.shape[1]
    corner, jump_m = np.empty(count, np.uint32), np.empty(count, np.float32)
    for cell in range(count):
        corner[cell] = rows[cell] * width + columns[cell]
        jump_m[cell] = 0.006 + 5 / focal * depth_m[cell]
    sums, step_m = np.zeros((9, count), np.float32), np.empty(count, np.float32)
    for tap in range(0, 25, 2):
        u, v = np.float32(tap % 5 - 2), np.float32(tap // 5 - 2)
        shifted_m = padded_m.ravel()[tap // 5 * width + tap % 5 :]
        for cell in range(count):
            step_m[cell] = shifted_m[corner[cell]] - depth_m[cell]
        for cell in range(count):
            w = np.float32(abs(step_m[cell]) < jump_m[cell])
            d = w * step_m[cell]
            terms = (w, w * u, w * v, d, w * u * u, w * v * v, w * u * v, d * u, d * v)
            for k in range(9):
                sums[k, cell] += terms[k]
    for cell in range(count):
        share, su, sv, sd = 1 / sums[0, cell], sums[1, cell], sums[2, cell], sums[3, cell]
        uu, vv = sums[4, cell] - su * su * share + 0.1, sums[5, cell] - sv * sv * share + 0.1
        uv = sums[6, cell] - su * sv * share
        ud, vd = sums[7, cell] - su * sd * share, sums[8, cell] - sv * sd * share
        scale = focal / (uu * vv - uv * uv)
        sums[0, cell], sums[1, cell] = (ud * vv - vd * uv) * scale, (vd * uu - ud * uv) * scale
    for cell in range(count):
        x, y = sums[0, cell], sums[1, cell]
        z = -depth_m[cell] - x * ray_x[np.uint32(columns[cell])] - y * ray_y[np.uint32(rows[cell])]
        unit = np.float32(1) / np.sqrt(x * x + y * y + z * z)
        for axis in range(3):
            normal[cell, axis] = (axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z) * unit


@kernel
def _mark(
    cells: Cells, grid: Grid, height_map: HeightMap, kind: Array, blends: Array, inside: Array
) -> None:
    rows, columns, depth_m, marks = cells.row, cells.column, cells.depth_m, cells.marks
    _, height_m, margin_m = height_map
    (top, bottom), (left, right) = _view_limits(grid.depth_m), _view_limits(grid.depth_m.T)
    for cell in range(len(rows)):
        at = row, column = np.uint32(rows[cell]), np.uint32(columns[cell])
        marks[FIRM, cell], marks[BLENDS, cell] = kind[at] == cell_classes.FIRM, blends[at]
        marks[RISE, cell] = min(max((abs(height_m[at]) + 1e-6) / (margin_m[at] + 1e-8), 0.3), 30)
        marks[AT_RANGE, cell] = depth_m[cell] > 0.993 * grid.range_m
        marks[RIM, cell] = not inside[at]
        marks[AT_EDGE, cell] = (row < top) | (row >= bottom) | (column < left) | (column >= right)


@kernel
def _view_limits(depth_m: Array) -> tuple[int, int]:
    """The range of rows that are clear of the view's edge. Registered depth often stops short of
    the image's border, and the view ends where it does."""
    rows, columns = depth_m.shape
    blind = np.zeros(2, np.int64)
    for end in range(2):
        while blind[end] < rows // 8:
            row, seen = rows - 1 - blind[end] if end else blind[end], 0
            for column in range(0, columns, 4):
                seen += depth_m[row, column] > 0
            if seen > 0.05 * -(-columns // 4):
                break
            blind[end] += 1
    return blind[0] + EDGE_CELLS, rows - blind[1] - EDGE_CELLS
