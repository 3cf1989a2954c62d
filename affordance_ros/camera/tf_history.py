"""The history of one TF frame's pose in its parent, and publishers that disagree about it."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import TypeAlias

from affordance_ros.types.basic import SECOND_NS

Pose: TypeAlias = tuple[float, ...]
"""x, y, z and a quaternion, of the child in its parent."""

HISTORY_NS = 15 * SECOND_NS
JUMP_NS = SECOND_NS // 2
"""A smaller step back is only a message out of order."""
SILENCE_NS = 3 * SECOND_NS // 2
"""A publisher that has sent nothing for this long has stopped."""
LEVER_M = 0.5
"""Turns are compared by how far they move a point at this distance."""
SAME_M = 0.015
SPIKE_M = 0.03
MAX_OTHER_LINKS = 4


def distance_m(first: Pose, second: Pose) -> float:
    turn, other = first[3:], second[3:]
    chord = min(math.dist(turn, other), math.dist(turn, [-part for part in other]))
    return math.dist(first[:3], second[:3]) + 2 * chord * LEVER_M


@dataclass(eq=False)
class Link:
    """A frame's pose in one parent: a static transform, or the samples of a moving one."""

    parent: str
    static: bool
    stamps_ns: list[int] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)
    spikes_ns: list[int] = field(default_factory=list)
    """When the pose jumped away and straight back, as it does when two publishers alternate."""

    def insert(self, stamp_ns: int, pose: Pose) -> None:
        stamps, poses = self.stamps_ns, self.poses
        if stamps and (self.static or stamp_ns < stamps[-1] - JUMP_NS):
            del stamps[:], poses[:], self.spikes_ns[:]
        index = bisect_left(stamps, stamp_ns)
        repeated = stamps[index : index + 1] == [stamp_ns]
        if repeated and stamp_ns and distance_m(poses[index], pose) > SPIKE_M:
            self._note_spike(stamp_ns)  # two poses with one stamp count as two spikes
            self._note_spike(stamp_ns + 1)
        stamps[index : index + repeated], poses[index : index + repeated] = [stamp_ns], [pose]
        for middle in range(max(index - 1, 1), min(index + 2, len(poses) - 1)):
            before, here, after = poses[middle - 1 : middle + 2]
            leap_m = distance_m(before, here)
            if leap_m > SPIKE_M and distance_m(before, after) < leap_m / 4:
                self._note_spike(stamps[middle])
        expired = max(bisect_left(stamps, stamp_ns - HISTORY_NS) - 1, 0)
        del stamps[:expired], poses[:expired]

    def flickers_at(self, stamp_ns: int) -> bool:
        """One spike may be a glitch, but two within a few seconds mean a second publisher."""
        return sum(abs(stamp_ns - spike) < 2 * SILENCE_NS for spike in self.spikes_ns) > 1

    def is_published_at(self, stamp_ns: int) -> bool:
        first, last = self.stamps_ns[0], self.stamps_ns[-1]
        return self.static or first - SILENCE_NS < stamp_ns < last + SILENCE_NS

    def near(self, stamp_ns: int) -> Pose:
        return self.poses[min(bisect_left(self.stamps_ns, stamp_ns), len(self.poses) - 1)]

    def _note_spike(self, stamp_ns: int) -> None:
        if stamp_ns not in self.spikes_ns:
            self.spikes_ns = [*self.spikes_ns[-7:], stamp_ns]

    def __str__(self) -> str:
        x, y, z = self.poses[-1][:3]
        topic = "/tf_static" if self.static else "/tf"
        return f"in {self.parent!r} at ({x:.2f}, {y:.2f}, {z:.2f}) on {topic}"


class FrameLinks:
    """Every link that is published for one child frame.

    tf2 keeps only the one that came last, which would hide a forgotten second publisher.
    """

    def __init__(self) -> None:
        self.links: list[Link] = []
        """The most recently published is last."""
        self._first_use_ns: int | None = None
        self._replaced: Link | None = None

    def add(self, parent: str, static: bool, stamp_ns: int, pose: Pose) -> None:
        def is_same(link: Link) -> bool:
            alike = link.parent == parent and link.static == static
            return alike and (not static or distance_m(link.poses[0], pose) < SAME_M)

        link = next(filter(is_same, self.links), None)
        if link is None:
            link = Link(parent, static)
            comes_back = self._replaced is not None and is_same(self._replaced)
            if static and not comes_back:
                self._replace_static(stamp_ns)
        link.insert(stamp_ns, pose)
        self.links = [
            *(other for other in self.links[-MAX_OTHER_LINKS:] if other is not link),
            link,
        ]

    def at(self, stamp_ns: int) -> Link:
        """The link to use: one that is static or covers the stamp, and else the newest."""

        def rank(link: Link) -> tuple[bool, bool]:
            covers = link.static or link.stamps_ns[0] <= stamp_ns <= link.stamps_ns[-1]
            return covers, link.is_published_at(stamp_ns)

        return max(reversed(self.links), key=rank)

    def contradiction(self, stamp_ns: int) -> str:
        """How the publishers disagree at that time; empty if they do not."""
        if self._first_use_ns is None:
            self._first_use_ns = stamp_ns
        chosen = self.at(stamp_ns)
        if chosen.flickers_at(stamp_ns):
            return f"leaps to and fro in {chosen.parent!r} on /tf, as if it had two publishers"
        for other in self.links:
            if (
                other is not chosen
                and other.is_published_at(stamp_ns)
                and _clash(chosen, other, stamp_ns)
            ):
                return f"is {chosen} and also, placed or turned otherwise, {other}"
        return ""

    def _replace_static(self, stamp_ns: int) -> None:
        """A static transform made after the one in use is a new calibration, not a conflict."""
        statics = [link for link in self.links if link.static]
        if len(statics) != 1 or self._first_use_ns is None:
            return
        if stamp_ns >= self._first_use_ns or stamp_ns == statics[0].stamps_ns[0]:
            self._replaced, self._first_use_ns = statics[0], None
            self.links.remove(statics[0])


def _clash(first: Link, second: Link, stamp_ns: int) -> bool:
    if not (first.static or second.static):
        # A frame may pass from one parent to another, but not be in both at once.
        start_ns = max(first.stamps_ns[0], second.stamps_ns[0])
        return start_ns < min(first.stamps_ns[-1], second.stamps_ns[-1])
    apart_m = distance_m(first.near(stamp_ns), second.near(stamp_ns))
    return first.parent != second.parent or apart_m > SAME_M
