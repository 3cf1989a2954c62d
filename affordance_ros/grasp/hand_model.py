"""A hand's collision model: its boxes, and points on them."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.types.basic import Array

FINGER, PALM = range(2)
PART = 3
"""Samples are rows of x, y, z and the part. The palm includes what it sweeps on the way in."""

OBSTACLE_GAP_M = 0.003
TOLERANCE_M = 0.004
"""A standing grasp is checked with a hand this much smaller, so that depth noise ends none."""
ROOMY_M = 0.005
LIP_M = 0.006
"""This much of a suction cup is soft, and may touch what lies beside its place."""
CUP_M = 0.02


class HandShape(NamedTuple):
    """In metres. The opening and the sizes along x and y are halves."""

    opening: float
    finger_x: float
    finger_thickness: float
    tip: float
    reach: float
    palm_x: float
    palm_y: float
    palm_length: float
    approach: float


class Samples(NamedTuple):
    """On the closed hand."""

    surface: Array
    inside: Array
    """On a hand that is smaller by the tolerance."""
    roomy: Array
    """On a larger one."""


def shape_of(hand: Hand) -> HandShape:
    """A suction cup's tube is two fingers that stay closed, and end short of the surface."""
    (_, finger), *_, (_, (palm_x, palm_y, palm_length)) = hand.boxes(0.0)
    if isinstance(hand, Suction):
        opening, thickness, tip = 0.0, finger[1] / 2, -LIP_M
    else:
        opening, thickness, tip = hand.max_opening_m / 2, finger[1], hand.finger.tip_m
    return HandShape(
        opening=opening,
        finger_x=finger[0] / 2,
        finger_thickness=thickness,
        tip=tip,
        reach=hand.reach_m,
        palm_x=palm_x / 2,
        palm_y=max(palm_y / 2, opening + thickness),
        palm_length=palm_length,
        approach=hand.approach_m,
    )


@lru_cache(maxsize=16)
def samples_of(shape: HandShape) -> Samples:
    surface, inside, roomy = (_samples(shape, inset_m) for inset_m in (0, TOLERANCE_M, -ROOMY_M))
    if not shape.opening:
        # Nothing may lie under a cup's lip, even if it is taken for part of the object.
        lip = shape.finger_x * np.outer((1, 0.5), np.exp(2j * np.pi * np.arange(12) / 12)).ravel()
        over = np.full((len(lip), 2), (-LIP_M - TOLERANCE_M, PALM))
        inside = np.concatenate([inside, np.column_stack([lip.real, lip.imag, over])])
    return Samples(surface, inside, roomy)


def _samples(shape: HandShape, inset_m: float) -> Array:
    def box(x: float, y: tuple[float, float], z: tuple[float, float], step: float) -> Array:
        spans = [(a, b, min(inset_m, (b - a) / 2)) for a, b in ((-x, x), y, z)]
        axes = [np.linspace(a + by, b - by, math.ceil((b - a) / step) + 1) for a, b, by in spans]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)
        return grid[((grid == grid.min(0)) | (grid == grid.max(0))).any(1)]

    gap, back = OBSTACLE_GAP_M, -shape.reach - shape.palm_length
    across = (-shape.palm_y - gap, shape.palm_y + gap)
    finger = box(shape.finger_x, (1e-4, shape.finger_thickness), (-shape.reach, shape.tip), 0.008)
    parts = (
        (FINGER, np.concatenate([finger, finger * (1, -1, 1)])),
        (PALM, box(shape.palm_x + gap, across, (back, -shape.reach + gap), 0.014)),
        (PALM, box(shape.palm_x, across, (back - shape.approach, back), 0.024)),
    )
    rows = np.concatenate([np.insert(points, PART, part, axis=1) for part, points in parts])
    if not shape.opening:  # A cup's long tube may leave the image, as a palm may.
        rows[(rows[:, PART] == FINGER) & (rows[:, 2] < -CUP_M), PART] = PALM
    # In a scattered order, a collision shows within the first few samples.
    return rows[np.argsort(np.arange(len(rows)) * 0.618034 % 1)]
