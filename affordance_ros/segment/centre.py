"""The centre of an object of which one side is seen."""

import math

import cv2
import numpy as np

from affordance_ros.geometry.circles import fit_circles
from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.planes import as_vector, height_above
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

CENTRE_POINTS = 700
OFF_CIRCLE_SHARE = 0.13
BEARINGS = np.array([(math.cos(k * math.pi / 24), math.sin(k * math.pi / 24)) for k in range(48)])
BEARINGS = BEARINGS.astype(np.float32)
"""The farthest points in these directions stand in for the convex hull, which takes longer."""


def find_centre(points: Array, level_from_camera: Array, ground: Plane | None) -> Vector:
    """The middle of the object's extent, taking it to reach down to `ground`."""
    level = level_from_camera @ points[:: len(points) // CENTRE_POINTS + 1].T
    low_m, high_m = trimmed_extent(level[2], 0.005).tolist()
    x_mm, y_mm = _footprint_centre(1000 * level)
    centre = (x_mm / 1000, y_mm / 1000, low_m) @ level_from_camera
    below_m = 0.0 if ground is None else float(height_above(ground, centre))
    return as_vector(centre + (high_m - low_m - below_m) / 2 * level_from_camera[2])


def _footprint_centre(level_mm: Array) -> tuple[float, float]:
    outline = cv2.convexHull(level_mm[:2].T[(BEARINGS @ level_mm[:2]).argmax(axis=1)])
    (x, y), sides, _ = cv2.minAreaRect(outline)
    if max(sides) > 4 * min(sides):
        return x, y
    # The smallest circle round half of a symmetric footprint has the centre of the whole.
    (x, y), radius = cv2.minEnclosingCircle(outline)
    # Something round shows less than half, but its curve gives its axis.
    fit = fit_circles(level_mm.T / 1000, degree=2)
    axis_x, axis_y = (1000 * fit.center).tolist()
    # In squared radius, since near a ball's pole a small error of height is a large one of radius.
    misfit_mm2 = 1e6 * fit.errors_m * (2 * fit.radii_m + fit.errors_m)
    is_round = math.sqrt(np.mean(misfit_mm2**2)) < OFF_CIRCLE_SHARE * (radius + 1) ** 2
    is_near = math.hypot(axis_x - x, axis_y - y) < (radius + 1) / 2
    return (axis_x, axis_y) if is_round and is_near else (x, y)
