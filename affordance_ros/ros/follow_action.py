"""Keeping an offered grasp up to date while the arm moves."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from affordance_ros.action import FollowGrasp
from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import grasp_message
from affordance_ros.geometry.reframe import transform_grasps
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.arm_messages import option_message
from affordance_ros.ros.freshness import StaleError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.off_thread import off_thread
from affordance_ros.ros.plan import Plan
from affordance_ros.ros.serving import ReplyFrame, ServingNode
from affordance_ros.types.grasp import Grasps
from affordance_ros.types.reach import Progress

PATIENCE_S = 0.1
"""For a frame, before looking again whether the goal has ended."""


class FollowAction:
    """One goal at a time, since the node has one arm."""

    def __init__(self, node: ServingNode, plan_of: Callable[[int], Plan]) -> None:
        self._node, self._plan_of = node, plan_of
        self._newest: Any = None
        self._server = ActionServer(
            node,
            FollowGrasp,
            f"{NAME}/follow_grasp",
            off_thread(node, self._execute, threads=1),
            callback_group=ReentrantCallbackGroup(),
            handle_accepted_callback=self._on_accepted,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def _on_accepted(self, goal: Any) -> None:
        self._newest = goal
        goal.execute()

    def _execute(self, goal: Any) -> Message:
        try:
            reason, text = self._follow(goal)
        except Exception as error:  # the arm is moving, and must hear of it
            reason, text = "failed", self._node.complaints.report(error)
        (goal.abort if reason else goal.canceled if goal.is_cancel_requested else goal.succeed)()
        return FollowGrasp.Result(reason=reason, message=text)

    def _follow(self, goal: Any) -> tuple[str, str]:
        node, index = self._node, goal.request.index
        try:
            plan = self._plan_of(goal.request.plan_id)
            seen = plan.answer
            follower = node.picker(seen).follow(
                seen.view.frame, seen.result, plan.pick, index, seen.state
            )
        except AffordanceError as error:
            return "bad_request", str(error)
        answer = None
        while not goal.is_cancel_requested:
            if node.in_hand and node.in_hand.object_id == plan.item.id:
                return "", "the object is in the robot's hand"
            if goal is not self._newest:
                return "replaced", "a new goal has come"
            if not node.active:
                return "inactive", f"{node.get_name()} is not active"
            try:
                last, answer = answer, node.fresh_answer(answer, PATIENCE_S)
            except StaleError as error:
                goal.publish_feedback(
                    FollowGrasp.Feedback(reason="no_fresh_frame", message=str(error))
                )
                time.sleep(PATIENCE_S)
                continue
            if answer is not last:
                progress = follower.update(answer.view.frame, answer.result, answer.state)
                if progress.status == "aborted":
                    return progress.reason or "failed", progress.message
                goal.publish_feedback(self._feedback(progress, answer, plan))
        return "", "the goal was cancelled"

    def _feedback(self, progress: Progress, answer: Answer, plan: Plan) -> Message:
        frame = ReplyFrame(answer, plan.frame.header.frame_id, self._node.transforms)
        feedback = FollowGrasp.Feedback(
            header=frame.header,
            go=progress.status == "go",
            reason=progress.reason or "",
            message=progress.message,
            replanned=bool(progress.replanned),
        )
        if option := progress.option:
            [grasp] = transform_grasps(Grasps((option.grasp,)), frame.from_camera).items
            feedback.grasp = grasp_message(grasp, message_type)
            feedback.option = option_message(option, frame, plan.hand)
        return feedback
