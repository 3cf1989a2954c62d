"""A TF buffer, fed with tf2_msgs/TFMessage from topics or from a bag."""

import math
from bisect import bisect_left
from collections.abc import Callable
from threading import RLock

import numpy as np

from affordance_ros.camera.headers import Message, frame_name, frame_of, stamp_of, xyz_of, xyzw_of
from affordance_ros.camera.tf_history import JUMP_NS, FrameLinks, Link
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.types.basic import SECOND_NS, Array

OTHER_CLOCK_S = 60.0
MAX_LINKS = 4096
MAX_OFFSET_M = 1e8
LEVEL_FRAMES = ("odom", "world", "map", "base_footprint", "base_link")
"""Frames whose z points up by REP 105, the steadiest first."""


class TransformError(AffordanceError):
    def __init__(self, message: str, lag_s: float = math.inf, contradicts: bool = False) -> None:
        super().__init__(message)
        self.contradicts = contradicts
        self.lag_s = lag_s
        """How far TF is behind the stamp; infinite if waiting would not bring it nearer."""


class TransformBuffer:
    """Interpolates between samples and, like tf2, never extrapolates. Safe across threads."""

    def __init__(self) -> None:
        self._frames: dict[str, FrameLinks] = {}
        self._lock = RLock()

    def add(self, message: Message, static: bool, ahead_of_ns: int | None = None) -> None:
        """Like tf2, ignore transforms that are not finite or whose rotation is not a unit.

        With `ahead_of_ns`, a bag is being read ahead: a transform stamped later than that is taken
        only for a frame that has none yet.
        """
        for stamped in message.transforms:
            xyz, xyzw = xyz_of(stamped.transform.translation), xyzw_of(stamped.transform.rotation)
            child, parent = frame_name(stamped.child_frame_id), frame_of(stamped)
            length, stamp_ns = math.hypot(*xyzw), stamp_of(stamped)
            sound = math.hypot(*xyz) < MAX_OFFSET_M and abs(length - 1) < 0.1
            if not (sound and child and parent and child != parent):
                continue
            with self._lock:
                if ahead_of_ns is None or stamp_ns <= ahead_of_ns or child not in self._frames:
                    pose = (*xyz, *(part / length for part in xyzw))
                    self._links_of(child).add(parent, static, stamp_ns, pose)

    def lookup(self, target: str, source: str, stamp_ns: int) -> Array:
        """The 4x4 that takes points of `source` into `target` at that time."""
        target, source = frame_name(target), frame_name(source)
        with self._lock:
            up, down = self._lineage(source, stamp_ns), self._lineage(target, stamp_ns)
            shared = next((frame for frame in up if frame in down), None)
            for frames in up, down:
                self._check(frames[: frames.index(shared)] if shared else frames[:-1], stamp_ns)
            if shared is None:
                parents = (link.parent for one in self._frames.values() for link in one.links)
                known = sorted({*self._frames, *parents})
                heard = f"it has {', '.join(known[:12])}" if known else "none has arrived"
                raise TransformError(
                    f"TF does not join {source!r} to {target!r} ({heard}); "
                    "publish the camera's mounting on /tf_static, or name another frame"
                )
            shared_from_source = self._compose(up, shared, stamp_ns)
            return invert(self._compose(down, shared, stamp_ns)) @ shared_from_source

    def level_frame(self, camera_frame: str, stamp_ns: int) -> str:
        """The best of LEVEL_FRAMES above the camera, under any prefix; empty if there is none."""
        with self._lock:
            above = self._lineage(camera_frame, stamp_ns)[1:]
        named = (
            frame for name in LEVEL_FRAMES for frame in above if frame.rpartition("/")[2] == name
        )
        return next(named, "")

    def rewind(self, from_ns: int, to_ns: int) -> None:
        """Time jumped back: forget the links that have not followed it yet."""
        if from_ns - to_ns >= JUMP_NS:
            self._keep(lambda link, _: link.static or 2 * link.stamps_ns[-1] < from_ns + to_ns)

    def forget_disputes(self) -> None:
        """Drop conflicting static transforms. Publishers that still run will send theirs again."""
        self._keep(lambda link, links: not link.static or len(links) == 1)

    def _keep(self, wanted: Callable[[Link, list[Link]], bool]) -> None:
        with self._lock:
            for frame in self._frames.values():
                frame.links = [link for link in frame.links if wanted(link, frame.links)]
            self._frames = {child: one for child, one in self._frames.items() if one.links}

    def _links_of(self, child: str) -> FrameLinks:
        if child not in self._frames:
            if len(self._frames) >= MAX_LINKS:
                # Marker detectors can name a new frame in every message.
                del self._frames[min(self._frames, key=lambda f: self._frames[f].links[-1].static)]
            self._frames[child] = FrameLinks()
        return self._frames[child]

    def _lineage(self, frame: str, stamp_ns: int) -> list[str]:
        """The frame and its ancestors, stopping short of a loop."""
        frames = [frame]
        while (parent := self._parent(frames[-1], stamp_ns)) and parent not in frames:
            frames.append(parent)
        return frames

    def _parent(self, child: str, stamp_ns: int) -> str:
        return self._frames[child].at(stamp_ns).parent if child in self._frames else ""

    def _check(self, children: list[str], stamp_ns: int) -> None:
        for child in children:
            if problem := self._frames[child].contradiction(stamp_ns):
                raise TransformError(
                    f"TF contradicts itself: {child!r} {problem}; stop the wrong publisher",
                    contradicts=True,
                )

    def _compose(self, lineage: list[str], ancestor: str, stamp_ns: int) -> Array:
        """The pose of the lineage's first frame in one of its ancestors."""
        pose, start_of_loop = np.eye(4), self._parent(lineage[-1], stamp_ns)
        for child in lineage[: lineage.index(ancestor)]:
            if child == start_of_loop:
                raise TransformError(
                    f"TF contradicts itself: {child!r} is its own ancestor; "
                    "stop the publisher that has parent and child the wrong way round",
                    contradicts=True,
                )
            pose = _pose_at(child, self._frames[child].at(stamp_ns), stamp_ns) @ pose
        return pose


def _pose_at(child: str, link: Link, stamp_ns: int) -> Array:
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
    """Not of unit length. SciPy's Slerp takes 90 us a link, twenty times as long."""
    cosine = float(first @ second)
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    toward = math.copysign(math.sin(share * angle), cosine)
    return math.sin((1 - share) * angle) * first + toward * second


def _out_of_range(child: str, link: Link, stamp_ns: int) -> TransformError:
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
