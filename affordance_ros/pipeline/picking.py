"""Which object to take and how, keeping that grasp up to date, and where to put the object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real

import cv2
import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.geometry.rigid import invert, matrix_from_xyzw, pose_matrix, transform_points
from affordance_ros.grasp import Hand, load_hand
from affordance_ros.pipeline.pipeline import Pipeline
from affordance_ros.place import check_place, find_placements
from affordance_ros.reach import Arm, cloud, hulls
from affordance_ros.reach.arm import base_pose
from affordance_ros.reach.checks import check_box, check_count, check_load
from affordance_ros.reach.follower import Follower, camera_motion
from affordance_ros.reach.order import above, find_relations, in_order, surface_of
from affordance_ros.reach.taking import Taking
from affordance_ros.reach.warm_up import warm_up
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import USUAL_COUNT, GraspRequest, Grasps, OrientedBox
from affordance_ros.types.place import Placements, PlaceRequest
from affordance_ros.types.reach import ArmState, Load, Pick, PickOption, PickRequest, Relation
from affordance_ros.types.result import ObjectResult, RememberedObject, Result
from affordance_ros.types.semantics import POSSIBLE_TRAIT

SURE_SCORE = 0.6
"""An object whose best grasp scores less waits for the others, which may make room for it."""
WITHOUT_ARM_M = 3.0
CROWDED = {"collision", "no_room", "no_way_out", "arm_collision", "unsteady", "low_score"}
"""Reasons for which moving a neighbour may help."""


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
        _check_pick(request, result, state)
        self.pipeline.check(grasp)
        hand, frame = self._hand(grasp.hand), self._filtered(frame, state)
        job = _Job(self, frame, result, request, grasp, hand, state)
        in_hand = state.load.object_id if state and state.load else None
        objects = [item for item in result.objects if item.id != in_hand and job.wants(item)]
        first, weak = None, list[Pick]()
        for item in in_order(objects, result, job.relations):
            if (pick := job.pick(item)).options and pick.options[0].grasp.score >= SURE_SCORE:
                return pick
            first, weak = first or (item, pick), weak + [pick] * bool(pick.options)
        if weak:
            return max(weak, key=lambda pick: pick.options[0].grasp.score)
        if first:
            return job.explained(*first)
        if in_hand in request.object_ids:
            return Pick(in_hand, (), "in_hand", f"object {in_hand} is in the hand", request=request)
        if unseen := [item.id for item in result.remembered if item.id in request.object_ids]:
            message = f"object {unseen[0]} is out of view"
            return Pick(unseen[0], (), "out_of_view", message, request=request)
        where = "the workspace" if request.workspace else "view"
        return Pick(None, (), "no_object", f"there is no object in {where}", request=request)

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
        start = frame, result, state

        def replan(now: Frame, seen: Result, robot: ArmState | None) -> Pick:
            request = pick.request
            moved = camera_motion(start, (now, seen, robot))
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

        self._filtered(frame, state)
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
        frame = self._filtered(frame, state)
        known = self._known(frame, result, state, request.load.object_id)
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

    def _filtered(self, frame: Frame, state: ArmState | None) -> Frame:
        if state and state.load:
            check_load(state.load)
        if self.arm is None:
            return frame
        state = self.arm.checked(state)
        return self.arm.filtered(frame, state) if frame.robot is None else frame

    def _known(
        self, frame: Frame, result: Result, state: ArmState | None, in_hand: int
    ) -> cloud.Points:
        if self.arm and state:
            base, radius_m = invert(base_pose(state))[:3, 3], self.arm.span_m + 0.25
            return cloud.known_points(frame, result, base, radius_m, in_hand)
        return cloud.known_points(frame, result, np.zeros(3), WITHOUT_ARM_M, in_hand)


def _check_pick(request: PickRequest, result: Result, state: ArmState | None) -> None:
    check_count(request.count)
    if not (isinstance(request.min_score, Real) and 0 <= request.min_score <= 1):
        raise AffordanceError(f"min_score is {request.min_score!r}; give 0 to 1")
    if request.workspace is not None:
        check_box(request.workspace, "workspace")
    if not isinstance(request.object_ids, tuple | list | set):
        raise AffordanceError(f"object_ids is {request.object_ids!r}; give a tuple, such as (3,)")
    known = [item.id for item in result.objects] + [item.id for item in result.remembered]
    known += [state.load.object_id] if state and state.load else []
    if missing := [own for own in request.object_ids if own not in known]:
        raise AffordanceError(f"there is no object {missing[0]!r}; use one of {known}")


@dataclass(frozen=True, eq=False)
class _Job:
    """One request on one frame."""

    picker: Picker
    frame: Frame
    result: Result
    request: PickRequest
    grasp: GraspRequest
    hand: Hand
    state: ArmState | None

    @cached_property
    def relations(self) -> tuple[Relation, ...]:
        return find_relations(self.result)

    @cached_property
    def known(self) -> cloud.Points:
        in_hand = self.state.load.object_id if self.state and self.state.load else 0
        return self.picker._known(self.frame, self.result, self.state, in_hand)

    @cached_property
    def takings(self) -> dict[int, Taking]:
        return {}

    def wants(self, item: ObjectResult) -> bool:
        ids = self.request.object_ids
        if ids and item.id not in ids:
            return False
        if self.request.workspace is None or len(ids) == 1:
            return True
        inside = hulls.depth_in(hulls.box_hull(self.request.workspace), surface_of(item)[::8]) > 0
        return bool(inside.any())

    def pick(self, item: ObjectResult) -> Pick:
        if move_first := above(self.relations, item.id):
            refused = Grasps(reason="carries_another", bounds=item.grasps.bounds)
            return replace(self._reply(item, refused), move_first=move_first)
        request, standing = self.request, item.grasps
        if standing.bounds is None:
            standing = self._plan(item, self.grasp)
        if standing.bounds is None:
            return self._reply(item, standing)
        taking = self.takings[item.id] = self._taking(item, standing.bounds)
        if self.grasp == self.result.request and standing.items:
            # The stream's own grasps are steady, and cost nothing.
            good = (own for own in standing.items if own.score >= request.min_score)
            options = [own for own in map(taking.option, good) if isinstance(own, PickOption)]
            if len(options) >= request.count:
                return self._reply(item, standing, options[: request.count])
        count = max(request.count, USUAL_COUNT + 1)  # For fewer, the planner may stop short.
        wanted = replace(self.grasp, count=count, min_score=request.min_score, screen=taking.screen)
        grasps = self._plan(item, wanted)
        answers = [*map(taking.option, grasps.items)]  # Another grasp stage may not have screened.
        options = [own for own in answers if isinstance(own, PickOption)]
        options = [own for own in options if own.grasp.score >= request.min_score]
        cause = next((own for own in answers if isinstance(own, str)), "low_score")
        grasps = replace(grasps, reason=grasps.reason or cause)
        return self._reply(item, grasps, options[: request.count])

    def explained(self, item: ObjectResult, pick: Pick) -> Pick:
        """With the neighbours that block it, found by planning as if they had gone."""
        if pick.reason in CROWDED and (taking := self.takings.get(item.id)):
            names = [own for own, _ in taking.in_the_way.most_common() if own > 0][:1]
            if pick.reason != "no_way_out" or not names:
                names = self._blockers(item, taking) or names
            blocks = (Relation(own, "blocks", item.id) for own in names)
            chains = (one for own in blocks for one in (*above(self.relations, own.first), own))
            pick = replace(pick, move_first=tuple(dict.fromkeys(chains)))
        if not pick.move_first:
            return pick
        name = {own.id: _name_of(own) for own in self.result.objects}
        name |= {own.id: _name_of(own) for own in self.result.remembered}
        steps = ", then ".join(
            f"{name[own.first]}, which {own.kind.replace('_', ' ')} {name[own.second]}"
            for own in pick.move_first
        )
        return replace(pick, message=f"{pick.message}; first move {steps}")

    def _blockers(self, item: ObjectResult, taking: Taking) -> list[int]:
        frame, found, support = self.frame, self.result.segmentation, item.segment.support
        image, labels = cloud.image_of(frame, self.result), [0] * (len(found.segments) + 1)
        for other in self.result.objects:
            labels[found.segments.index(other.segment) + 1] = other is not item
        others = cv2.dilate(np.array(labels, np.uint8).take(image.labels), np.ones((7, 7))) > 0
        others &= image.labels != found.segments.index(item.segment) + 1
        behind_m = np.full(others.shape, np.nan, np.float32)
        if support and frame.intrinsics:
            slopes = organised_cloud(np.ones_like(behind_m), frame.intrinsics) @ support.normal
            behind_m = np.where(
                slopes < -0.05, -support.offset_m / slopes.clip(None, -0.05), np.nan
            )
        depth_m = np.where(others, behind_m, image.depth_m).astype(np.float32)
        bare = replace(found, labels=np.where(others, 0, image.labels), depth_m=depth_m)
        wanted = replace(self.grasp, count=2 * USUAL_COUNT, min_score=self.request.min_score)
        grasps = self._plan(item, wanted, replace(self.result, segmentation=bare, space=None))
        choices = []
        for grasp in grasps.items:
            pose = pose_matrix(grasp.position, grasp.orientation_xyzw)
            if owners := sorted(
                own for own in taking.beside_way_in(pose, grasp.opening_m) if own > 0
            ):
                choices.append(owners)
        return min(choices, key=len, default=[])

    def _plan(
        self, item: ObjectResult, request: GraspRequest, result: Result | None = None
    ) -> Grasps:
        """The robot is about to move, so it is no obstacle to its own hand."""
        result, robot = replace(result or self.result, request=None), self.frame.robot
        if robot is not None and result.segmentation.labels is not None:
            depth_m = np.where(robot, np.float32("nan"), cloud.image_of(self.frame, result).depth_m)
            result = replace(result, segmentation=replace(result.segmentation, depth_m=depth_m))
        return self.picker.pipeline.plan(self.frame, result, [item.id], request)[0]

    def _taking(self, item: ObjectResult, box: OrientedBox) -> Taking:
        known, shape = self.known, surface_of(item)
        if support := item.segment.support:
            image = cloud.image_of(self.frame, self.result)
            known = cloud.on_support(known, image, support, np.array(box.center))
        up = matrix_from_xyzw(box.orientation_xyzw)[:, 2]
        for own in self.relations:
            if own.first == item.id and own.kind == "rests_on":
                (lower,) = (other for other in self.result.objects if other.id == own.second)
                floor_m = min(np.percentile(surface_of(lower) @ up, 90), (shape @ up).min())
                cut_m = np.clip(
                    floor_m - box.center @ up + box.size_m[2] / 2, 0, 0.95 * box.size_m[2]
                )
                size_m = as_vector(np.subtract(box.size_m, (0, 0, cut_m)))
                box = OrientedBox(
                    as_vector(box.center + up * cut_m / 2), box.orientation_xyzw, size_m
                )
        load = Load(item.id, box, 0.0, item.identity.trait("open") >= POSSIBLE_TRAIT)
        arm, workspace = self.picker.arm, self.request.workspace
        return Taking(known, shape, load, self.hand, arm, self.state, workspace)

    def _reply(
        self, item: ObjectResult, grasps: Grasps, options: Sequence[PickOption] = ()
    ) -> Pick:
        reason = None if options else grasps.reason or "no_depth"
        message = f"{len(options) or 'no'} grasps on {_name_of(item)}" + f": {reason}" * bool(
            reason
        )
        return Pick(
            item.id, (*options,), reason, message, grasps.removed, (), grasps.bounds, self.request
        )


def _name_of(item: ObjectResult | RememberedObject) -> str:
    return f"{item.identity.name.label} {item.id}"
