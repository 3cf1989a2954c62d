"""From an object's axes to its published orientation."""

import numpy as np

from affordance_ros.geometry.planes import as_vector, heading_axes
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.pose import Orientation

VIEWER_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0])
"""The papers' frame has x right, y up and z towards the viewer. This is its own inverse."""
TO_CAMERA, IMAGE_UP = np.array([0, 0, -1.0]), np.array([0, -1.0, 0])


def make_orientation(
    up: Array | None, front: Array | None, confidence: float, depth_posture: str = UNKNOWN
) -> Orientation:
    """Make the front perpendicular to the up, and add the quaternion."""
    if up is not None:
        axes = heading_axes(up, TO_CAMERA if front is None else front)
    elif front is not None:
        z, minus_y, x = heading_axes(front, IMAGE_UP)
        axes = np.array([x, -minus_y, z])
    else:
        return Orientation()
    return Orientation(
        None if up is None else as_vector(axes[2]),
        None if front is None else as_vector(axes[0]),
        xyzw_from_matrix(axes.T),
        min(float(confidence), 1.0),
        depth_posture,
    )
