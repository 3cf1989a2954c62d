"""From a segment and what is known of it to ranked grasps, or the reason for having none."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp import clearance, rank
from affordance_ros.grasp.contacts import (
    CLOSING,
    POSITION,
    opposed_contacts,
    wall_contacts,
    with_diameters,
)
from affordance_ros.grasp.hand import Hand, load_hand
from affordance_ros.grasp.obstacles import Obstacles, map_obstacles
from affordance_ros.grasp.parts import find_parts, side_handle_center
from affordance_ros.grasp.reconstruct import Prior, Solid, reconstruct
from affordance_ros.grasp.rules import HandleKind, Rule, load_rules
from affordance_ros.grasp.search import MAX_GRASPS, search
from affordance_ros.grasp.stacks import carries_another
from affordance_ros.grasp.view import DepthMap, View, depth_map, view_of
from affordance_ros.knowledge.vocabulary import GripsByTask, Vocabulary
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasp, GraspRequest, Grasps, GraspTarget, OrientedBox
from affordance_ros.types.scene import Segmentation

UPRIGHT_COSINE = 0.7
HOLDER_GAP_M = 0.04
STATE_REASONS = {"held": "held", "in_use": "in_use", "unknown": "state_unknown"}
# Without a grasp, the reason is the last of these filters that any candidate reached, unless
# nearly all of the object was too wide.
FILTER_ORDER = (
    *("too_wide", "part", "slice", "handle_covered", "approach_cone"),
    *("support", "no_room", "collision", "near_person"),
)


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
            refusal = "holder_not_seen" if gap_m > HOLDER_GAP_M else None
        if refusal is None and view.flat:
            refusal = "too_flat"
        if refusal is None and carries_another(self.segmentation, view, solid):
            refusal = "carries_another"
        rotation = (solid.box_axes @ view.level_from_camera).T
        center = as_vector(view.to_camera(solid.box_center))
        bounds = OrientedBox(center, xyzw_from_matrix(rotation), as_vector(solid.box_size_m))
        if refusal:
            return Grasps(reason=refusal, bounds=bounds)
        return replace(self.follow_rules(target, prior, view, solid), bounds=bounds)

    def refusal(self, target: GraspTarget) -> str | None:
        book = load_rules()
        for trait, threshold in book.never.items():
            if target.identity.trait(trait) > threshold:
                return trait
        if target.state not in book.tasks[self.request.task].states:
            return STATE_REASONS.get(target.state, target.state)
        return None

    def rules_for(self, target: GraspTarget, spills: bool) -> list[tuple[str, Rule]]:
        book, task, use = load_rules(), self.request.task, target.identity.affordance.label
        if grips := self.grips.get(use, {}).get(task):
            return [(f"{use}_{grip.part}", Rule.of_grip(grip, spills)) for grip in grips]
        return [(name, book.rules[name]) for name in book.tasks[task].rules]

    def follow_rules(self, target: GraspTarget, prior: Prior, view: View, solid: Solid) -> Grasps:
        spills, kind = solid.rim is not None or prior.may_be_open, prior.handle
        opposed, too_wide = opposed_contacts(solid, self.hand.max_opening_m)
        if solid.cup is not None:
            opposed = with_diameters(opposed, solid.cup, self.hand.max_opening_m)
        removed = Counter(too_wide=too_wide)
        items: tuple[Grasp, ...] = ()
        for name, rule in self.rules_for(target, spills):
            if items or not rule.fits(spills, kind):
                continue
            if rule.part != "wall":
                contacts = opposed
            elif solid.rim is not None and (solid.cup is None or solid.cup.seen_open):
                contacts = wall_contacts(solid, solid.rim)
            else:
                continue
            candidates = self.candidates(rule, view, solid, kind, contacts, removed)
            if candidates is not None:
                items = self.clear_grasps(name, rule, view, solid, candidates, removed)
        counts = tuple((name, int(removed[name])) for name in FILTER_ORDER if removed[name])
        if items:
            return Grasps(items, removed=counts)
        reason = counts[-1][0] if counts else "no_contacts"
        if solid.rim is None and too_wide > 2 * len(opposed):
            reason = "too_wide"
        return Grasps(reason=reason, removed=counts)

    def candidates(
        self,
        rule: Rule,
        view: View,
        solid: Solid,
        kind: HandleKind | None,
        contacts: Array,
        removed: Counter[str],
    ) -> rank.Candidates | None:
        """The poses that the rule and the request allow."""

        def passing(name: str, keep: Array) -> Array:
            removed[name] += len(keep) - int(np.count_nonzero(keep))
            return keep

        if rule.spills:
            kind = "side"  # A container's handle is avoided even where none is expected.
        if rule.part not in ("any", "wall"):
            parts = find_parts(solid, kind, contacts[:, POSITION])
            contacts = contacts.compress(passing("part", getattr(parts, rule.part)), 0)
        in_slices = rank.in_slices(solid, contacts, rule.slices)
        contacts = contacts.compress(passing("slice", in_slices), 0)
        axis, tolerance_rad = None, self.request.approach_tolerance_rad
        if self.request.approach is not None:
            axis = view.level_from_camera @ self.request.approach
            axis /= math.hypot(*axis)
            # Only the best contacts get poses, so those that cannot face this way go first.
            across = np.abs(contacts[:, CLOSING] @ axis) <= math.sin(min(tolerance_rad, np.pi / 2))
            contacts = contacts.compress(passing("approach_cone", across), 0)
        if not len(contacts):
            return None
        if rule.part == "wall":
            found = rank.along_wall(solid, contacts, self.hand)
        else:
            found = rank.around_contacts(solid, contacts, self.hand, rule.from_side, axis)
        handle = side_handle_center(solid) if rule.leave_handle and kind == "side" else None
        if handle is not None:
            found = found[passing("handle_covered", rank.clear_of_handle(found, handle, self.hand))]
        if axis is not None:
            found = found[
                passing("approach_cone", found.approach @ axis >= math.cos(tolerance_rad))
            ]
        return found

    def clear_grasps(
        self,
        name: str,
        rule: Rule,
        view: View,
        solid: Solid,
        found: rank.Candidates,
        removed: Counter[str],
    ) -> tuple[Grasp, ...]:
        shape, counts = clearance.shape_of(self.hand), np.zeros(len(clearance.FILTERS), np.int64)
        shell = solid.shell_with_headroom() if rule.from_side else solid.shell
        poses, facts = search(
            found.contacts,
            (found.contact, found.approach, found.score),
            rank.best_first(found.score),
            np.ascontiguousarray(shell.T, np.float32),
            shape,
            clearance.surface_samples(shape),
            clearance.surroundings(self.obstacles, view, solid),
            counts,
        )
        removed.update(dict(zip(clearance.FILTERS, counts.tolist(), strict=True)))
        axes, origins = poses[:, :3] @ view.level_from_camera, view.to_camera(poses[:, 3]).tolist()
        ranked = sorted(enumerate(facts.tolist()), key=lambda row: -row[1][0])[:MAX_GRASPS]
        return tuple(
            Grasp(
                position=tuple(origins[n]),
                orientation_xyzw=xyzw_from_matrix(axes[n].T),
                width_m=width_m,
                score=score,
                semi_axes_m=self.hand.semi_axes_m,
                rule=name,
                wall_grasp=rule.part == "wall",
                opening_m=opening_m,
            )
            for n, (score, width_m, opening_m) in ranked
            if score
        )


def _may_be_open(target: GraspTarget, view: View) -> bool:
    """It may be an open container, and is not known to have fallen or been turned over."""
    pose = target.orientation
    lies = (
        pose.up is not None
        and pose.confidence > 0.8
        and view.level_from_camera[2] @ pose.up < UPRIGHT_COSINE
    )
    return target.identity.trait("open") >= load_rules().open_above and not lies


def _handle_kind(target: GraspTarget) -> HandleKind | None:
    book = load_rules()
    traits = (trait for trait in target.identity.traits if trait.label in book.handles)
    best = max(traits, key=lambda trait: trait.score, default=None)
    return book.handles[best.label] if best and best.score >= book.handle_above else None
