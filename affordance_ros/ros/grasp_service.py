"""Grasps on request: for one object, a task, a hand and a direction."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.find import NotUnderstood
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.grasp import Hand
from affordance_ros.io.headers import Message, frame_name, frame_of
from affordance_ros.io.messages import (
    header_message,
    object_details_message,
    object_message,
    remembered_message,
)
from affordance_ros.msg import Match
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.changes import has_changed
from affordance_ros.ros.choosing import (
    AmbiguousError,
    Choice,
    Known,
    Matches,
    NoMatchError,
    check_names_an_object,
    choose,
    name_of,
)
from affordance_ros.ros.freshness import StaleError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.off_thread import serve_off_thread
from affordance_ros.ros.poses import link_pose
from affordance_ros.srv import PlanGrasps
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.result import ObjectResult, RememberedObject

if TYPE_CHECKING:
    from affordance_ros.ros.pipeline_node import PipelineNode

Reply = PlanGrasps.Response
ATTEMPTS = 3


class StageError(AffordanceError):
    pass


CODES = {
    StaleError: Reply.NO_FRESH_FRAME,
    NoMatchError: Reply.NO_SUCH_OBJECT,
    NotUnderstood: Reply.NOT_UNDERSTOOD,
    StageError: Reply.FAILED,
}


@dataclass(frozen=True)
class Plan:
    """An object with its grasps, or where it was last seen, in the header's frame."""

    header: Message
    item: Known
    hand: Hand
    up: Vector | None
    matches: Matches


class Outcome(NamedTuple):
    code: int
    message: str
    plan: Plan | None = None
    matches: Matches = ()


class GraspService:
    """It lasts as long as the node, so that a request in hand outlives a cleanup."""

    def __init__(self, node: "PipelineNode") -> None:
        self._node = node
        serve_off_thread(node, PlanGrasps, f"{NAME}/plan_grasps", self._serve)
        if find_spec("moveit_msgs"):
            from affordance_ros.ros.moveit import serve_grasps

            serve_grasps(node, self.answer)

    def answer(self, request: Message) -> Outcome:
        try:
            plan = self._plan(request)
        except AmbiguousError as error:
            return Outcome(Reply.AMBIGUOUS, str(error), None, error.matches)
        except AffordanceError as error:
            return Outcome(CODES.get(type(error), Reply.BAD_REQUEST), str(error))
        except Exception as error:  # the caller is waiting for an answer
            return Outcome(Reply.FAILED, self._node.complaints.report(error))
        return Outcome(*_verdict(plan), plan, plan.matches)

    def _serve(self, request: Message, reply: Message) -> Message:
        started = time.perf_counter()
        reply.code, reply.message, plan, matches = self.answer(request)
        reply.matches = [
            Match(
                object_id=int(item.id),
                label=item.identity.name.label,
                score=float(match.score),
                in_view=match.in_view,
                explanation=match.explanation,
            )
            for item, match in matches
        ]
        if plan:
            _fill(reply, plan)
        reply.planning_ms = 1000 * (time.perf_counter() - started)
        return reply

    def _plan(self, request: Message) -> Plan:
        node = self._node
        check_names_an_object(request)
        wanted = _wanted(request, node.config.hand, node.config.task)
        hand = node.active_pipeline().check(wanted)
        with suppress(NoMatchError, AmbiguousError):  # new words take time, and this frame ages
            self._choose(node.fresh_answer(), request)
        for _ in range(ATTEMPTS):
            answer = node.fresh_answer()
            plan = self._plan_on(answer, request, wanted, hand)
            node.freshness.check(answer.result.stamp_ns, answer.arrived_s)
            if isinstance(plan.item, RememberedObject):
                return plan
            if not has_changed(plan.item.id, answer, node.fresh_answer()):  # frames went on
                return plan
        raise StaleError("the object keeps moving or changing while grasps are planned; ask again")

    def _plan_on(self, answer: Answer, request: Message, wanted: GraspRequest, hand: Hand) -> Plan:
        view, stamp_ns, lookup = answer.view, answer.result.stamp_ns, self._node.transforms.lookup
        frame_id = frame_name(request.frame_id) or view.frame_id
        reply_from_camera = lookup(frame_id, view.camera_frame, stamp_ns)

        def camera_from(stamped: Message) -> Array:
            return lookup(view.camera_frame, frame_of(stamped) or frame_id, stamp_ns)

        if wanted.approach:
            approach = camera_from(request.approach)[:3, :3] @ wanted.approach
            wanted = replace(wanted, approach=as_vector(approach / math.hypot(*wanted.approach)))
        if wanted.receiver:
            receiver = transform_points(camera_from(request.receiver), np.array(wanted.receiver))
            wanted = replace(wanted, receiver=as_vector(receiver))

        fitting, matches = self._choose(answer, request)
        result = replace(answer.result, objects=(), remembered=(), surfaces=(), mask=None)
        if in_view := [item for item in fitting if isinstance(item, ObjectResult)]:
            result = replace(result, objects=(self._best(answer, in_view, wanted),))
        else:
            remembered = (item for item in fitting if isinstance(item, RememberedObject))
            result = replace(result, remembered=(min(remembered, key=lambda item: item.age_s),))
        result = replace(view, target_from_camera=reply_from_camera).finish(result)
        header = header_message(stamp_ns, frame_id, message_type)
        return Plan(header, (result.objects or result.remembered)[0], hand, result.up, matches)

    def _choose(self, answer: Answer, request: Message) -> Choice:
        return choose(answer.result, request, self._node.active_pipeline().find)

    def _best(
        self, answer: Answer, candidates: list[ObjectResult], wanted: GraspRequest
    ) -> ObjectResult:
        pipeline, ids = self._node.active_pipeline(), [item.id for item in candidates]
        try:
            plans = pipeline.plan(answer.view.frame, answer.result, ids, wanted)
        except AffordanceError as error:
            raise StageError(str(error)) from None
        planned = [replace(item, grasps=own) for item, own in zip(candidates, plans, strict=True)]
        return max(
            planned, key=lambda item: item.grasps.items[0].score if item.grasps.items else -1
        )


