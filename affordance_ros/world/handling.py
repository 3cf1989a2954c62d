"""What is known of people at one object."""

from dataclasses import dataclass

from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.people import Contact

# Longer than from one key frame to the next, so that one missed hand frees nothing.
AFTER_TOUCH_NS = SECOND_NS * 6 // 10


@dataclass
class HandlingRecord:
    contact: Contact = "clear"
    """In the last frame that showed the object."""
    touched_ns: int | None = None
    at_body: bool = False
    """By a body mask that is newer than its segment."""
    checked_ns: int | None = None
    """The stamp of the last key frame whose own body mask left it an object."""
    scores: tuple[tuple[float, float], ...] = ()
    """Gibsonian and telic, from the last two key frames."""
    disturbances: int = 0
    """How often it has been hidden or has suddenly changed, and so may have been swapped."""
    checked_disturbances: int = 0
    """How many of those came before the last key frame."""

    @property
    def is_disturbed(self) -> bool:
        return self.disturbances != self.checked_disturbances

    def was_touched_lately(self, now_ns: int) -> bool:
        return self.touched_ns is not None and now_ns - self.touched_ns < AFTER_TOUCH_NS
