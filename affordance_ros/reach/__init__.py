"""What an arm can get to, and in which order."""

from affordance_ros.reach.arm import Arm

__all__ = ["Arm"]
