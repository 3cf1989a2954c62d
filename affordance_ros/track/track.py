"""One object over time."""

from dataclasses import dataclass, field

from affordance_ros.track.appearance import Appearance
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.key_frame import Description
from affordance_ros.types.people import State
from affordance_ros.types.semantics import Identity

CHANGED_COLORS = 0.35
CHANGED_SIZE = 1.3
CHANGED_LAYOUT, OTHER_LAYOUT = 0.15, 0.25
# Small, soft and shiny things flicker more than that; for them, a change is this many flickers.
CHANGED_FLICKERS = 2.5
FLICKER_WEIGHT = 0.3
CONTACT_GAP_NS = SECOND_NS  # depth noise breaks a contact for less
CAUTION: dict[State, int] = {"free": 0, "unknown": 1, "held": 2, "in_use": 3}


@dataclass(frozen=True, eq=False)
class Look:
    """How an object and the camera stood when the networks were asked about it."""

    stamp_ns: int
    appearance: Appearance
    world_from_camera: Array | None
    """3x3, as far as it is known."""


@dataclass(eq=False)
class Track:
    id: int
    appearance: Appearance
    seen_ns: int
    description: Description | None = None
    described: Look | None = None
    turned: bool = False
    """Depth shows another posture than when it was described."""
    jumped: bool = False
    """Its look changed from one frame to the next, and it has not been described since."""
    flicker: float = CHANGED_LAYOUT / CHANGED_FLICKERS
    """The usual change of its layout between two frames."""
    state: State = "unknown"
    state_ns: int = 0
    """The stamp of the last key frame that judged it."""
    judged: Look | None = None
    """The key frame that the state comes from; None if something has happened since."""
    disturbances: int = 0
    easing: bool = False
    """The last key frame found a less cautious state, which the next has to confirm."""
    touched: bool = False
    contacts_ns: dict[int, int] = field(default_factory=dict)
    """When it was last seen to touch each of its neighbours, by their ids."""
    seconds_in_use: float = 0.0

    @property
    def identity(self) -> Identity:
        return self.description.identity if self.description else Identity()

    @property
    def looks_different(self) -> bool:
        if self.described is None or self.turned or self.jumped:
            return True
        then, now = self.described.appearance, self.appearance
        resized = max(then.size_m, now.size_m) > CHANGED_SIZE * min(then.size_m, now.size_m)
        recolored = now.color_change(then) > CHANGED_COLORS
        return resized or recolored or now.layout_change(then) > self._tolerance

    @property
    def _tolerance(self) -> float:
        return max(CHANGED_LAYOUT, CHANGED_FLICKERS * self.flicker)

    @property
    def urgent(self) -> bool:
        return self.judged is None or self.easing or self.looks_different

    def see(self, appearance: Appearance, stamp_ns: int) -> None:
        """After a sudden change it may be another object, so it is not offered as the old one."""
        change, tolerance = appearance.layout_change(self.appearance), self._tolerance
        if change > max(tolerance, OTHER_LAYOUT):
            self.jumped = True
            self.disturb()
        self.flicker += FLICKER_WEIGHT * (min(change, tolerance) - self.flicker)
        self.appearance, self.seen_ns = appearance, stamp_ns

    def feel(self, touched: bool, contacts: set[int]) -> None:
        """Withdraw `free` in the very frame in which depth shows something new at the object."""
        size_then_m = self.judged.appearance.size_m if self.judged else float("inf")
        # A hand that the segmenter cannot tell from the object makes it grow.
        grown = self.appearance.size_m > CHANGED_SIZE * size_then_m
        if (touched and not self.touched) or grown or contacts - self.contacts_ns.keys():
            self.disturb()
        self.touched = touched
        lately = {i: at for i, at in self.contacts_ns.items() if self.seen_ns - at < CONTACT_GAP_NS}
        self.contacts_ns = lately | dict.fromkeys(contacts, self.seen_ns)

    def disturb(self) -> None:
        self.disturbances += 1
        self.withdraw()

    def withdraw(self) -> None:
        self.judged, self.easing = None, False
        if self.state == "free":
            self.state = "unknown"

    def judge(self, state: State, look: Look) -> None:
        """A more cautious state counts at once. A person's hold ends only after two key frames."""
        if state == "free" and self.touched:
            state = "unknown"
        leaving = self.state in ("held", "in_use") and CAUTION[state] < CAUTION[self.state]
        self.easing = leaving and not self.easing
        if not self.easing:
            self.state = state
        self.judged, self.state_ns = look, look.stamp_ns
