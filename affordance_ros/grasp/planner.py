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
from affordance_ros.grasp.contacts import Contacts, opposed_contacts, wall_contacts, with_diameters
from affordance_ros.grasp.hand import Hand, load_hand
from affordance_ros.grasp.obstacles import Obstacles, map_obstacles
from affordance_ros.grasp.parts import find_parts
from affordance_ros.grasp.reconstruct import Prior, Solid, reconstruct
from affordance_ros.grasp.rules import HandleKind, Rule, load_rules
from affordance_ros.grasp.search import MAX_GRASPS, search
from affordance_ros.grasp.stacks import carries_another
from affordance_ros.grasp.view import View, view_of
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
        job = _Job(frame, segmentation, request, check_request(request), self._grips)
        return tuple(job.plan(target) for target in targets)


@dataclass(frozen=True, eq=False)
class _Job:
    """One request on one frame."""

    frame: Frame
    segmentation: Segmentation
    request: GraspRequest
    hand: Hand
    grips: dict[str, GripsByTask]

    @cached_property
    def obstacles(self) -> Obstacles:
        return map_obstacles(self.frame, self.segmentation)

    def plan(self, target: GraspTarget) -> Grasps:
        if self.frame.depth_m is None or self.segmentation.labels is None:
            return Grasps(reason="no_depth")
        refusal = self.refusal(target)
        view = view_of(self.frame, self.segmentation, target.segment_index)
        if view is None:
            return Grasps(reason=refusal or "no_depth")
        prior = Prior(
            resting=target.state not in ("held", "in_use"),
            may_be_open=_may_be_open(target, view),
            has_waist=_handle_kind(target) == "waist",
        )
        solid = reconstruct(view, prior)
        if refusal is None and target.state == "held":
            # A hand that was not told from the object cannot be avoided.
            gap_m = solid.gap_m(view.from_camera(self.obstacles.body_points))
            refusal = "holder_not_seen" if gap_m > HOLDER_GAP_M else None
        if refusal is None and view.flat:
            refusal = "too_flat"
        if refusal is None and carries_another(self.segmentation, view, solid):
            refusal = "carries_another"
        grasps = Grasps(reason=refusal) if refusal else self.follow_rules(target, view, solid)
        rotation = (solid.box_axes @ view.level_from_camera).T
        center = as_vector(view.to_camera(solid.box_center))
        bounds = OrientedBox(center, xyzw_from_matrix(rotation), as_vector(solid.box_size_m))
        return replace(grasps, bounds=bounds)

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

    def follow_rules(self, target: GraspTarget, view: View, solid: Solid) -> Grasps:
        spills = solid.rim is not None or _may_be_open(target, view)
        kind = _handle_kind(target)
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
        contacts: Contacts,
        removed: Counter[str],
    ) -> rank.Candidates | None:
        """The poses that the rule and the request allow, best first."""

        def passing(name: str, keep: Array) -> Array:
            removed[name] += len(keep) - int(np.count_nonzero(keep))
            return keep

        if rule.part in ("any", "wall") and not rule.leave_handle:
            kind = None
        elif rule.spills:
            kind = "side"  # A container's handle is avoided even where none is expected.
        parts = find_parts(solid, kind, contacts.position)
        if rule.part not in ("any", "wall"):
            contacts = contacts[passing("part", getattr(parts, rule.part))]
        contacts = contacts[passing("slice", rank.in_slices(solid, contacts, rule.slices))]
        if not len(contacts):
            return None
        axis = None
        if self.request.approach is not None:
            axis = view.level_from_camera @ self.request.approach
            axis /= math.hypot(*axis)
        if rule.part == "wall":
            found = rank.along_wall(solid, contacts, self.hand)
        else:
            found = rank.around_contacts(solid, contacts, self.hand, rule.from_side, axis)
        if rule.leave_handle and parts.handle_center is not None:
            clear = rank.clear_of_handle(found, parts.handle_center, self.hand)
            found = found[passing("handle_covered", clear)]
        if axis is not None:
            cosine = math.cos(self.request.approach_tolerance_rad)
            found = found[passing("approach_cone", found.approach @ axis >= cosine)]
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
        contacts, shape = found.contacts, clearance.shape_of(self.hand)
        around = clearance.surroundings(self.obstacles, view, solid)
        shell = solid.shell_with_headroom() if rule.from_side else solid.shell
        poses, facts, counts = search(
            (contacts.position, contacts.closing, contacts.width_m),
            (found.contact, found.approach, found.score),
            shell,
            shape,
            clearance.surface_samples(shape),
            around,
        )
        removed.update(dict(zip(clearance.FILTERS, counts.tolist(), strict=True)))
        grasps = []
        order = np.argsort(-facts[:, 0], kind="stable")[: np.count_nonzero(facts[:, 0])]
        for row in order[:MAX_GRASPS]:
            pose, (score, width_m, opening_m) = poses[row], facts[row].tolist()
            # Half a turn about z is the same grasp. Always give the one with x up or away.
            if pose[0] @ (1.0, 0.1, 2.0) < 0:
                pose[:2] *= -1
            grasp = Grasp(
                position=as_vector(view.to_camera(pose[3])),
                orientation_xyzw=xyzw_from_matrix((pose[:3] @ view.level_from_camera).T),
                width_m=width_m,
                score=score,
                semi_axes_m=self.hand.semi_axes_m,
                rule=name,
                wall_grasp=rule.part == "wall",
                opening_m=opening_m,
            )
            grasps.append(grasp)
        return tuple(grasps)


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
    trait = max(book.handles, key=target.identity.trait)
    return book.handles[trait] if target.identity.trait(trait) >= book.handle_above else None
