"""Whether grasps from an earlier frame may still be offered."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.grasp import clearance
from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.grasp.suction import ON_CUP, PATTERN
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp

TOLERANCE_M = 0.004
"""The hand is taken to be this much smaller, so that depth noise fails no grasp."""


def still_clear(
    grasps: Sequence[Grasp],
    hand: Hand,
    around: clearance.Surroundings,
    level_from_camera: Array,
) -> Array:
    """For each grasp: the hand and its way in are clear, and keep off people.

    The grasps are in the camera's frame, which the 3x3 rotation turns into that of `around`.
    """
    rows = [[*matrix_from_xyzw(own.orientation_xyzw).T, own.position] for own in grasps]
    poses = np.reshape(rows, (-1, 4, 3)) @ level_from_camera.T
    poses[:, 3, 2] += around.camera_height_m
    shape, openings_m = clearance.shape_of(hand), np.array([own.opening_m for own in grasps], float)
    inside = clearance.surface_samples(shape, TOLERANCE_M)
    if isinstance(hand, Suction):  # Nothing may have come to lie under the lip.
        lip = PATTERN[:ON_CUP] * hand.cup.diameter_m / 2
        over = np.full((len(lip), 2), (-clearance.LIP_M - TOLERANCE_M, clearance.PALM))
        inside = np.concatenate([inside, np.hstack([lip, over])])
    return clearance.stay_clear(poses, openings_m, shape, inside, around, TOLERANCE_M)
