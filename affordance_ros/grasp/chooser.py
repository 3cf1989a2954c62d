"""Trying a task's rules on one reconstructed object."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp import clearance, rank, suction
from affordance_ros.grasp.contacts import CLOSING, POSITION, opposed_contacts, wall_contacts
from affordance_ros.grasp.hand import Gripper, Hand, Suction
from affordance_ros.grasp.parts import find_parts, side_handle_center
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rules import HandleKind, Rule
from affordance_ros.grasp.search import MAX_GRASPS, search, search_cups
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp, GraspRequest, Grasps, OrientedBox

# Without a grasp, the reason is the last of these filters that any candidate reached, unless
# nearly all of the object was too wide.
FILTER_ORDER = (
    *("too_wide", "no_seal", "part", "slice", "open_container", "handle_covered", "approach_cone"),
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
    _places: Array | None = None
    """Opposed contacts or a cup's sites, which all rules share."""
    _mostly_too_wide: bool = False

    def choose(self, rules: Iterable[tuple[str, Rule]], bounds: OrientedBox) -> Grasps:
        """The first rule that leaves a grasp decides."""
        items: tuple[Grasp, ...] = ()
        for name, rule in rules:
            found = self.candidates(rule)
            if found is not None and (items := self._clear_grasps(name, rule, found)):
                break
        removed = self.removed
        counts = tuple((name, removed[name]) for name in FILTER_ORDER if removed.get(name))
        if items:
            return Grasps(items, None, counts, bounds)
        if self.solid.rim is None and self._mostly_too_wide:
            return Grasps((), "too_wide", counts, bounds)
        return Grasps((), counts[-1][0] if counts else "no_contacts", counts, bounds)

    def candidates(self, rule: Rule) -> rank.Candidates | None:
        """The poses that the rule and the request allow, before the hand is fitted to them."""
        hand, cone_rad = self.hand, self.request.approach_tolerance_rad
        axis = None
        if self.request.approach is not None:
            axis = self.view.level_from_camera @ self.request.approach
            axis /= math.hypot(*axis)
        if isinstance(hand, Suction):
            found = self._for_cup(rule, hand, axis)
        else:
            found = self._for_fingers(rule, hand, axis)
        if found is None:
            return None
        leaves = rule.leave_handle and self._kind(rule) == "side"
        if leaves and (center := side_handle_center(self.solid)) is not None:
            found = found[
                self._passing("handle_covered", rank.clear_of_handle(found, center, hand))
            ]
        if axis is not None:
            found = found[
                self._passing("approach_cone", found.approach @ axis >= math.cos(cone_rad))
            ]
        return found

    def _passing(self, name: str, keep: Array) -> Array:
        (rows,) = keep.nonzero()
        self.removed[name] += len(keep) - len(rows)
        return rows

    def _kind(self, rule: Rule) -> HandleKind | None:
        """A container's handle is avoided even where none is expected."""
        return "side" if rule.spills else self.handle

    def _on_part(self, rule: Rule, places: Array) -> Array:
        """Contacts and sites both begin with their position."""
        if rule.part in ("any", "wall"):
            return places
        parts = find_parts(self.solid, self._kind(rule), places[:, POSITION])
        return places.take(self._passing("part", getattr(parts, rule.part)), 0)

    def _for_fingers(self, rule: Rule, hand: Gripper, axis: Array | None) -> rank.Candidates | None:
        solid, passing = self.solid, self._passing
        if self._places is None:
            self._places, too_wide = opposed_contacts(self.view, solid, hand.max_opening_m)
            self.removed["too_wide"] += too_wide
            self._mostly_too_wide = too_wide > 2 * len(self._places)
        if rule.part != "wall":
            contacts = self._on_part(rule, self._places)
        elif solid.rim is not None and (solid.cup is None or solid.cup.seen_open):
            contacts = wall_contacts(solid, solid.rim, hand.reach_m)
        else:
            return None
        contacts = contacts.take(passing("slice", rank.in_slices(solid, contacts, rule.slices)), 0)
        if axis is not None:
            # Only the best contacts get poses, so those that cannot face this way go first.
            sine = math.sin(min(self.request.approach_tolerance_rad, np.pi / 2))
            contacts = contacts.take(
                passing("approach_cone", np.abs(contacts[:, CLOSING] @ axis) <= sine), 0
            )
        if not len(contacts):
            return None
        if rule.part == "wall":
            return rank.along_wall(solid, contacts, hand)
        return rank.around_contacts(solid, contacts, hand, rule.from_side, axis)

    def _for_cup(self, rule: Rule, hand: Suction, axis: Array | None) -> rank.Candidates | None:
        """Slices are for fingers, so a cup heeds only the part and the side."""
        view, solid, passing = self.view, self.solid, self._passing
        if self._places is None:
            self._places, uneven = suction.seal_sites(view, solid, hand)
            self.removed["no_seal"] += uneven
        sites = self._on_part(rule, self._places)
        if rule.spills:
            sites = sites[passing("open_container", suction.off_contents(view, solid, sites))]
        if rule.from_side:
            sites = sites[passing("slice", sites[:, suction.NORMAL][:, 2] < suction.SIDEWAYS)]
        return rank.onto_sites(view, solid, sites, hand, axis) if len(sites) else None

    def _clear_grasps(self, name: str, rule: Rule, found: rank.Candidates) -> tuple[Grasp, ...]:
        view, shape = self.view, clearance.shape_of(self.hand)
        shell = self.solid.shell_with_headroom() if rule.from_side else self.solid.shell
        counts = np.zeros(len(clearance.FILTERS), np.int64)
        is_cup = isinstance(self.hand, Suction)
        poses, facts = (search_cups if is_cup else search)(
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
                wall_grasp=rule.part == "wall" and not is_cup,
                opening_m=opening_m,
                suction=is_cup,
            )
            for n, (score, width_m, opening_m) in ranked
            if score
        )
