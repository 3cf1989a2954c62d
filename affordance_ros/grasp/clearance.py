"""Whether the hand at one pose clears the target, the support, the rest and people.

A pose is 4x3, in the level frame: the hand's x, y, z and origin in its rows.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.obstacles import Obstacles
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array

FILTERS = ("support", "collision", "too_wide", "no_room", "near_person")
SUPPORT, COLLISION, TOO_WIDE, NO_ROOM, NEAR_PERSON = range(len(FILTERS))
CLEAR = -1
FINGER, PALM, PATH = range(3)

TIP_GAP_M = 0.002
TIP_ZONE_M = 0.009
PALM_GAP_M = 0.004
OBSTACLE_GAP_M = 0.003
PERSON_GAP_M = 0.03
MAX_RETREAT_M = 0.012
FINGER_GAPS_M = (0.016, 0.009, 0.004)
"""Between each open finger and the object; the widest that is clear is used."""
SUPPORT_NOISE_M = 0.007


class HandShape(NamedTuple):
    """Halves of the hand's sizes along x and y, and its reach along z."""

    opening: float
    finger_x: float
    finger_thickness: float
    tip: float
    reach: float
    palm_x: float
    palm_y: float
    palm_length: float
    approach: float


class Surroundings(NamedTuple):
    """The obstacle map, and how the level frame and the target lie in it."""

    depth_m: Array
    owner: Array
    pinhole: Array
    level_from_camera: Array
    camera_height_m: float
    supported: bool
    label: int
    body_points: Array
    edge_points: Array
    """In the level frame, as are the body points. Those of the target are left out."""


def surroundings(obstacles: Obstacles, view: View, solid: Solid) -> Surroundings:
    edges = view.from_camera(obstacles.edge_points)
    matters = obstacles.edge_owners != view.label
    matters &= np.hypot(*(edges[:, :2] - solid.centroid[:2]).T) < 0.35 + solid.box_size_m[0] / 2
    if view.supported:
        matters &= edges[:, 2] > SUPPORT_NOISE_M
    return Surroundings(
        *(obstacles.depth_m, obstacles.owner, obstacles.pinhole, view.level_from_camera),
        *(float(view.camera_height_m), view.supported, view.label),
        *(view.from_camera(obstacles.body_points), edges.compress(matters, 0)),
    )


def shape_of(hand: Hand) -> HandShape:
    finger, (x, y, z) = hand.finger, hand.palm.size_m
    half_opening = hand.max_opening_m / 2
    return HandShape(
        *(half_opening, finger.width_m / 2, finger.thickness_m, finger.tip_m, hand.reach_m),
        *(x / 2, max(y / 2, half_opening + finger.thickness_m), z, hand.approach_m),
    )


@lru_cache(maxsize=16)
def surface_samples(shape: HandShape) -> Array:
    """Rows of (x, y, z, part) on the closed hand and on what its palm sweeps on the way in."""

    def box(x: float, y: tuple[float, float], z: tuple[float, float], step: float) -> Array:
        spans = ((-x, x), y, z)
        axes = [np.linspace(a, b, math.ceil((b - a) / step) + 1) for a, b in spans]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)
        return grid[((grid == grid.min(0)) | (grid == grid.max(0))).any(1)]

    gap, back = OBSTACLE_GAP_M, -shape.reach - shape.palm_length
    across = (-shape.palm_y - gap, shape.palm_y + gap)
    finger = box(shape.finger_x, (1e-4, shape.finger_thickness), (-shape.reach, shape.tip), 0.008)
    parts = (
        (FINGER, np.concatenate([finger, finger * (1, -1, 1)])),
        (PALM, box(shape.palm_x + gap, across, (back, -shape.reach + gap), 0.014)),
        (PATH, box(shape.palm_x, across, (back - shape.approach, back), 0.024)),
    )
    rows = np.concatenate([np.insert(points, 3, part, axis=1) for part, points in parts])
    # In a scattered order, a collision shows within the first few samples.
    return rows[np.argsort(np.arange(len(rows)) * 0.618034 % 1)]


