"""Between pixels and points. A pixel's centre has whole coordinates, as in ROS and OpenCV."""

import numpy as np

from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Intrinsics


def camera_matrix(camera: Intrinsics) -> Array:
    """3x3, as `k` in CameraInfo and in OpenCV."""
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)


def back_project(u_px: Array, v_px: Array, depth_m: Array, camera: Intrinsics) -> Array:
    """(..., 3) float32 points for columns, rows and depths that broadcast together."""
    points = np.empty((*np.broadcast(u_px, v_px, depth_m).shape, 3), np.float32)
    points[..., 0] = ((u_px - camera.cx) / camera.fx).astype(np.float32) * depth_m
    points[..., 1] = ((v_px - camera.cy) / camera.fy).astype(np.float32) * depth_m
    points[..., 2] = depth_m
    return points


def organised_cloud(depth_m: Array, camera: Intrinsics, stride: int = 1) -> Array:
    """(rows, columns, 3) points of `depth_m[::stride, ::stride]`, NaN where depth is missing."""
    u_px = np.arange(0, camera.width, stride)[None, :]
    v_px = np.arange(0, camera.height, stride)[:, None]
    return back_project(u_px, v_px, depth_m[::stride, ::stride], camera)


def project(points: Array, camera: Intrinsics) -> Array:
    """(..., 2) column and row of (..., 3) points, which must lie in front of the camera."""
    points = np.asarray(points)
    return points[..., :2] / points[..., 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
