"""From labelled cells back to labelled pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap
from affordance_ros.types.basic import Array

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def paint_pixels(
    labels: Array, grid: Grid, depth_m: Array, estimated: Sequence[bool] = ()
) -> Array:
    """uint16 labels at full size. At a depth edge, a pixel follows the cell nearest in depth,
    but not out of an `estimated` label, whose measured depth is false."""
    labels, pixels = labels.astype(np.uint16, copy=False), np.zeros(depth_m.shape, np.uint16)
    rim = np.flatnonzero(cv2.dilate(labels, CROSS) != cv2.erode(labels, CROSS))
    if any(estimated):
        rim = rim[~np.take(estimated, labels.take(rim))]
    _paint(pixels, np.require(depth_m, requirements=("C", "W")), labels, rim, grid)
    return pixels


@kernel
def _paint(pixels: Array, depth_m: Array, labels: Array, rim: Array, grid: Grid) -> None:
    (rows, columns), cell_m, stride = labels.shape, grid.depth_m, grid.stride
    for row in range(rows):
        line, own = pixels[row * stride], labels[row]
        if not own.max():
            continue
        for offset in range(stride):
            for column in range(columns):
                line[np.uint32(column * stride + offset)] = own[column]
        for v in range(row * stride + 1, (row + 1) * stride):
            for u in range(len(line)):
                pixels[v, u] = line[u]
    for place in rim:
        row, column = divmod(place, columns)
        up, down = max(row - 1, 0), min(row + 1, rows - 1)
        left, right = max(column - 1, 0), min(column + 1, columns - 1)
        for v in range(row * stride, (row + 1) * stride):
            for u in range(column * stride, (column + 1) * stride):
                z = depth_m[v, u]
                gap = abs(z - cell_m[row, column])
                if gap > 0.01 * z:
                    for r, c in ((up, column), (down, column), (row, left), (row, right)):
                        if abs(z - cell_m[r, c]) < gap:
                            pixels[v, u], gap = labels[r, c], abs(z - cell_m[r, c])


@kernel
def fill_gaps(
    labels: Array, places: Array, grid: Grid, height_map: HeightMap, usual_tone: Array
) -> None:
    """Give an object, in place, the cells between two of its own that have no depth, and those
    that it encloses and that have its colour or any height: a plate's floor is like the table.

    `places` are the flat indices of the labelled cells, in order.
    """
    columns, flat, allowed = labels.shape[1], labels.ravel(), grid.allowed.ravel()
    depth_m, tone = grid.depth_m.ravel(), grid.tone.reshape(3, -1)
    height_m, margin_m = height_map.height_m.ravel(), height_map.margin_m.ravel()
    votes = np.zeros(len(flat), np.uint8)
    # The last labelled place in each column, and in this row, plus one so that 0 is none.
    above, before = np.zeros(columns, np.int64), 0
    for end in places:
        column = end % columns
        starts = (before - 1 if before > end - column else -1, above[column] - 1)
        above[column] = before = end + 1
        for axis in range(2):
            start, step = starts[axis], columns if axis else 1
            if start + step == end or start < 0 or flat[start] != flat[end]:
                continue
            measured = barred = False
            for place in range(start + step, end, step):
                measured, barred = measured | (depth_m[place] > 0), barred | (not allowed[place])
            for place in range(start + step, start if barred else end, step):
                to_object = to_surface = 0.0
                for channel in range(3):
                    weight, own = 1.0 if channel else 0.4, tone[channel, place]
                    to_object += weight * abs(own - (tone[channel, start] + tone[channel, end]) / 2)
                    to_surface += weight * abs(own - usual_tone[channel])
                level = abs(2 * depth_m[place] - depth_m[start] - depth_m[end]) < 0.08
                raised = height_m[place] > 0.5 * margin_m[place]
                votes[place] += level & (raised | (to_object < 0.5 * to_surface - 0.02))
                if not measured or votes[place] == 2:
                    flat[place] = flat[end]
