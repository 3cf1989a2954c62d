"""Which way a container's opening faces, from its points alone.

A small network reads a height map in the support's frame, which shows the cavity and the axis.
It runs on every frame, so it is plain NumPy.
"""

import math
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.geometry.vectors import softmax, unit
from affordance_ros.orient.belief import Belief
from affordance_ros.runtime import HEADS
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.types.basic import Array

DEPTH_HEAD = HEADS / "orient_depth.safetensors"
CELLS = 12
MIN_POINTS = 30
MAX_POINTS = 1500


def ring(tilt_deg: float, count: int) -> Array:
    """Unit vectors spaced evenly round z, at this angle from it."""
    turn, tilt = np.arange(count) * 2 * np.pi / count, np.radians(tilt_deg)
    level = np.sin(tilt) * np.column_stack([np.cos(turn), np.sin(turn)])
    return np.column_stack([level, np.full(count, np.cos(tilt))])


LEVEL_DIRECTIONS = np.vstack(
    [ring(*spec) for spec in ((0, 1), (30, 6), (60, 12), (90, 24), (120, 12), (150, 6), (180, 1))]
)
"""Candidates for an object's up, with x away from the camera and z up."""


def describe(points: Array, up: Array, is_open: bool) -> tuple[Array, Array]:
    """The network's input, and the rotation from the level frame to the camera's."""
    points = points[:: len(points) // MAX_POINTS + 1]
    ray = unit(np.ones(len(points)) @ points)
    level_from_camera = heading_axes(up, ray)
    level = level_from_camera @ points.T
    low, high = trimmed_extent(level.T, 0.01)[..., None]
    size_m = np.maximum(high - low, 0.005)
    inside = ((level - low) / size_m).clip(0, 0.999)
    x, y, z = (inside * CELLS).astype(int)
    # Each cell's highest and lowest point from above, and its farthest from the camera's side.
    maps, from_above = np.zeros((3, CELLS**2)), x * CELLS + y
    np.maximum.at(maps[0], from_above, 0.3 + inside[2])
    np.maximum.at(maps[1], from_above, 1.3 - inside[2])
    np.maximum.at(maps[2], z * CELLS + y, 0.3 + inside[0])
    sides_m = size_m.ravel().tolist()
    scales = [math.log(side_m / max(sides_m)) for side_m in sides_m]
    summary = 3 * np.array([*scales, math.log(max(sides_m) / 0.1), ray @ up, is_open])
    return np.concatenate([maps.ravel(), summary], dtype=np.float32), level_from_camera.T


def depth_belief(points: Array, up: Array, is_open: bool) -> Belief:
    """Over the object's up, in the camera's frame."""
    values, camera_from_level = describe(points, up, is_open)
    return Belief(LEVEL_DIRECTIONS @ camera_from_level.T, softmax(_network()(values)))


@cache
def _network() -> Perceptron:
    return Perceptron.from_state_dict(load_file(DEPTH_HEAD))
