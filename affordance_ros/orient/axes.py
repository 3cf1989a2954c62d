"""Directions and rotations. A rotation's columns are the object's front, left and up."""

import numpy as np

from affordance_ros.geometry.planes import as_vector, level_axes
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.geometry.vectors import unit
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.pose import Orientation

VIEWER_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0])
"""The papers' frame has x right, y up and z towards the viewer. This is its own inverse."""


def perpendicular(direction: Array, axis: Array) -> Array:
    """The unit vector across `axis` that is nearest to `direction`."""
    across = direction - (direction @ axis) * axis
    return unit(across) if across @ across > 1e-8 else level_axes(axis)[0]


def rotation_from_axes(front: Array, up: Array) -> Array:
    return np.stack([front, np.cross(up, front), up], axis=-1)


def make_orientation(
    up: Array | None, front: Array | None, confidence: float, depth_posture: str = UNKNOWN
) -> Orientation:
    """Square the front to the up, and add the quaternion."""
    if up is not None:
        x, z = perpendicular(np.array([0, 0, -1.0]) if front is None else front, up), up
    elif front is not None:
        x, z = front, perpendicular(np.array([0, -1.0, 0]), front)
    else:
        return Orientation()
    return Orientation(
        None if up is None else as_vector(z),
        None if front is None else as_vector(x),
        xyzw_from_matrix(rotation_from_axes(x, z)),
        min(float(confidence), 1.0),
        depth_posture,
    )
