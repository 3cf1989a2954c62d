"""Where messages from topics and from bags become frames."""

import time
from collections import Counter, deque
from contextlib import suppress
from threading import Lock

import numpy as np

from affordance_ros.camera.alignment import AlignmentCheck
from affordance_ros.camera.capture import Capture
from affordance_ros.camera.depth import is_cloud
from affordance_ros.camera.diagnosis import why_nothing_pairs
from affordance_ros.camera.drivers import (
    Topics,
    align_hint,
    base_topic,
    named_aligned,
    named_rectified,
)
from affordance_ros.camera.exclusion import read_volumes
from affordance_ros.camera.headers import Message, frame_name, frame_of, stamp_of
from affordance_ros.camera.lens import read_lens, same_view
from affordance_ros.camera.pairing import Pairer
from affordance_ros.camera.settings import AUTO, OFF, InputConfig
from affordance_ros.camera.transforms import TransformBuffer, TransformError
from affordance_ros.camera.view import UNNAMED_FRAME
from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import MILLIMETRE_M

STREAMS = ("color", "depth", "info", "depth_info", "mask", "tf", "tf_static")
MAX_QUEUED_LIVE, MAX_QUEUED_RECORDED = 30, 120
MASK_TOLERANCE_NS = SECOND_NS // 10


