"""Depth for what gives none or false depth, from its outline and its foot on a support."""

import cv2
import numpy as np

from affordance_ros.geometry.silhouette import upright_depths
from affordance_ros.segment.drawn import Drawn
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Plane

MARGIN_CELLS = 6
ROUND_SHARE = 0.92
TOLERANCE_M = 0.012
STEEPEST_SINE = 0.92
"""From higher up, an outline says too little of the height."""


def estimate_depths(grid: Grid, drawn: Drawn, supports: list[Plane]) -> tuple[Array, Array]:
    """The grid's depth with such things put in, and for each outline whether it is well placed."""
    depth_m, well_placed = grid.depth_m.copy(), np.ones(len(drawn.is_object), bool)
    for number in np.flatnonzero(drawn.lacks_depth).tolist():
        mask = drawn.owner == number
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        rows, columns = (
            slice(max(a - MARGIN_CELLS, 0), a + b + MARGIN_CELLS)
            for a, b in ((y, height), (x, width))
        )
        own, seen_m = mask[rows, columns], grid.depth_m[rows, columns]
        well_placed[number] = False
        around = (seen_m > 0) & (drawn.owner[rows, columns] != number) & grid.allowed[rows, columns]
        if not (width and around.any()):
            continue
        rays = np.dstack(np.broadcast_arrays(grid.ray_x[columns], grid.ray_y[rows, None], 1.0))
        whole = min(x, y, mask.shape[1] - x - width, mask.shape[0] - y - height) > 0
        surface_m = _as_lying(own, seen_m, around, grid.focal)
        for plane in supports:
            if standing := _as_standing(own, seen_m, around, rays, plane):
                surface_m = np.where(standing[0] > 0, standing[0], surface_m)
                well_placed[number] = standing[1] and whole
                break
        depth_m[rows, columns][own] = surface_m
    return depth_m, well_placed


def _as_lying(own: Array, seen_m: Array, around: Array, focal: float) -> Array:
    """As thick as it is wide, on what is measured round it."""
    rows, columns = np.indices(own.shape)
    terms = np.dstack([rows, columns, np.ones(own.shape)])
    fit = np.linalg.lstsq(terms[around][::3], 1 / seen_m[around][::3], rcond=None)[0]
    behind_m = 1 / (terms[own] @ fit).clip(1 / seen_m[around].max(), 1 / seen_m[around].min())
    inside = cv2.distanceTransform(np.pad(own, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1][own]
    thick = inside.max() + np.sqrt(inside * (2 * inside.max() - inside))
    return behind_m / (1 + thick / focal)


def _as_standing(
    own: Array, seen_m: Array, around: Array, rays: Array, plane: Plane
) -> tuple[Array, bool] | None:
    """Its depths, and whether they can be trusted. None unless it stands on this plane."""
    facing = rays @ plane.normal
    height_m = facing * seen_m + plane.offset_m
    rim = cv2.dilate(own.view(np.uint8), np.ones((2, 2))) > cv2.erode(
        own.view(np.uint8), np.ones((2, 2))
    )
    if not (found := upright_depths(rays[own], rays[rim] - (rays[1, 1] - rays[0, 0]) / 2, plane)):
        return None
    depths_m, foot = found
    dip = -facing / np.linalg.norm(rays, axis=2)
    before = around & (dip > np.percentile(dip[own], 90))
    bare = np.count_nonzero(np.abs(height_m[before]) < TOLERANCE_M) / max(before.sum(), 8)
    explained = np.count_nonzero(depths_m) / len(depths_m)
    if bare < 0.4 or explained < 0.75:
        return None
    # A cap or a label may have true depth, which must then agree.
    raised = ((seen_m > 0) & (height_m > 3 * TOLERANCE_M))[own] & (depths_m > 0)
    errors_m = np.abs(seen_m[own] - depths_m)[raised]
    agrees = raised.mean() < 0.05 or np.median(errors_m) < 2 * TOLERANCE_M
    from_the_side = plane.offset_m < STEEPEST_SINE * np.linalg.norm(foot)
    return depths_m, bool(explained > ROUND_SHARE and bare > 0.8 and agrees and from_the_side)
