"""Adjusting a pose so that the palm clears the target and the support, and the fingers open."""

from typing import Any

import numpy as np
from numpy import float32 as f32

from affordance_ros.geometry.jit import inner, vectorised
from affordance_ros.grasp.clearance import (
    CLEAR,
    COLLISION,
    NO_ROOM,
    PALM_GAP_M,
    TIP_GAP_M,
    TOO_WIDE,
    retreat_from_support,
    verdict_on,
)
from affordance_ros.grasp.hand_model import HandShape, Samples
from affordance_ros.grasp.poses import APPROACH, CLOSING, move, to_hand
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.types.basic import Array

MAX_RETREAT_M = 0.012
FINGER_GAPS_M = (0.016, 0.009, 0.004)
"""Between each open finger and the object; the widest that is clear is used."""
UM = 1_000_000


@inner
def back_off_support(pose: Array, half_opening: float, hand: HandShape) -> bool:
    """Back the hand off the support, if the fingertips then still reach the contacts."""
    retreat = retreat_from_support(pose, half_opening, hand)
    move(pose, APPROACH, -retreat)
    return retreat <= hand.tip + 2 * TIP_GAP_M


@vectorised
def retreat_from_target(pose: Array, shell: Array, hand: HandShape) -> float:
    """How far back along the approach the palm must move to clear these points."""
    palm_x, palm_y = f32(hand.palm_x + PALM_GAP_M), f32(hand.palm_y + PALM_GAP_M)
    behind = np.int32(UM)
    for n in range(shell.shape[1]):
        x, y, z = to_hand(shell, pose, n)
        behind = _least(behind, z, (abs(x) < palm_x) & (abs(y) < palm_y))
    return max(PALM_GAP_M - hand.reach - behind / UM, 0.0)


@vectorised
def centre_on_target(
    pose: Array, width: float, shell: Array, hand: HandShape
) -> tuple[int, float, float]:
    """Back the palm off the target and centre the fingers on what lies between them.

    Gives the verdict, the true width, and the widest gap that the target leaves each finger.
    """
    palm_y = f32(hand.palm_y + PALM_GAP_M)
    retreat = retreat_from_target(pose, shell, hand)
    if retreat > MAX_RETREAT_M:
        return NO_ROOM, 0.0, 0.0
    pad_x, tip = f32(hand.finger_x + 0.001), f32(hand.tip - retreat + 0.001)
    limit = f32(width / 2 + 0.009)
    # The least y and -y of what is gripped, and of what lies outside.
    low = high = before = after = nearest = np.int32(UM)
    for n in range(shell.shape[1]):
        x, y, z = to_hand(shell, pose, n)
        at_pads = (abs(x) < pad_x) & (abs(y) < palm_y) & (z <= tip)
        gripped = at_pads & (abs(y) <= limit)
        low, high = _least(low, y, gripped), _least(high, -y, gripped)
        before = _least(before, -y, at_pads & (y < -limit))
        after = _least(after, y, at_pads & (y > limit))
        nearest = _least(nearest, z, gripped)
    span = -(low + high) / UM
    gap = min(low + before, after + high) / UM - hand.finger_thickness - 0.001
    if nearest / UM > tip - 0.0015 or gap < FINGER_GAPS_M[-1]:
        return NO_ROOM, 0.0, 0.0
    if span > 2 * hand.opening - 0.001:
        return TOO_WIDE, 0.0, 0.0
    move(pose, CLOSING, (low - high) / (2 * UM))
    move(pose, APPROACH, -retreat)
    return CLEAR, max(span, 0.002), gap


@inner
def widest_opening(
    pose: Array, width: float, room: float, hand: HandShape, samples: Samples, around: Surroundings
) -> tuple[int, float]:
    """The verdict, and the widest opening with which the hand gets there."""
    for gap in FINGER_GAPS_M:
        half = min(width / 2 + min(gap, room), hand.opening)
        if around.supported and retreat_from_support(pose, half, hand) > TIP_GAP_M / 2:
            continue
        verdict = verdict_on(pose, half, hand, samples, around, np.bool_(False))
        if verdict != COLLISION:
            return verdict, 2 * half
    return COLLISION, 0.0


@vectorised
def _least(least_um: Any, value_m: Any, counts: Any) -> Any:
    """A step of a masked minimum, in whole micrometres: LLVM does not vectorise that of floats."""
    return min(least_um, np.int32((value_m if counts else f32(1)) * f32(UM)))
