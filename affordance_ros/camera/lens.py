"""CameraInfo, and the removal of lens distortion.

The pipeline sees a pinhole camera. Masks and boxes are taken back to the image that came in.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import camera_matrix
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import CroppedIntrinsics, Intrinsics

COEFFICIENTS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4}
NEGLIGIBLE_PX = 0.5


@dataclass(frozen=True)
class Lens:
    intrinsics: Intrinsics
    model: str = ""
    distortion: tuple[float, ...] = ()


def read_lens(info: Message, rectified: bool) -> Lens:
    """The calibration of the image as published, binning and region of interest included."""
    k, p, d = (_numbers(info, name) for name in "kpd")
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
    if fx == 0:
        raise AffordanceError("CameraInfo has k[0] = 0, which means uncalibrated; calibrate it")
    roi, bin_x, bin_y = info.roi, max(int(info.binning_x), 1), max(int(info.binning_y), 1)
    cropped = (roi.width or info.width, roi.height or info.height) != (info.width, info.height)
    if cropped:  # the whole sensor's calibration can still be checked
        Intrinsics(info.width, info.height, fx, fy, cx, cy)
    intrinsics = (CroppedIntrinsics if cropped else Intrinsics)(
        int(roi.width or info.width) // bin_x,
        int(roi.height or info.height) // bin_y,
        fx / bin_x,
        fy / bin_y,
        (cx - int(roi.x_offset)) / bin_x,
        (cy - int(roi.y_offset)) / bin_y,
    )
    model = info.distortion_model or "plumb_bob"
    if rectified or not (any(d) or model == "equidistant"):
        return Lens(intrinsics)
    count = COEFFICIENTS.get(model, 0)
    if not count or any(d[count:]) or not all(map(math.isfinite, d)):
        raise AffordanceError(
            f"CameraInfo's distortion is {model[:40]!r} with d={d[:14]}; give finite "
            f"{', '.join(COEFFICIENTS)} coefficients, or rectify the images and set rectified"
        )
    return Lens(intrinsics, model, tuple((d + [0.0] * count)[:count]))


def same_view(first: Lens, second: Lens) -> bool:
    """Whether two calibrations agree but for resolution and distortion."""
    one, other = (
        np.divide((k.fx, k.fy, k.cx + 0.5, k.cy + 0.5), (k.width, k.height) * 2)
        for k in (first.intrinsics, second.intrinsics)
    )
    return np.allclose(one, other, atol=0.003)


def _numbers(info: Message, name: str) -> list[float]:
    """ROS 1 spells these fields in capitals."""
    return [float(value) for value in getattr(info, name if hasattr(info, name) else name.upper())]


@dataclass(frozen=True, eq=False)
class Undistortion:
    """Maps between the source image and a pinhole image of the same size."""

    pinhole: Intrinsics
    source_xy: Array
    """(height, width, 2): where each pinhole pixel lies in the source."""
    pinhole_xy: Array
    """The reverse."""

    def color(self, source: Array) -> Array:
        return _remap(source, self.source_xy, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)

    def values(self, source: Array, outside: float) -> Array:
        """Depth or a mask, which must not be blended across edges."""
        return _remap(source, self.source_xy, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT, outside)

    def source_mask(self, mask: Array) -> Array:
        return _remap(mask, self.pinhole_xy, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)

    def source_box(self, box: BoxXyxy) -> BoxXyxy:
        size = np.array([self.pinhole.width, self.pinhole.height])
        first = np.clip(np.rint(box[:2]).astype(int), 0, size - 1)
        end = np.clip(np.rint(box[2:]).astype(int), first + 1, size)
        patch = self.source_xy[first[1] : end[1], first[0] : end[0]]
        outline = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
        x1, y1 = np.clip(outline.min(axis=0), 0, size - 1).tolist()
        x2, y2 = np.clip(outline.max(axis=0) + 1, 1, size).tolist()
        return x1, y1, x2, y2


@lru_cache(maxsize=4)
def undistortion_for(lens: Lens) -> Undistortion | None:
    """None if the lens moves no pixel enough to matter."""
    if not lens.model:
        return None
    camera = lens.intrinsics
    grid = np.dstack(np.meshgrid(np.arange(camera.width), np.arange(camera.height))).astype(
        np.float32
    )
    # A crop can leave the centre outside the image.
    row = min(max(round(camera.cy), 0), camera.height - 1)
    column = min(max(round(camera.cx), 0), camera.width - 1)
    # Barrel distortion would push the image's sides out of view, so zoom out until they fit.
    for zoom in (1.0, 0.97, 0.94, 0.9, 0.85, 0.8, 0.7):
        fx, fy = camera.fx * zoom, camera.fy * zoom
        pinhole = CroppedIntrinsics(camera.width, camera.height, fx, fy, camera.cx, camera.cy)
        source_xy = _source_map(lens, pinhole)
        if zoom == 1 and np.abs(source_xy - grid).max() < NEGLIGIBLE_PX:
            return None
        left_fits = column == 0 or source_xy[row, 0, 0] < 1
        if left_fits and (column == camera.width - 1 or source_xy[row, -1, 0] > camera.width - 2):
            break
    lines = source_xy[row, :, 0], source_xy[:, column, 1]
    if not all(np.isfinite(line).all() and (line[1:] > line[:-1]).all() for line in lines):
        raise AffordanceError(
            f"CameraInfo's distortion {lens.distortion[:8]} folds the image over; calibrate again"
        )
    # Inverting the map itself serves every lens model alike.
    pinhole_xy = grid.copy()
    for _ in range(15):
        reached = _remap(source_xy, pinhole_xy, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        pinhole_xy += 0.8 * (grid - reached)
    return Undistortion(pinhole, source_xy, pinhole_xy)


def _source_map(lens: Lens, pinhole: Intrinsics) -> Array:
    module = cv2.fisheye if lens.model == "equidistant" else cv2
    source, target = (camera_matrix(camera) for camera in (lens.intrinsics, pinhole))
    size = (pinhole.width, pinhole.height)
    distortion = np.array(lens.distortion)
    return np.dstack(
        module.initUndistortRectifyMap(source, distortion, np.eye(3), target, size, cv2.CV_32FC1)
    )


def _remap(image: Array, xy: Array, blend: int, border: int, outside: float = 0) -> Array:
    second_map: Any = None  # both coordinates are in the first
    return cv2.remap(image, xy, second_map, blend, borderMode=border, borderValue=[outside])
