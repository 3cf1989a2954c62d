"""An object as a solid, hidden side included.

The visible surface is mirrored to the far side and extended down to the support. Whatever the
camera saw through is then carved away, which leaves handles, holes and overhangs.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.grasp import voxels
from affordance_ros.grasp.cup import Cup, fit_cup, without_halo, without_ramp
from affordance_ros.grasp.rim import Rim, find_rim
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array

MIN_CELL_M = 0.003
MAX_VOXELS = 30_000
MIN_WALL_POINTS = 6
ROUND_SHARE = 0.15
MIN_TOP_VIEW_RAD = 0.25
"""A camera lower than this over an object's top cannot tell how far back the top goes."""


@dataclass(frozen=True, eq=False)
class Solid:
    """In the view's level frame."""

    occupied: Array
    """(x, y, z) uint8, with an empty border round x and y. A container is filled."""
    origin: Array
    cell_m: float
    shell: Array
    """(n, 3) points of the surface, more exact than the voxels. A container is hollow."""
    centroid: Array
    rim: Rim | None
    cup: Cup | None
    """The cone that stands in for a wall which depth shows too poorly."""
    box_center: Array
    box_axes: Array
    """3x3, an axis in each row: the longer level side, the shorter, up."""
    box_size_m: Array

    @property
    def top_m(self) -> float:
        return float(self.box_center[2] + self.box_size_m[2] / 2)

    def shell_with_headroom(self) -> Array:
        """The shell, and a column over the top that keeps a hand from covering the opening."""
        top = self.shell[self.shell[:, 2] > min(self.top_m, self.shell[:, 2].max()) - 0.008]
        top = top[:: len(top) // 60 + 1]
        top = top + (top.mean(0) - top) * (0.1, 0.1, 0)
        raised = top[:, None] + np.outer(np.arange(0.01, 0.15, 0.015), (0, 0, 1))
        return np.concatenate([self.shell, raised.reshape(-1, 3)])

    def gap_m(self, points: Array) -> float:
        """From the box to the nearest of the points."""
        beyond = np.abs((points - self.box_center) @ self.box_axes.T) - self.box_size_m / 2
        return float(np.linalg.norm(beyond.clip(0), axis=1).min(initial=np.inf))

    def centers(self) -> Array:
        """(n, 3) centres of the occupied voxels."""
        return self.origin + (np.argwhere(self.occupied) + 0.5) * self.cell_m


@dataclass(frozen=True)
class Prior:
    """What is known of an object besides its depth."""

    resting: bool = True
    """It reaches down to its support. Otherwise it ends where it is seen to."""
    may_be_open: bool = False
    has_waist: bool = False


def reconstruct(view: View, prior: Prior) -> Solid:
    seen = view.points
    rank = len(seen) - 1 - len(seen) // 100
    top_m = max(float(np.partition(seen[:, 2], rank)[rank]), 0.0)
    rim = find_rim(view, top_m, prior.may_be_open)
    cup = None
    if prior.may_be_open and rim is None:
        trimmed = without_halo(view)
        cup = fit_cup(view, trimmed, top_m)
    if cup is not None:
        rim = cup.rim
        points = np.concatenate([cup.wall(), without_ramp(view, cup.extras(trimmed), rim)])
    else:
        seen = seen if rim is None else without_ramp(view, seen, rim)
        hidden = _hidden_side(view, seen, top_m, rim, prior.may_be_open)
        points = np.concatenate([seen, hidden[~view.sees_past(hidden)]])

    low, high = voxels.extent(points)
    lowest_seen_m = low[2]
    low[2] = 0.0 if prior.resting and view.supported else min(low[2], top_m - 0.02)
    high[2] = max(top_m, low[2] + MIN_CELL_M)
    size = high - low + MIN_CELL_M
    cell_m = max(float(size.prod() / MAX_VOXELS) ** (1 / 3), size.max() / 100)
    cell_m = max(cell_m, MIN_CELL_M, 1.15 * view.spacing_m)  # Finer cells would leave gaps.
    border = np.array([voxels.BORDER, voxels.BORDER, 0])
    origin = low - border * cell_m
    shape = ((high - low) / cell_m).astype(np.int64) + 1 + 2 * border
    occupied = np.zeros(shape, np.uint8)
    sums, tops = voxels.gather(points, origin, cell_m, occupied)
    voxels.extrude(
        occupied,
        tops,
        view.to_camera(origin + cell_m / 2),
        view.level_from_camera * cell_m,
        int((lowest_seen_m - origin[2]) / cell_m),
        view.depth_m,
        view.labels,
        view.label,
        view.pinhole,
    )
    if rim is not None:
        filled = occupied.copy()
        voxels.fill_along_first_axis(filled)
        voxels.fill_along_first_axis(filled.swapaxes(0, 1))
        columns = origin[:2] + (np.indices(shape[:2]).reshape(2, -1).T + 0.5) * cell_m
        inside = (rim.inset_m(columns) > 0).reshape(shape[:2])
        occupied[inside] = filled[inside]
        if cup is not None:  # Smeared depth carves nothing from under the wall's overhang.
            below_m = top_m - origin[2] - (np.arange(shape[2]) + 0.5) * cell_m
            occupied[inside] = rim.inset_m(columns)[inside.ravel(), None] > cup.lean * below_m
            occupied |= sums[..., 3] > 0
    elif prior.has_waist:
        _trim_waist(occupied, sums[..., 3] > 0)
    shell, centroid = voxels.finish(occupied, sums, origin, cell_m, rim is not None)

    footprint = shell[:: len(shell) // 700 + 1, :2].astype(np.float32)
    (x, y), sides, degrees = cv2.minAreaRect(footprint)
    yaw = math.radians(degrees) + (math.pi / 2 if sides[1] > sides[0] else 0.0)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return Solid(
        occupied,
        origin,
        cell_m,
        shell,
        centroid,
        rim,
        cup,
        box_center=np.array([x, y, (low[2] + high[2]) / 2]),
        box_axes=np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]),
        box_size_m=np.maximum([max(sides), min(sides), high[2] - low[2]], MIN_CELL_M),
    )


