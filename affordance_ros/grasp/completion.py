"""Guessing an object's far side from the side that is seen."""

import math

import numpy as np

from affordance_ros.geometry.circles import fit_circles
from affordance_ros.geometry.jit import kernel
from affordance_ros.grasp.rim import Rim
from affordance_ros.grasp.view import View
from affordance_ros.grasp.voxels import extent
from affordance_ros.types.basic import Array

MIN_TOP_VIEW_RAD = 0.25
"""A camera lower than this over an object's top cannot tell how far back the top goes."""
MIN_WALL_POINTS = 6
LEVEL_M = 0.004
STRIP_M = 0.005
RIDGE_M = 0.005
LOST_EDGE_M = 0.004
"""Sensors lose the last pixels before a far edge, so a ridge ends a little past them."""
UNDER_LID_M = (0.006, 0.03)
MIN_ARC_POINTS = 30
OFF_CIRCLE_SHARE = 0.05
"""Of the radius. Two faces of a box are further off their best circle."""


def hidden_side(view: View, seen: Array, top_m: float, rim: Rim | None) -> Array:
    """(n, 3) points, of which some may lie where the camera saw nothing to be."""
    if rim is not None:
        return _round_the_rim(seen, rim)
    low, high = extent(seen)
    if math.atan2(view.camera_height_m - top_m, seen[:, 0].sum() / len(seen)) <= MIN_TOP_VIEW_RAD:
        return _turned(seen, *_center_from_front(seen[:, :2], top_m - low[2]))
    length_m = max(high[0] - low[0], high[1] - low[1])
    if high[2] - low[2] > 1.5 * length_m:
        (x1, y1, _), (x2, y2, _) = extent(seen.compress(seen[:, 2] > min(top_m, high[2]) - 0.01, 0))
        if max(x2 - x1, y2 - y1) < 0.6 * length_m:
            # A bottle's neck hides the top of its shoulders, but shows where its axis is.
            return _turned(seen, (x1 + x2) / 2, (y1 + y2) / 2)
    strips = ((seen[:, 1] - low[1]) / STRIP_M).astype(np.int64)
    mirrored = _mirror_about_ridges(seen, strips, int((high[1] - low[1]) / STRIP_M) + 1)
    return np.concatenate([mirrored, _far_edge_of_lid(seen, top_m)])


def _far_edge_of_lid(seen: Array, top_m: float) -> Array:
    """A shiny lid loses depth towards the back, but a round wall under it shows where it ends."""
    below_m = top_m - seen[:, 2]
    wall = seen.compress((below_m > UNDER_LID_M[0]) & (below_m < UNDER_LID_M[1]), 0)
    if len(wall) < MIN_ARC_POINTS or top_m < UNDER_LID_M[1]:
        return seen[:0]
    fit = fit_circles(wall)
    (x, y), radius_m = fit.center.tolist(), float(fit.radii_m[0])
    is_round = np.mean(np.abs(fit.errors_m) < OFF_CIRCLE_SHARE * radius_m) > 0.7
    # A short arc, such as a flat bottle's front, fits a circle much larger than the object.
    if not is_round or np.ptp(wall[:, 1]) < 1.7 * radius_m or wall[:, 0].mean() > x - radius_m / 2:
        return seen[:0]
    angles = np.linspace(-np.pi / 2, np.pi / 2, int(np.pi * radius_m / 0.002) + 2)
    edge = x + radius_m * np.cos(angles), y + radius_m * np.sin(angles)
    return np.column_stack([*edge, np.full(len(angles), top_m - LEVEL_M / 2)])


def _round_the_rim(seen: Array, rim: Rim) -> Array:
    wall = seen.compress(rim.inset_m(seen) > -0.004, 0)
    guesses = [_turned(wall, *rim.center.tolist())]
    # From straight above, an upright wall shows no more than its rim.
    levels_m = np.arange(LEVEL_M / 2, rim.height_m, LEVEL_M)
    levels = np.maximum((wall[:, 2] / LEVEL_M).astype(int), 0)
    counts = np.bincount(levels, minlength=len(levels_m))[: len(levels_m)]
    if len(unseen_m := levels_m[counts < MIN_WALL_POINTS]):
        ring = wall.compress(wall[:, 2] > rim.height_m - LEVEL_M, 0)
        dropped = ring[:: len(ring) // 100 + 1, None].repeat(len(unseen_m), 1)
        dropped[..., 2] = unseen_m
        guesses.append(dropped.reshape(-1, 3))
    return np.concatenate(guesses)


def _center_from_front(front: Array, height_m: float) -> Array:
    """Of the circle through a front's ends and its tip, which a cylinder and a box both share."""
    right, left = front[np.argmin(front[:, 1])], front[np.argmax(front[:, 1])]
    middle, half_m = (right + left) / 2, math.dist(right, left) / 2 + 1e-6
    along = (left - right) / (2 * half_m)
    back = along[::-1] * (1, -1)
    tip = front[np.argmin(front @ back)] - middle
    behind_m = (half_m**2 - tip @ tip) / (2 * max(-tip @ back, 1e-6))
    # One flat face says nothing of the depth, which is then taken to equal the shorter side.
    return middle + back * (min(max(behind_m, 0), half_m, height_m / 2) + 0.002)


def _turned(points: Array, x: float, y: float) -> Array:
    """By half a turn about the upright axis through (x, y)."""
    return points * (-1, -1, 1) + (2 * x, 2 * y, 0)


@kernel
def _mirror_about_ridges(points: Array, strips: Array, count: int) -> Array:
    """Cut the points into strips that run away from the camera, and mirror each strip's front
    about its highest place, the ridge.

    That is exact for boxes, balls and cylinders, standing or lying, at any yaw.
    """
    top, far = np.empty(count), np.empty(count)
    ridge_start, ridge_end = np.empty(count), np.empty(count)
    for strip in range(count):
        top[strip] = far[strip] = ridge_end[strip] = -np.inf
        ridge_start[strip] = np.inf
    for n in range(len(points)):
        strip, x = strips[n], points[n, 0]
        top[strip] = max(top[strip], points[n, 2])
        far[strip] = max(far[strip], x)
    for n in range(len(points)):
        strip, x = strips[n], points[n, 0]
        if points[n, 2] > top[strip] - RIDGE_M:
            ridge_start[strip] = min(ridge_start[strip], x)
            ridge_end[strip] = max(ridge_end[strip], x)
    mirrored, found = np.empty((len(points), 3)), 0
    for n in range(len(points)):
        strip, y, z = strips[n], points[n, 1], points[n, 2]
        x = ridge_start[strip] + ridge_end[strip] + LOST_EDGE_M - points[n, 0]
        # An upright face is left out: its mirror image would only be noise.
        rises = ridge_start[strip] - points[n, 0] > 0.004
        hidden_m = 1.2 * (top[strip] - z)
        if rises and far[strip] < x < far[strip] + hidden_m:
            mirrored[found, 0], mirrored[found, 1], mirrored[found, 2] = x, y, z
            found += 1
    return mirrored[:found]
