"""Which object to take and how, keeping that grasp up to date, and where to put the object."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.grasp import Hand, load_hand
from affordance_ros.pipeline.pipeline import Pipeline
from affordance_ros.place import check_place, find_placements
from affordance_ros.reach import Arm, cloud
from affordance_ros.reach.cartesian import points_in_reach
from affordance_ros.reach.checks import check_load, check_pick
from affordance_ros.reach.follower import Follower, Moment, camera_motion
from affordance_ros.reach.order import find_relations
from affordance_ros.reach.search import PickSearch
from affordance_ros.reach.warm_up import warm_up
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import USUAL_COUNT, GraspRequest
from affordance_ros.types.place import Placements, PlaceRequest
from affordance_ros.types.reach import ArmState, Pick, PickRequest, Relation
from affordance_ros.types.result import Result


class Picker:
    """Answers on frames that the pipeline has processed. It keeps nothing, and any thread may call.

    With an `arm`, every call needs the robot's `state` at that frame, and only what the arm can do
    is offered.
    """

    def __init__(self, pipeline: Pipeline, arm: Arm | None = None) -> None:
        self.pipeline, self.arm = pipeline, arm

    def relations(self, result: Result) -> tuple[Relation, ...]:
        """What rests on or lies in what. What blocks an object depends on the hand: see `pick`."""
        return find_relations(result)

    def pick(
        self,
        frame: Frame,
        result: Result,
        request: PickRequest | None = None,
        state: ArmState | None = None,
    ) -> Pick:
        """The first of the request's objects that can be taken now; or else the one that would
        come first, with the reason and what to move."""
        request, config = request or PickRequest(), self.pipeline.config
        grasp = request.grasp or GraspRequest(
            self.arm.hand if self.arm else config.hand, config.task
        )
        request = replace(request, grasp=grasp)
        check_pick(request, result, state)
        self.pipeline.check(grasp)
        hand, frame = self._hand(grasp.hand), self._filtered(frame, result, state)
        plan = self.pipeline.plan
        return PickSearch(plan, frame, result, request, grasp, hand, self.arm, state).best()

    def follow(
        self,
        frame: Frame,
        result: Result,
        pick: Pick,
        index: int = 0,
        state: ArmState | None = None,
    ) -> Follower:
        """For one of the options that `pick` gave on this frame."""
        if not (isinstance(index, Integral) and 0 <= index < len(pick.options)):
            has = f"{len(pick.options)} options" if pick.options else f"none: {pick.message}"
            raise AffordanceError(f"there is no option {index!r} to follow; the pick has {has}")
        option, grasp = pick.options[index], pick.request.grasp
        if grasp is None or option.load.object_id not in [item.id for item in result.objects]:
            raise AffordanceError(
                "the pick is not of this result; give the one that it was made on"
            )
        start = Moment(frame, result, state)

        def replan(now: Frame, seen: Result, robot: ArmState | None) -> Pick:
            request = pick.request
            moved = camera_motion(start, Moment(now, seen, robot))
            cone = grasp.approach and as_vector(moved[:3, :3] @ grasp.approach)
            person = grasp.receiver and as_vector(transform_points(moved, np.array(grasp.receiver)))
            request = replace(
                request,
                object_ids=(option.load.object_id,),
                grasp=replace(grasp, approach=cone, receiver=person),
                workspace=request.workspace and transform_box(request.workspace, moved),
                count=USUAL_COUNT,
            )
            return self.pick(now, seen, request, robot)

        self._filtered(frame, result, state)
        return Follower(start, option, self._hand(grasp.hand), self.arm, replan)

    def place(
        self, frame: Frame, result: Result, request: PlaceRequest, state: ArmState | None = None
    ) -> Placements:
        """Ask with the load in the hand. To choose a grasp that can be put down, ask before, with
        a filtered frame and the joints at which the option's retreat ends."""
        check_place(request)
        hand = self._hand(
            request.hand or (self.arm.hand if self.arm else self.pipeline.config.hand)
        )
        frame = self._filtered(frame, result, state)
        known = points_in_reach(frame, result, self.arm, state, request.load.object_id)
        image = cloud.image_of(frame, result)
        return find_placements(request, result, known, image, hand, self.arm, state)

    def warm_up(self) -> None:
        """Compile the loops now, or load them, so that the first request does not wait."""
        warm_up(self.arm)

    def _hand(self, name: str) -> Hand:
        hand = load_hand(name)
        if self.arm and hand != load_hand(self.arm.hand):
            raise AffordanceError(f"the hand is {name!r}, but the arm has {self.arm.hand!r}")
        return hand

    def _filtered(self, frame: Frame, result: Result, state: ArmState | None) -> Frame:
        if frame.stamp_ns != result.stamp_ns:
            raise AffordanceError(
                f"the frame has stamp_ns {frame.stamp_ns} and the result {result.stamp_ns}; give "
                "the frame that the result was made from"
            )
        if state and state.load:
            check_load(state.load)
        if self.arm is None:
            return frame
        state = self.arm.checked(state)
        return self.arm.filtered(frame, state) if frame.robot is None else frame