def _hidden_side(
    view: View, seen: Array, top_m: float, rim: Rim | None, may_be_open: bool
) -> Array:
    if rim is not None:
        return _round_the_rim(seen, rim)
    elevation_rad = math.atan2(view.camera_height_m - top_m, seen[:, 0].mean())
    if elevation_rad > MIN_TOP_VIEW_RAD:
        if may_be_open:  # The mirror image of its inside would look like a handle behind it.
            return seen[:0]
        low, high = voxels.extent(seen)
        top_low, top_high = voxels.extent(seen[seen[:, 2] > min(top_m, high[2]) - 0.01])
        is_tall = high[2] - low[2] > 1.5 * (high - low)[:2].max()
        if is_tall and (top_high - top_low)[:2].max() < 0.6 * (high - low)[:2].max():
            # A bottle's shoulders hide their own ridge, but its neck shows the axis.
            return _half_turn(seen, (top_low + top_high) / 2)
        return voxels.mirror_about_ridges(seen)
    return _half_turn(seen, _center_from_front(seen[:, :2], top_m - seen[:, 2].min()))


def _round_the_rim(seen: Array, rim: Rim) -> Array:
    inset_m = rim.inset_m(seen)
    wall, handle = seen[inset_m > -0.004], inset_m < -0.012
    # A handle joins the wall even where the joint is hidden.
    inward = (rim.center - seen[handle, :2]) @ np.eye(2, 3)
    to_wall = inward * (-inset_m[handle] / np.linalg.norm(inward, axis=1))[:, None]
    guesses = [seen[handle] + share * to_wall for share in (0.35, 0.7)]
    if np.ptp(rim.radii_m) < ROUND_SHARE * rim.radii_m.mean():
        # The walls at the left and right are seen edge-on, so depth has little of them.
        aside = (wall[::2] - (*rim.center, 0))[:, [1, 0, 2]] * (-1, 1, 1) + (*rim.center, 0)
        guesses += [aside, _half_turn(aside, rim.center)]
    # From straight above, an upright wall shows no more than its rim.
    levels_m = np.arange(0.002, rim.height_m, 0.004)
    counts = np.bincount((wall[:, 2] / 0.004).astype(int).clip(0), minlength=len(levels_m))
    ring = wall[wall[:, 2] > rim.height_m - 0.004] * (1, 1, 0)
    unseen = np.outer(levels_m[counts[: len(levels_m)] < MIN_WALL_POINTS], (0, 0, 1))
    guesses.append((ring[:: len(ring) // 100 + 1, None] + unseen).reshape(-1, 3))
    return np.concatenate([_half_turn(wall, rim.center), *guesses])


def _center_from_front(front: Array, height_m: float) -> Array:
    """Of the circle through a front's ends and its tip, which a cylinder and a box both share."""
    right, left = front[np.argmin(front[:, 1])], front[np.argmax(front[:, 1])]
    middle, half_m = (right + left) / 2, math.dist(right, left) / 2 + 1e-6
    along = (left - right) / (2 * half_m)
    back = along[::-1] * (1, -1)
    tip = front[np.argmin(front @ back)] - middle
    behind_m = (half_m**2 - tip @ tip) / (2 * max(-tip @ back, 1e-6))
    # One flat face says nothing of the depth, which is then taken to equal the shorter side.
    return middle + back * (np.clip(behind_m, 0, min(half_m, height_m / 2)) + 0.002)


def _trim_waist(occupied: Array, measured: Array) -> None:
    """A standing pistol grip is about as deep as wide; its head's shadow is no part of it."""
    widths = measured.any(0).sum(0)
    layers = len(widths)
    narrow = (widths < 0.5 * widths.max()) & (np.abs(np.arange(layers) / layers - 0.5) < 0.3)
    if np.count_nonzero(widths[narrow] >= 4) < 4:  # The grip is hidden, and could be anywhere.
        return
    i, j = np.nonzero(measured[..., narrow].any(2))
    radius = widths[narrow].max() / 2
    rows, columns = np.indices(occupied.shape[:2])
    apart = np.hypot(rows - (np.median(i) + 0.7 * radius), columns - np.median(j))
    occupied[(apart > 1.15 * radius)[..., None] & narrow & ~measured] = 0


def _half_turn(points: Array, center: Array) -> Array:
    return points * (-1, -1, 1) + (2 * center[0], 2 * center[1], 0)
