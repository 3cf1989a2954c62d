"""Poses of a grasp's parts."""

from geometry_msgs.msg import Pose

from affordance_ros.files.messages import matrix_message, pose_message
from affordance_ros.geometry.rigid import pose_matrix
from affordance_ros.grasp import Hand
from affordance_ros.ros.message_types import message_type
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp, OrientedBox


def grasp_matrix(grasp: Grasp) -> Array:
    return pose_matrix(grasp.position, grasp.orientation_xyzw)


def grasp_pose(grasp: Grasp) -> Pose:
    return pose_message(grasp.position, grasp.orientation_xyzw, message_type)


def link_pose(grasp: Grasp, hand: Hand) -> Pose:
    """Where a planner must put the hand's link."""
    return matrix_message(grasp_matrix(grasp) @ hand.grasp_from_link, message_type)


def bounds_pose(bounds: OrientedBox) -> Pose:
    return pose_message(bounds.center, bounds.orientation_xyzw, message_type)
