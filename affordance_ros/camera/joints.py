"""A robot's joint positions over time, fed with sensor_msgs/JointState."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Collection
from threading import Condition

from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.camera.tf_history import JUMP_NS
from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import SECOND_NS

MAX_JOINTS = 512
MAX_SAMPLES = 2000
MIN_STEP_NS = SECOND_NS // 200
"""Faster samples are thinned, so that MAX_SAMPLES cover at least 10 s."""
HOLD_NS = SECOND_NS // 4
"""How far from an image's stamp a sample still counts. joint_state_publisher runs at 10 Hz."""
WAIT_S = 0.02


class JointBuffer:
    """Several publishers may each give some of the joints. Safe across threads."""

    def __init__(self, topic: str) -> None:
        self._topic, self._news = topic, Condition()
        self._samples: dict[str, deque[tuple[int, float]]] = {}

    def add(self, message: Message) -> None:
        stamp_ns = stamp_of(message)
        with self._news:
            for name, position in zip(message.name, message.position, strict=False):
                room = name in self._samples or len(self._samples) < MAX_JOINTS
                if room and math.isfinite(position):
                    own = self._samples.setdefault(name, deque(maxlen=MAX_SAMPLES))
                    _append(own, stamp_ns, position)
            self._news.notify_all()

    def at(self, stamp_ns: int, needed: Collection[str]) -> dict[str, float]:
        """Every joint that is known at that time. It waits a moment for those that are needed."""

        def have_come() -> bool:
            return all((own := self._samples.get(n)) and own[-1][0] >= stamp_ns for n in needed)

        with self._news:
            self._news.wait_for(have_come, WAIT_S)
            found = {name: _position(own, stamp_ns) for name, own in self._samples.items()}
            if not found:
                raise AffordanceError(
                    f"no joint state has come on {self._topic}; set joint_states_topic"
                )
            if late := [name for name in needed if name in found and found[name] is None]:
                lag_s = (stamp_ns - self._samples[late[0]][-1][0]) / SECOND_NS
                raise AffordanceError(
                    f"{self._topic} has no position of {late[0]!r} for the image's time, and its "
                    f"newest is stamped {lag_s:.1f} s before; publish it at 10 Hz or more, stamped "
                    "by the camera's clock"
                )
        return {name: position for name, position in found.items() if position is not None}


def _append(samples: deque[tuple[int, float]], stamp_ns: int, position: float) -> None:
    if samples and stamp_ns < samples[-1][0]:
        if samples[-1][0] - stamp_ns < JUMP_NS:
            return
        samples.clear()
    if len(samples) > 1 and samples[-1][0] - samples[-2][0] < MIN_STEP_NS:
        samples.pop()
    samples.append((stamp_ns, position))


def _position(samples: deque[tuple[int, float]], stamp_ns: int) -> float | None:
    index = bisect_left(samples, (stamp_ns,))
    (then_ns, before), (next_ns, after) = (
        samples[min(max(n, 0), len(samples) - 1)] for n in (index - 1, index)
    )
    gap_ns, nearest = min((abs(then_ns - stamp_ns), before), (abs(next_ns - stamp_ns), after))
    if gap_ns > HOLD_NS:
        return None
    if then_ns == next_ns or abs(after - before) > math.pi:  # a continuous joint has wrapped
        return nearest
    return before + (after - before) * (stamp_ns - then_ns) / (next_ns - then_ns)
