"""For a camera on its side or upside down: turning its frames upright, and the results back.

The networks have seen few turned images. A turn is a quarter, anticlockwise, as in `numpy.rot90`.
"""

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.reframe import transform_plane, transform_result, transform_segment
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.segment.support import clear_support
from affordance_ros.types.basic import SECOND_NS, Array, BoxXyxy, Vector
from affordance_ros.types.frame import CroppedIntrinsics, Frame, Intrinsics
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Segment, Support

MIN_TILT_RAD = math.radians(20)
"""Within this angle of straight down, no side of the image is its top, so it is not turned."""
MAX_ROLL_RAD = math.radians(60)
"""Over 45 degrees, so that a camera held at a slant does not flip to and fro."""
LOOK_PERIOD_NS = SECOND_NS
QUARTER = np.array([[0.0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Upright:
    """Follows how many turns one camera's frames need: by their `up`, or else by the support."""

    def __init__(self) -> None:
        self.turns = 0
        self._proposed: int | None = None
        self._looked_ns: int | None = None

    def changes_at(self, frame: Frame, range_m: float) -> bool:
        before = self.turns
        if frame.up is not None:
            self.turns = choose_turns(frame.up, before)
        elif frame.depth_m is not None and self._is_due(frame.stamp_ns):
            self._looked_ns = frame.stamp_ns
            proposed = choose_turns(clear_support(frame, range_m), before)
            # After the first frame, two estimates in a row must agree before the image is turned.
            if self._proposed in (None, proposed):
                self.turns = proposed
            self._proposed = proposed
        return self.turns != before

    def _is_due(self, stamp_ns: int) -> bool:
        return self._looked_ns is None or not 0 < stamp_ns - self._looked_ns < LOOK_PERIOD_NS


def choose_turns(up: Vector | None, turns_so_far: int) -> int:
    if up is None or math.hypot(up[0], up[1]) < math.sin(MIN_TILT_RAD):
        return turns_so_far
    roll_rad = math.atan2(up[0], -up[1])
    if math.cos(roll_rad - turns_so_far * math.pi / 2) > math.cos(MAX_ROLL_RAD):
        return turns_so_far
    return round(roll_rad / (math.pi / 2)) % 4


def turn_frame(frame: Frame, turns: int) -> Frame:
    """As the camera would have seen it, had it been rolled about its optical axis."""
    if not (turns := turns % 4):
        return frame
    new_from_old, pose = np.linalg.matrix_power(QUARTER, turns), frame.fixed_from_camera
    return replace(
        frame,
        **_turned_images(frame, turns, frame.color.shape[:2]),
        intrinsics=frame.intrinsics and _turn_intrinsics(frame.intrinsics, turns),
        up=frame.up and as_vector(new_from_old[:3, :3] @ frame.up),
        fixed_from_camera=None if pose is None else pose @ new_from_old.T,
    )


def turn_result(result: Result, frame: Frame, turns: int) -> Result:
    """The result of `frame`, in the pixels and axes of `turn_frame(frame, turns)`."""
    if not (turns := turns % 4):
        return result
    new_from_old, shape = np.linalg.matrix_power(QUARTER, turns), frame.color.shape[:2]

    def box(old: BoxXyxy) -> BoxXyxy:
        return _turn_box(old, turns, shape)

    def segment(old: Segment) -> Segment:
        detection = old.detection and replace(old.detection, box=box(old.detection.box))
        return replace(transform_segment(old, new_from_old), box=box(old.box), detection=detection)

    # An object and the segmentation must go on sharing their segment, for later grasp requests.
    found = result.segmentation
    segments = {old: segment(old) for old in found.segments}
    moved = transform_result(result, new_from_old)
    return replace(
        moved,
        **_turned_images(result, turns, shape),
        objects=tuple(
            replace(new, box=box(old.box), segment=segments[old.segment])
            for old, new in zip(result.objects, moved.objects, strict=True)
        ),
        interactions=tuple(
            replace(pair, person_box=box(pair.person_box)) for pair in result.interactions
        ),
        segmentation=replace(
            found,
            **_turned_images(found, turns, shape),
            segments=tuple(segments.values()),
            supports=tuple(
                Support(
                    transform_plane(own.plane, new_from_old),
                    transform_points(new_from_old, own.points),
                )
                for own in found.supports
            ),
            up=found.up and as_vector(new_from_old[:3, :3] @ found.up),
        ),
    )


def _turned_images(holder: object, turns: int, shape: tuple[int, ...]) -> dict[str, Any]:
    """Every field that has a value for each pixel."""
    return {
        name: _turn_image(value, turns)
        for name, value in vars(holder).items()
        if isinstance(value, np.ndarray) and value.shape[:2] == shape
    }


def _turn_image(image: Array, turns: int) -> Array:
    pixels = image.view(np.uint8) if image.dtype == bool else image  # OpenCV has no bool
    return cv2.rotate(pixels, ROTATIONS[turns]).view(image.dtype)


def _turn_intrinsics(camera: Intrinsics, turns: int) -> Intrinsics:
    for _ in range(turns):
        cx, cy = camera.cy, camera.width - 1 - camera.cx
        camera = CroppedIntrinsics(camera.height, camera.width, camera.fy, camera.fx, cx, cy)
    return camera


def _turn_box(box: BoxXyxy, turns: int, shape: tuple[int, ...]) -> BoxXyxy:
    height, width = shape
    for _ in range(turns):
        x1, y1, x2, y2 = box
        box, width, height = (y1, width - x2, y2, width - x1), height, width
    return box
