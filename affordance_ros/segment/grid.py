"""The frame reduced to about 320x240 cells, so that cost and thresholds ignore its resolution."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame

CELLS = 320 * 240
DEPTH_LIMITS_M = (0.03, 30.0)
# The offset keeps the noise of dark pixels from looking like colour.
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 12)


@dataclass(frozen=True, eq=False)
class Grid:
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
    """(rows, columns, 3) log brightness, log red/green, log green/blue: shade alters the first."""
    allowed: Array
    """(rows, columns) bool: false where the frame excludes any of the cell."""
    range_m: float

    def points(self, rows: Array, columns: Array) -> Array:
        z = self.depth_m[rows, columns]
        return np.stack([self.ray_x[columns] * z, self.ray_y[rows] * z, z], axis=1)

    def window(self, box: BoxXyxy) -> tuple[slice, slice]:
        """The rows and columns of a box in pixels."""
        x1, y1, x2, y2 = (max(0, round(value / self.stride)) for value in box)
        return slice(y1, y2), slice(x1, x2)


def make_grid(frame: Frame, range_m: float) -> Grid:
    color, depth_m, camera = frame.color, frame.depth_m, frame.intrinsics
    assert depth_m is not None and camera is not None
    stride = max(1, round(math.sqrt(depth_m.size / CELLS)))
    rows, columns = camera.height // stride, camera.width // stride
    allowed = np.ones((rows, columns), bool)
    if frame.excluded is not None:
        allowed = _shrink(frame.excluded.astype(np.uint8) * np.uint8(255), stride) == 0
    centres = np.arange(max(rows, columns)) * stride + (stride - 1) / 2
    return Grid(
        stride,
        camera.fx / stride,
        ((centres[:columns] - camera.cx) / camera.fx).astype(np.float32),
        ((centres[:rows] - camera.cy) / camera.fy).astype(np.float32),
        _pool_depth(np.require(depth_m, requirements=("C", "W")), stride),
        _tones(_shrink(color, stride), LOG_LEVEL),
        allowed,
        range_m,
    )


def _shrink(image: Array, stride: int) -> Array:
    rows, columns = image.shape[0] // stride, image.shape[1] // stride
    whole = image[: rows * stride, : columns * stride]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


@njit(cache=True, nogil=True)
def _pool_depth(depth_m: Array, stride: int) -> Array:
    """Average the four middle pixels of each cell, but never across a jump."""
    pooled = np.zeros((depth_m.shape[0] // stride, depth_m.shape[1] // stride), np.float32)
    low = max(stride // 2 - 1, 0)
    high = stride - 1 - low
    for row in range(pooled.shape[0]):
        upper, lower = depth_m[row * stride + low], depth_m[row * stride + high]
        for column in range(pooled.shape[1]):
            left, right = column * stride + low, column * stride + high
            four = (upper[left], upper[right], lower[left], lower[right])
            mean = np.float32(0.25) * (four[0] + four[1] + four[2] + four[3])
            if not abs(four[0] - four[3]) + abs(four[1] - four[2]) < 0.04 * mean:
                mean = np.float32(np.inf)
                for z in four:
                    if DEPTH_LIMITS_M[0] < z < mean:
                        mean = z
            if DEPTH_LIMITS_M[0] < mean < DEPTH_LIMITS_M[1]:
                pooled[row, column] = mean
    return pooled


@njit(cache=True, nogil=True)
def _tones(color: Array, log_level: Array) -> Array:
    tone = np.empty(color.shape, np.float32)
    for row in range(color.shape[0]):
        for column in range(color.shape[1]):
            red = log_level[color[row, column, 0]]
            green = log_level[color[row, column, 1]]
            blue = log_level[color[row, column, 2]]
            tone[row, column, 0] = (red + green + blue) * np.float32(1 / 3)
            tone[row, column, 1] = red - green
            tone[row, column, 2] = green - blue
    return tone
