"""Planes: heights above them and coordinates along them."""

import math

import numpy as np

from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane


def as_vector(values: Array) -> Vector:
    return float(values[0]), float(values[1]), float(values[2])


def height_above(plane: Plane, points: Array) -> Array:
    """Signed height in metres of (..., 3) points."""
    return points @ np.asarray(plane.normal, points.dtype) + plane.offset_m


def level_axes(up: Vector | Array) -> Array:
    """3x3 rotation whose rows are two level directions and `up`; `points @ axes.T` has z up."""
    return heading_axes(np.asarray(up), np.array([1, 0, 0] if abs(up[0]) < 0.9 else [0, 1, 0]))


def heading_axes(up: Array, ahead: Array) -> Array:
    """3x3 rotation whose rows are the level direction nearest to `ahead`, its left, and `up`."""
    (x, y, z), (a, b, c) = up.tolist(), ahead.tolist()
    rise = a * x + b * y + c * z
    a, b, c = a - rise * x, b - rise * y, c - rise * z
    if (length := math.hypot(a, b, c)) < 1e-4:
        return level_axes(up)
    a, b, c = a / length, b / length, c / length
    return np.array([[a, b, c], [y * c - z * b, z * a - x * c, x * b - y * a], [x, y, z]])
