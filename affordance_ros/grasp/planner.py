"""From a segment and what is known of it to ranked grasps, or the reason for having none."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from numbers import Integral

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector, heading_axes
from affordance_ros.geometry.rigid import matrix_from_xyzw, xyzw_from_matrix
from affordance_ros.grasp.chooser import choose, search_for
from affordance_ros.grasp.contents import is_contents
from affordance_ros.grasp.hand import Gripper, Hand, load_hand
from affordance_ros.grasp.obstacles import Obstacles, map_obstacles
from affordance_ros.grasp.part_map import PartMap
from affordance_ros.grasp.recheck import still_clear
from affordance_ros.grasp.reconstruct import Prior, reconstruct
from affordance_ros.grasp.rules import HandleKind, Rulebook, load_rules
from affordance_ros.grasp.stacks import carries_another
from affordance_ros.grasp.surroundings import NEARBY_M, surroundings, surroundings_at
from affordance_ros.grasp.unseen import with_unseen
from affordance_ros.grasp.view import DepthMap, depth_map, up_at, view_of
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps, GraspTarget, OrientedBox
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import POSSIBLE_TRAIT

UPRIGHT_COSINE = 0.7
LEVEL = 0.97
"""A cosine: an object that has tipped further than this is planned again."""
FROM_ABOVE = 0.5
"""The sine of the pitch from which a camera sees into an opening."""
HOLDER_GAP_M = 0.04


def check_request(request: GraspRequest, book: Rulebook | None = None) -> Hand:
    """Refuse an unknown hand or task or a bad cone, and give the hand."""
    tasks = (book or load_rules()).tasks
    if request.task not in tasks:
        raise AffordanceError(f"task is {request.task!r}; use one of {', '.join(tasks)}")
    if not (isinstance(request.count, Integral) and request.count > 0):
        raise AffordanceError(f"count is {request.count!r}; ask for 1 grasp or more")
    if request.receiver is not None and not _length(request.receiver) < math.inf:
        raise AffordanceError(f"receiver is {request.receiver}; give x, y and z in metres")
    if request.approach is not None:
        if not 0 < _length(request.approach) < math.inf:
            raise AffordanceError(
                f"approach is {request.approach}; give a finite, nonzero vector of x, y, z"
            )
        if not 0 < request.approach_tolerance_rad <= math.pi:
            raise AffordanceError(
                f"the approach tolerance is {request.approach_tolerance_rad}; give radians above "
                "0 and up to pi"
            )
    return load_hand(request.hand)


def _length(vector: Vector) -> float:
    return math.hypot(*vector) if np.shape(vector) == (3,) else math.nan


def premise(target: GraspTarget, segmentation: Segmentation) -> Hashable:
    """What a plan assumes of an object besides its shape. When it changes, plan again."""
    segment, use = segmentation.segments[target.segment_index], target.identity.affordance.label
    is_open = _may_be_open(target, up_at(segment, segmentation))
    return use, is_open, _handle_kind(target), target.parts is None, segment.estimated


class GraspPlanner:
    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        """The vocabulary adds tasks, and grips that take the place of the general rules."""
        self._book = load_rules(vocabulary)

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        targets: tuple[GraspTarget, ...],
        request: GraspRequest,
    ) -> tuple[Grasps, ...]:
        hand, image = check_request(request, self._book), depth_map(frame, segmentation)
        if image is None:
            return (Grasps(reason="no_depth"),) * len(targets)
        job = _Job(frame.color, image, segmentation, targets, request, hand, self._book)
        return tuple(job.check(target) or job.plan(target) for target in targets)


@dataclass(frozen=True, eq=False)
class _Job:
    """One request on one frame."""

    color: Array
    image: DepthMap
    segmentation: Segmentation
    targets: tuple[GraspTarget, ...]
    request: GraspRequest
    hand: Hand
    book: Rulebook

    @cached_property
    def obstacles(self) -> Obstacles:
        seen = map_obstacles(self.image, self.segmentation.bodies)
        return with_unseen(seen, self.segmentation, self.targets)

    def check(self, target: GraspTarget) -> Grasps | None:
        """Its standing answer as it holds now, or None if it must be planned again."""
        standing, segment = target.standing, self.segmentation.segments[target.segment_index]
        if standing is None or (bounds := standing.bounds) is None:
            return None
        if refusal := self.refusal(target):
            return Grasps(reason=refusal, bounds=bounds)
        if not standing.items:
            return standing
        up, center = up_at(segment, self.segmentation), np.array(bounds.center)
        if target.state == "held" or matrix_from_xyzw(bounds.orientation_xyzw)[:, 2] @ up < LEVEL:
            return None
        if carries_another(self.segmentation, segment, bounds):
            return Grasps(reason="carries_another", bounds=bounds)
        rotation, support = heading_axes(up, center), segment.support
        around = surroundings_at(
            *(self.obstacles, rotation, support.offset_m if support else 0.0, support is not None),
            *(target.segment_index + 1, rotation @ center, NEARBY_M + bounds.size_m[0] / 2),
            space=target.space,
        )
        clear = still_clear(standing.items, self.hand, around, rotation)
        return replace(standing, items=tuple(compress(standing.items, clear))) if clear[0] else None

    def plan(self, target: GraspTarget) -> Grasps:
        refusal, segment = self.refusal(target), self.segmentation.segments[target.segment_index]
        view = view_of(self.color, self.image, self.segmentation, target.segment_index)
        if view is None:
            return Grasps(reason=refusal or "no_depth")
        view = view.with_earlier(target.shape, target.space)
        prior = Prior(
            resting=target.state not in ("held", "in_use"),
            may_be_open=_may_be_open(target, view.level_from_camera[2]),
            parts=target.parts,
        )
        solid = reconstruct(view, prior)
        rotation = (solid.box_axes @ view.level_from_camera).T
        center = as_vector(view.to_camera(solid.box_center))
        bounds = OrientedBox(center, xyzw_from_matrix(rotation), as_vector(solid.box_size_m))
        if refusal is None and target.state == "held":
            # A hand that was not told from the object cannot be avoided. Nor can one that has
            # come since the body mask was made.
            gap_m = solid.gap_m(view.from_camera(self.obstacles.body_points.T))
            refusal = "holder_not_seen" if gap_m > HOLDER_GAP_M or segment.near_change else None
        if refusal is None and view.flat and isinstance(self.hand, Gripper):
            refusal = "too_flat"
        if refusal is None and segment.estimated and not isinstance(self.hand, Gripper):
            refusal = "no_seal"  # A guessed surface is no evidence of a seal.
        if refusal is None and carries_another(self.segmentation, segment, bounds):
            refusal = "carries_another"
        if refusal:
            return Grasps(reason=refusal, bounds=bounds)
        spills = solid.rim is not None or prior.may_be_open
        listed = self.book.rules_for(self.request.task, target.identity.affordance.label, spills)
        kind = _handle_kind(target)
        rules = ((name, rule) for name, rule in listed if rule.fits(spills, kind))
        around = surroundings(self.obstacles, view, solid)
        parts = PartMap(target.parts, view)
        search = search_for(self.hand)(view, solid, parts, self.hand, self.request, around)
        grasps = choose(search, rules, bounds)
        if not segment.estimated:
            return grasps
        items = tuple(replace(grasp, estimated=True) for grasp in grasps.items)
        return replace(grasps, items=items)

    def refusal(self, target: GraspTarget) -> str | None:
        is_cup = not isinstance(self.hand, Gripper)
        if is_cup and is_contents(target, self.targets, self.segmentation):
            return self.book.refusal(self.request.task, target) or "open_container"
        placed = self.segmentation.segments[target.segment_index].well_placed
        return self.book.refusal(self.request.task, target) or (None if placed else "no_depth")


def _may_be_open(target: GraspTarget, up: Array) -> bool:
    """It may be an open container, and is not known to have fallen or been turned over."""
    pose = target.orientation
    lies = pose.up is not None and pose.confidence > 0.8 and up @ pose.up < UPRIGHT_COSINE
    # Where the name leaves doubt, a top that is seen from above to have no opening decides.
    seen_closed = (
        up[2] < -FROM_ABOVE and target.parts and not len(target.parts.points_of("opening"))
    )
    return target.identity.trait("open") >= (0.5 if seen_closed else POSSIBLE_TRAIT) and not lies


def _handle_kind(target: GraspTarget) -> HandleKind | None:
    book = load_rules()
    traits = (trait for trait in target.identity.traits if trait.label in book.handles)
    best = max(traits, key=lambda trait: trait.score, default=None)
    return book.handles[best.label] if best and best.score >= book.handle_above else None
