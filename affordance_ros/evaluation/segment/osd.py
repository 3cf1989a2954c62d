"""The Object Segmentation Database's scores, and the usual recipe to compare with."""

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame

SCORES = ("precision", "recall", "overlap F", "objects at F 75")


def overlap_scores(found: Array, truth: Array) -> tuple[float, float, float, float]:
    """The SCORES of one image, from 0 to 1, with masks matched one to one by their F."""
    table = np.zeros((int(truth.max()) + 1, int(found.max()) + 1))
    np.add.at(table, (truth, found), 1)
    true_sizes, found_sizes, shared = table.sum(1)[1:], table.sum(0)[1:], table[1:, 1:]
    pair_f = 2 * shared / np.maximum(true_sizes[:, None] + found_sizes, 1)
    matches = linear_sum_assignment(pair_f, maximize=True)
    right = shared[matches].sum()
    return (
        right / max(found_sizes.sum(), 1),
        right / max(true_sizes.sum(), 1),
        2 * right / max(true_sizes.sum() + found_sizes.sum(), 1),
        (pair_f[matches] >= 0.75).sum() / max((true_sizes > 0).sum(), 1),
    )


def plane_and_dbscan(frame: Frame) -> Array:
    """The usual recipe in Open3D: remove the largest plane, then cluster what is above it."""
    import open3d as o3d

    assert frame.depth_m is not None and frame.intrinsics is not None
    points = organised_cloud(frame.depth_m, frame.intrinsics, stride=2).astype(np.float64)
    measured = points[np.isfinite(points[..., 2])]
    o3d.utility.random.seed(0)
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(measured))
    plane, _ = cloud.segment_plane(0.005, 3, 200)
    above = (points @ plane[:3] + plane[3]) * np.sign(plane[3]) > 0.008
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[above]))
    labels = np.zeros(above.shape, np.uint16)
    labels[above] = np.array(cloud.cluster_dbscan(0.01, 10)) + 1
    return cv2.resize(labels, frame.depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST)
