"""The space under the head of a tool that stands on its handle, as a drill does."""

import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.semantics import Parts

MIN_POINTS = 3
MIN_RISE_M = 0.03
RADII_M = (0.015, 0.025)
"""Of a handle that a person can hold."""


def trim_to_handle(
    occupied: Array, measured: Array, origin: Vector, cell_m: float, parts: Parts, view: View
) -> None:
    """Beside an upright handle, empty the voxels that were filled only for being under the head."""
    handle, head = (view.from_camera(parts.points_of(part)) for part in ("handle", "working_end"))
    if min(len(handle), len(head)) < MIN_POINTS:
        return
    x, y, z = (
        at + np.arange(0.5, n) * cell_m for at, n in zip(origin, occupied.shape, strict=True)
    )
    low_m, high_m = handle[:, 2].min(), trimmed_extent(head[:, 2], 0.03)[0]
    if high_m - low_m < MIN_RISE_M:
        return
    # A handle is about as deep as wide, and its seen side is the nearer one.
    radius_m = np.clip(np.ptp(handle[:, 1]) / 2, *RADII_M)
    near_x, middle_y = np.median(handle[:, :2], axis=0)
    beside = np.hypot(x[:, None] - near_x - 0.7 * radius_m, y - middle_y) > 1.15 * radius_m
    occupied[beside[..., None] & (z > low_m) & (z < high_m) & ~measured] = 0