@njit(cache=True, nogil=True, fastmath=True)
def blocked(
    pose: Array, half_opening: float, samples: Array, around: Surroundings, rough: np.bool_
) -> bool:
    """Whether the hand enters space not seen to be free. Fingers may be in the target's shadow.

    A `rough` test ignores the target.
    """
    rotation, (fx, fy, cx, cy) = around.level_from_camera, around.pinhole
    seen = np.empty((4, 3))
    for row in range(4):
        z = pose[row, 2] - (around.camera_height_m if row == 3 else 0.0)
        for axis in range(3):
            level = pose[row, 0] * rotation[0, axis] + pose[row, 1] * rotation[1, axis]
            seen[row, axis] = level + z * rotation[2, axis]
    height, width = around.depth_m.shape
    for n in range(len(samples)):
        a, b, c, part = samples[n, 0], samples[n, 1], samples[n, 2], samples[n, 3]
        if part == FINGER:
            b += math.copysign(half_opening, b)
        x = seen[3, 0] + a * seen[0, 0] + b * seen[1, 0] + c * seen[2, 0]
        y = seen[3, 1] + a * seen[0, 1] + b * seen[1, 1] + c * seen[2, 1]
        z = max(seen[3, 2] + a * seen[0, 2] + b * seen[1, 2] + c * seen[2, 2], 1e-3)
        u, v = int(fx * x / z + cx + 0.5), int(fy * y / z + cy + 0.5)
        if not (0 <= u < width and 0 <= v < height):
            if part == FINGER:
                return True
            u, v = min(max(u, 0), width - 1), min(max(v, 0), height - 1)
        surface = around.depth_m[v, u]
        if surface > z + OBSTACLE_GAP_M:
            continue
        if around.owner[v, u] == around.label and (rough or part == FINGER):
            continue
        # The support's plane is more exact than its pixels, and has been tested already.
        rise = (rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * z) * surface / z
        if not (around.supported and abs(rise + around.camera_height_m) < SUPPORT_NOISE_M):
            return True
    return False


@njit(cache=True, nogil=True, fastmath=True)
def _to_hand(points: Array, pose: Array, n: int) -> tuple[float, float, float]:
    x, y, z = points[n, 0] - pose[3, 0], points[n, 1] - pose[3, 1], points[n, 2] - pose[3, 2]
    return (
        x * pose[0, 0] + y * pose[0, 1] + z * pose[0, 2],
        x * pose[1, 0] + y * pose[1, 1] + z * pose[1, 2],
        x * pose[2, 0] + y * pose[2, 1] + z * pose[2, 2],
    )


@njit(cache=True, nogil=True)
def _move(pose: Array, row: int, distance: float) -> None:
    for axis in range(3):
        pose[3, axis] += distance * pose[row, axis]


