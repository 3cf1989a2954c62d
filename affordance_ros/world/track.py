"""One object over time."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.people import Evidence
from affordance_ros.types.basic import Array
from affordance_ros.types.key_frame import Description, Findings
from affordance_ros.types.people import State
from affordance_ros.types.scene import Segment
from affordance_ros.types.semantics import Identity
from affordance_ros.world.appearance import Appearance
from affordance_ros.world.handling import HandlingRecord
from affordance_ros.world.kept_grasps import Plans
from affordance_ros.world.shape import Shape

CHANGED_COLORS = 0.35
CHANGED_SIZE = 1.3
CHANGED_LAYOUT, OTHER_LAYOUT = 0.15, 0.25
# Small, soft and shiny things flicker more than that; for them, a change is this many flickers.
CHANGED_FLICKERS = 2.5
FLICKER_WEIGHT = 0.3
PARTLY_HIDDEN = 0.7
OTHER_PART = 0.5


@dataclass(frozen=True, eq=False)
class Look:
    """How an object and the camera stood when the networks were asked about it."""

    stamp_ns: int
    appearance: Appearance
    map_from_camera: Array
    shape: Shape | None
    plans: Plans
    """A shape that starts again gets new plans, so these tell whether the shape has lasted."""
    disturbances: int
    area_m2: float
    in_peace: bool


@dataclass
class Newcomer:
    """A track whose embedding has not yet been compared with those of the absent ones."""

    suspect: "Track | None" = None
    """The one that was at its place, and that it may be."""
    in_doubt: bool = False
    """It may turn out to have an id already, and is not listed until that is known."""


class Alignment(NamedTuple):
    """How well a shape fitted when it was last aligned with the depth."""

    stamp_ns: int
    agreement: float
    area_m2: float


@dataclass(eq=False)
class Track:
    id: int
    appearance: Appearance
    seen_ns: int
    newcomer: Newcomer | None = None
    gone: bool = False
    hidden_ns: int = 0
    seconds_seen: float = 0.0

    # What the networks last said of it, and what has outdated that.
    description: Description | None = None
    described: Look | None = None
    axes_given: bool = False
    """Its description's axes come from another node, in the present frame."""
    turned: bool = False
    """Depth shows another posture than when it was described, or the user gives another name."""
    jumped: bool = False
    """Its look changed from one frame to the next, and it has not been described since."""
    flicker: float = CHANGED_LAYOUT / CHANGED_FLICKERS
    """The usual change of its layout between two frames."""

    # People and motion.
    handling: HandlingRecord = field(default_factory=HandlingRecord)
    before_hands: "Track | None" = None
    """As it was known when a person came to it, until it is described in peace again."""
    moving: bool = False
    in_the_air: bool = False

    # Its shape, and the grasps that are fixed to that.
    shape: Shape | None = None
    plans: Plans = field(default_factory=Plans)
    alignment: Alignment | None = None
    has_grown: bool = False
    was_free: bool = False
    """It has been free since its shape began, so that shape holds no part of a person."""
    shift_m: Array = field(default_factory=lambda: np.zeros(3))
    """Of its centre in the map, since it was last seen."""
    area_m2: float = 0.0
    """How much of it the camera sees."""

    # As it was last reported.
    state: State = "unknown"
    seconds_in_use: float = 0.0
    listed_as: Identity | None = None

    @property
    def identity(self) -> Identity:
        return self.description.identity if self.description else Identity()

    @property
    def stands_as_described(self) -> bool:
        """Its surface is still where it was then, so it has not been turned or swapped."""
        then, now = self.described and self.described.shape, self.shape
        return bool(then and now and then.map_from_object is now.map_from_object)

    @property
    def is_partly_hidden(self) -> bool:
        """Much less of it shows than when it was described, so that description is kept."""
        then = self.described
        if then is None or then.plans is not self.plans or self.turned:
            return False
        return self.area_m2 < PARTLY_HIDDEN * then.area_m2

    @property
    def looks_different(self) -> bool:
        if self.may_be_swapped and self.is_in_peace:
            return True
        if self.is_partly_hidden:
            return False
        if self.described is None or self.turned or self.jumped:
            return True
        if self.shape and self.described.plans is not self.plans and self.is_at_rest:
            return True  # Its parts went with its old shape.
        then, now = self.described.appearance, self.appearance
        resized = max(then.size_m, now.size_m) > CHANGED_SIZE * min(then.size_m, now.size_m)
        recolored = now.color_change(then) > CHANGED_COLORS
        return resized or recolored or now.layout_change(then) > self._tolerance

    @property
    def _tolerance(self) -> float:
        return max(CHANGED_LAYOUT, CHANGED_FLICKERS * self.flicker)

    @property
    def urgent(self) -> bool:
        return (
            self.handling.checked_ns is None or self.handling.is_disturbed or self.looks_different
        )

    @property
    def is_handled(self) -> bool:
        return self.handling.was_touched_lately(self.seen_ns) or self.moving

    @property
    def is_at_rest(self) -> bool:
        return not (self.is_handled or self.handling.at_body)

    @property
    def is_in_peace(self) -> bool:
        """It is at rest, and nobody is near it."""
        return self.is_at_rest and self.handling.contact == "clear"

    @property
    def may_be_swapped(self) -> bool:
        """Its shape was lost under a hand, so only its embedding can tell that it is the same."""
        before = self.before_hands
        return before is not None and self.shape is not None and before.plans is not self.plans

    def meet(self, segment: Segment, stamp_ns: int) -> None:
        """Note who is at it, and withdraw its grasps: they may change it unseen by depth."""
        self.handling.contact, self.in_the_air = segment.contact, segment.in_the_air
        if segment.touched_by_body:
            self.handling.touched_ns = stamp_ns
        if segment.contact != "clear" or segment.near_change:
            self.plans.withdraw()
        if segment.contact != "clear" and self.described and self.described.in_peace:
            self.before_hands = self.before_hands or replace(self, handling=replace(self.handling))

    @property
    def may_be_remembered(self) -> bool:
        """What left the view in motion, or in a hand, is no longer where it was last seen."""
        return self.shape is not None and self.was_free and not (self.moving or self.in_the_air)

    def differs_from(self, appearance: Appearance) -> bool:
        jumps = appearance.layout_change(self.appearance) > max(self._tolerance, OTHER_LAYOUT)
        return jumps or appearance.color_change(self.appearance) > CHANGED_COLORS

    def reshape(self, shape: Shape | None) -> None:
        """Start its shape again, and drop all that was fixed to the old one."""
        self.shape, self.plans, self.alignment, self.was_free = shape, Plans(), None, False

    def look(self, stamp_ns: int, map_from_camera: Array) -> Look:
        then = self.shape, self.plans, self.handling.disturbances, self.area_m2, self.is_in_peace
        return Look(stamp_ns, self.appearance, map_from_camera, *then)

    def learn(self, findings: Findings, look: Look) -> None:
        self.plans.retry()
        handling = self.handling
        undisturbed = handling.disturbances == look.disturbances
        if self.id in findings.descriptions:
            gripped = self._part_gripped()
            self.description, self.described = findings.descriptions[self.id], look
            if (np.abs(self._part_gripped() - gripped) > OTHER_PART).any():
                self.plans.withdraw()
            self.turned, self.jumped = False, self.jumped and not undisturbed
        if self.id not in findings.scores:
            handling.checked_ns = None
            return
        handling.checked_ns, handling.checked_disturbances = look.stamp_ns, look.disturbances
        handling.at_body = self.id in findings.at_body
        handling.scores = (*handling.scores[-1:], findings.scores[self.id])

    def _part_gripped(self) -> Array:
        """The mean scores of the parts at the best grasp."""
        parts, look = self.description and self.description.parts, self.described
        if not (parts and look and look.shape and self.plans.best and look.plans is self.plans):
            return np.zeros(1)
        then_from_object = invert(look.map_from_camera) @ look.shape.map_from_object
        place = transform_points(then_from_object, np.array(self.plans.best.position))
        return parts.scores[np.linalg.norm(parts.points - place, axis=1).argsort()[:8]].mean(0)

    def see(self, appearance: Appearance, stamp_ns: int) -> None:
        """After a sudden change it may be another object, so it is not offered as the old one."""
        change, tolerance = appearance.layout_change(self.appearance), self._tolerance
        if change > max(tolerance, OTHER_LAYOUT):
            self.jumped = True
            self.disturb()
        now, then = appearance.position_map, self.appearance.position_map
        self.shift_m = np.zeros(3) if now is None or then is None else now - then
        self.flicker += FLICKER_WEIGHT * (min(change, tolerance) - self.flicker)
        self.appearance, self.seen_ns = appearance, stamp_ns
        self.gone = self.handling.at_body = False

    def disturb(self) -> None:
        self.handling.disturbances += 1

    def evidence(self, segment: Segment, someone_in_view: bool) -> Evidence:
        handling, contact = self.handling, segment.contact
        # Frames without stamps would otherwise all follow a touch at once.
        lately = handling.was_touched_lately(self.seen_ns) and handling.touched_ns != self.seen_ns
        if contact == "clear" and (handling.at_body or lately):
            contact = "near"
        scores = handling.scores if someone_in_view or segment.rests is None else ()
        return Evidence(
            handling.checked_ns is not None,
            contact,
            segment.rests,
            not self.moving,
            not (handling.is_disturbed or segment.near_change or self.may_be_swapped),
            *max(scores, key=sum, default=(0.0, 0.0)),
        )
