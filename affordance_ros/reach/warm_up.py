"""Calling each kernel once, with the types that requests give it."""

import numpy as np

from affordance_ros.grasp.view import DepthMap
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.arm import Arm


def warm_up(arm: Arm | None) -> None:
    depth_m, pinhole, pose = np.ones((8, 8), np.float32), (8.0, 8.0, 4.0, 4.0), np.eye(4)
    image, nothing = DepthMap(depth_m, np.zeros((8, 8), np.uint16), pinhole), depth_m < 0
    points, owners = cloud.sample(image, 1, nothing.astype(np.int64), nothing, np.full(4, 9.0))
    box = hulls.pack_alike([hulls.aligned_hull((0, 0, 1), (1, 1, 1))], [0.0])
    blocks = cloud.in_blocks(cloud.Points(points, owners, owners, len(points)))
    hulls.touched(box, pose[None, None], blocks, 1)
    hulls.mark_pixels(box, pose[None], depth_m, pinhole, nothing)
    if arm:
        arm.track(pose[None], arm.rest)
        next(arm.solutions(pose[None], arm.rest), None)
