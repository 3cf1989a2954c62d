"""Carrying a load round the arm's base without tipping it."""

import math
from collections.abc import Iterator

import numpy as np

from affordance_ros.geometry.planes import level_axes
from affordance_ros.types.basic import Array

STEP_RAD, STEP_M = 0.1, 0.025


def level_paths(start: Array, end: Array, up: Array) -> Iterator[Array]:
    """Rows of poses in the base's frame between two that differ by a turn about `up`. In the first
    the hand turns the short way round, and in the second the long way."""
    axes = level_axes(up)
    (a, b, low), (c, d, high) = axes @ start[:3, 3], axes @ end[:3, 3]
    turn = axes @ end[:3, :3] @ start[:3, :3].T @ axes.T
    around = math.remainder(math.atan2(d, c) - math.atan2(b, a), math.tau)
    twist = math.remainder(math.atan2(turn[1, 0], turn[0, 0]) - around, math.tau)
    for own in twist, twist - math.copysign(math.tau, twist):
        steps = max(abs(own) / STEP_RAD, math.dist(start[:3, 3], end[:3, 3]) / STEP_M, 1)
        shares = np.linspace(0, 1, math.ceil(steps) + 1)
        radii_m = np.interp(shares, (0, 1), (math.hypot(a, b), math.hypot(c, d)))
        places = radii_m * np.exp(1j * (math.atan2(b, a) + around * shares))
        turns, poses = np.exp(1j * (around + own) * shares), np.tile(np.eye(4), (len(shares), 1, 1))
        poses[:, 0, 0] = poses[:, 1, 1] = turns.real
        poses[:, 0, 1], poses[:, 1, 0] = -turns.imag, turns.imag
        poses[:, :3, :3] = axes.T @ poses[:, :3, :3] @ axes @ start[:3, :3]
        poses[:, :3, 3] = np.c_[places.real, places.imag, low + (high - low) * shares] @ axes
        yield poses
