"""Which nodes there are and how they share processes. `affordance up` and launch both read this."""

import os
from importlib.util import find_spec

from affordance_ros.errors import AffordanceError

NAME = "affordance"
"""The name of the node that joins the results, and the prefix of every topic."""
LOAD_TOPIC = f"{NAME}/load"
PARTS = ("room", "interactions", "orientation")
"""The jobs that a node can do alone. Each names its executable and its topic."""
JOBS = (NAME, *PARTS)
ALL = "all"
"""The executable in which one node does every job."""
NODE_NAMES = (NAME, *(f"{NAME}_{part}" for part in PARTS))
BAD_SETUP = os.EX_CONFIG
"""The exit status for a wrong set-up, after which a node is not started again."""
BAD_RECORDING = os.EX_IOERR
RESPAWN_DELAY_S = 1.0


def executables(separate: bool, only: str = "") -> tuple[str, ...]:
    if only not in ("", *JOBS):
        raise AffordanceError(f"only is {only!r}; use one of {', '.join(JOBS)}")
    return (only,) if only else JOBS if separate else (ALL,)


def node_name(job: str) -> str:
    return f"{NAME}_{job}" if job in PARTS else NAME


def require_ros() -> None:
    if not (find_spec("rclpy") and find_spec("affordance_ros.msg")):
        raise AffordanceError(
            "rclpy or this package's messages are missing; build it with colcon and source the "
            "workspace, or `pip install` it on Linux x86_64"
        )
