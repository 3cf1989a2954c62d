"""A result that goes on holding while nothing changes."""

from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

MAX_AGE_NS = 3 * SECOND_NS
SAME_POSE = 5e-4
"""In metres and radians: the encoders of an arm at rest still flicker."""


class Steady:
    def __init__(self, frame: Frame, config: Config, result: Result) -> None:
        self.frame, self.config, self.result = frame, config, result
        # A driver may write the next frame into the same arrays.
        self._masks = [None if mask is None else mask.copy() for mask in _masks(frame)]

    def holds_for(self, frame: Frame, config: Config) -> bool:
        """In all but the images, which the world compares."""
        then = self.frame
        return (
            0 < frame.stamp_ns - then.stamp_ns < MAX_AGE_NS
            and (config, frame.intrinsics) == (self.config, then.intrinsics)
            and frame.instance_names == then.instance_names
            and _are_near(frame.fixed_from_camera, then.fixed_from_camera)
            and _are_near(frame.up and np.array(frame.up), then.up and np.array(then.up))
            and all(map(_are_equal, _masks(frame), self._masks))
        )

    def at(self, stamp_ns: int, timing_ms: dict[str, float]) -> Result:
        result, later_s = self.result, (stamp_ns - self.frame.stamp_ns) / SECOND_NS
        objects = tuple(
            item
            if item.knowledge_age_s is None
            else replace(item, knowledge_age_s=item.knowledge_age_s + later_s)
            for item in result.objects
        )
        remembered = tuple(replace(own, age_s=own.age_s + later_s) for own in result.remembered)
        return replace(
            result, stamp_ns=stamp_ns, objects=objects, remembered=remembered, timing_ms=timing_ms
        )


def _masks(frame: Frame) -> tuple[Array | None, ...]:
    return frame.excluded, frame.robot, frame.instances


def _are_near(one: Array | None, other: Array | None) -> bool:
    return one is other if one is None or other is None else abs(one - other).max() < SAME_POSE


def _are_equal(one: Array | None, other: Array | None) -> bool:
    return one is other if one is None or other is None else np.array_equal(one, other)
