"""Depth for what gives none or false depth, from its outline and its foot on a support."""

import cv2
import numpy as np

from affordance_ros.geometry.silhouette import stand_upright
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.outlines import GridOutlines
from affordance_ros.segment.surfaces import RING
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Plane

MARGIN_CELLS = 6
ROUND_SHARE = 0.88
TOLERANCE_M = 0.012
STEEPEST_SINE = 0.9
"""From higher up, an outline says too little of the height."""
THIN_M = 0.028
"""Glassware is round. Anything else may be flat, which matters little only up to this radius."""
CORNER = np.ones((2, 2), np.uint8)


def estimate_depths(
    grid: Grid, outlines: GridOutlines, supports: list[Plane]
) -> tuple[Array, Array]:
    """The grid's depth with such things put in, and for each outline whether it is well placed."""
    depth_m, well_placed = grid.depth_m.copy(), ~outlines.lacks_depth
    for number in np.flatnonzero(outlines.lacks_depth).tolist():
        mask = outlines.owner == number
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        rows = slice(max(y - MARGIN_CELLS, 0), y + height + MARGIN_CELLS)
        columns = slice(max(x - MARGIN_CELLS, 0), x + width + MARGIN_CELLS)
        own, seen_m = mask[rows, columns], grid.depth_m[rows, columns]
        around = (seen_m > 0) & ~own & grid.allowed[rows, columns]
        if not (width and around.any()):
            continue
        rays = np.ones((*own.shape, 3), np.float32)
        rays[..., 0], rays[..., 1] = grid.ray_x[columns], grid.ray_y[rows, None]
        view = own, seen_m, around, rays, number in outlines.glass
        standing = (_as_standing(*view, plane) for plane in supports)
        found = next(filter(None, standing), None)
        surface_m, trusted = found or _as_lying(*view)
        whole = min(x, y, mask.shape[1] - x - width, mask.shape[0] - y - height) > 0
        depth_m[rows, columns][own], well_placed[number] = surface_m, trusted and whole
    return depth_m, well_placed


def _as_lying(
    own: Array, seen_m: Array, around: Array, rays: Array, is_glass: bool
) -> tuple[Array, bool]:
    """As thick as it is wide, on what is measured round it, or half sunk in that if it is uneven.
    Also whether that can be trusted."""
    ring, inverse, rays_in = rays[around].astype(float), 1 / seen_m[around], rays[own]
    kept = np.ones(len(ring), bool)
    for limit_m in (2 * TOLERANCE_M, TOLERANCE_M):
        fit = np.linalg.lstsq(ring[kept].T @ ring[kept], inverse[kept] @ ring[kept], rcond=None)[0]
        height_m = 1 / (np.linalg.norm(fit) + 1e-9)
        kept = np.abs(1 - ring @ fit / inverse) * height_m < limit_m
    middle = rays_in.mean(axis=0)
    spread, axes = np.linalg.eigh(np.cov(rays_in[:, :2].T, bias=True))
    along, is_long = axes[:, 1], spread[1] > 1.5 * spread[0]
    under_axis = middle @ fit + is_long * ((rays_in - middle)[:, :2] @ along) * (along @ fit[:2])
    behind_m = 1 / under_axis.clip(inverse.min(), inverse.max())
    inside = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3)[own]
    inside_m = inside * (rays[0, 1, 0] - rays[0, 0, 0]) * behind_m.mean()
    radius_m, is_even = inside_m.max(), kept.mean() > 0.75
    axis_m = behind_m * (1 - is_even * min(radius_m / height_m, 0.5))
    depths_m = axis_m - np.sqrt(inside_m * (2 * radius_m - inside_m)) * axis_m / behind_m

    # It surely lies if it is long and does not point the way that a standing thing would.
    upwards = fit[:2] - fit[2] * middle[:2]
    lies = is_long and abs(along @ upwards) < 0.9 * np.linalg.norm(upwards)
    return depths_m, bool(is_even and lies and (is_glass or radius_m < THIN_M))


def _as_standing(
    own: Array, seen_m: Array, around: Array, rays: Array, is_glass: bool, plane: Plane
) -> tuple[Array, bool] | None:
    """Its depths, and whether they can be trusted. None unless it stands on this plane."""
    facing = rays @ np.array(plane.normal, np.float32)
    height_m, dip = facing * seen_m + plane.offset_m, -facing / np.hypot(1, np.hypot(*rays.T[:2]).T)
    before = around & (dip > 0.9 * dip[own].max() + 0.1 * dip[own].min())
    bare = np.count_nonzero(np.abs(height_m[before]) < TOLERANCE_M) / max(before.sum(), 8)
    if bare < 0.4:
        return None
    # The contour runs through the corners between cells.
    rim = cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_GRADIENT, CORNER) > 0
    found = stand_upright(rays[own], rays[rim] - (rays[1, 1] - rays[0, 0]) / 2, plane)
    if not found or found.explained < 0.75:
        return None
    # True depth must agree: any within an opaque thing, and a cap's or a label's on glass.
    inner = cv2.erode(own.view(np.uint8), RING).view(bool) & (not is_glass)
    raised = ((seen_m > 0) & (inner | (height_m > 3 * TOLERANCE_M)))[own]
    errors_m = np.abs(seen_m[own] - found.depths_m)[raised]
    agrees = raised.mean() < 0.05 or np.median(errors_m) < 2 * TOLERANCE_M
    from_the_side = plane.offset_m < STEEPEST_SINE * np.linalg.norm(found.foot)
    trusted = found.explained > ROUND_SHARE and bare > 0.8 and agrees and from_the_side
    return found.depths_m, bool(trusted)
