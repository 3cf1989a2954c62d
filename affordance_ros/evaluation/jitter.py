"""How far a grasp jumps from one frame to the next."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affordance_ros.types.basic import Array

STILL_M, STILL_DEG = 0.005, 5.0


class Jump(NamedTuple):
    distance_m: float
    angle_deg: float


class Jitter(NamedTuple):
    steps: int
    still: int
    """Steps within STILL_M and STILL_DEG."""
    p90_mm: float
    p90_deg: float


def grasp_jump(before: Array, after: Array, suction: bool = False) -> Jump:
    """Between two 4x4 poses in one frame. A half turn about the approach is the same grasp, and
    for a suction cup any turn about it is."""
    x, y, z = np.diag(before[:3, :3].T @ after[:3, :3])
    cosine = z if suction else (abs(x + y) + z - 1) / 2
    angle_deg = math.degrees(math.acos(np.clip(cosine, -1, 1)))
    return Jump(math.dist(before[:3, 3], after[:3, 3]), angle_deg)


def jitter(jumps: Sequence[Jump]) -> Jitter:
    """Of one jump or more."""
    still = sum(jump.distance_m <= STILL_M and jump.angle_deg <= STILL_DEG for jump in jumps)
    distance_m, angle_deg = np.percentile(jumps, 90, axis=0).tolist()
    return Jitter(len(jumps), still, 1000 * distance_m, angle_deg)
