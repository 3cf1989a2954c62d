"""Training AffordanceUPT's heads."""

from affordance_ros.training.interact.command import add_arguments, run

__all__ = ["add_arguments", "run"]
