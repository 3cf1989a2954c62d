"""Rigid motions. A 4x4 named `a_from_b` takes points of frame b into frame a.

The two quaternion conversions run about 80 times a frame, where SciPy's would add over 1 ms.
"""

import math
from collections.abc import Sequence

import numpy as np

from affordance_ros.types.basic import Array, QuaternionXyzw


def matrix_from_xyzw(quaternion: Sequence[float] | Array) -> Array:
    """The 3x3 rotation of a quaternion, which need not have unit length."""
    length = math.hypot(*quaternion)
    x, y, z, w = (float(part) / length for part in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def xyzw_from_matrix(rotation: Array) -> QuaternionXyzw:
    """The unit quaternion of a 3x3 rotation, with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times one of its own parts; the longest is the best conditioned.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    x, y, z, w = rows[max(range(4), key=lambda index: rows[index][index])]
    length = math.copysign(math.hypot(x, y, z, w), w)
    return x / length, y / length, z / length, w / length


def pose_matrix(position: Sequence[float] | Array, xyzw: Sequence[float] | Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = matrix_from_xyzw(xyzw)
    pose[:3, 3] = position
    return pose


def pose_from_rpy(position: Sequence[float] | Array, rpy_rad: Sequence[float]) -> Array:
    """A URDF origin: roll, pitch and yaw about the fixed x, y and z axes."""
    from scipy.spatial.transform import Rotation  # launch files import this module without SciPy

    return pose_matrix(position, Rotation.from_euler("xyz", rpy_rad).as_quat())


def invert(a_from_b: Array) -> Array:
    b_from_a = np.eye(4)
    b_from_a[:3, :3] = a_from_b[:3, :3].T
    b_from_a[:3, 3] = -a_from_b[:3, :3].T @ a_from_b[:3, 3]
    return b_from_a


def transform_points(a_from_b: Array, points: Array) -> Array:
    """Move one point, or an (n, 3) array of them."""
    return points @ a_from_b[:3, :3].T + a_from_b[:3, 3]
