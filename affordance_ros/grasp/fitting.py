"""Fitting a few numbers to many points."""

import numpy as np

from affordance_ros.types.basic import Array


def least_squares(terms: Array, targets: Array, weights: Array, ridge: float) -> Array:
    """The factor for each row of `terms`. The `ridge` gives an answer for too few points too."""
    weighted = terms * weights
    normal = weighted @ terms.T
    normal.flat[:: len(terms) + 1] += ridge
    return np.linalg.solve(normal, weighted @ targets)
