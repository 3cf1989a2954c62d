"""Ranked six-degree-of-freedom grasps for a hand and a task."""

from affordance_ros.grasp.hand import Gripper, Hand, Suction, load_hand
from affordance_ros.grasp.planner import GraspPlanner, check_request, premise
from affordance_ros.grasp.view import surface_sampler

__all__ = [
    "GraspPlanner",
    "Gripper",
    "Hand",
    "Suction",
    "check_request",
    "load_hand",
    "premise",
    "surface_sampler",
]
