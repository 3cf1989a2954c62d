"""What a camera delivers, checked once on entry."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array, Vector

MIN_SIDE_PX = 8
MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 3072
MAX_INSTANCES = 1024
MILLIMETRE_M = 0.001
TENTHS_OF_MM = np.float32(10_000)


def check_size(width: int, height: int) -> None:
    """Refuse an image outside the stated limits. Call it before allocating one."""
    too_large = max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS
    if too_large or min(width, height) < MIN_SIDE_PX:
        raise AffordanceError(
            f"the image is {width}x{height}; use sides of {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels "
            f"and at most {MAX_PIXELS:,} pixels in all"
        )


def resize_to(image: Array, width: int, height: int, what: str) -> Array:
    """Depth or a mask at the colour image's size, provided that both show the same view."""
    rows, columns = image.shape
    if (columns, rows) == (width, height):
        return image
    if not image.size or abs(columns * height / (rows * width) - 1) > 0.01:
        raise AffordanceError(
            f"{what} is {columns}x{rows} but colour is {width}x{height}, another shape; "
            f"give {what} that is aligned to colour"
        )
    # Without OpenCV, which launch files cannot count on when they import this.
    image = image.take((2 * np.arange(width) + 1) * columns // (2 * width), axis=1)
    return image.take((2 * np.arange(height) + 1) * rows // (2 * height), axis=0)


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
        for name in "width", "height":
            object.__setattr__(self, name, _whole(getattr(self, name), name, "pixels"))
        for name in "fx", "fy", "cx", "cy":
            object.__setattr__(self, name, float(_numbers(getattr(self, name), name, [()])))
        check_size(self.width, self.height)
        # 0.2 sides of focal length give 136 degrees of view. NaN fails every test.
        side = max(self.width, self.height)
        focal = 0.2 * side <= self.fx <= 100 * side and 0.7 * self.fx <= self.fy <= 1.4 * self.fx
        near = abs(self.cx) < 2 * self.fx + side and abs(self.cy) < 2 * self.fy + side
        if not (focal and near) or self._seems_of_another_image():
            crop = ", or declare a crop (CameraInfo's roi, or cropped in camera.json)"
            raise AffordanceError(
                f"intrinsics fx={self.fx:g} fy={self.fy:g} cx={self.cx:g} cy={self.cy:g} do not "
                f"fit a {self.width}x{self.height} image; give the calibration for this "
                f"resolution, in pixels{crop * (focal and near)}"
            )

    def _seems_of_another_image(self) -> bool:
        """A crop can move the principal point in any direction, but a calibration for another
        resolution moves it along the diagonal."""
        right, down = self.cx / self.width - 0.5, self.cy / self.height - 0.5
        least, most = sorted((abs(right), abs(down)))
        too_narrow = self.fx > 6 * max(self.width, self.height)
        if most < 0.2 or too_narrow:
            return too_narrow
        # Were the centre in the middle of some image, that image would be 2 * cx wide.
        rescaled = right * down > 0 and least > 0.1 and not self.fx > 4 * self.cx > 4
        swapped = max(abs(self.cy / self.width - 0.5), abs(self.cx / self.height - 0.5)) < 0.05
        return rescaled or swapped or most > 0.6


class CroppedIntrinsics(Intrinsics):
    """For an image that is cut from a larger one, so that its principal point may lie anywhere."""

    def _seems_of_another_image(self) -> bool:
        return False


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
    """4x4 pose of the camera in a frame that does not move, so objects keep their ids when the
    camera moves."""
    excluded: Array | None = field(default=None, repr=False)
    """(height, width) bool: the robot itself and all outside the workspace. Still an obstacle."""
    robot: Array | None = field(default=None, repr=False)
    """(height, width) bool: the robot itself. It is added to `excluded`."""
    instances: Array | None = field(default=None, repr=False)
    """(height, width) whole numbers from your own segmenter: one for each object, 0 for none.
    Only these objects are then reported."""
    instance_names: Mapping[int, str] = field(default_factory=dict)
    """For those values of `instances` that have a name."""

    def __post_init__(self) -> None:
        """Convert unambiguous input to the forms that are stated above, and refuse the rest."""
        put = partial(object.__setattr__, self)
        put("color", _color(self.color))
        height, width = self.color.shape[:2]
        put("stamp_ns", _whole(self.stamp_ns, "stamp_ns", "nanoseconds"))
        if self.up is not None:
            put("up", _unit_vector(self.up))
        if self.fixed_from_camera is not None:
            put("fixed_from_camera", _pose(self.fixed_from_camera))
        for name in "excluded", "robot":
            if getattr(self, name) is not None:
                put(name, _mask(getattr(self, name), width, height, name))
        if self.robot is not None:
            put("excluded", self.robot if self.excluded is None else self.excluded | self.robot)
        if self.instances is not None:
            put("instances", _instances(self.instances, width, height))
        put("instance_names", _names(self.instance_names, self.instances is not None))
        if not isinstance(self.intrinsics, Intrinsics | None):
            raise AffordanceError(
                f"intrinsics is a {type(self.intrinsics).__name__}; "
                "give Intrinsics(width, height, fx, fy, cx, cy)"
            )
        if self.depth_m is None:
            return
        put("depth_m", _depth(self.depth_m, width, height))
        if self.intrinsics is None:
            raise AffordanceError("depth came without intrinsics; give the colour camera's")
        if (self.intrinsics.width, self.intrinsics.height) != (width, height):
            raise AffordanceError(
                f"the intrinsics are for {self.intrinsics.width}x{self.intrinsics.height} but the "
                f"image is {width}x{height}; give the calibration for this resolution"
            )


def depth_to_metres(depth: Array, unit_m: float = MILLIMETRE_M) -> Array:
    """Turn uint16 steps of `unit_m`, or float metres, into float32 metres with NaN for missing.

    Floats are rounded to 0.1 mm, so that either form gives the same bits and the same grasp.
    """
    depth = _array(depth, "depth")
    if not 0 < unit_m <= 0.01:
        raise AffordanceError(f"unit_m is {unit_m}; give the metres in one step, such as 0.0001")
    if depth.dtype.kind == "u" and depth.dtype.itemsize == 2:
        metres = depth / np.float32(1 / unit_m)
    elif depth.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            metres = np.rint(depth.astype(np.float32) * TENTHS_OF_MM) / TENTHS_OF_MM
        metres[~(metres < np.inf)] = 0
    else:
        raise AffordanceError(f"depth is {depth.dtype}; give uint16 millimetres or float metres")
    metres[metres <= 0] = np.nan
    return metres


def _array(given: Any, name: str) -> Array:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError):
        array = np.asarray(None)
    if array.dtype.kind not in "buif":
        raise AffordanceError(f"{name} is a {type(given).__name__}; give numbers")
    return array


def _numbers(given: Any, name: str, shapes: list[tuple[int, ...]]) -> Array:
    array = _array(given, name).squeeze()
    if array.shape not in shapes:
        wanted = f"shape {shapes[0]}" if shapes[0] else "one number"
        raise AffordanceError(f"{name} has shape {array.shape}; give {wanted}")
    return array.astype(float)


def _whole(given: Any, name: str, unit: str) -> int:
    if isinstance(given, Integral) or (isinstance(given, Real) and float(given).is_integer()):
        return int(given)  # type: ignore[call-overload]
    raise AffordanceError(f"{name} is {given!r:.40}; give a whole number of {unit}")


def _color(given: Any) -> Array:
    color = _array(given, "colour")
    if color.dtype != np.uint8 or color.shape[2:] != (3,):
        raise AffordanceError(
            f"colour is {color.dtype} of shape {color.shape}; "
            "give (height, width, 3) uint8 in RGB order"
        )
    check_size(color.shape[1], color.shape[0])
    return np.ascontiguousarray(color)


def _one_channel(given: Any, name: str) -> Array:
    image = _array(given, name)
    if image.ndim < 2 or image.shape[2:] not in ((), (1,)):
        raise AffordanceError(f"{name} has shape {image.shape}; give (height, width)")
    return image.reshape(image.shape[:2])


def _depth(given: Any, width: int, height: int) -> Array:
    depth = _one_channel(given, "depth")
    if depth.dtype.kind != "f" or depth.shape != (height, width):
        raise AffordanceError(
            f"depth is {depth.dtype} of shape {depth.shape}; give float32 metres of shape "
            f"{(height, width)}, registered to colour (depth_to_metres converts millimetres)"
        )
    if depth.dtype != np.float32 or (depth <= 0).any() or (depth == np.inf).any():
        depth = depth_to_metres(depth)
    return np.ascontiguousarray(depth)


def _mask(given: Any, width: int, height: int, name: str) -> Array:
    mask = _one_channel(given, name)
    if mask.dtype.kind == "f" and (mask != np.rint(mask)).any():
        raise AffordanceError(f"{name} holds fractions or NaN; give a bool mask")
    return resize_to(mask.astype(bool, order="C", copy=False), width, height, name)


def _instances(given: Any, width: int, height: int) -> Array:
    values = _one_channel(given, "instances")
    whole = values.dtype.kind != "f" or (values == np.rint(values)).all()
    if not (whole and values.size and values.min() >= 0 and values.max() < 2**31):
        raise AffordanceError(
            "instances holds fractions, NaN or numbers out of range; give each object a whole "
            "number from 1, and all else 0"
        )
    values = resize_to(values.astype(np.int32, order="C", copy=False), width, height, "instances")
    if len(np.unique(values[::4, ::4])) > MAX_INSTANCES:
        raise AffordanceError(
            f"instances holds over {MAX_INSTANCES} values; give one for each object, not scores"
        )
    return values


def _names(given: Any, has_instances: bool) -> dict[int, str]:
    if not isinstance(given, Mapping) or not all(
        re.fullmatch("[1-9][0-9]{0,9}", str(value)) and isinstance(name, str)
        for value, name in given.items()
    ):
        raise AffordanceError(
            f"the instances' names are {given!r:.60}; give text for values from 1, as in "
            "{1: 'mug'}"
        )
    if given and not has_instances:
        raise AffordanceError("instance_names came without instances; give the mask too")
    return {int(value): name.strip() for value, name in given.items()}


def _unit_vector(given: Any) -> Vector:
    x, y, z = _numbers(given, "up", [(3,)]).tolist()
    if not abs(math.hypot(x, y, z) - 1) < 1e-3:
        raise AffordanceError(f"up is {x, y, z}; give a unit vector")
    return x, y, z


def _pose(given: Any) -> Array:
    rows = _numbers(given, "fixed_from_camera", [(4, 4), (3, 4)])
    pose = np.eye(4)
    pose[: len(rows)] = rows
    turn = pose[:3, :3]
    if not (
        np.isfinite(pose).all()
        and abs(pose[3] - (0, 0, 0, 1)).max() < 1e-6
        and abs(turn @ turn.T - np.eye(3)).max() < 0.02
        and np.linalg.det(turn) > 0
    ):
        raise AffordanceError(
            "fixed_from_camera is no rigid pose; give a rotation with the position in metres as "
            "the last column, over a last row of 0 0 0 1"
        )
    return pose
