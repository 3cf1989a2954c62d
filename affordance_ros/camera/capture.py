"""One moment's messages, and their decoding into a frame."""

from dataclasses import dataclass, field

import numpy as np

from affordance_ros.camera.alignment import AlignmentCheck
from affordance_ros.camera.depth import (
    cloud_depth,
    cloud_focal_px,
    cloud_xyz,
    depth_warnings,
    is_cloud,
    register,
    reproject,
)
from affordance_ros.camera.exclusion import Volume, outside_and_robot
from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.camera.images import decode_color, decode_depth, decode_mask
from affordance_ros.camera.lens import Lens, undistortion_for
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import MILLIMETRE_M, Frame, Intrinsics, resize_to


@dataclass(eq=False)
class Capture:
    """One moment, still encoded. Whoever processes it decodes it, so dropping one is cheap."""

    color: Message
    depth: Message | None
    camera_frame: str
    target_frame: str = ""
    fixed_frame: str = ""
    depth_frame: str = ""
    """Empty if depth is aligned to colour."""
    lens: Lens | None = None
    depth_lens: Lens | None = None
    """What depth's own CameraInfo says, if it has one."""
    depth_unit_m: float = MILLIMETRE_M
    check_alignment: AlignmentCheck | None = None
    mask: Message | None = None
    volumes: tuple[Volume, ...] = ()
    from_camera: dict[str, Array] = field(default_factory=dict)
    """The camera's pose in each frame that is needed, at the image's stamp."""
    is_level: bool = True
    """Whether the fixed frame's z is up."""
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
        camera, undistortion, depth_m, outside, robot = None, None, None, None, None
        warnings = self.warnings
        if self.depth is not None and self.lens is not None:
            _check_fit(self.lens, color, "colour")
            undistortion = undistortion_for(self.lens)
            camera = undistortion.pinhole if undistortion else self.lens.intrinsics
            color = undistortion.color(color) if undistortion else color
            depth_m = (self._from_cloud if is_cloud(self.depth) else self._from_image)(camera)
            warnings += depth_warnings(depth_m)
            if self.check_alignment:
                self.check_alignment(color, depth_m)
            outside, robot = outside_and_robot(self.volumes, self.from_camera, depth_m, camera)
        if self.mask is not None:
            mask = resize_to(decode_mask(self.mask), width, height, "the self-filter mask")
            marked = (undistortion.values(mask, 0) if undistortion else mask).view(bool)
            robot = marked if robot is None else robot | marked
        fixed_from_camera = self.from_camera.get(self.fixed_frame)
        up: Vector | None = None
        if fixed_from_camera is not None and self.is_level:
            up = as_vector(fixed_from_camera[2, :3])
        return View(
            Frame(color, depth_m, camera, self.stamp_ns, up, fixed_from_camera, outside, robot),
            self.camera_frame,
            self.target_frame or self.camera_frame,
            self.from_camera.get(self.target_frame),
            undistortion,
            warnings,
        )

    @property
    def _camera_from_depth(self) -> Array:
        return invert(self.from_camera[self.depth_frame]) if self.depth_frame else np.eye(4)

    def _from_image(self, camera: Intrinsics) -> Array:
        depth_m = decode_depth(self.depth, self.depth_unit_m)
        if not self.depth_frame:
            return reproject(*_undistorted(depth_m, self._lens_in_place(depth_m)), camera)
        assert self.depth_lens
        _check_fit(self.depth_lens, depth_m, "depth")
        depth_m, pinhole = _undistorted(depth_m, self.depth_lens)
        points = np.moveaxis(organised_cloud(depth_m, pinhole), -1, 0)
        return register(list(points), self._camera_from_depth, camera, pinhole.fx)

    def _from_cloud(self, camera: Intrinsics) -> Array:
        xyz = cloud_xyz(self.depth)
        if np.abs(self._camera_from_depth[:3, 3]).max() < 1e-4:
            lens = self._lens_in_place(xyz[0])
            if (depth_m := cloud_depth(xyz, lens.intrinsics)) is not None:
                return reproject(*_undistorted(depth_m, lens), camera)
        return register(xyz, self._camera_from_depth, camera, cloud_focal_px(xyz, camera))

    def _lens_in_place(self, depth: Array) -> Lens:
        """For depth that is aligned to colour: its own calibration, or else colour's.

        Drivers differ in whether aligned depth has the colour lens's distortion, and its own `d`
        tells: RealSense repeats the colour camera's there, while Orbbec and OAK give zeros.
        """
        assert self.lens
        own = None if self.depth_frame else self.depth_lens
        fits = own and (own.intrinsics.height, own.intrinsics.width) == depth.shape
        return own if own and fits else self.lens


def _undistorted(depth_m: Array, lens: Lens) -> tuple[Array, Intrinsics]:
    depth_m = resize_to(depth_m, lens.intrinsics.width, lens.intrinsics.height, "depth")
    if undistortion := undistortion_for(lens):
        return undistortion.values(depth_m, np.nan), undistortion.pinhole
    return depth_m, lens.intrinsics


def _check_fit(lens: Lens, image: Array, what: str) -> None:
    camera, (height, width) = lens.intrinsics, image.shape[:2]
    if (camera.width, camera.height) != (width, height):
        raise AffordanceError(
            f"the {what} image is {width}x{height} but its CameraInfo is for "
            f"{camera.width}x{camera.height}; use the camera_info published beside that image"
        )
