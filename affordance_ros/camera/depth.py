"""Bringing depth onto the colour camera's pixels: resizing, clouds and registration."""

import math

import cv2
import numpy as np

from affordance_ros.camera.headers import Message
from affordance_ros.camera.images import strided
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.pinhole import camera_matrix
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Intrinsics, depth_to_metres

POINT_FIELD_TYPES = {7: "f4", 8: "f8"}
OPTICAL_FROM_BODY = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
PLAUSIBLE_MEDIAN_M = (0.05, 20.0)
MAX_SPLAT_PX = 16


def reproject(depth_m: Array, source: Intrinsics, target: Intrinsics) -> Array:
    """Depth as another camera in the same place would see it."""
    if source == target:
        return depth_m
    across, down = source.fx / target.fx, source.fy / target.fy
    source_from_target = np.array(
        [[across, 0, source.cx - across * target.cx], [0, down, source.cy - down * target.cy]]
    )
    flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, (target.width, target.height)
    return cv2.warpAffine(depth_m, source_from_target, size, flags=flags, borderValue=[np.nan])


def depth_warnings(depth_m: Array) -> tuple[str, ...]:
    sample = depth_m[::16, ::16]
    sample = sample[sample > 0]
    median_m = float(np.median(sample)) if sample.size else 1.0
    if PLAUSIBLE_MEDIAN_M[0] <= median_m <= PLAUSIBLE_MEDIAN_M[1]:
        return ()
    return (
        f"the median depth is {median_m:.1g} m; "
        "give float depth in metres, and 16-bit depth in millimetres or with its depth_unit_m",
    )


def is_cloud(message: Message) -> bool:
    return hasattr(message, "point_step")


def cloud_xyz(cloud: Message) -> list[Array]:
    """An organised PointCloud2's x, y and z, each (height, width)."""
    if cloud.height <= 1:
        raise AffordanceError(
            "the point cloud is not organised; use the depth image, or have the driver keep the "
            "order (RealSense: pointcloud.ordered_pc:=true; Orbbec: ordered_pc:=true)"
        )
    fields = {field.name: field for field in cloud.fields if field.datatype in POINT_FIELD_TYPES}
    if not {"x", "y", "z"} <= fields.keys():
        raise AffordanceError("the point cloud lacks a float x, y or z field")
    steps = int(cloud.row_step), int(cloud.point_step)
    return [
        strided(cloud, POINT_FIELD_TYPES[fields[name].datatype], int(fields[name].offset), *steps)
        for name in "xyz"
    ]


def cloud_depth(xyz: list[Array], camera: Intrinsics) -> Array | None:
    """The cloud as a depth image, if each point lies on its own pixel of this camera.

    Gazebo and ZED give such clouds with x forward, and Gazebo's frame id does not say so.
    """
    height, width = xyz[0].shape
    rows, columns = np.mgrid[0:height:8, 0:width:8]
    expected_x = ((columns + 0.5) * camera.width / width - 0.5 - camera.cx) / camera.fx
    expected_y = ((rows + 0.5) * camera.height / height - 0.5 - camera.cy) / camera.fy
    with np.errstate(all="ignore"):
        sample = np.stack([axis[::8, ::8] for axis in xyz], axis=-1).astype(float)
        valid = np.isfinite(sample).all(axis=-1) & sample.any(axis=-1)
        for forward, points in ((2, sample), (0, sample @ OPTICAL_FROM_BODY.T)):
            x, y, z = np.moveaxis(points, -1, 0)
            miss_px = np.hypot(x / z - expected_x, y / z - expected_y) * camera.fx
            if (miss_px[valid] < 1 + camera.width / width).sum() >= 0.9 * valid.sum():
                return depth_to_metres(xyz[forward])
    return None


def cloud_focal_px(xyz: list[Array], fallback: Intrinsics) -> float:
    """The focal length of the camera that made a cloud, from the angle between neighbours."""
    with np.errstate(all="ignore"):
        rays = np.stack([axis[::8] for axis in xyz], axis=-1).astype(float)
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        angles = np.linalg.norm(np.diff(rays, axis=1), axis=-1)
    angles = angles[angles > 0]
    # Pixels subtend most at the image's centre.
    return 1 / float(np.percentile(angles, 90)) if angles.size else fallback.fx


def register(
    xyz: list[Array], color_from_depth: Array, color: Intrinsics, focal_px: float
) -> Array:
    """Depth as the colour camera would see it. `focal_px` is the depth camera's."""
    x, y, z = (np.ascontiguousarray(axis, np.float32).ravel() for axis in xyz)
    depth_m = np.full((color.height, color.width), np.inf, np.float32)
    # Each point covers its pixel's footprint, or a finer colour grid would be full of holes.
    reach_px = min(0.5 * color.fx / focal_px + 0.1, MAX_SPLAT_PX)
    pose = np.ascontiguousarray(color_from_depth)
    _splat(x, y, z, pose, camera_matrix(color), max(reach_px, 0.5), depth_m)
    return depth_to_metres(depth_m)


@kernel
def _splat(
    xs: Array, ys: Array, zs: Array, pose: Array, k: Array, reach: float, depth: Array
) -> None:
    """Write each point into the pixels within `reach` of it. The nearest point wins."""
    (fx, _, cx), (_, fy, cy) = k[0], k[1]
    height, width = depth.shape
    for index in range(len(zs)):
        x, y, z = xs[index], ys[index], zs[index]
        forward = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3]
        if not forward > 1e-3 or (x == 0 and y == 0 and z == 0):
            continue
        u = (pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3]) / forward
        v = (pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3]) / forward
        u, v = u * fx + cx, v * fy + cy
        if not (-reach < u < width + reach and -reach < v < height + reach):
            continue
        left, right = max(math.ceil(u - reach), 0), min(math.floor(u + reach) + 1, width)
        for row in range(max(math.ceil(v - reach), 0), min(math.floor(v + reach) + 1, height)):
            for column in range(left, right):
                depth[row, column] = min(depth[row, column], forward)
