"""Points that are evenly spread."""

import math
from functools import lru_cache

import numpy as np

from affordance_ros.geometry.rigid import pose_matrix, transform_points
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox

BOX_STEP_M = 0.012
MAX_STEPS = 30


def one_per_cell(points: Array, cell_m: float) -> Array:
    """The rising indices of the first of the (n, 3) points in each cube of this side."""
    keys = np.floor(points / cell_m).astype(np.int64) @ (1 << 42, 1 << 21, 1)
    return np.sort(np.unique(keys, return_index=True)[1])


@lru_cache(maxsize=256)
def box_surface(box: OrientedBox) -> Array:
    """(n, 3) points on its faces. Do not change them: the array is shared."""
    steps = [min(math.ceil(side_m / BOX_STEP_M), MAX_STEPS) for side_m in box.size_m]
    grid = np.argwhere(np.ones(np.add(steps, 1), bool)) / steps
    on_faces = grid[((grid == 0) | (grid == 1)).any(1)]
    pose = pose_matrix(box.center, box.orientation_xyzw)
    return transform_points(pose, (on_faces - 0.5) * box.size_m)
