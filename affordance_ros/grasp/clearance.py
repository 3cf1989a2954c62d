"""Whether the hand at one pose clears the support, other things, unseen space and people."""

import math

import numpy as np
from numpy import float32 as f32

from affordance_ros.geometry.jit import inner, kernel, vectorised
from affordance_ros.geometry.voxels import voxel_at
from affordance_ros.grasp.hand_model import (
    FINGER,
    OBSTACLE_GAP_M,
    PART,
    TOLERANCE_M,
    HandShape,
    Samples,
)
from affordance_ros.grasp.poses import ACROSS, APPROACH, CLOSING, ORIGIN, to_hand
from affordance_ros.grasp.surroundings import SUPPORT_NOISE_M, Surroundings
from affordance_ros.grasp.view import clamp, project
from affordance_ros.types.basic import Array

FILTERS = ("support", "collision", "too_wide", "no_room", "near_person")
SUPPORT, COLLISION, TOO_WIDE, NO_ROOM, NEAR_PERSON = range(len(FILTERS))
CLEAR = -1
"""A verdict is this, or the filter that removes the pose."""

TIP_GAP_M = 0.002
PALM_GAP_M = 0.004
EDGE_GAP_M = 0.002
"""An outline ends somewhere in its last pixel, which is about this wide."""
PERSON_GAP_M = 0.03
SKIN_M = 0.012
"""So far behind the target's surface is taken to be inside it, and not in its shadow."""
STRAY_SAMPLES = 3
HIDDEN_M = 0.02
"""From this far behind a surface, earlier views tell more than the present one."""


@inner
def verdict_on(
    pose: Array,
    half_opening: float,
    hand: HandShape,
    samples: Samples,
    around: Surroundings,
    standing: bool,
) -> int:
    """The one test of a pose. A `standing` grasp has some tolerance. A new one must also pass
    without it, so it always stands on the frame that it was planned on."""
    slack_m = TOLERANCE_M if standing else 0.0
    person_gap_m = PERSON_GAP_M + max(-hand.tip, 0.0)  # A cup's soft lip counts too.
    if within(pose, hand.opening, hand, around.body_points, person_gap_m - slack_m):
        return NEAR_PERSON
    collides = (
        within(pose, half_opening, hand, around.edge_points, EDGE_GAP_M - slack_m)
        or (not standing and blocked(pose, half_opening, samples.surface, around, False))
        or blocked(pose, half_opening, samples.inside, around, False)
        or _touches_target(pose, half_opening, samples.inside, around)
    )
    return COLLISION if collides else CLEAR


@kernel
def stay_clear(
    poses: Array, openings_m: Array, hand: HandShape, samples: Samples, around: Surroundings
) -> Array:
    clear = np.empty(len(poses), np.bool_)
    for n in range(len(poses)):
        clear[n] = (
            verdict_on(poses[n], openings_m[n] / 2, hand, samples, around, np.bool_(True)) == CLEAR
        )
    return clear


@inner
def retreat_from_support(pose: Array, half_opening: float, hand: HandShape) -> float:
    """How far back along the approach the hand must move to clear the support."""
    x, y, down = abs(pose[ACROSS, 2]), abs(pose[CLOSING, 2]), -pose[APPROACH, 2]
    finger = x * hand.finger_x + y * (half_opening + hand.finger_thickness) + down * hand.tip
    palm = x * hand.palm_x + y * hand.palm_y - down * hand.reach
    lacking = max(finger + TIP_GAP_M, palm + PALM_GAP_M) - pose[ORIGIN, 2]
    return max(lacking, 0.0) / max(down, 1e-6)


@vectorised
def within(pose: Array, half_opening: float, hand: HandShape, points: Array, gap: float) -> bool:
    """Whether a point is within `gap` of the hand on its way in, or between its fingers."""
    back, tip = f32(-hand.reach - hand.palm_length - hand.approach - gap), f32(hand.tip + gap)
    finger_x, finger_y = f32(hand.finger_x + gap), f32(half_opening + hand.finger_thickness + gap)
    palm_x, palm_y, palm_z = f32(hand.palm_x + gap), f32(hand.palm_y + gap), f32(gap - hand.reach)
    within = False
    for n in range(points.shape[1]):
        x, y, z = to_hand(points, pose, n)
        at_fingers = (abs(x) < finger_x) & (abs(y) < finger_y) & (z < tip)
        at_palm = (abs(x) < palm_x) & (abs(y) < palm_y) & (z < palm_z)
        within |= (z > back) & (at_fingers | at_palm)
    return within


@vectorised
def blocked(
    pose: Array, half_opening: float, samples: Array, around: Surroundings, but_target: bool
) -> bool:
    """Whether the hand enters space not seen to be free. Fingers may be in the target's shadow.

    With `but_target`, the whole hand ignores the target.
    """
    height, width = around.depth_m.shape
    for n in range(len(samples)):
        part, (x, y, z) = samples[n, PART], _on_hand(pose, half_opening, samples, n)
        v, u, depth_m = project(around.projection, x, y, z)
        if not (0 <= u < width and 0 <= v < height):
            if _seen_free(around, x, y, z):
                continue
            if part == FINGER:
                return True
            v, u = clamp(v, height), clamp(u, width)
        surface = around.depth_m[v, u]
        if surface > depth_m + OBSTACLE_GAP_M:
            continue
        if around.owner[v, u] == around.label and (but_target or part == FINGER):
            continue
        # The support's plane is more exact than its pixels, and has been tested already.
        rise = (z - around.camera_height_m) * surface / depth_m
        if around.supported and abs(rise + around.camera_height_m) < SUPPORT_NOISE_M:
            continue
        if not (depth_m > surface + HIDDEN_M and _seen_free(around, x, y, z)):
            return True
    return False


@inner
def _touches_target(pose: Array, half_opening: float, samples: Array, around: Surroundings) -> bool:
    """Whether a finger is at the target's surface. A small newcomer may be taken for part of it."""
    height, width = around.depth_m.shape
    touches = 0
    for n in range(len(samples)):
        if samples[n, PART] == FINGER:
            x, y, z = _on_hand(pose, half_opening, samples, n)
            v, u, depth_m = project(around.projection, x, y, z)
            at = clamp(v, height), clamp(u, width)
            own = around.owner[at] == around.label
            touches += own and 0 < depth_m - around.depth_m[at] < SKIN_M
    return touches > STRAY_SAMPLES


@inner
def _seen_free(around: Surroundings, x: float, y: float, z: float) -> bool:
    m = around.map_from_level
    tick = voxel_at(
        around.voxels,
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3],
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3],
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3],
    )
    return tick >= around.free_from_tick


@vectorised
def _on_hand(
    pose: Array, half_opening: float, samples: Array, n: int
) -> tuple[float, float, float]:
    a, b, c = samples[n, 0], samples[n, 1], samples[n, 2]
    b += math.copysign(half_opening if samples[n, PART] == FINGER else 0.0, b)
    return (
        pose[ORIGIN, 0] + a * pose[ACROSS, 0] + b * pose[CLOSING, 0] + c * pose[APPROACH, 0],
        pose[ORIGIN, 1] + a * pose[ACROSS, 1] + b * pose[CLOSING, 1] + c * pose[APPROACH, 1],
        pose[ORIGIN, 2] + a * pose[ACROSS, 2] + b * pose[CLOSING, 2] + c * pose[APPROACH, 2],
    )
