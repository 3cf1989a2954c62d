"""From attributes and room to an affordance, with its explanation."""

from affordance_ros.reason.openness import with_seen_opening
from affordance_ros.reason.reasoner import Reasoner

__all__ = ["Reasoner", "with_seen_opening"]
