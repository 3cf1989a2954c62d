"""Which nodes there are and how they share processes. `affordance up` and launch both read this."""

import os
from importlib.util import find_spec

from affordance_ros.errors import AffordanceError

NAME = "affordance"
"""Of the pipeline node, and the prefix of every topic."""
ALL = "all"
BAD_SETUP = os.EX_CONFIG
"""Exit status of a process that it is no use to start again."""
RESPAWN_DELAY_S = 1.0


def executables(separate: bool) -> tuple[str, ...]:
    return (ALL,)


def require_ros() -> None:
    if not (find_spec("rclpy") and find_spec("affordance_ros.msg")):
        raise AffordanceError(
            "rclpy or this package's messages are missing; build it with colcon and source the "
            "workspace, or `pip install` it on Linux x86_64"
        )
