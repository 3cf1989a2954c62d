"""Where people are, what they touch, and each object's state."""

from affordance_ros.people.finder import BodyFinder
from affordance_ros.people.state import Evidence, decide_state

__all__ = ["BodyFinder", "Evidence", "decide_state"]
