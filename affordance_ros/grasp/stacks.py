"""Whether lifting an object would bring another one down."""

import cv2
import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.scene import Segment, Segmentation

RESTING_M = 0.012
MIN_LOAD_M = 0.015
MIN_OVER_SHARE = 0.35
MAX_CAP_M = 0.05
"""What is narrower than this may be the object's own cap or knob."""


def carries_another(segmentation: Segmentation, segment: Segment, bounds: OrientedBox) -> bool:
    """Another object that it touches begins at its top, and lies over it."""
    top_m = bounds.size_m[2] / 2

    def in_box(points: Array, most: int) -> Array:
        offsets = points[:: len(points) // most + 1] - bounds.center
        return offsets @ matrix_from_xyzw(bounds.orientation_xyzw)

    for index in segment.touching:
        other = segmentation.segments[index]
        if not (len(other.points) and len(segment.points)):
            continue
        points = in_box(other.points, 200)
        low_m, high_m = trimmed_extent(points[:, 2], 0.05)
        if abs(low_m - top_m) > RESTING_M or high_m < top_m + MIN_LOAD_M:
            continue
        # Not the box: a neighbour may stand in its corner, beside a round plate.
        over = share_over(points, in_box(segment.points, 1000))
        if over > MIN_OVER_SHARE and np.ptp(points[:, :2], axis=0).max() > MAX_CAP_M:
            return True
    return False


def share_over(points: Array, others: Array) -> float:
    """Seen from above: the share of the points that lie within the others' convex outline."""
    hull = cv2.convexHull(others[:, :2].astype(np.float32))
    places = points[:: len(points) // 30 + 1, :2].tolist()
    return sum(cv2.pointPolygonTest(hull, place, False) >= 0 for place in places) / len(places)
