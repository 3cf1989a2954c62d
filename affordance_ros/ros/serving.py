"""What the services and the action share: their node, the reply's frame, and codes for errors."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from geometry_msgs.msg import Pose

from affordance_ros.camera.headers import Message, frame_name, xyz_of, xyzw_of
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import header_message, matrix_message
from affordance_ros.find import NotUnderstood
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.grasp import Hand
from affordance_ros.msg import Match
from affordance_ros.pipeline import Pipeline
from affordance_ros.pipeline.picking import Picker
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.freshness import Freshness, StaleError
from affordance_ros.ros.lifecycle import Complaints
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.object_selection import AmbiguousError, Matches, NoMatchError
from affordance_ros.srv import PlanGrasps
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.reach import Load

Reply = PlanGrasps.Response
"""PlanPlacements has the same numbers for the same outcomes."""
MAX_REGION_M = 100.0
CODES = {
    StaleError: Reply.NO_FRESH_FRAME,
    NoMatchError: Reply.NO_SUCH_OBJECT,
    AmbiguousError: Reply.AMBIGUOUS,
    NotUnderstood: Reply.NOT_UNDERSTOOD,
}


class ServingNode(Protocol):
    """What the services and the action need of the node that runs the pipeline."""

    active: bool
    config: Config
    complaints: Complaints
    in_hand: Load | None

    @property
    def freshness(self) -> Freshness: ...

    @property
    def transforms(self) -> TransformBuffer: ...

    def active_pipeline(self) -> Pipeline: ...

    def picker(self, answer: Answer) -> Picker: ...

    def fresh_answer(self, other_than: Answer | None = None, patience_s: float = 0.0) -> Answer: ...

    # From rclpy's Node.
    def get_name(self) -> str: ...

    def create_publisher(self, *arguments: Any) -> Any: ...

    def create_service(self, *arguments: Any) -> Any: ...


class Failure(NamedTuple):
    code: int
    message: str
    matches: Matches = ()


def failure(error: Exception, complaints: Complaints) -> Failure:
    if not isinstance(error, AffordanceError):
        return Failure(Reply.FAILED, complaints.report(error))
    matches = error.matches if isinstance(error, AmbiguousError) else ()
    return Failure(CODES.get(type(error), Reply.BAD_REQUEST), str(error), matches)


def match_messages(matches: Matches) -> list[Match]:
    return [
        Match(
            object_id=int(item.id),
            label=item.identity.name.label,
            score=float(match.score),
            in_view=match.in_view,
            explanation=match.explanation,
        )
        for item, match in matches
    ]


class ReplyFrame:
    """Takes a request into the camera's frame at one image's stamp, and the answer back out."""

    def __init__(self, answer: Answer, frame_id: str, transforms: TransformBuffer) -> None:
        self._camera, self._stamp_ns = answer.view.camera_frame, answer.result.stamp_ns
        self._transforms = transforms
        self.header = header_message(
            self._stamp_ns, frame_name(frame_id) or answer.view.frame_id, message_type
        )
        self.from_camera = transforms.lookup(self.header.frame_id, self._camera, self._stamp_ns)

    def camera_from(self, frame_id: str) -> Array:
        """An empty name means the reply's frame."""
        source = frame_name(frame_id) or self.header.frame_id
        return self._transforms.lookup(self._camera, source, self._stamp_ns)

    def region(self, region: Message, what: str) -> OrientedBox | None:
        """In the camera's frame."""
        if not any(xyz_of(region.size)):
            return None
        box = read_box(region.pose, region.size, what, MAX_REGION_M)
        return transform_box(box, self.camera_from(region.frame_id))

    def link_pose(self, camera_from_grasp: Array, hand: Hand) -> Pose:
        pose = self.from_camera @ camera_from_grasp @ hand.grasp_from_link
        return matrix_message(pose, message_type)


def read_box(pose: Message, size: Message, what: str, most_m: float) -> OrientedBox:
    center, xyzw, size_m = xyz_of(pose.position), xyzw_of(pose.orientation), xyz_of(size)
    if not all(0 < side <= most_m for side in size_m):
        raise AffordanceError(f"{what} has the size {size_m}; give three sides in metres, above 0")
    if not (np.isfinite(center).all() and abs(math.hypot(*xyzw) - 1) < 0.01):
        raise AffordanceError(
            f"{what} has the pose {center}, {xyzw}; give a finite position and a unit quaternion"
        )
    return OrientedBox(center, xyzw, size_m)
