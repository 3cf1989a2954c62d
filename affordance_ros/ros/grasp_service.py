"""Grasps on request: for one object, a task, a hand and a direction."""

import math
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector
from affordance_ros.grasp import Hand, check_request
from affordance_ros.io.headers import Message, frame_name, frame_of
from affordance_ros.io.messages import header_message, object_message
from affordance_ros.io.transforms import TransformBuffer
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.changes import has_changed
from affordance_ros.ros.freshness import StaleError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import link_pose
from affordance_ros.srv import PlanGrasps
from affordance_ros.types.basic import Vector
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.result import ObjectResult

if TYPE_CHECKING:
    from affordance_ros.ros.pipeline_node import PipelineNode

Reply = PlanGrasps.Response
ATTEMPTS = 3
ANY = "any"


class NoMatchError(AffordanceError):
    pass


class StageError(AffordanceError):
    pass


CODES = {
    StaleError: Reply.NO_FRESH_FRAME,
    NoMatchError: Reply.NO_SUCH_OBJECT,
    StageError: Reply.FAILED,
}


@dataclass(frozen=True)
class Plan:
    """An object with its grasps, in the header's frame."""

    header: Message
    item: ObjectResult
    hand: Hand
    up: Vector | None


class GraspService:
    def __init__(self, node: "PipelineNode", transforms: TransformBuffer) -> None:
        self._node, self._transforms = node, transforms
        self._services = [node.create_service(PlanGrasps, f"{NAME}/plan_grasps", self._serve)]
        if find_spec("moveit_msgs"):
            from affordance_ros.ros.moveit import serve_grasps

            self._services.append(serve_grasps(node, self.answer))

    def close(self) -> None:
        for service in self._services:
            self._node.destroy_service(service)

    def answer(self, request: Message) -> tuple[int, str, Plan | None]:
        """The reply's code and message, and the plan if there is an object."""
        try:
            plan = self._plan(request)
        except AffordanceError as error:
            return CODES.get(type(error), Reply.BAD_REQUEST), str(error), None
        except Exception as error:  # the caller is waiting for an answer
            return Reply.FAILED, self._node.complaints.report(error), None
        item, grasps = plan.item, plan.item.grasps
        name = f"{item.identity.name.label} {item.id}"
        if grasps.items:
            return Reply.OK, f"{len(grasps.items)} grasps on {name}", plan
        removed = "".join(f"; {rule} removed {count}" for rule, count in grasps.removed if count)
        return Reply.NO_GRASP, f"no grasp on {name}: {grasps.reason}{removed}", plan

    def _serve(self, request: Message, reply: Message) -> Message:
        started = time.perf_counter()
        reply.code, reply.message, plan = self.answer(request)
        if plan:
            reply.header, reply.object = plan.header, object_message(plan.item, message_type)
            reply.link = plan.hand.link.name
            reply.link_poses = [link_pose(grasp, plan.hand) for grasp in plan.item.grasps.items]
        reply.planning_ms = 1000 * (time.perf_counter() - started)
        return reply

    def _plan(self, request: Message) -> Plan:
        node = self._node
        if not (request.object_id or _plain(request.label) or _plain(request.affordance)):
            raise AffordanceError(
                f"the request names no object; give an id, a label or an affordance, or the label "
                f"{ANY!r} for whichever object has the best grasp"
            )
        wanted = GraspRequest(request.hand or node.config.hand, request.task or node.config.task)
        direction = request.approach.vector
        if any(vector := (direction.x, direction.y, direction.z)):
            wanted = replace(
                wanted, approach=vector, approach_tolerance_rad=request.approach_tolerance
            )
        hand = check_request(wanted)

        for _ in range(ATTEMPTS):
            answer = node.fresh_answer()
            plan = self._plan_on(answer, request, wanted, hand)
            node.freshness.check(answer.result.stamp_ns, answer.arrived_s)
            if not has_changed(plan.item.id, answer, node.fresh_answer()):  # frames went on
                return plan
        raise StaleError("the object keeps moving or changing while grasps are planned; ask again")

    def _plan_on(self, answer: Answer, request: Message, wanted: GraspRequest, hand: Hand) -> Plan:
        view, stamp_ns = answer.view, answer.result.stamp_ns
        frame_id = frame_name(request.frame_id) or view.frame_id
        reply_from_camera = self._transforms.lookup(frame_id, view.camera_frame, stamp_ns)
        if wanted.approach:
            source = frame_of(request.approach) or frame_id
            turn = self._transforms.lookup(view.camera_frame, source, stamp_ns)[:3, :3]
            approach = turn @ wanted.approach / math.hypot(*wanted.approach)
            wanted = replace(wanted, approach=as_vector(approach))

        best = self._best(answer, matching(answer.result.objects, request), wanted)
        result = replace(answer.result, objects=(best,), mask=None)
        result = replace(view, target_from_camera=reply_from_camera).finish(result)
        header = header_message(stamp_ns, frame_id, message_type)
        return Plan(header, result.objects[0], hand, result.up)

    def _best(
        self, answer: Answer, candidates: list[ObjectResult], wanted: GraspRequest
    ) -> ObjectResult:
        view, ids = answer.view, [item.id for item in candidates]
        try:
            plans = self._node.pipeline.plan(view.frame, answer.result, ids, wanted)
        except AffordanceError as error:
            raise StageError(str(error)) from None
        planned = [replace(item, grasps=own) for item, own in zip(candidates, plans, strict=True)]
        return max(
            planned, key=lambda item: item.grasps.items[0].score if item.grasps.items else -1
        )


def matching(objects: tuple[ObjectResult, ...], request: Message) -> list[ObjectResult]:
    """The objects that fit every field of the request that is given."""
    words = _plain(request.label), _plain(request.affordance)
    label, affordance = ("" if word == ANY else word for word in words)
    found = [
        item
        for item in objects
        if request.object_id in (0, item.id)
        and label in ("", _plain(item.identity.name.label))
        and affordance in ("", _plain(item.identity.affordance.label))
    ]
    if not found:
        seen = ", ".join(
            f"{item.identity.name.label} {item.id} ({item.identity.affordance.label})"
            for item in objects
        )
        raise NoMatchError(f"no object fits the request; in view: {seen or 'nothing'}")
    usable = [item for item in found if item.identity.affordance.active or not affordance]
    if not usable:
        first = found[0].identity
        raise NoMatchError(
            f"the {first.name.label} cannot serve now: {first.affordance.explanation}"
        )
    return usable


def _plain(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())
