"""A TF buffer, fed with tf2_msgs/TFMessage from topics or from a bag."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from threading import RLock

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.io.headers import Message, frame_name, frame_of, stamp_of
from affordance_ros.types.basic import SECOND_NS, Array

HISTORY_NS = 15 * SECOND_NS
JUMP_NS = SECOND_NS // 2
"""A smaller step back is only a message out of order."""
OTHER_CLOCK_S = 60.0
MAX_LINKS = 4096
MAX_OFFSET_M = 1e8
LEVEL_FRAMES = ("odom", "world", "map", "base_footprint", "base_link")
"""Frames whose z points up by REP 105, the steadiest first."""


class TransformError(AffordanceError):
    def __init__(self, message: str, lag_s: float = math.inf) -> None:
        super().__init__(message)
        self.lag_s = lag_s
        """How far TF is behind the stamp; infinite if waiting would not bring it nearer."""


@dataclass
class _Link:
    parent: str
    static: bool
    stamps_ns: list[int] = field(default_factory=list)
    poses: list[tuple[float, ...]] = field(default_factory=list)
    """x, y, z and a quaternion, of the child in its parent."""


class TransformBuffer:
    """Interpolates between samples and, like tf2, never extrapolates. Safe across threads."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._lock = RLock()

    def add(self, message: Message, static: bool) -> None:
        """Like tf2, ignore transforms that are not finite or whose rotation is not a unit."""
        for stamped in message.transforms:
            move, turn = stamped.transform.translation, stamped.transform.rotation
            pose = (move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w)
            child, parent = frame_name(stamped.child_frame_id), frame_of(stamped)
            sound = math.hypot(*pose[:3]) < MAX_OFFSET_M and abs(math.hypot(*pose[3:]) - 1) < 0.1
            if sound and child and parent and child != parent:
                with self._lock:
                    self._insert(child, parent, static, stamp_of(stamped), pose)

    def lookup(self, target: str, source: str, stamp_ns: int) -> Array:
        """The 4x4 that takes points of `source` into `target` at that time."""
        target, source = frame_name(target), frame_name(source)
        with self._lock:
            up, down = self._lineage(source), self._lineage(target)
            shared = next((frame for frame in up if frame in down), None)
            if shared is None:
                known = sorted({*self._links, *(link.parent for link in self._links.values())})
                heard = f"it has {', '.join(known[:12])}" if known else "none has arrived"
                raise TransformError(
                    f"TF does not join {source!r} to {target!r} ({heard}); "
                    "publish the camera's mounting on /tf_static, or name another frame"
                )
            shared_from_source = self._compose(up[: up.index(shared)], stamp_ns)
            return invert(self._compose(down[: down.index(shared)], stamp_ns)) @ shared_from_source

    def level_frame(self, camera_frame: str) -> str:
        """The best of LEVEL_FRAMES above the camera, under any prefix; empty if there is none."""
        with self._lock:
            above = self._lineage(camera_frame)[1:]
        named = (
            frame for name in LEVEL_FRAMES for frame in above if frame.rpartition("/")[2] == name
        )
        return next(named, "")

    def rewind(self, from_ns: int, to_ns: int) -> None:
        """Time jumped back: forget the links that have not followed it yet."""
        with self._lock:
            self._links = {
                child: link
                for child, link in self._links.items()
                if link.static
                or from_ns - to_ns < JUMP_NS
                or 2 * link.stamps_ns[-1] < from_ns + to_ns
            }

    def _insert(
        self, child: str, parent: str, static: bool, stamp_ns: int, pose: tuple[float, ...]
    ) -> None:
        link = self._links.get(child)
        if link is None and len(self._links) >= MAX_LINKS:
            # Marker detectors can name a new frame in every message.
            oldest = min(self._links, key=lambda name: self._links[name].static)
            del self._links[oldest]
        renew = link is None or static or link.static or link.parent != parent
        if link is None or renew or stamp_ns < link.stamps_ns[-1] - JUMP_NS:
            link = self._links[child] = _Link(parent, static)
        index = bisect_left(link.stamps_ns, stamp_ns)
        end = index + (link.stamps_ns[index : index + 1] == [stamp_ns])
        link.stamps_ns[index:end], link.poses[index:end] = [stamp_ns], [pose]
        expired = max(bisect_left(link.stamps_ns, stamp_ns - HISTORY_NS) - 1, 0)
        del link.stamps_ns[:expired], link.poses[:expired]

    def _lineage(self, frame: str) -> list[str]:
        """The frame and its ancestors, stopping short of a loop."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _compose(self, children: list[str], stamp_ns: int) -> Array:
        pose = np.eye(4)
        for child in children:
            pose = _pose_at(child, self._links[child], stamp_ns) @ pose
        return pose


def _pose_at(child: str, link: _Link, stamp_ns: int) -> Array:
    stamps = link.stamps_ns
    index = 0 if link.static else bisect_left(stamps, stamp_ns)
    if link.static or stamps[index : index + 1] == [stamp_ns]:
        return pose_matrix(link.poses[index][:3], link.poses[index][3:])
    if not 0 < index < len(stamps):
        raise _out_of_range(child, link, stamp_ns)
    share = (stamp_ns - stamps[index - 1]) / (stamps[index] - stamps[index - 1])
    before, after = np.array(link.poses[index - 1 : index + 1])
    position = before[:3] + share * (after[:3] - before[:3])
    return pose_matrix(position, _slerp(before[3:], after[3:], share))


def _slerp(first: Array, second: Array, share: float) -> Array:
    first, second = first / math.hypot(*first), second / math.hypot(*second)
    cosine = float(first @ second)
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    toward = math.copysign(math.sin(share * angle), cosine)
    return math.sin((1 - share) * angle) * first + toward * second


def _out_of_range(child: str, link: _Link, stamp_ns: int) -> TransformError:
    lag_s = (stamp_ns - link.stamps_ns[-1]) / SECOND_NS
    lead_s = (link.stamps_ns[0] - stamp_ns) / SECOND_NS
    name = f"TF from {link.parent!r} to {child!r}"
    if max(lag_s, lead_s) > OTHER_CLOCK_S:
        return TransformError(
            f"{name} is over a minute from the image's stamp: it has stopped, or they use "
            "different clocks; give every node the same use_sim_time, and synchronise the hosts"
        )
    if lag_s > 0:
        return TransformError(
            f"{name} lags the image; check its publisher, or raise tf_wait_s", lag_s
        )
    return TransformError(f"{name} begins after the image was taken")
