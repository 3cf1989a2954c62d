"""One processed frame, and how old it is."""

import time
from dataclasses import dataclass

from rclpy.clock import Clock

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import Hand
from affordance_ros.io.transforms import OTHER_CLOCK_S
from affordance_ros.io.view import View
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.result import Result


class StaleError(AffordanceError):
    """There is no frame new enough to act on."""


@dataclass(frozen=True, eq=False)
class Answer:
    view: View
    result: Result
    """As the pipeline gave it, in the optical frame."""
    finished: Result
    """As it is published, in view.frame_id."""
    hand: Hand
    arrived_s: float
    """When the image reached this process, by time.monotonic."""

    @property
    def grasps(self) -> list[Grasp]:
        """As published: object by object, each one's best first."""
        return [grasp for item in self.finished.objects for grasp in item.grasps.items]

    def stamp_age_s(self, clock: Clock) -> float | None:
        """None if the camera plainly stamps by another clock."""
        age_s = (clock.now().nanoseconds - self.result.stamp_ns) / SECOND_NS
        return age_s if abs(age_s) < OTHER_CLOCK_S else None

    def age_s(self, clock: Clock) -> float:
        """The stamp shows delay on the way; the arrival still counts when /clock has stopped."""
        return max(time.monotonic() - self.arrived_s, self.stamp_age_s(clock) or 0.0)

    def check_fresh(self, clock: Clock, max_age_s: float) -> None:
        if (age_s := self.age_s(clock)) > max_age_s:
            raise StaleError(
                f"the newest frame is {age_s:.1f} s old and max_age_s is {max_age_s:g}; check the "
                "camera, /diagnostics and that the hosts' clocks agree"
            )
