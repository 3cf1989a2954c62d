"""Trying a task's rules on one reconstructed object."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp import clearance, rank
from affordance_ros.grasp.contacts import CLOSING, POSITION, opposed_contacts, wall_contacts
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.parts import find_parts, side_handle_center
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rules import HandleKind, Rule
from affordance_ros.grasp.search import MAX_GRASPS, search
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp, GraspRequest, Grasps, OrientedBox

# Without a grasp, the reason is the last of these filters that any candidate reached, unless
# nearly all of the object was too wide.
FILTER_ORDER = (
    *("too_wide", "part", "slice", "handle_covered", "approach_cone"),
    *("support", "no_room", "collision", "near_person"),
)


@dataclass(eq=False)
class Chooser:
    view: View
    solid: Solid
    handle: HandleKind | None
    hand: Hand
    request: GraspRequest
    around: clearance.Surroundings
    removed: Counter[str] = field(default_factory=Counter)

    def choose(self, rules: Iterable[tuple[str, Rule]], bounds: OrientedBox) -> Grasps:
        """The first rule that leaves a grasp decides."""
        solid, removed = self.solid, self.removed
        opposed, too_wide = opposed_contacts(self.view, solid, self.hand.max_opening_m)
        removed["too_wide"] = too_wide
        items: tuple[Grasp, ...] = ()
        for name, rule in rules:
            if rule.part != "wall":
                contacts = opposed
            elif solid.rim is not None and (solid.cup is None or solid.cup.seen_open):
                contacts = wall_contacts(solid, solid.rim, self.hand.reach_m)
            else:
                continue
            candidates = self._candidates(rule, contacts)
            if candidates is not None and (items := self._clear_grasps(name, rule, candidates)):
                break
        counts = tuple((name, removed[name]) for name in FILTER_ORDER if removed.get(name))
        if items:
            return Grasps(items, None, counts, bounds)
        if solid.rim is None and too_wide > 2 * len(opposed):
            return Grasps((), "too_wide", counts, bounds)
        return Grasps((), counts[-1][0] if counts else "no_contacts", counts, bounds)

    def _passing(self, name: str, keep: Array) -> Array:
        (rows,) = keep.nonzero()
        self.removed[name] += len(keep) - len(rows)
        return rows

    def _candidates(self, rule: Rule, contacts: Array) -> rank.Candidates | None:
        """The poses that the rule and the request allow."""
        solid, hand, passing = self.solid, self.hand, self._passing
        # A container's handle is avoided even where none is expected.
        kind = "side" if rule.spills else self.handle
        if rule.part not in ("any", "wall"):
            parts = find_parts(solid, kind, contacts[:, POSITION])
            contacts = contacts.take(passing("part", getattr(parts, rule.part)), 0)
        contacts = contacts.take(passing("slice", rank.in_slices(solid, contacts, rule.slices)), 0)
        axis, cone_rad = None, self.request.approach_tolerance_rad
        if self.request.approach is not None:
            axis = self.view.level_from_camera @ self.request.approach
            axis /= math.hypot(*axis)
            # Only the best contacts get poses, so those that cannot face this way go first.
            across = np.abs(contacts[:, CLOSING] @ axis) <= math.sin(min(cone_rad, np.pi / 2))
            contacts = contacts.take(passing("approach_cone", across), 0)
        if not len(contacts):
            return None
        if rule.part == "wall":
            found = rank.along_wall(solid, contacts, hand)
        else:
            found = rank.around_contacts(solid, contacts, hand, rule.from_side, axis)
        center = side_handle_center(solid) if rule.leave_handle and kind == "side" else None
        if center is not None:
            found = found[passing("handle_covered", rank.clear_of_handle(found, center, hand))]
        if axis is not None:
            found = found[passing("approach_cone", found.approach @ axis >= math.cos(cone_rad))]
        return found

    def _clear_grasps(self, name: str, rule: Rule, found: rank.Candidates) -> tuple[Grasp, ...]:
        view, shape = self.view, clearance.shape_of(self.hand)
        shell = self.solid.shell_with_headroom() if rule.from_side else self.solid.shell
        counts = np.zeros(len(clearance.FILTERS), np.int64)
        poses, facts = search(
            found.contacts,
            (found.contact, found.approach, found.score),
            rank.best_first(found.score),
            np.ascontiguousarray(shell.T, np.float32),
            shape,
            clearance.surface_samples(shape),
            self.around,
            counts,
        )
        for cause, count in zip(clearance.FILTERS, counts.tolist(), strict=True):
            self.removed[cause] += count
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
