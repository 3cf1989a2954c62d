"""Handles, working ends, openings and bodies, as they are seen."""

from affordance_ros.parts.finder import PartFinder

__all__ = ["PartFinder"]
