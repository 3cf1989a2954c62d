"""Pixels that are never offered: outside the workspace, or on the robot itself."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, model_validator

from affordance_ros.camera.headers import frame_name
from affordance_ros.camera.settings import InputConfig
from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.rigid import invert, pose_from_rpy, transform_points
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Intrinsics
from affordance_ros.yaml_file import Schema, read_yaml

BOX, CYLINDER, SPHERE = range(3)
CORNERS = np.array(list(product((-1, 1), repeat=3)))

# The limits also catch millimetres and degrees.
Length = Annotated[float, Field(gt=0, le=3)]
Offset = Annotated[float, Field(ge=-3, le=3)]
Angle = Annotated[float, Field(ge=-6.2832, le=6.2832)]


class _Cylinder(Schema):
    radius: Length
    length: Length


class _Sphere(Schema):
    radius: Length


class _Part(Schema):
    """As a URDF collision shape: centred on `xyz`, and a cylinder runs along z."""

    link: Annotated[str, Field(min_length=1)]
    xyz: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    rpy: tuple[Angle, Angle, Angle] = (0.0, 0.0, 0.0)
    box: tuple[Length, Length, Length] | None = None
    cylinder: _Cylinder | None = None
    sphere: _Sphere | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> "_Part":
        if [self.box, self.cylinder, self.sphere].count(None) != 2:
            raise ValueError("give exactly one of box, cylinder and sphere")
        return self


class _SelfFilter(Schema):
    volumes: Annotated[list[_Part], Field(min_length=1, max_length=256)]
    padding: Annotated[float, Field(ge=0, le=0.5)] = 0.02


@dataclass(frozen=True, eq=False)
class Volume:
    frame: str
    """Empty for the camera's optical frame."""
    frame_from_volume: Array
    shape: int
    half_size_m: Array
    is_workspace: bool = False


def read_volumes(settings: InputConfig) -> tuple[Volume, ...]:
    volumes = []
    if limits := settings.workspace_limits_m():
        low, high = np.reshape(limits, (2, 3))
        frame = frame_name(settings.workspace_frame or settings.target_frame)
        centre = pose_from_rpy((low + high) / 2, (0, 0, 0))
        volumes.append(Volume(frame, centre, BOX, (high - low) / 2, is_workspace=True))
    if settings.self_filter:
        robot = read_yaml(Path(settings.self_filter).expanduser(), _SelfFilter)
        for part in robot.volumes:
            shape, size = _shape_and_size(part)
            origin, half_m = pose_from_rpy(part.xyz, part.rpy), np.array(size) / 2 + robot.padding
            volumes.append(Volume(frame_name(part.link), origin, shape, half_m))
    return tuple(volumes)


def outside_and_robot(
    volumes: tuple[Volume, ...], from_camera: dict[str, Array], depth_m: Array, camera: Intrinsics
) -> tuple[Array | None, Array | None]:
    """The pixels outside the workspace, and those on the robot. None where no volume says."""
    outside, robot = (
        excluded_by(some, from_camera, depth_m, camera) if some else None
        for some in (
            tuple(volume for volume in volumes if volume.is_workspace),
            tuple(volume for volume in volumes if not volume.is_workspace),
        )
    )
    return outside, robot


def excluded_by(
    volumes: tuple[Volume, ...], from_camera: dict[str, Array], depth_m: Array, camera: Intrinsics
) -> Array:
    """(height, width) bool. `from_camera` takes the optical frame to each volume's frame."""
    excluded = np.zeros(depth_m.shape, bool)
    rays_x = (np.arange(camera.width) - camera.cx) / camera.fx
    rays_y = (np.arange(camera.height) - camera.cy) / camera.fy
    for volume in volumes:
        pose = invert(volume.frame_from_volume)
        if volume.frame:
            pose = pose @ from_camera[volume.frame]
        window = _window(volume, pose, camera)
        half_m, outside = volume.half_size_m, volume.is_workspace
        _mark(depth_m, rays_x, rays_y, window, pose, volume.shape, half_m, outside, excluded)
    return excluded


def _shape_and_size(part: _Part) -> tuple[int, Vector]:
    if part.cylinder:
        return CYLINDER, (2 * part.cylinder.radius, 2 * part.cylinder.radius, part.cylinder.length)
    if part.sphere:
        return SPHERE, (2 * part.sphere.radius,) * 3
    assert part.box
    return BOX, part.box


def _window(volume: Volume, volume_from_camera: Array, camera: Intrinsics) -> Array:
    """The pixels worth testing, as left, top, right, bottom."""
    size = np.array([camera.width, camera.height] * 2)
    corners = transform_points(invert(volume_from_camera), CORNERS * volume.half_size_m)
    if volume.is_workspace or corners[:, 2].min() < 0.01 <= corners[:, 2].max():
        return size * [0, 0, 1, 1]
    if corners[:, 2].max() < 0.01:
        return size * 0
    pixels = project(corners, camera)
    return np.clip([*pixels.min(axis=0), *pixels.max(axis=0) + 1], 0, size).astype(size.dtype)


@kernel
def _mark(
    depth: Array,
    rays_x: Array,
    rays_y: Array,
    window: Array,
    pose: Array,
    shape: int,
    half: Array,
    outside: bool,
    excluded: Array,
) -> None:
    """Pixels without depth are left alone, so that a glass keeps its 2D result."""
    left, top, end_column, end_row = window
    for row in range(top, end_row):
        down = rays_y[row]
        for column in range(left, end_column):
            right, ahead = rays_x[column], depth[row, column]
            x = (pose[0, 0] * right + pose[0, 1] * down + pose[0, 2]) * ahead + pose[0, 3]
            y = (pose[1, 0] * right + pose[1, 1] * down + pose[1, 2]) * ahead + pose[1, 3]
            z = (pose[2, 0] * right + pose[2, 1] * down + pose[2, 2]) * ahead + pose[2, 3]
            inside = (abs(x) <= half[0]) & (abs(y) <= half[1]) & (abs(z) <= half[2])
            if shape != BOX:
                inside &= x * x + y * y + (z * z if shape == SPHERE else 0) <= half[0] * half[0]
            excluded[row, column] |= (ahead > 0) & (inside != outside)
