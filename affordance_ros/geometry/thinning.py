"""Fewer points, evenly spread."""

import numpy as np

from affordance_ros.types.basic import Array


def one_per_cell(points: Array, cell_m: float) -> Array:
    """The rising indices of the first of the (n, 3) points in each cube of this side."""
    keys = np.floor(points / cell_m).astype(np.int64) @ (1 << 42, 1 << 21, 1)
    return np.sort(np.unique(keys, return_index=True)[1])
