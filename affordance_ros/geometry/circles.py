"""Fitting level circles round one upright axis: a rim, a cup's wall or a bottle."""

from typing import NamedTuple

import numpy as np

from affordance_ros.types.basic import Array

RIDGE = 1e-10
"""It gives an answer for too few points too."""


class Circles(NamedTuple):
    center: Array
    """(2,) x and y of the axis."""
    radii_m: Array
    """(n,) of the circle at each point's height."""
    errors_m: Array
    """(n,) how far each point lies outside its circle."""


def fit_circles(points: Array, degree: int = 0, weights: Array | float = 1.0) -> Circles:
    """Least squares on (n, 3) points with z up. The squared radius is a polynomial of the height,
    so degree 0 is a cylinder, and degree 2 may be a cone or a ball."""
    middle = np.ones(len(points)) @ points / len(points)
    x, y, z = points.T - middle[:, None]
    terms = np.array([2 * x, 2 * y, *(z**power for power in range(degree + 1))])
    weighted = terms * weights
    normal = weighted @ terms.T + RIDGE * np.eye(len(terms))
    factors = np.linalg.solve(normal, weighted @ (x * x + y * y))
    center = factors[:2]
    radii_m = np.sqrt(np.maximum(factors[2:] @ terms[2:] + center @ center, 0))
    distances_m = np.sqrt((x - center[0]) ** 2 + (y - center[1]) ** 2)
    return Circles(middle[:2] + center, radii_m, distances_m - radii_m)
