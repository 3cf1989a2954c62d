"""Stages that find nothing, for a node whose job does not need their models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from affordance_ros.types.basic import Array
from affordance_ros.types.detection import NO_DETECTIONS, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps, GraspTarget
from affordance_ros.types.people import Bodies, Interactions
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segmentation


def _people(*_: object) -> Bodies:
    nobody = np.zeros((1, 1), np.float32)
    return Bodies(nobody, nobody)


def _detect(*_: object) -> Detections:
    return NO_DETECTIONS


def _segment(frame: Frame, *_: object) -> Segmentation:
    return Segmentation((), None, None, frame.up)


def _outline(*_: object) -> None:
    return None


def _room(*_: object) -> Array:
    raise AssertionError("the scheduler does not look at the room without this stage")


def _orient(frame: Frame, segmentation: Segmentation, *_: object) -> tuple[Orientation, ...]:
    return (Orientation(),) * len(segmentation.segments)


def _parts(frame: Frame, segmentation: Segmentation, *_: object) -> tuple[None, ...]:
    return (None,) * len(segmentation.segments)


def _interact(frame: Frame, found: Detections, seen: Segmentation, *_: object) -> Interactions:
    return Interactions((), ((0.0, 0.0),) * len(seen.segments))


def _grasp(
    frame: Frame, seen: Segmentation, targets: tuple[GraspTarget, ...], *_: object
) -> tuple[Grasps, ...]:
    return (Grasps(),) * len(targets)


IDLE: dict[str, Callable[..., Any]] = {
    "people": _people,
    "detect": _detect,
    "segment": _segment,
    "outline": _outline,
    "room": _room,
    "orient": _orient,
    "parts": _parts,
    "interact": _interact,
    "grasp": _grasp,
}
