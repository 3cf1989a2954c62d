"""Whether lifting an object would bring another one down."""

import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.scene import Segment, Segmentation

RESTING_M = 0.012
MIN_LOAD_M = 0.015
MIN_OVER_SHARE = 0.35
MAX_CAP_M = 0.05
"""What is narrower than this may be the object's own cap or knob."""


def carries_another(segmentation: Segmentation, segment: Segment, bounds: OrientedBox) -> bool:
    """Another object that it touches begins at its top, and lies over it."""
    halves_m = np.divide(bounds.size_m, 2)
    for index in segment.touching:
        other = segmentation.segments[index]
        if not len(other.points):
            continue
        points = other.points[:: len(other.points) // 200 + 1] - bounds.center
        points = points @ matrix_from_xyzw(bounds.orientation_xyzw)
        low_m, high_m = trimmed_extent(points[:, 2], 0.05)
        if abs(low_m - halves_m[2]) > RESTING_M or high_m < halves_m[2] + MIN_LOAD_M:
            continue
        over = (np.abs(points[:, :2]) < halves_m[:2]).all(1)
        if over.mean() > MIN_OVER_SHARE and np.ptp(points[:, :2], axis=0).max() > MAX_CAP_M:
            return True
    return False
