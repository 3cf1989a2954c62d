"""Measuring AffordanceUPT."""

from affordance_ros.evaluation.interact.command import add_arguments, run

__all__ = ["add_arguments", "run"]
