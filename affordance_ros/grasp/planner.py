"""From a segment and what is known of it to ranked grasps, or the reason for having none."""

import math
from dataclasses import dataclass
from functools import cached_property

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp.chooser import Chooser
from affordance_ros.grasp.clearance import surroundings
from affordance_ros.grasp.hand import Hand, load_hand
from affordance_ros.grasp.obstacles import Obstacles, map_obstacles
from affordance_ros.grasp.reconstruct import Prior, reconstruct
from affordance_ros.grasp.rules import HandleKind, Rule, load_rules
from affordance_ros.grasp.stacks import carries_another
from affordance_ros.grasp.view import DepthMap, View, depth_map, view_of
from affordance_ros.knowledge.vocabulary import GripsByTask, Vocabulary
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps, GraspTarget, OrientedBox
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import POSSIBLE_TRAIT

UPRIGHT_COSINE = 0.7
HOLDER_GAP_M = 0.04
STATE_REASONS = {"held": "held", "in_use": "in_use", "unknown": "state_unknown"}


def check_request(request: GraspRequest) -> Hand:
    """Refuse an unknown hand or task or a bad cone, and give the hand."""
    tasks = load_rules().tasks
    if request.task not in tasks:
        raise AffordanceError(f"task is {request.task!r}; use one of {', '.join(tasks)}")
    if request.approach is not None:
        if not 0 < math.hypot(*request.approach) < math.inf:
            raise AffordanceError(f"approach is {request.approach}; give a finite, nonzero vector")
        if not 0 < request.approach_tolerance_rad <= math.pi:
            raise AffordanceError(
                f"the approach tolerance is {request.approach_tolerance_rad}; give radians above "
                "0 and up to pi"
            )
    return load_hand(request.hand)


class GraspPlanner:
    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        """The vocabulary's grips take the place of the tasks' general rules."""
        self._grips = vocabulary.grips if vocabulary else {}

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        targets: tuple[GraspTarget, ...],
        request: GraspRequest,
    ) -> tuple[Grasps, ...]:
        hand, image = check_request(request), depth_map(frame, segmentation)
        if image is None:
            return (Grasps(reason="no_depth"),) * len(targets)
        job = _Job(frame.color, image, segmentation, request, hand, self._grips)
        return tuple(job.plan(target) for target in targets)


@dataclass(frozen=True, eq=False)
class _Job:
    """One request on one frame."""

    color: Array
    image: DepthMap
    segmentation: Segmentation
    request: GraspRequest
    hand: Hand
    grips: dict[str, GripsByTask]

    @cached_property
    def obstacles(self) -> Obstacles:
        return map_obstacles(self.image, self.segmentation.bodies)

    def plan(self, target: GraspTarget) -> Grasps:
        refusal = self.refusal(target)
        view = view_of(self.color, self.image, self.segmentation, target.segment_index)
        if view is None:
            return Grasps(reason=refusal or "no_depth")
        prior = Prior(
            resting=target.state not in ("held", "in_use"),
            may_be_open=_may_be_open(target, view),
            handle=_handle_kind(target),
        )
        solid = reconstruct(view, prior)
        if refusal is None and target.state == "held":
            # A hand that was not told from the object cannot be avoided.
            gap_m = solid.gap_m(view.from_camera(self.obstacles.body_points.T))
            # Nor can one that has come since the body mask was made.
            unseen = (
                gap_m > HOLDER_GAP_M or self.segmentation.segments[target.segment_index].near_change
            )
            refusal = "holder_not_seen" if unseen else None
        if refusal is None and view.flat:
            refusal = "too_flat"
        if refusal is None and carries_another(self.segmentation, view, solid):
            refusal = "carries_another"
        rotation = (solid.box_axes @ view.level_from_camera).T
        center = as_vector(view.to_camera(solid.box_center))
        bounds = OrientedBox(center, xyzw_from_matrix(rotation), as_vector(solid.box_size_m))
        if refusal:
            return Grasps(reason=refusal, bounds=bounds)
        spills = solid.rim is not None or prior.may_be_open
        rules = (pair for pair in self.rules(target, spills) if pair[1].fits(spills, prior.handle))
        around = surroundings(self.obstacles, view, solid)
        chooser = Chooser(view, solid, prior.handle, self.hand, self.request, around)
        return chooser.choose(rules, bounds)

    def refusal(self, target: GraspTarget) -> str | None:
        book = load_rules()
        for trait, threshold in book.never.items():
            if target.identity.trait(trait) > threshold:
                return trait
        if target.state not in book.tasks[self.request.task].states:
            return STATE_REASONS.get(target.state, target.state)
        return None

    def rules(self, target: GraspTarget, spills: bool) -> list[tuple[str, Rule]]:
        book, task, use = load_rules(), self.request.task, target.identity.affordance.label
        if grips := self.grips.get(use, {}).get(task):
            return [(f"{use}_{grip.part}", Rule.of_grip(grip, spills)) for grip in grips]
        return [(name, book.rules[name]) for name in book.tasks[task].rules]


def _may_be_open(target: GraspTarget, view: View) -> bool:
    """It may be an open container, and is not known to have fallen or been turned over."""
    pose = target.orientation
    lies = (
        pose.up is not None
        and pose.confidence > 0.8
        and view.level_from_camera[2] @ pose.up < UPRIGHT_COSINE
    )
    return target.identity.trait("open") >= POSSIBLE_TRAIT and not lies


def _handle_kind(target: GraspTarget) -> HandleKind | None:
    book = load_rules()
    traits = (trait for trait in target.identity.traits if trait.label in book.handles)
    best = max(traits, key=lambda trait: trait.score, default=None)
    return book.handles[best.label] if best and best.score >= book.handle_above else None
