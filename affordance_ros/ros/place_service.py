"""What the robot's hand holds, and where to put it down."""

import time
from contextlib import suppress

from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import removed_messages
from affordance_ros.msg import Load
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.arm_messages import load_message, placement_message, read_load
from affordance_ros.ros.layout import LOAD_TOPIC, NAME
from affordance_ros.ros.lifecycle import LATCHED
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.object_selection import AmbiguousError, Matches, NoMatchError, choose
from affordance_ros.ros.off_thread import serve_off_thread
from affordance_ros.ros.serving import ReplyFrame, ServingNode, failure, match_messages
from affordance_ros.srv import PlanGrasps, PlanPlacements, SetLoad
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.place import PlaceRequest


class PlaceService:
    def __init__(self, node: ServingNode) -> None:
        self._node = node
        self._loads = node.create_publisher(Load, LOAD_TOPIC, LATCHED)
        self._loads.publish(load_message(None))
        node.create_service(SetLoad, f"{NAME}/set_load", self._set_load)
        serve_off_thread(node, PlanPlacements, f"{NAME}/plan_placements", self._serve)

    def _set_load(self, request: Message, reply: Message) -> Message:
        try:
            self._node.in_hand = read_load(request.load)
        except AffordanceError as error:
            reply.message = str(error)
            return reply
        self._loads.publish(request.load)
        reply.success = True
        return reply

    def _serve(self, request: Message, reply: Message) -> Message:
        started = time.perf_counter()
        try:
            self._plan(request, reply)
        except Exception as error:  # the caller is waiting for an answer
            reply.code, reply.message, matches = failure(error, self._node.complaints)
            reply.matches = match_messages(matches)
        reply.planning_ms = 1000 * (time.perf_counter() - started)
        return reply

    def _plan(self, request: Message, reply: Message) -> None:
        node = self._node
        if not (load := read_load(request.load) or node.in_hand):
            raise AffordanceError("the hand is empty; give the load of an option from plan_grasps")
        hand_name = request.hand or node.config.hand
        hand = node.active_pipeline().check(GraspRequest(hand_name))
        with suppress(NoMatchError, AmbiguousError):  # new words take time, and this frame ages
            self._named(node.fresh_answer(), request)
        answer = node.fresh_answer()
        frame = ReplyFrame(answer, request.frame_id, node.transforms)
        (inside_id, inside), (beside_id, beside) = self._named(answer, request)
        region, count = frame.region(request.region, "the region"), request.count
        wanted = PlaceRequest(
            *(load, request.surface_id, inside_id, beside_id, region, hand_name),
            count or PlaceRequest.count,
        )
        found = node.picker(answer).place(answer.view.frame, answer.result, wanted, answer.state)
        node.freshness.check(answer.result.stamp_ns, answer.arrived_s)

        reply.code, reply.message = reply.OK if found.items else reply.NO_PLACE, found.message
        reply.header, reply.link, reply.reason = frame.header, hand.link.name, found.reason or ""
        reply.placements = [placement_message(item, frame, hand) for item in found.items]
        reply.removed = removed_messages(found.removed, message_type)
        reply.matches = match_messages(inside + beside)

    def _named(self, answer: Answer, request: Message) -> list[tuple[int, Matches]]:
        """The objects to put it in and beside, or 0."""
        find, named = self._node.active_pipeline().find, []
        for id_, words in (request.inside_id, request.inside), (request.beside_id, request.beside):
            if id_ or words.strip():
                which = PlanGrasps.Request(object_id=id_, query=words)
                objects, matches = choose(answer.result, which, find)
                named.append((objects[0].id, matches))
            else:
                named.append((0, ()))
        return named
