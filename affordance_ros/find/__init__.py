"""From words to an object."""

from affordance_ros.find.finder import Finder
from affordance_ros.find.request import NotUnderstood

__all__ = ["Finder", "NotUnderstood"]
