"""A frame at about 160x120, against which all that is remembered is checked."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame

CELLS = 160 * 120
FAR_M = np.float32(100)
AROUND = np.ones((3, 3), np.uint8)
FRINGE = np.ones((5, 5), np.uint8)
"""In cells: depth and masks do not end at quite the same place."""
UNTESTED, HIDDEN, THERE, SEEN_THROUGH = range(4)
"""What depth says of a remembered point. It is untested out of view, or where depth is missing."""


class SmallFrame(NamedTuple):
    depth_m: Array
    """0 where missing."""
    nearest_m: Array
    """The least depth in and beside each cell, so that no edge is seen through. 0 where missing."""
    color: Array
    grey: Array
    pinhole: tuple[float, float, float, float]
    """fx, fy, cx, cy, in cells."""
    stride: int

    def cells_of(self, image: Array) -> Array:
        """From an image of the frame's size."""
        rows, columns = self.depth_m.shape
        middle, stride = self.stride // 2, self.stride
        return image[middle::stride, middle::stride][:rows, :columns]

    def cells_or_none(self, mask: Array | None) -> Array | None:
        """A copy, which outlasts the frame's arrays."""
        return None if mask is None else self.cells_of(mask).copy()

    def without(self, cells: Array | None) -> "SmallFrame":
        """With no depth in and beside the cells of a bool map."""
        if cells is None:
            return self
        return self._replace(depth_m=self.depth_m * ~with_fringe(cells))

    def points(self, chosen: Array) -> Array:
        """(n, 3) of the cells of a bool map."""
        (rows, columns), (fx, fy, cx, cy) = chosen.nonzero(), self.pinhole
        z = self.depth_m[rows, columns]
        return np.column_stack([(columns - cx) / fx * z, (rows - cy) / fy * z, z])


def shrink(frame: Frame) -> SmallFrame | None:
    """None without depth."""
    if frame.depth_m is None or (camera := frame.intrinsics) is None:
        return None
    stride = max(1, round(math.sqrt(frame.depth_m.size / CELLS)))
    stride = min(stride, min(camera.width, camera.height) // 4)
    depth_m, least_m = _pool(np.require(frame.depth_m, requirements=("C", "W")), stride)
    (rows, columns), middle = depth_m.shape, stride // 2
    # OpenCV averages two by two quickly, and any other factor slowly.
    twice = cv2.resize(frame.color[: rows * stride, : columns * stride], (2 * columns, 2 * rows))
    color = cv2.resize(twice, (columns, rows))
    pinhole = (camera.fx, camera.fy, camera.cx - middle, camera.cy - middle)
    fx, fy, cx, cy = (value / stride for value in pinhole)
    nearest_m = cv2.erode(least_m, AROUND) * (depth_m > 0)
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    return SmallFrame(depth_m, nearest_m, color, grey, (fx, fy, cx, cy), stride)


def with_fringe(cells: Array) -> Array:
    return cv2.dilate(cells.astype(np.uint8), FRINGE).view(bool)


def has_blob(mask: Array, size: Array) -> bool:
    return bool(cv2.erode(mask.view(np.uint8), size).any())


@inner
def tolerance_m(depth_m: Array) -> Array:
    """How far a surface may be from where it is remembered. Noise grows with the square."""
    return 0.006 + 0.006 * depth_m * depth_m


@inner
def transformed(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3],
    )


@inner
def moved(pose: Array, points: Array, n: int) -> tuple[float, float, float]:
    return transformed(pose, points[n, 0], points[n, 1], points[n, 2])


@inner
def cell_of(image: SmallFrame, x: float, y: float, z: float) -> tuple[int, int]:
    """The row and column, or -1 for both out of view."""
    fx, fy, cx, cy = image.pinhole
    rows, columns = image.depth_m.shape
    if z > 0.01:
        v, u = y / z * fy + cy + 0.5, x / z * fx + cx + 0.5
        if 0 <= v < rows and 0 <= u < columns:
            return int(v), int(u)
    return -1, -1


@kernel
def look_for(image: SmallFrame, camera_from_points: Array, points: Array) -> tuple[Array, Array]:
    """What depth says of each point, and its cell as an index into the flattened image."""
    verdicts, cells = np.zeros(len(points), np.uint8), np.zeros(len(points), np.int64)
    for n in range(len(points)):
        x, y, z = moved(camera_from_points, points, n)
        v, u = cell_of(image, x, y, z)
        if v < 0 or image.depth_m[v, u] == 0:
            continue
        cells[n], slack_m = v * image.depth_m.shape[1] + u, tolerance_m(z)
        if image.nearest_m[v, u] > z + slack_m:
            verdicts[n] = SEEN_THROUGH
        elif image.depth_m[v, u] < z - slack_m:
            verdicts[n] = HIDDEN
        elif image.depth_m[v, u] < z + slack_m:
            verdicts[n] = THERE
    return verdicts, cells


@kernel
def _pool(depth_m: Array, stride: int) -> tuple[Array, Array]:
    """Each cell's middle pixel, and the least of four, which finds thin things."""
    shape, middle = (depth_m.shape[0] // stride, depth_m.shape[1] // stride), stride // 2
    sampled, least = np.empty(shape, np.float32), np.empty(shape, np.float32)
    for row in range(shape[0]):
        upper, lower = depth_m[row * stride], depth_m[row * stride + middle]
        for column in range(shape[1]):
            left, right, nearest = column * stride, column * stride + middle, FAR_M
            for z in (upper[left], upper[right], lower[left], lower[right]):
                nearest = z if z < nearest else nearest
            least[row, column] = nearest
            sampled[row, column] = lower[right] if lower[right] < FAR_M else 0
    return sampled, least
