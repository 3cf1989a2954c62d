"""A hand's pose as the kernels hold it: 4x3, with its axes and its origin in the rows.

Poses are in a view's level frame. Points are (3, n) float32, so that loops take many at a time.
"""

from typing import Any

import numpy as np
from numpy import float32 as f32

from affordance_ros.geometry.jit import inner, kernel, vectorised
from affordance_ros.types.basic import Array

ACROSS, CLOSING, APPROACH, ORIGIN = range(4)
"""The rows. The first three are the grasp frame's x, y and z."""
ALIKE_M, ALIKE_COSINE = 0.02, 0.87
"""Grasps this near to each other, in place and in both axes, are offered only once."""


def as_columns(points: Array) -> Array:
    return np.ascontiguousarray(points.T, np.float32)


@inner
def copy_pose(source: Array, target: Array) -> None:
    for row in range(4):
        for axis in range(3):
            target[row, axis] = source[row, axis]


@inner
def move(pose: Array, along: int, distance_m: float) -> None:
    for axis in range(3):
        pose[ORIGIN, axis] += distance_m * pose[along, axis]


@vectorised
def _along(pose: Array, row: int, x: Any, y: Any, z: Any) -> Any:
    return x * f32(pose[row, 0]) + y * f32(pose[row, 1]) + z * f32(pose[row, 2])


@vectorised
def to_hand(points: Array, pose: Array, n: int) -> tuple[Any, Any, Any]:
    """One of the points, in the grasp frame."""
    x, y = points[0, n] - f32(pose[ORIGIN, 0]), points[1, n] - f32(pose[ORIGIN, 1])
    z = points[2, n] - f32(pose[ORIGIN, 2])
    across, closing = _along(pose, ACROSS, x, y, z), _along(pose, CLOSING, x, y, z)
    return across, closing, _along(pose, APPROACH, x, y, z)


@inner
def repeats(pose: Array, kept: Array, count: int, within_m: float, cosine: float) -> bool:
    """Whether it is like one of the first `count` poses."""
    for other in range(count):
        apart = closing = approach = 0.0
        for axis in range(3):
            offset = pose[ORIGIN, axis] - kept[other, ORIGIN, axis]
            apart += offset * offset
            closing += pose[CLOSING, axis] * kept[other, CLOSING, axis]
            approach += pose[APPROACH, axis] * kept[other, APPROACH, axis]
        if apart < within_m * within_m and abs(closing) > cosine and approach > cosine:
            return True
    return False


@kernel
def distinct(poses: Array, order: Array, most: int) -> Array:
    """The first few of `order` whose poses differ."""
    kept, rows, count = np.empty((most, 4, 3)), np.empty(most, np.int64), 0
    for n in order:
        if count < most and not repeats(poses[n], kept, count, ALIKE_M, ALIKE_COSINE):
            copy_pose(poses[n], kept[count])
            rows[count], count = n, count + 1
    return rows[:count]


def are_alike(poses: Array, others: Array) -> Array:
    """For each pose: whether it is like one of the others."""
    near = ((poses[:, None, ORIGIN] - others[:, ORIGIN]) ** 2).sum(2) < ALIKE_M**2
    near &= np.abs(poses[:, CLOSING] @ others[:, CLOSING].T) > ALIKE_COSINE
    return (near & (poses[:, APPROACH] @ others[:, APPROACH].T > ALIKE_COSINE)).any(1)


def best_first(scores: Array) -> Array:
    """Rounded, so that ties do not hang on the last bit, and NumPy can sort by radix."""
    return np.argsort((scores * -30_000).astype(np.int16), kind="stable")
