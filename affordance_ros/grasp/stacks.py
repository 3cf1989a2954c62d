"""Whether lifting an object would bring another one down."""

import numpy as np

from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import View
from affordance_ros.types.scene import Segmentation

RESTING_M = 0.012
MIN_LOAD_M = 0.015
MIN_OVER_SHARE = 0.35
MAX_CAP_M = 0.05
"""What is narrower than this may be the object's own cap or knob."""


def carries_another(segmentation: Segmentation, view: View, solid: Solid) -> bool:
    """Another object that it touches begins at its top, and lies over it."""
    for index in segmentation.segments[view.label - 1].touching:
        other = segmentation.segments[index]
        if not len(other.points):
            continue
        points = view.from_camera(other.points[:: len(other.points) // 200 + 1])
        low_m, high_m = np.sort(points[:, 2])[[len(points) // 20, -1 - len(points) // 20]]
        if abs(low_m - solid.top_m) > RESTING_M or high_m < solid.top_m + MIN_LOAD_M:
            continue
        offsets_m = np.abs((points - solid.box_center) @ solid.box_axes[:2].T)
        over = (offsets_m < solid.box_size_m[:2] / 2).all(1)
        if over.mean() > MIN_OVER_SHARE and np.ptp(points[:, :2], axis=0).max() > MAX_CAP_M:
            return True
    return False
