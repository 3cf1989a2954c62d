"""One moment's messages, and their decoding into a frame."""

from dataclasses import dataclass, field

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import invert
from affordance_ros.io.depth import (
    cloud_depth,
    cloud_focal_px,
    cloud_xyz,
    depth_warnings,
    is_cloud,
    register,
    resize_to,
)
from affordance_ros.io.exclusion import Volume, excluded_by
from affordance_ros.io.headers import Message, stamp_of
from affordance_ros.io.images import decode_color, decode_depth, decode_mask
from affordance_ros.io.lens import Lens, Undistortion, undistortion_for
from affordance_ros.io.view import View
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame, Intrinsics


@dataclass(eq=False)
class Capture:
    """The door fills this in; decoding is left to whoever processes it, and so can be skipped."""

    color: Message
    depth: Message | None
    camera_frame: str
    target_frame: str = ""
    fixed_frame: str = ""
    depth_frame: str = ""
    """Empty if depth is aligned to colour."""
    lens: Lens | None = None
    depth_lens: Lens | None = None
    mask: Message | None = None
    volumes: tuple[Volume, ...] = ()
    from_camera: dict[str, Array] = field(default_factory=dict)
    """The camera's pose in each frame that is needed, at the image's stamp."""
    restarted: bool = False
    """Time jumped back since the capture taken before this one, so tracks no longer hold."""
    problem: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def stamp_ns(self) -> int:
        return stamp_of(self.color)

    def decode(self) -> View:
        if self.problem:
            raise AffordanceError(self.problem)
        color = decode_color(self.color)
        height, width = color.shape[:2]
        camera, undistortion, depth_m, excluded = None, None, None, None
        warnings = self.warnings
        if self.depth is not None and self.lens is not None:
            _check_fit(self.lens, color, "colour")
            undistortion = undistortion_for(self.lens)
            camera = undistortion.pinhole if undistortion else self.lens.intrinsics
            color = undistortion.color(color) if undistortion else color
            read = self._from_cloud if is_cloud(self.depth) else self._from_image
            depth_m = read(camera, undistortion)
            warnings += depth_warnings(depth_m)
            if self.volumes:
                excluded = excluded_by(self.volumes, self.from_camera, depth_m, camera)
        if self.mask is not None:
            mask = resize_to(decode_mask(self.mask), width, height, "the self-filter mask")
            robot = (undistortion.values(mask, 0) if undistortion else mask).view(bool)
            excluded = robot if excluded is None else excluded | robot
        fixed_from_camera = self.from_camera.get(self.fixed_frame)
        up: Vector | None = None
        if fixed_from_camera is not None:
            up = as_vector(fixed_from_camera[2, :3])
        return View(
            Frame(color, depth_m, camera, self.stamp_ns, up, fixed_from_camera, excluded),
            self.camera_frame,
            self.target_frame or self.camera_frame,
            self.from_camera.get(self.target_frame),
            undistortion,
            warnings,
        )

    @property
    def _camera_from_depth(self) -> Array:
        return invert(self.from_camera[self.depth_frame]) if self.depth_frame else np.eye(4)

    def _from_image(self, camera: Intrinsics, undistortion: Undistortion | None) -> Array:
        depth_m = decode_depth(self.depth)
        if self.depth_lens is None or (
            not self.depth_frame and _same_view(self.depth_lens, camera)
        ):
            return _aligned(depth_m, camera, undistortion)
        _check_fit(self.depth_lens, depth_m, "depth")
        own = undistortion_for(self.depth_lens)
        pinhole = own.pinhole if own else self.depth_lens.intrinsics
        points = organised_cloud(own.values(depth_m, np.nan) if own else depth_m, pinhole)
        return register(
            list(np.moveaxis(points, -1, 0)), self._camera_from_depth, camera, pinhole.fx
        )

    def _from_cloud(self, camera: Intrinsics, undistortion: Undistortion | None) -> Array:
        assert self.lens
        xyz = cloud_xyz(self.depth)
        in_place = np.abs(self._camera_from_depth[:3, 3]).max() < 1e-4
        depth_m = cloud_depth(xyz, self.lens.intrinsics) if in_place else None
        if depth_m is not None:
            return _aligned(depth_m, camera, undistortion)
        return register(xyz, self._camera_from_depth, camera, cloud_focal_px(xyz, camera))


def _aligned(depth_m: Array, camera: Intrinsics, undistortion: Undistortion | None) -> Array:
    depth_m = resize_to(depth_m, camera.width, camera.height, "depth")
    return undistortion.values(depth_m, np.nan) if undistortion else depth_m


def _same_view(lens: Lens, camera: Intrinsics) -> bool:
    first, second = (
        np.divide((one.fx, one.fy, one.cx + 0.5, one.cy + 0.5), (one.width, one.height) * 2)
        for one in (lens.intrinsics, camera)
    )
    return np.allclose(first, second, atol=0.003)


def _check_fit(lens: Lens, image: Array, what: str) -> None:
    camera, (height, width) = lens.intrinsics, image.shape[:2]
    if (camera.width, camera.height) != (width, height):
        raise AffordanceError(
            f"the {what} image is {width}x{height} but its CameraInfo is for "
            f"{camera.width}x{camera.height}; use the camera_info published beside that image"
        )
