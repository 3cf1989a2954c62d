"""Comparing an object in full view with the same object when its grasp was planned."""

import math

import numpy as np

from affordance_ros.geometry.rigid import transform_points
from affordance_ros.types.basic import Array
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.semantics import PART_NAMES

SAME_SIZE_M, SHIFT_M = 0.02, 0.006
STILL_M = 0.01
NEAREST_POINTS = 12
OTHER_HUE = 0.15
"""Between the shares of red, green and blue, which a shadow leaves as they are."""


def has_same_size(then: ObjectResult, now: ObjectResult) -> bool:
    """If not, a hand may have joined its outline."""
    before, after = then.grasps.bounds, now.grasps.bounds
    return bool(before and after and math.dist(before.size_m, after.size_m) < SAME_SIZE_M)


def has_shifted(then: ObjectResult, now: ObjectResult, now_from_then: Array) -> bool:
    """Only a camera that stands still can tell: from elsewhere, the box differs anyway."""
    before, after = then.grasps.bounds, now.grasps.bounds
    if not (before and after and _stands_still(now_from_then) and has_same_size(then, now)):
        return False
    center = transform_points(now_from_then, np.array(before.center))
    return math.dist(center, after.center) > SHIFT_M


def is_on_working_end(item: ObjectResult, point: Array) -> bool:
    if item.parts is None or not len(item.parts.points):
        return False
    nearest = np.argsort(((item.parts.points - point) ** 2).sum(1))[:NEAREST_POINTS]
    return PART_NAMES[item.parts.scores[nearest].sum(0).argmax()] == "working_end"


def is_another(then: ObjectResult, stranger: ObjectResult, now_from_then: Array) -> bool:
    """For what stands in its place under another id. A new viewpoint alone can change the id."""
    if _stands_still(now_from_then):
        return True
    if then.colors is None or stranger.colors is None:
        return False
    before, after = (np.median(own, axis=0) + 20 for own in (then.colors, stranger.colors))
    return math.dist(before / before.sum(), after / after.sum()) > OTHER_HUE


def _stands_still(now_from_then: Array) -> bool:
    return bool(np.abs(now_from_then - np.eye(4)).max() < STILL_M)
