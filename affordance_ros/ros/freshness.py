"""The one rule for whether a frame is new enough to act on. Every topic and service follows it."""

import time
from dataclasses import dataclass

from rclpy.clock import Clock

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import SECOND_NS

CLOCK_FIX = (
    "synchronise the hosts' clocks, set use_sim_time as the camera's process has it, or set replay "
    "if this is a recording"
)


class StaleError(AffordanceError):
    """There is no frame new enough to act on."""


@dataclass(frozen=True)
class Freshness:
    clock: Clock
    max_age_s: float
    replay: bool
    """The stamps are of another time, so only a frame's arrival counts."""

    def check(self, stamp_ns: int, arrived_s: float) -> float:
        """The age of a fresh frame. `arrived_s` is by time.monotonic.

        The stamp shows delay on the way; the arrival still counts when /clock has stopped.
        """
        waited_s = time.monotonic() - arrived_s
        stamped_s = 0 if self.replay else (self.clock.now().nanoseconds - stamp_ns) / SECOND_NS
        if stamped_s < -self.max_age_s:
            raise StaleError(
                f"the clocks differ: the camera's stamps are {-stamped_s:.1f} s ahead of this "
                f"node's time; {CLOCK_FIX}"
            )
        if stamped_s - waited_s > self.max_age_s:
            raise StaleError(
                f"the clocks differ, or frames are delayed: they arrive {stamped_s - waited_s:.1f} "
                f"s after their stamps and max_age_s is {self.max_age_s:g}; {CLOCK_FIX}"
            )
        if (age_s := max(waited_s, stamped_s)) > self.max_age_s:
            raise StaleError(
                f"the newest frame is {age_s:.1f} s old and max_age_s is {self.max_age_s:g}; check "
                "the camera and the processor's load, or raise max_age_s"
            )
        return age_s
