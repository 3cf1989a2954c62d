"""The centre of an object of which one side is seen."""

import math

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import as_vector, height_above
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

CENTRE_POINTS = 700
BEARINGS = np.array([(math.cos(k * math.pi / 24), math.sin(k * math.pi / 24)) for k in range(48)])
BEARINGS = BEARINGS.astype(np.float32)
"""The farthest points in these directions stand in for the convex hull, which takes longer."""


def find_centre(points: Array, level_from_camera: Array, ground: Plane | None) -> Vector:
    """The middle of the object's extent, taking it to reach down to `ground`."""
    level = level_from_camera @ points[:: len(points) // CENTRE_POINTS + 1].T
    heights = np.sort(level[2])
    stray = len(heights) // 200
    low_m, high_m = float(heights[stray]), float(heights[-1 - stray])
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
    terms = _circle_terms(level_mm, x, y, radius + 1)
    products = terms @ terms.T
    _, fit = cv2.solve(products[:5, :5] + 1e-3 * np.eye(5), products[:5, 5:])
    misfit = (products[5, 5] - products[5, :5] @ fit[:, 0]) / terms.shape[1]
    dx, dy = fit[:2, 0].tolist()
    if misfit < 0.13**2 and math.hypot(dx, dy) < 0.5:
        return x + dx * (radius + 1), y + dy * (radius + 1)
    return x, y


@kernel
def _circle_terms(level: Array, x0: float, y0: float, unit: float) -> Array:
    """On an upright surface of revolution, the last row is a sum of multiples of the others."""
    terms = np.ones((6, level.shape[1]))
    for k in range(level.shape[1]):
        x, y = (level[0, k] - x0) / unit, (level[1, k] - y0) / unit
        z = (level[2, k] - level[2, 0]) / unit
        terms[0, k], terms[1, k], terms[2, k], terms[3, k] = 2 * x, 2 * y, z, z * z
        terms[5, k] = x * x + y * y
    return terms
