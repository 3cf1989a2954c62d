"""From labelled cells back to labelled pixels."""

import numpy as np
from numba import njit

from affordance_ros.segment.grid import Grid
from affordance_ros.segment.surfaces import Relief
from affordance_ros.types.basic import Array


def paint_pixels(labels: Array, grid: Grid, depth_m: Array) -> Array:
    """uint16 labels at full size. At a depth edge, a pixel follows the cell nearest in depth."""
    pixels = np.zeros(depth_m.shape, np.uint16)
    depth_m = np.require(depth_m, requirements=("C", "W"))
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


def fill_gaps(labels: Array, grid: Grid, relief: Relief, surface_tone: Array) -> None:
    """Give an object, in place, the cells between two of its own that have no depth, and those
    that it encloses and that have its colour or any height: a plate's floor is like the table."""
    votes = np.zeros(labels.size, np.uint8)
    raised = relief.height_m > 0.5 * relief.margin_m
    flat = (grid.depth_m.ravel(), grid.tone.reshape(-1, 3), grid.allowed.ravel(), raised.ravel())
    _fill_runs(labels.ravel(), labels.shape[1], flat, surface_tone, votes)


@njit(cache=True, nogil=True)
def _fill_runs(labels: Array, columns: int, flat: tuple, surface_tone: Array, votes: Array) -> None:
    depth_m, tone, allowed, raised = flat
    filled = labels.copy()
    for start in range(len(labels)):
        if labels[start] == 0:
            continue
        for step, stop in ((1, start - start % columns + columns), (columns, len(labels))):
            end, measured = start + step, 0
            while end < stop and labels[end] == 0 and allowed[end]:
                end, measured = end + step, measured + (depth_m[end] > 0)
            if end >= stop or labels[end] != labels[start]:
                continue
            for place in range(start + step, end, step):
                to_object = to_surface = 0.0
                for channel, weight in enumerate((0.4, 1.0, 1.0)):
                    rim = 0.5 * (tone[start, channel] + tone[end, channel])
                    to_object += weight * abs(tone[place, channel] - rim)
                    to_surface += weight * abs(tone[place, channel] - surface_tone[channel])
                level = abs(2 * depth_m[place] - depth_m[start] - depth_m[end]) < 0.08
                votes[place] += level and (raised[place] or to_object < 0.5 * to_surface - 0.02)
                if measured == 0 or votes[place] == 2:
                    filled[place] = labels[start]
    for place in range(len(labels)):
        labels[place] = filled[place]
