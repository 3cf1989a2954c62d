"""Grasps on request: for one object, a task, a hand and a direction."""

import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import count

import numpy as np

from affordance_ros.camera.headers import Message, frame_of
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import object_details_message, object_message, remembered_message
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.grasp import Hand
from affordance_ros.msg import Relation
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.arm_messages import option_message
from affordance_ros.ros.freshness import StaleError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.object_selection import (
    AmbiguousError,
    Choice,
    NoMatchError,
    check_names_an_object,
    choose,
    name_of,
)
from affordance_ros.ros.off_thread import serve_off_thread
from affordance_ros.ros.plan import Outcome, Plan
from affordance_ros.ros.poses import link_pose
from affordance_ros.ros.scene_change import has_changed
from affordance_ros.ros.serving import Reply, ReplyFrame, ServingNode, failure, match_messages
from affordance_ros.srv import PlanGrasps
from affordance_ros.types.grasp import GraspRequest, Grasps
from affordance_ros.types.reach import Pick, PickRequest
from affordance_ros.types.result import ObjectResult, RememberedObject

ATTEMPTS = 3
KEPT_PLANS = 16
"""For follow_grasp. Each holds its frame."""


class GraspService:
    def __init__(self, node: ServingNode) -> None:
        self._node, self._plan_ids = node, count(1)
        self.plans: deque[tuple[int, Plan]] = deque(maxlen=KEPT_PLANS)
        serve_off_thread(node, PlanGrasps, f"{NAME}/plan_grasps", self._serve)
        if find_spec("moveit_msgs"):
            from affordance_ros.ros.moveit import serve_grasps

            serve_grasps(node, self.answer)

    def answer(self, request: Message) -> Outcome:
        try:
            plan = self._plan(request)
        except Exception as error:  # the caller is waiting for an answer
            return Outcome(*failure(error, self._node.complaints))
        return Outcome(*_verdict(plan), plan.matches, plan)

    def plan_of(self, plan_id: int) -> Plan:
        if not (plan := dict(self.plans.copy()).get(plan_id)):
            raise AffordanceError(
                f"plan_id is {plan_id}; give that of one of the last {KEPT_PLANS} replies of "
                "plan_grasps that had grasps"
            )
        return plan

    def _serve(self, request: Message, reply: Message) -> Message:
        started = time.perf_counter()
        reply.code, reply.message, matches, plan = self.answer(request)
        reply.matches = match_messages(matches)
        if plan:
            _fill(reply, plan)
        if plan and reply.code == Reply.OK:
            reply.plan_id = next(self._plan_ids)
            self.plans.append((reply.plan_id, plan))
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

    def _choose(self, answer: Answer, request: Message) -> Choice:
        if (load := self._node.in_hand) and request.object_id == load.object_id:
            raise NoMatchError(f"object {load.object_id} is in the robot's own hand")
        return choose(answer.result, request, self._node.active_pipeline().find)

    def _plan_on(self, answer: Answer, request: Message, wanted: GraspRequest, hand: Hand) -> Plan:
        frame = ReplyFrame(answer, request.frame_id, self._node.transforms)
        asked = _in_camera_frame(request, wanted, frame)
        fitting, matches = self._choose(answer, request)
        result = replace(answer.result, objects=(), remembered=(), surfaces=(), mask=None)
        if in_view := {item.id: item for item in fitting if isinstance(item, ObjectResult)}:
            asked, picker = replace(asked, object_ids=tuple(in_view)), self._node.picker(answer)
            pick = picker.pick(answer.view.frame, answer.result, asked, answer.state)
            items = tuple(option.grasp for option in pick.options)
            item = in_view[pick.object_id or 0]
            grasps = Grasps(items, pick.reason, pick.removed, pick.bounds or item.grasps.bounds)
            result = replace(result, objects=(replace(item, grasps=grasps),))
        else:
            remembered = (item for item in fitting if isinstance(item, RememberedObject))
            result = replace(result, remembered=(min(remembered, key=lambda item: item.age_s),))
            pick = Pick(None)
        result = replace(answer.view, target_from_camera=frame.from_camera).finish(result)
        chosen = (result.objects or result.remembered)[0]
        return Plan(answer, pick, frame, chosen, result.up, hand, matches)


def _wanted(request: Message, hand: str, task: str) -> GraspRequest:
    """Its approach and receiver are still in the frames that the request names."""
    wanted = GraspRequest(request.hand or hand, request.task or task)
    direction, point = request.approach.vector, request.receiver.point
    if any(vector := (direction.x, direction.y, direction.z)):
        wanted = replace(wanted, approach=vector, approach_tolerance_rad=request.approach_tolerance)
    if any(receiver := (point.x, point.y, point.z)) or frame_of(request.receiver):
        wanted = replace(wanted, receiver=receiver)
    return wanted


def _in_camera_frame(request: Message, wanted: GraspRequest, frame: ReplyFrame) -> PickRequest:
    if wanted.approach:
        approach = frame.camera_from(frame_of(request.approach))[:3, :3] @ wanted.approach
        wanted = replace(wanted, approach=as_vector(approach / math.hypot(*wanted.approach)))
    if wanted.receiver:
        pose = frame.camera_from(frame_of(request.receiver))
        receiver = transform_points(pose, np.array(wanted.receiver))
        wanted = replace(wanted, receiver=as_vector(receiver))
    workspace = frame.region(request.workspace, "the workspace")
    return PickRequest((), wanted, workspace, request.count or PickRequest.count, request.min_score)


def _verdict(plan: Plan) -> tuple[int, str]:
    item, name = plan.item, name_of(plan.item)
    if isinstance(item, RememberedObject):
        place = " ".join(f"{metres:.2f}" for metres in item.position)
        seen = f"it was seen {item.age_s:.1f} s ago at {place} in {plan.frame.header.frame_id}"
        return Reply.OUT_OF_VIEW, f"{name} is out of view; {seen}"
    if plan.pick.options:
        return Reply.OK, plan.pick.message
    removed = "".join(f"; {rule} removed {count}" for rule, count in plan.pick.removed if count)
    return Reply.NO_GRASP, plan.pick.message + removed


def _fill(reply: Message, plan: Plan) -> None:
    item, hand, reply.header = plan.item, plan.hand, plan.frame.header
    if isinstance(item, RememberedObject):
        reply.remembered = remembered_message(item, message_type)
        return
    reply.object = object_message(item, message_type)
    reply.details = object_details_message(item, message_type)
    reply.link = hand.link.name
    reply.link_poses = [link_pose(grasp, hand) for grasp in item.grasps.items]
    reply.options = [option_message(option, plan.frame, hand) for option in plan.pick.options]
    reply.move_first = [
        Relation(first=int(own.first), kind=own.kind, second=int(own.second))
        for own in plan.pick.move_first
    ]
    if any(grasp.presented_xyzw for grasp in item.grasps.items):
        turned = (
            replace(grasp, orientation_xyzw=grasp.presented_xyzw or grasp.orientation_xyzw)
            for grasp in item.grasps.items
        )
        reply.presented = [link_pose(grasp, hand).orientation for grasp in turned]
