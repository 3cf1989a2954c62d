"""From attributes and room to an affordance, with its explanation."""

from affordance_ros.reason.reasoner import Reasoner

__all__ = ["Reasoner"]