def _wanted(request: Message, hand: str, task: str) -> GraspRequest:
    """Its approach and receiver are still in the frames that the request names."""
    wanted = GraspRequest(request.hand or hand, request.task or task)
    direction, point = request.approach.vector, request.receiver.point
    if any(vector := (direction.x, direction.y, direction.z)):
        wanted = replace(wanted, approach=vector, approach_tolerance_rad=request.approach_tolerance)
    if any(receiver := (point.x, point.y, point.z)) or frame_of(request.receiver):
        wanted = replace(wanted, receiver=receiver)
    return wanted


def _verdict(plan: Plan) -> tuple[int, str]:
    item, name = plan.item, name_of(plan.item)
    if isinstance(item, RememberedObject):
        place = " ".join(f"{metres:.2f}" for metres in item.position)
        seen = f"it was seen {item.age_s:.1f} s ago at {place} in {plan.header.frame_id}"
        return Reply.OUT_OF_VIEW, f"{name} is out of view; {seen}"
    if (grasps := item.grasps).items:
        return Reply.OK, f"{len(grasps.items)} grasps on {name}"
    removed = "".join(f"; {rule} removed {count}" for rule, count in grasps.removed if count)
    return Reply.NO_GRASP, f"no grasp on {name}: {grasps.reason}{removed}"


def _fill(reply: Message, plan: Plan) -> None:
    item, reply.header = plan.item, plan.header
    if isinstance(item, RememberedObject):
        reply.remembered = remembered_message(item, message_type)
        return
    reply.object = object_message(item, message_type)
    reply.details = object_details_message(item, message_type)
    reply.link = plan.hand.link.name
    reply.link_poses = [link_pose(grasp, plan.hand) for grasp in item.grasps.items]
    if any(grasp.presented_xyzw for grasp in item.grasps.items):
        turned = (
            replace(grasp, orientation_xyzw=grasp.presented_xyzw or grasp.orientation_xyzw)
            for grasp in item.grasps.items
        )
        reply.presented = [link_pose(grasp, plan.hand).orientation for grasp in turned]
