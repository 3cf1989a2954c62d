"""Comparing a frame's depth with the scene in which a grasp was planned."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from affordance_ros.geometry.planes import height_above
from affordance_ros.grasp.view import DepthMap
from affordance_ros.reach import cloud, hulls
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import ObjectResult, Result

NOISE_M, NOISE_PER_M2 = 0.008, 0.008
SAME_SURFACE_M = 0.015
"""A point this near to a known surface, or to an object's box, belongs to it."""
HAND_M = 0.08
"""A hand that touches the object shows within this distance of it."""
WINDOW = np.ones((7, 7), np.uint8)


class PlannedScene:
    """What was known round an object. Points are in the camera's frame as it was then."""

    def __init__(self, frame: Frame, result: Result, item: ObjectResult, shape: Array) -> None:
        self.image = nearest_depth(cloud.image_of(frame, result))
        self.support, center = item.segment.support, shape.mean(0)
        radius_m = np.linalg.norm(shape - center, axis=1).max() + HAND_M + SAME_SURFACE_M
        known = cloud.known_points(frame, result, center, radius_m)
        self._surfaces = KDTree(known.points[known.kinds == cloud.OBSTACLE])
        boxes = [own.grasps.bounds for own in result.objects]
        boxes += [own.bounds for own in result.remembered]
        self._boxes = [hulls.box_hull(box) for box in boxes if box]

    def are_new(self, points: Array, gaps_m: Array) -> Array:
        """Which of these points, at these distances from the object, were not there.

        Space that was seen to be empty proves it. Where the first view was hidden or ended, a point
        close to the object counts as new if nothing known explains it.
        """
        new = depth_behind_m(self.image, points) > 1.5 * noise_m(points)
        (rows,) = (~new & (gaps_m < HAND_M)).nonzero()
        close, same_m = points[rows], SAME_SURFACE_M
        unknown = self._surfaces.query(close, distance_upper_bound=same_m)[0] > same_m
        if self.support:
            unknown &= height_above(self.support, close) > same_m
        for box in self._boxes:
            unknown[unknown] = hulls.depth_in(box, close[unknown]) < -same_m
        new[rows] = unknown
        return new


def nearest_depth(image: DepthMap) -> DepthMap:
    """Each pixel takes the least depth round it, so that no edge is seen through."""
    depth_m = cv2.erode(np.nan_to_num(image.depth_m, nan=np.inf), WINDOW)
    return image._replace(depth_m=np.where(np.isnan(image.depth_m), np.nan, depth_m))


def noise_m(points: Array) -> Array:
    return NOISE_M + NOISE_PER_M2 * points[:, 2] ** 2


def pixels_of(image: DepthMap, points: Array) -> tuple[Array, tuple[Array, Array]]:
    """Which points are in view, and the rows and columns of those."""
    (fx, fy, cx, cy), ahead = image.pinhole, points[:, 2:].clip(1e-3)
    pixels = np.rint(points[:, 1::-1] / ahead * (fy, fx) + (cy, cx)).astype(int)
    inside = ((pixels >= 0) & (pixels < image.depth_m.shape)).all(1) & (points[:, 2] > 0)
    return inside, (pixels[inside, 0], pixels[inside, 1])


def depth_behind_m(image: DepthMap, points: Array) -> Array:
    """How far behind each point the measured surface is. NaN where there is none."""
    (inside, pixels), behind_m = pixels_of(image, points), np.full(len(points), np.nan)
    behind_m[inside] = image.depth_m[pixels] - points[inside, 2]
    return behind_m
