"""From labelled cells back to labelled pixels."""

import numpy as np
from numba import njit

from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array


def paint_pixels(labels: Array, grid: Grid, depth_m: Array) -> Array:
    """uint16 labels at full size. At a depth edge, a pixel follows the cell nearest in depth."""
    pixels = np.zeros(depth_m.shape, np.uint16)
    depth_m = np.require(depth_m, requirements="CW")
    _paint(labels.astype(np.uint16), grid.depth_m, grid.stride, depth_m, pixels)
    return pixels


@njit(cache=True, nogil=True)
def _paint(labels: Array, cell_depth_m: Array, stride: int, depth_m: Array, pixels: Array) -> None:
    rows, columns = labels.shape
    for row in range(rows):
        up, down = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            left, right = max(column - 1, 0), min(column + 1, columns - 1)
            own, own_m = labels[row, column], cell_depth_m[row, column]
            near = (
                labels[up, column] | labels[down, column] | labels[row, left] | labels[row, right]
            )
            if not own | near:
                continue
            for v in range(row * stride, (row + 1) * stride):
                for u in range(column * stride, (column + 1) * stride):
                    label, z = own, depth_m[v, u]
                    gap = abs(z - own_m)
                    if gap > 0.01 * z:
                        for r, c in ((up, column), (down, column), (row, left), (row, right)):
                            if abs(z - cell_depth_m[r, c]) < gap:
                                label, gap = labels[r, c], abs(z - cell_depth_m[r, c])
                    pixels[v, u] = label


def fill_holes(labels: Array, depth_m: Array, allowed: Array) -> None:
    """Give an object the cells without depth that lie between two of its own, in place."""
    missing = (depth_m == 0) & allowed
    _fill_runs(labels.ravel(), missing.ravel(), labels.shape[1])


@njit(cache=True, nogil=True)
def _fill_runs(labels: Array, missing: Array, columns: int) -> None:
    for start in range(len(labels)):
        if labels[start] == 0:
            continue
        for step, stop in ((1, start - start % columns + columns), (columns, len(labels))):
            end = start + step
            while end < stop and labels[end] == 0 and missing[end]:
                end += step
            if end < stop and labels[end] == labels[start]:
                for place in range(start + step, end, step):
                    labels[place] = labels[start]
