"""Choosing the object to take, and its grasps that the robot can make."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import matrix_from_xyzw, pose_matrix, transform_points
from affordance_ros.grasp import Hand
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.arm import Arm, base_pose
from affordance_ros.reach.cartesian import points_in_reach
from affordance_ros.reach.grasp_filter import GraspFilter
from affordance_ros.reach.order import above, find_relations, in_order, surface_of
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import USUAL_COUNT, GraspRequest, Grasps, OrientedBox
from affordance_ros.types.reach import ArmState, Load, Pick, PickOption, PickRequest, Relation
from affordance_ros.types.result import ObjectResult, RememberedObject, Result
from affordance_ros.types.semantics import POSSIBLE_TRAIT

SURE_SCORE = 0.6
"""An object whose best grasp scores less waits for the others, which may make room for it."""
CROWDED = {"collision", "no_room", "no_way_out", "arm_collision", "unsteady", "low_score"}
"""Reasons for which moving a neighbour may help."""

Plan = Callable[[Frame, Result, Sequence[int], GraspRequest], tuple[Grasps, ...]]
"""`Pipeline.plan`."""


@dataclass(frozen=True, eq=False)
class PickSearch:
    """One request on one frame."""

    plan: Plan
    frame: Frame
    result: Result
    request: PickRequest
    grasp: GraspRequest
    hand: Hand
    arm: Arm | None
    state: ArmState | None

    def best(self) -> Pick:
        """The first object that can be taken; or else the first that cannot, with the reason."""
        request, result, in_hand = self.request, self.result, self._in_hand
        objects = [item for item in result.objects if item.id != in_hand and self._is_wanted(item)]
        first, weak = None, list[Pick]()
        for item in in_order(objects, result, self.relations):
            if (pick := self._pick(item)).options and pick.options[0].grasp.score >= SURE_SCORE:
                return pick
            first, weak = first or (item, pick), weak + [pick] * bool(pick.options)
        if weak:
            return max(weak, key=lambda pick: pick.options[0].grasp.score)
        if first:
            return self._explained(*first)
        if in_hand and in_hand in request.object_ids:
            return Pick(in_hand, (), "in_hand", f"object {in_hand} is in the hand", request=request)
        if unseen := [item.id for item in result.remembered if item.id in request.object_ids]:
            message = f"object {unseen[0]} is out of view"
            return Pick(unseen[0], (), "out_of_view", message, request=request)
        where = "the workspace" if request.workspace else "view"
        return Pick(None, (), "no_object", f"there is no object in {where}", request=request)

    @property
    def _in_hand(self) -> int:
        return self.state.load.object_id if self.state and self.state.load else 0

    @cached_property
    def relations(self) -> tuple[Relation, ...]:
        return find_relations(self.result)

    @cached_property
    def known(self) -> cloud.Points:
        return points_in_reach(self.frame, self.result, self.arm, self.state, self._in_hand)

    @cached_property
    def filters(self) -> dict[int, GraspFilter]:
        return {}

    def _is_wanted(self, item: ObjectResult) -> bool:
        ids = self.request.object_ids
        if ids and item.id not in ids:
            return False
        if self.request.workspace is None or len(ids) == 1:
            return True
        inside = hulls.depth_in(hulls.box_hull(self.request.workspace), surface_of(item)[::8]) > 0
        return bool(inside.any())

    def _pick(self, item: ObjectResult) -> Pick:
        if move_first := above(self.relations, item.id):
            refused = Grasps(reason="carries_another", bounds=item.grasps.bounds)
            return replace(self._reply(item, refused), move_first=move_first)
        request, standing = self.request, item.grasps
        if standing.bounds is None:
            standing = self._plan(item, self.grasp)
        if standing.bounds is None:
            return self._reply(item, standing)
        if standing.items and self._is_beyond_reach(standing.bounds):
            removed = (("out_of_reach", len(standing.items)),)
            return self._reply(item, Grasps((), "out_of_reach", removed, standing.bounds))
        checker = self.filters[item.id] = self._grasp_filter(item, standing.bounds)
        if self.grasp == self.result.request and standing.items:
            # The stream's own grasps are steady, and cost nothing.
            good = (own for own in standing.items if own.score >= request.min_score)
            options = [own for own in map(checker.option, good) if isinstance(own, PickOption)]
            if len(options) >= request.count:
                return self._reply(item, standing, options[: request.count])
        count = max(request.count, USUAL_COUNT + 1)  # For fewer, the planner may stop short.
        wanted = replace(
            self.grasp, count=count, min_score=request.min_score, screen=checker.screen
        )
        grasps = self._plan(item, wanted)
        answers = [*map(checker.option, grasps.items)]  # Another grasp stage may not have screened.
        options = [own for own in answers if isinstance(own, PickOption)]
        options = [own for own in options if own.grasp.score >= request.min_score]
        cause = next((own for own in answers if isinstance(own, str)), "low_score")
        grasps = replace(grasps, reason=grasps.reason or cause)
        return self._reply(item, grasps, options[: request.count])

    def _is_beyond_reach(self, box: OrientedBox) -> bool:
        """This spares a search in which every grasp would fail."""
        if not (self.arm and self.state):
            return False
        center = transform_points(base_pose(self.state), np.array(box.center))
        return self.arm.is_beyond_reach(center, math.hypot(*box.size_m) / 2)

    def _explained(self, item: ObjectResult, pick: Pick) -> Pick:
        """The refusal with what to move first, in its fields and in its message."""
        if pick.reason in CROWDED and (checker := self.filters.get(item.id)):
            names = [own for own, _ in checker.in_the_way.most_common() if own > 0][:1]
            if pick.reason != "no_way_out" or not names:
                names = self._blockers(item, checker) or names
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

    def _blockers(self, item: ObjectResult, checker: GraspFilter) -> list[int]:
        """The fewest neighbours that the hand meets on a grasp that was planned without them."""
        wanted = replace(self.grasp, count=2 * USUAL_COUNT, min_score=self.request.min_score)
        grasps = self._plan(item, wanted, _without_neighbours(self.frame, self.result, item))
        choices = []
        for grasp in grasps.items:
            pose = pose_matrix(grasp.position, grasp.orientation_xyzw)
            if owners := sorted(
                own for own in checker.beside_way_in(pose, grasp.opening_m) if own > 0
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
        return self.plan(self.frame, result, [item.id], request)[0]

    def _grasp_filter(self, item: ObjectResult, box: OrientedBox) -> GraspFilter:
        known, shape = self.known, surface_of(item)
        if support := item.segment.support:
            image = cloud.image_of(self.frame, self.result)
            known = cloud.on_support(known, image, support, np.array(box.center))
        for own in self.relations:
            if own.first == item.id and own.kind == "rests_on":
                (lower,) = (other for other in self.result.objects if other.id == own.second)
                box = _above(box, shape, surface_of(lower))
        load = Load(item.id, box, 0.0, item.identity.trait("open") >= POSSIBLE_TRAIT)
        return GraspFilter(
            known, shape, load, self.hand, self.arm, self.state, self.request.workspace
        )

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


def _above(box: OrientedBox, shape: Array, lower: Array) -> OrientedBox:
    """An object's box reaches down to the table. Cut it off at the top of what it rests on."""
    up, height_m = matrix_from_xyzw(box.orientation_xyzw)[:, 2], box.size_m[2]
    floor_m = min(np.percentile(lower @ up, 90), (shape @ up).min())
    cut_m = np.clip(floor_m - box.center @ up + height_m / 2, 0, 0.95 * height_m)
    size_m = as_vector(np.subtract(box.size_m, (0, 0, cut_m)))
    return OrientedBox(as_vector(box.center + up * cut_m / 2), box.orientation_xyzw, size_m)


def _without_neighbours(frame: Frame, result: Result, item: ObjectResult) -> Result:
    """The result with the bare support in the place of every other object."""
    found, support = result.segmentation, item.segment.support
    image, labels = cloud.image_of(frame, result), [0] * (len(found.segments) + 1)
    for other in result.objects:
        labels[found.segments.index(other.segment) + 1] = other is not item
    others = cv2.dilate(np.array(labels, np.uint8).take(image.labels), np.ones((7, 7))) > 0
    others &= image.labels != found.segments.index(item.segment) + 1
    behind_m = np.full(others.shape, np.nan, np.float32)
    if support and frame.intrinsics:
        slopes = organised_cloud(np.ones_like(behind_m), frame.intrinsics) @ support.normal
        behind_m = np.where(slopes < -0.05, -support.offset_m / slopes.clip(None, -0.05), np.nan)
    depth_m = np.where(others, behind_m, image.depth_m).astype(np.float32)
    bare = replace(found, labels=np.where(others, 0, image.labels), depth_m=depth_m)
    return replace(result, segmentation=bare, space=None)