@njit(cache=True, nogil=True, fastmath=True)
def fit(
    pose: Array, width: float, shell: Array, hand: HandShape
) -> tuple[int, float, float, float]:
    """Back the palm off the target and centre the fingers on what lies between them.

    Gives the verdict, the true width, the widest gap that the target leaves each finger, and how
    firm the grip is, from 0 to 1.
    """
    between = np.empty((len(shell), 2))
    count, retreat = 0, 0.0
    for n in range(len(shell)):
        x, y, z = _to_hand(shell, pose, n)
        if abs(x) < hand.palm_x + PALM_GAP_M and abs(y) < hand.palm_y + PALM_GAP_M:
            retreat = max(retreat, PALM_GAP_M - hand.reach - z)
            if retreat > MAX_RETREAT_M:
                return NO_ROOM, 0.0, 0.0, 0.0
            if abs(x) < hand.finger_x + 0.001 and z < hand.tip + 0.001:
                between[count, 0], between[count, 1] = y, z
                count += 1
    tip, limit = hand.tip - retreat + 0.001, width / 2 + 0.009
    low, high, before, after, nearest = 1.0, -1.0, -1.0, 1.0, 1.0
    inner_low, inner_high = 1.0, -1.0
    for n in range(count):
        y, z = between[n, 0], between[n, 1]
        if z > tip:
            continue
        if y < -limit:
            before = max(before, y)
        elif y > limit:
            after = min(after, y)
        else:
            low, high, nearest = min(low, y), max(high, y), min(nearest, z)
            if z < tip - TIP_ZONE_M:
                inner_low, inner_high = min(inner_low, y), max(inner_high, y)
    gap = min(low - before, after - high) - hand.finger_thickness - 0.001
    if nearest > tip - 0.0015 or gap < FINGER_GAPS_M[-1]:
        return NO_ROOM, 0.0, 0.0, 0.0
    if high - low > 2 * hand.opening - 0.001:
        return TOO_WIDE, 0.0, 0.0, 0.0
    _move(pose, 1, (low + high) / 2)
    _move(pose, 2, -retreat)
    # Pads that meet something wider than the two contacts are on a step or a corner. Where only
    # their tips touch, the object is a wedge that squeezes out.
    wider = max(high - low - width - 0.002, 0.0)
    wedge = min(max(high - low - max(inner_high - inner_low, 0.0) - 0.003, 0.0), 0.012)
    return CLEAR, max(high - low, 0.002), gap, 1 / (1 + (wider / 0.012) ** 2 + (wedge / 0.01) ** 2)


@njit(cache=True, nogil=True)
def _within(pose: Array, half_opening: float, hand: HandShape, points: Array, gap: float) -> bool:
    """Whether a point is within `gap` of the hand on its way in, or between its fingers."""
    back = -hand.reach - hand.palm_length - hand.approach
    for n in range(len(points)):
        x, y, z = _to_hand(points, pose, n)
        x, y = abs(x) - gap, abs(y) - gap
        at_fingers = x < hand.finger_x and y < half_opening + hand.finger_thickness
        at_palm = x < hand.palm_x and y < hand.palm_y and z - gap < -hand.reach
        if back - gap < z < hand.tip + gap and (at_fingers or at_palm):
            return True
    return False


@njit(cache=True, nogil=True)
def _retreat_from_support(pose: Array, half_opening: float, hand: HandShape) -> float:
    """How far back along the approach the hand must move to clear the support."""
    x, y, down = abs(pose[0, 2]), abs(pose[1, 2]), -pose[2, 2]
    finger = x * hand.finger_x + y * (half_opening + hand.finger_thickness) + down * hand.tip
    palm = x * hand.palm_x + y * hand.palm_y - down * hand.reach
    lacking = max(finger + TIP_GAP_M, palm + PALM_GAP_M) - pose[3, 2]
    return max(lacking, 0.0) / max(down, 1e-6)


@njit(cache=True, nogil=True)
def clear_support(pose: Array, half_opening: float, hand: HandShape) -> bool:
    """Back the hand off the support, if the fingertips then still reach the contacts."""
    retreat = _retreat_from_support(pose, half_opening, hand)
    _move(pose, 2, -retreat)
    return retreat <= hand.tip + 2 * TIP_GAP_M


@njit(cache=True, nogil=True)
def clear_opening(
    pose: Array, width: float, room: float, hand: HandShape, samples: Array, around: Surroundings
) -> tuple[int, float]:
    """The verdict, and the widest opening with which the hand gets there."""
    if _within(pose, hand.opening, hand, around.body_points, PERSON_GAP_M):
        return NEAR_PERSON, 0.0
    for gap in FINGER_GAPS_M:
        half = min(width / 2 + min(gap, room), hand.opening)
        if around.supported and _retreat_from_support(pose, half, hand) > TIP_GAP_M / 2:
            continue
        if _within(pose, half, hand, around.edge_points, 0.0):
            continue
        if not blocked(pose, half, samples, around, np.bool_(False)):
            return CLEAR, 2 * half
    return COLLISION, 0.0
