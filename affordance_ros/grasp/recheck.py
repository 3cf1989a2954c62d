"""Whether grasps from an earlier frame may still be offered."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.grasp.clearance import stay_clear
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.hand_model import samples_of, shape_of
from affordance_ros.grasp.poses import ORIGIN
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp


def still_clear(
    grasps: Sequence[Grasp],
    hand: Hand,
    around: Surroundings,
    level_from_camera: Array,
) -> Array:
    """For each grasp: the hand and its way in are clear, and keep off people.

    The grasps are in the camera's frame, which the 3x3 rotation turns into that of `around`.
    """
    rows = [[*matrix_from_xyzw(own.orientation_xyzw).T, own.position] for own in grasps]
    poses = np.reshape(rows, (-1, 4, 3)) @ level_from_camera.T
    poses[:, ORIGIN, 2] += around.camera_height_m
    shape, openings_m = shape_of(hand), np.array([own.opening_m for own in grasps], float)
    return stay_clear(poses, openings_m, shape, samples_of(shape), around)
