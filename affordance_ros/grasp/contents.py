"""Whether something that was found as an object of its own lies in a cup, a pot or a dish."""

from collections.abc import Sequence

import cv2
import numpy as np

from affordance_ros.geometry.planes import level_axes
from affordance_ros.grasp.stacks import share_over
from affordance_ros.grasp.view import up_at
from affordance_ros.types.grasp import GraspTarget
from affordance_ros.types.scene import Segmentation

LIKELY_OPEN = 0.5
MAX_VESSEL_M = 0.32
"""What is wider is a bin or a crate, whose contents are there to be picked."""
INSIDE_SHARE = 0.8
SHELF_M = 0.1
"""What lies this far below all that is seen of a container is on another shelf."""


def is_contents(target: GraspTarget, targets: Sequence[GraspTarget], found: Segmentation) -> bool:
    """Seen from above, it lies within the outline of a container."""
    points = found.segments[target.segment_index].points
    for other in (*targets, *target.others):
        vessel = found.segments[other.segment_index]
        if (
            other.segment_index == target.segment_index
            or other.identity.trait("open") < LIKELY_OPEN
        ):
            continue
        if not len(points) or len(vessel.points) < 3:
            continue
        axes = level_axes(up_at(vessel, found)).T
        own, round_it = points @ axes, vessel.points @ axes
        _, sides_m, _ = cv2.minAreaRect(round_it[:, :2].astype(np.float32))
        if max(sides_m) > MAX_VESSEL_M or own[:, 2].max() < round_it[:, 2].min() - SHELF_M:
            continue
        if share_over(own, round_it) >= INSIDE_SHARE:
            return True
    return False
