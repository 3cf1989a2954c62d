"""Which nodes there are and how they share processes. `affordance up` and launch both read this."""

import os
from dataclasses import dataclass
from importlib.util import find_spec

from affordance_ros.errors import AffordanceError

NAME = "affordance"
"""Of the pipeline node, and the prefix of every topic."""
PIPELINE = "pipeline"
ALL = "all"
BAD_SETUP = os.EX_CONFIG
"""Exit status of a process that it is no use to start again."""
RESPAWN_DELAY_S = 1.0


@dataclass(frozen=True)
class Stage:
    inputs: tuple[str, ...]
    """The field of StageValues that carries each argument."""
    output: str
    """The field that carries the answer."""
    message: str
    """The type of its topic."""


STAGES = {
    "detect": Stage(("color",), "detections", "Detections"),
    "segment": Stage(("frame", "detected", "config"), "segmentation", "Segmentation"),
    "encode": Stage(
        ("color", "object_boxes", "pair_boxes", "with_scene"), "embeddings", "Embeddings"
    ),
    "attributes": Stage(("embeddings", "labels", "lengths_m"), "attributes", "AttributesArray"),
    "room": Stage(("embeddings",), "room", "RoomPosterior"),
    "reason": Stage(("attributes", "room", "config"), "identities", "IdentityArray"),
    "orient": Stage(
        ("frame", "segmentation", "embeddings", "identities"), "orientations", "OrientationArray"
    ),
    "interact": Stage(
        ("frame", "detections", "segmentation", "pairs", "embeddings"),
        "interactions",
        "Interactions",
    ),
    "grasp": Stage(("frame", "segmentation", "targets", "request"), "grasps", "GraspsArray"),
}


def executables(separate: bool) -> tuple[str, ...]:
    return (PIPELINE, *STAGES) if separate else (ALL,)


def require_ros() -> None:
    if not (find_spec("rclpy") and find_spec("affordance_ros.msg")):
        raise AffordanceError(
            "rclpy or this package's messages are missing; build it with colcon and source the "
            "workspace, or `pip install` it on Linux x86_64"
        )
