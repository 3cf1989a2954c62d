"""The frame reduced to about 320x240 cells, so that cost and thresholds ignore its resolution."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame

CELLS = 320 * 240
NEAREST_M, FARTHEST_M = np.float32(0.03), np.float32(30)
# The offset keeps the noise of dark pixels from looking like colour.
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 12)


class Grid(NamedTuple):
    stride: int
    """A cell covers this many pixels each way."""
    focal: float
    """In cells."""
    ray_x: Array
    """(columns,) x / z of each column."""
    ray_y: Array
    depth_m: Array
    """(rows, columns) float32, 0 where missing."""
    tone: Array
    """(3, rows, columns) log brightness, log red/green, log green/blue: shade alters the first."""
    allowed: Array
    """(rows, columns) bool: false on bodies, which are never part of an object."""
    range_m: float

    def window(self, box: BoxXyxy) -> tuple[slice, slice]:
        """The rows and columns of a box in pixels."""
        x1, y1, x2, y2 = (max(0, round(value / self.stride)) for value in box)
        return slice(y1, y2), slice(x1, x2)

    def cells_of(self, mask: Array) -> Array:
        """From a bool map of the whole image, at any resolution: the cells that it is on."""
        size = self.depth_m.shape[::-1]
        return cv2.resize(mask.view(np.uint8) * np.uint8(255), size) > 0


def make_grid(frame: Frame, range_m: float) -> Grid:
    color, depth_m, camera = frame.color, frame.depth_m, frame.intrinsics
    assert depth_m is not None and camera is not None
    stride = max(1, round(math.sqrt(depth_m.size / CELLS)))
    rows, columns = camera.height // stride, camera.width // stride
    whole = np.s_[: rows * stride, : columns * stride]
    centres = np.arange(max(rows, columns)) * stride + (stride - 1) / 2
    return Grid(
        stride,
        camera.fx / stride,
        ((centres[:columns] - camera.cx) / camera.fx).astype(np.float32),
        ((centres[:rows] - camera.cy) / camera.fy).astype(np.float32),
        _pool_depth(np.require(depth_m, requirements=("C", "W")), stride),
        _tones(_shrink(color[whole], stride), LOG_LEVEL),
        np.ones((rows, columns), bool),
        float(range_m),
    )


def _shrink(color: Array, stride: int) -> Array:
    """OpenCV averages two by two quickly, and any other factor slowly."""
    rows, columns = color.shape[0] // stride, color.shape[1] // stride
    if stride > 2:
        color = cv2.resize(color, (2 * columns, 2 * rows))
    return cv2.resize(color, (columns, rows))


@kernel
def _pool_depth(depth_m: Array, stride: int) -> Array:
    """Average the four middle pixels of each cell, but never across a jump."""
    pooled = np.empty((depth_m.shape[0] // stride, depth_m.shape[1] // stride), np.float32)
    low = max(stride // 2 - 1, 0)
    high = stride - 1 - low
    # A cell is pooled at every pixel of the row, because that loop vectorises.
    line = np.empty(depth_m.shape[1] - stride + 1, np.float32)
    for row in range(pooled.shape[0]):
        upper, lower = depth_m[row * stride + low], depth_m[row * stride + high]
        a, b, c, d = upper[low:], upper[high:], lower[low:], lower[high:]
        for u in range(len(line)):
            four, nearest = (a[u], b[u], c[u], d[u]), FARTHEST_M
            for k in range(4):
                nearest = four[k] if (four[k] > NEAREST_M) & (four[k] < nearest) else nearest
            mean = np.float32(0.25) * (four[0] + four[1] + four[2] + four[3])
            even = abs(four[0] - four[3]) + abs(four[1] - four[2]) < np.float32(0.04) * mean
            z = mean if even else nearest
            line[u] = z if (z > NEAREST_M) & (z < FARTHEST_M) else np.float32(0)
        for column in range(pooled.shape[1]):
            pooled[row, column] = line[np.uint32(column * stride)]
    return pooled


@kernel
def _tones(color: Array, log_level: Array) -> Array:
    tone = np.empty((3, *color.shape[:2]), np.float32)
    for row in range(color.shape[0]):
        for column in range(color.shape[1]):
            red = log_level[color[row, column, 0]]
            green = log_level[color[row, column, 1]]
            blue = log_level[color[row, column, 2]]
            tone[0, row, column] = (red + green + blue) * np.float32(1 / 3)
            tone[1, row, column] = red - green
            tone[2, row, column] = green - blue
    return tone