class Synchronizer:
    """Pairs images and holds each pair until its calibration and transforms have come.

    Waiting is measured in image stamps, so a bag gives the same frames however fast it is read.
    Live, only the newest finished capture is kept. Safe across threads.
    """

    def __init__(self, settings: InputConfig, topics: Topics, live: bool) -> None:
        self.transforms = TransformBuffer()
        self._settings, self._topics, self._live = settings, topics, live
        self._volumes = read_volumes(settings)
        self._check_alignment = None
        if topics.depth and not settings.assume_aligned:
            self._check_alignment = AlignmentCheck(align_hint(settings.camera))
        self.depth_info_expected = False
        """Set it when that topic has a publisher, so that the first frames wait for it."""
        self.robot_frame = ""
        """The root of the robot's URDF, if there is one. Frames wait for TF to it."""
        self._capacity = MAX_QUEUED_LIVE if live else MAX_QUEUED_RECORDED
        self._pairer = Pairer(round(settings.pair_tolerance_s * SECOND_NS), self._capacity)
        self._infos: dict[str, Message] = {}
        self._masks: deque[Message] = deque(maxlen=self._capacity)
        self._waiting: deque[tuple[Message, Message | None]] = deque()
        self._ready: deque[Capture] = deque()
        self._counts = Counter(dict.fromkeys((*STREAMS, "paired", "dropped", "jumps"), 0))
        self._since_pair: Counter[str] = Counter()
        self._newest_ns: int | None = None
        self._restarted = False
        self._problem = ""
        self._lock = Lock()

    def add(self, stream: str, message: Message, arrived_ns: int | None = None) -> None:
        """Take a message of one of STREAMS, by default as arriving now. Nothing is decoded here."""
        arrived_ns = time.monotonic_ns() if arrived_ns is None else arrived_ns
        with self._lock:
            self._counts[stream] += 1
            self._since_pair[stream] += 1
            if stream in ("tf", "tf_static"):
                self.transforms.add(message, static=stream == "tf_static")
                if stream == "tf" and self._predates_all_waiting(message):
                    return
            elif stream in ("info", "depth_info"):
                self._infos[stream] = message
            elif stream == "mask":
                self._masks.append(message)
            else:
                self._add_image(stream, message, arrived_ns)
            self._advance(ended=False)

    def end(self) -> None:
        """No more messages will come, so nothing should wait for them."""
        with self._lock:
            self._advance(ended=True)

    def take(self) -> Capture | None:
        with self._lock:
            return self._ready.popleft() if self._ready else None

    def counts(self) -> dict[str, int]:
        with self._lock:
            return {**self._counts, "unpaired": self._pairer.unpaired}

    def diagnose(self) -> str:
        """Why no frame has come out lately, and the likely fix."""
        with self._lock:
            if self._waiting and self._problem:
                return self._problem
            return why_nothing_pairs(
                self._settings,
                self._topics,
                self._counts,
                self._since_pair,
                self._pairer.nearest_gap_ns / SECOND_NS,
                self._pairer.by_arrival,
            )

    def _predates_all_waiting(self, tf: Message) -> bool:
        """Such TF completes no capture. An arm sends hundreds a second, too many to try each."""
        oldest_ns = stamp_of(self._waiting[0][0]) if self._waiting else 0
        return all(stamp_of(transform) < oldest_ns for transform in tf.transforms)

    def _add_image(self, stream: str, message: Message, arrived_ns: int) -> None:
        if stream == "color":
            stamp_ns = stamp_of(message)
            if self._newest_ns is not None and stamp_ns < self._newest_ns:
                self._advance(ended=True)
                self.transforms.rewind(self._newest_ns, stamp_ns)
                self._counts["jumps"] += 1
                self._restarted = True
            self._newest_ns = stamp_ns
        if self._topics.depth:
            self._pairer.add(stream, message, arrived_ns)
        elif stream == "color":
            self._hold(message, None)

    def _hold(self, color: Message, depth: Message | None) -> None:
        self._waiting.append((color, depth))
        self._counts["paired"] += 1
        self._since_pair.clear()

    def _advance(self, ended: bool) -> None:
        for color, depth in self._pairer.pairs(ended):
            self._hold(color, depth)
        while self._waiting:
            color, depth = self._waiting[0]
            waited_s = ((self._newest_ns or 0) - stamp_of(color)) / SECOND_NS
            overdue = waited_s >= self._settings.tf_wait_s or len(self._waiting) > self._capacity
            capture, complete = self._assemble(color, depth)
            if not (complete or overdue or ended or self._newest_is_complete()):
                self._problem = capture.problem or "".join(capture.warnings[:1])
                return
            self._waiting.popleft()
            capture.restarted, self._restarted = self._restarted, False
            if self._live and self._ready:
                capture.restarted |= self._ready.pop().restarted
                self._counts["dropped"] += 1
            self._ready.append(capture)

    def _newest_is_complete(self) -> bool:
        """If so, what the oldest pair lacks will not come any more."""
        return len(self._waiting) > 1 and self._assemble(*self._waiting[-1])[1]

    def _assemble(self, color: Message, depth: Message | None) -> tuple[Capture, bool]:
        """The capture as it stands, and whether there is nothing more to wait for."""
        settings = self._settings
        camera_frame = frame_name(settings.camera_frame) or frame_of(color) or UNNAMED_FRAME
        capture = Capture(color, depth, camera_frame, frame_name(settings.target_frame))
        try:
            complete = self._add_calibration(capture) if depth is not None else True
            complete &= self._add_transforms(capture)
            complete &= self._add_mask(capture)
        except AffordanceError as error:
            capture.problem, complete = str(error), False
        return capture, complete

    def _add_calibration(self, capture: Capture) -> bool:
        settings, topics, color, depth = self._settings, self._topics, capture.color, capture.depth
        if "info" not in self._infos:
            raise AffordanceError(f"no CameraInfo has come on {topics.info}; set info_topic")
        rectified = settings.rectified or named_rectified(topics.color)
        capture.lens = read_lens(self._infos["info"], rectified)
        # When the resolution changes, the images can arrive ahead of their calibration.
        width = capture.lens.intrinsics.width
        complete = getattr(color, "width", width) == width
        stated_m = getattr(depth, "depth_unit_m", 0.0)
        capture.depth_unit_m = settings.depth_unit_m or stated_m or MILLIMETRE_M
        capture.check_alignment = self._check_alignment
        if settings.assume_aligned:
            return complete
        # Early RealSense drivers gave aligned depth a frame of its own, named so.
        same_place = ("", frame_of(color), capture.camera_frame)
        aligned = not frame_of(color) or frame_of(depth) in same_place
        aligned |= named_aligned(frame_of(depth))
        if (info := self._infos.get("depth_info")) is not None:
            try:
                # Depth aligned to a rectified image is rectified too, unless it is named raw.
                like_color = aligned and rectified and "raw" not in topics.depth
                undistorted = settings.rectified or like_color or named_rectified(topics.depth)
                capture.depth_lens = read_lens(info, undistorted)
            except AffordanceError:
                if not (aligned or is_cloud(depth)):  # neither needs depth's calibration
                    raise
        elif self.depth_info_expected:
            complete &= self._counts["paired"] > 2
        if aligned:
            self._place_by_calibration(capture)
            return complete
        capture.depth_frame = frame_of(depth)
        problem = (
            f"depth is in frame {capture.depth_frame!r} and colour in {capture.camera_frame!r}, "
            f"and registering it needs TF between them and {topics.depth_info or 'its CameraInfo'}"
            f"; {align_hint(settings.camera)}, or set assume_aligned if it already is"
        )
        try:
            self._locate(capture, capture.depth_frame)
        except TransformError as error:
            raise AffordanceError(str(error) if error.contradicts else problem) from None
        if not (capture.depth_lens or is_cloud(depth)):
            if not np.allclose(capture.from_camera[capture.depth_frame], np.eye(4), atol=1e-4):
                raise AffordanceError(problem)
            capture.depth_frame = ""
        return complete

    def _place_by_calibration(self, capture: Capture) -> None:
        """Some drivers give unaligned depth the colour frame's id. If depth's CameraInfo shows
        another view, use the frame that the CameraInfo names."""
        own, color = capture.depth_lens, capture.lens
        if not (own and color) or same_view(own, color):
            return
        image_name = base_topic(self._topics.depth).rpartition("/")[2]
        if named_aligned(image_name) and not self._settings.depth_info_topic:
            capture.depth_lens = None  # the CameraInfo beside it is the raw image's
        elif is_cloud(capture.depth):
            return
        elif getattr(capture.depth, "width", own.intrinsics.width) == own.intrinsics.width:
            frame = frame_of(self._infos["depth_info"])
            with suppress(TransformError):
                self._locate(capture, frame)
                capture.depth_frame = frame if frame != capture.camera_frame else ""

    def _add_transforms(self, capture: Capture) -> bool:
        chosen, stamp_ns = self._settings.fixed_frame, capture.stamp_ns
        if capture.depth is not None:
            capture.volumes = self._volumes
        if chosen not in (AUTO, OFF):
            capture.fixed_frame = frame_name(chosen)
        needed = [capture.target_frame, capture.fixed_frame, *(v.frame for v in capture.volumes)]
        for frame in filter(None, dict.fromkeys([*needed, self.robot_frame])):
            self._locate(capture, frame)
        if chosen == AUTO and (
            frame := self.transforms.level_frame(capture.camera_frame, stamp_ns)
        ):
            try:
                self._locate(capture, frame)
            except TransformError as error:
                capture.warnings += (f"{error}; up comes from the supporting surface",)
                return error.lag_s > self._settings.tf_wait_s
            capture.fixed_frame = frame
            _check_level(capture)
        elif chosen == AUTO and self.robot_frame:  # an arm may be fixed to a wall
            capture.fixed_frame, capture.is_level = self.robot_frame, False
        return True

    def _add_mask(self, capture: Capture) -> bool:
        """A mask stamped zero holds for all time; any other must be of the image's moment."""
        if not self._topics.mask:
            return True
        gaps_ns = [
            abs((stamp_of(mask) or capture.stamp_ns) - capture.stamp_ns) for mask in self._masks
        ]
        if min(gaps_ns, default=SECOND_NS) > MASK_TOLERANCE_NS:
            raise AffordanceError(
                f"no mask on {self._topics.mask} is stamped within 0.1 s of the image; copy the "
                "image's stamp, or use stamp zero for a mask that never moves"
            )
        gap_ns, capture.mask = min(
            zip(reversed(gaps_ns), reversed(self._masks), strict=True), key=lambda pair: pair[0]
        )
        return gap_ns == 0 or stamp_of(self._masks[-1]) > capture.stamp_ns

    def _locate(self, capture: Capture, frame: str) -> None:
        pose = self.transforms.lookup(frame, capture.camera_frame, capture.stamp_ns)
        capture.from_camera[frame] = pose


def _check_level(capture: Capture) -> None:
    """Do not take up from TF that has the camera looking straight up, or on its side in a frame
    that is not named optical.

    The first comes from a placeholder identity transform, and the second from a body frame (x
    forward) in the image's header.
    """
    _, up_y, up_z = capture.from_camera[capture.fixed_frame][2, :3]
    is_body = abs(up_y) < 0.1 and up_z > -0.1 and "optical" not in capture.camera_frame
    if not (is_body or up_z > 0.95):
        return
    doubt = (
        f"by TF, {capture.camera_frame!r} is no optical frame (z forward) in a level "
        f"{capture.fixed_frame!r}; set camera_frame, or name the fixed_frame if TF is right"
    )
    if is_body and capture.target_frame:
        raise AffordanceError(doubt)
    capture.fixed_frame = ""
    capture.warnings += (f"{doubt}; up comes from the supporting surface",)
