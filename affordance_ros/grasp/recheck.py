"""Whether a grasp from an earlier frame may still be offered."""

import numpy as np

from affordance_ros.geometry.planes import level_axes
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.grasp import clearance
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.obstacles import Obstacles
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.scene import Plane

TOLERANCE_M = 0.004
"""The hand is taken to be this much smaller, so that depth noise fails no grasp."""


def still_clear(
    grasp: Grasp, hand: Hand, obstacles: Obstacles, label: int, support: Plane | None
) -> bool:
    """The hand and its way in clear all but the object with this label, and keep off people.

    The grasp and the support are in the frame of the camera that saw the obstacles.
    """
    rotation = level_axes(support.normal) if support else np.eye(3)
    height_m = float(support.offset_m) if support else 0.0
    pose = np.vstack([matrix_from_xyzw(grasp.orientation_xyzw).T, grasp.position]) @ rotation.T
    pose[3, 2] += height_m
    around = clearance.surroundings_at(
        obstacles, rotation, height_m, support is not None, label, pose[3], clearance.NEARBY_M
    )
    shape = clearance.shape_of(hand)
    inside = clearance.surface_samples(shape, TOLERANCE_M)
    return bool(
        clearance.stays_clear(pose, grasp.opening_m / 2, shape, inside, around, TOLERANCE_M)
    )
