"""What a camera delivers, checked once on entry."""

import math
from dataclasses import dataclass, field

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array, Vector

MIN_SIDE_PX = 8
MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 3072
TENTHS_OF_MM = np.float32(10_000)


def check_size(width: int, height: int) -> None:
    """Refuse an image outside the stated limits. Call it before allocating one."""
    too_large = max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS
    if too_large or min(width, height) < MIN_SIDE_PX:
        raise AffordanceError(
            f"the image is {width}x{height}; use sides of {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels "
            f"and at most {MAX_PIXELS:,} pixels in all"
        )


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        # 0.2 to 6 sides of focal length span 136 to 10 degrees of view. NaN fails every test.
        side = max(self.width, self.height)
        focal = 0.2 * side <= self.fx <= 6 * side and 0.7 * self.fx <= self.fy <= 1.4 * self.fx
        centred = abs(self.cx / self.width - 0.5) < 0.2 and abs(self.cy / self.height - 0.5) < 0.2
        if not (focal and centred):
            raise AffordanceError(
                f"intrinsics fx={self.fx:g} fy={self.fy:g} cx={self.cx:g} cy={self.cy:g} do not "
                f"fit a {self.width}x{self.height} image; give the calibration for this "
                "resolution, in pixels"
            )


@dataclass(frozen=True, eq=False)
class Frame:
    """One colour image, with registered depth if the camera has it."""

    color: Array
    """(height, width, 3) uint8, RGB."""
    depth_m: Array | None = None
    """(height, width) float32 along the optical axis, NaN where missing."""
    intrinsics: Intrinsics | None = None
    stamp_ns: int = 0
    up: Vector | None = None
    """Unit vector against gravity, if known. Otherwise the support's normal serves."""
    fixed_from_camera: Array | None = None
    """4x4 pose of the camera in a frame that does not move, which keeps tracks apart."""
    excluded: Array | None = field(default=None, repr=False)
    """(height, width) bool: the robot itself and all outside the workspace. Still an obstacle."""

    def __post_init__(self) -> None:
        if self.color.dtype != np.uint8 or self.color.shape[2:] != (3,):
            raise AffordanceError(
                f"colour is {self.color.dtype} of shape {self.color.shape}; "
                "give (height, width, 3) uint8 in RGB order"
            )
        height, width = self.color.shape[:2]
        check_size(width, height)
        if self.up is not None and not abs(math.hypot(*self.up) - 1) < 1e-3:
            raise AffordanceError(f"up is {self.up}; give a unit vector")
        if self.depth_m is None:
            return
        if self.depth_m.dtype != np.float32 or self.depth_m.shape != (height, width):
            raise AffordanceError(
                f"depth is {self.depth_m.dtype} of shape {self.depth_m.shape}; give float32 "
                f"metres of shape {(height, width)}, registered to colour"
            )
        if self.intrinsics is None:
            raise AffordanceError("depth came without intrinsics; give the colour camera's")
        if (self.intrinsics.width, self.intrinsics.height) != (width, height):
            raise AffordanceError(
                f"the intrinsics are for {self.intrinsics.width}x{self.intrinsics.height} but the "
                f"image is {width}x{height}; give the calibration for this resolution"
            )


def depth_to_metres(depth: Array) -> Array:
    """Turn uint16 millimetres or float metres into float32 metres with NaN for missing.

    Both are rounded to 0.1 mm, so that either unit gives the same bits and the same grasp.
    """
    if depth.dtype.kind == "u" and depth.dtype.itemsize == 2:
        metres = depth / np.float32(1000)
    elif depth.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            metres = np.rint(depth.astype(np.float32) * TENTHS_OF_MM) / TENTHS_OF_MM
        metres[~(metres < np.inf)] = 0
    else:
        raise AffordanceError(f"depth is {depth.dtype}; give uint16 millimetres or float metres")
    metres[metres <= 0] = np.nan
    return metres
