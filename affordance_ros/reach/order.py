"""What rests on or lies in what, and so which object to take first."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.grasp.view import IMAGE_UP
from affordance_ros.reach.grasp_filter import PRISM
from affordance_ros.types.basic import Array
from affordance_ros.types.reach import Relation
from affordance_ros.types.result import ObjectResult, Result

SAMPLES = 250
SECTORS, SURROUNDING = 8, 6
NOISE_M = 0.005
RESTING_M = 0.015
LEAST_OVER_SHARE = 0.15
MAX_CAP_M = 0.05
MERIT_PER_M = (1.0, 0.5, 1.0)
"""For length, width and height. A large object hides others, is in the way of the hand, and needs
the most room where it is put, so it goes early."""
OVERTOPPED = 0.3
"""Off the merit of what touches something higher, which may lie on a part that it hides."""
DIRECTIONS = PRISM[:-2, :2]


@dataclass(frozen=True, eq=False)
class _Outline:
    item: ObjectResult
    index: int
    points: Array
    """(n, 3) with z up, the lowest first."""
    extents_m: Array
    """How far it reaches in each of the DIRECTIONS."""
    support_m: float

    def covers(self, points: Array) -> Array:
        return (points[:, :2] @ DIRECTIONS.T < self.extents_m).all(1)

    @property
    def widths_m(self) -> Array:
        return self.extents_m + np.roll(self.extents_m, len(DIRECTIONS) // 2)


def surface_of(item: ObjectResult) -> Array:
    return np.asarray(item.segment.points if item.shape is None else item.shape, float)


def find_relations(result: Result) -> tuple[Relation, ...]:
    axes, outlines = level_axes(result.up or IMAGE_UP), []
    for item in result.objects:
        if len(points := surface_of(item)) >= 10:
            points, support = points[:: len(points) // SAMPLES + 1], item.segment.support
            level = points @ axes.T
            support_m = level[0, 2] - height_above(support, points[0]) if support else -math.inf
            extents_m = (level[:, :2] @ DIRECTIONS.T).max(0)
            index = result.segmentation.segments.index(item.segment)
            level = level[np.argsort(level[:, 2])]
            outlines.append(_Outline(item, index, level, extents_m, float(support_m)))
    found: list[Relation] = []
    for upper, lower in permutations(outlines, 2):
        apart = (upper.extents_m + np.roll(lower.extents_m, len(DIRECTIONS) // 2) < 0).any()
        if apart or any((own.first, own.second) == (lower.item.id, upper.item.id) for own in found):
            continue
        if relation := _relation(upper, lower):
            found.append(relation)
    return tuple(found)


def _relation(upper: _Outline, lower: _Outline) -> Relation | None:
    ids, foot = (upper.item.id, lower.item.id), upper.points[len(upper.points) // 30 :]
    foot = foot[: len(foot) // 3]
    if lower.covers(foot).mean() > 0.8 and not _is_cap(upper, lower):
        center, low_m = foot.mean(0), foot[0, 2]
        if surrounds(lower.points[lower.points[:, 2] > low_m + NOISE_M], center):
            return Relation(ids[0], "lies_in", ids[1])
        # From above, the underside of a ball is hidden.
        under = lower.points[lower.points[:, 2] > low_m - RESTING_M - upper.widths_m.min() / 2]
        if surrounds(under, center) and np.median(under[:, 2]) < center[2]:
            return Relation(ids[0], "rests_on", ids[1])
    over = upper.points[lower.covers(upper.points)]
    touches = lower.index in upper.item.segment.touching
    if not touches or len(over) < LEAST_OVER_SHARE * len(upper.points) or _is_cap(upper, lower):
        return None
    nearest = ((over[:, None, :2] - lower.points[:, :2]) ** 2).sum(2).argmin(1)
    rises_m = np.sort(over[:, 2] - lower.points[nearest, 2])
    raised = over[0, 2] > upper.support_m + 2 * NOISE_M
    if raised and rises_m[len(rises_m) // 10] > -NOISE_M and rises_m[len(rises_m) // 2] > NOISE_M:
        return Relation(ids[0], "rests_on", ids[1])
    return None


def surrounds(points: Array, center: Array) -> bool:
    """Seen from above, the points lie on most sides of the centre."""
    x, y = (points[:, :2] - center[:2]).T
    return len(np.unique(np.arctan2(y, x) // (2 * np.pi / SECTORS))) >= SURROUNDING


def _is_cap(upper: _Outline, lower: _Outline) -> bool:
    """A small thing on top of a slim one is taken for its cap, which comes along with it."""
    slim = np.ptp(lower.points[:, 2]) > 1.5 * lower.widths_m.min()
    on_top = upper.points[0, 2] > lower.points[-1, 2] - RESTING_M
    return bool(slim and on_top and upper.widths_m.max() < MAX_CAP_M)


def above(relations: Sequence[Relation], object_id: int) -> tuple[Relation, ...]:
    """All that must go before an object, the topmost first."""
    found, waiting = list[Relation](), [object_id]
    for lower in waiting:
        own = [one for one in relations if one.second == lower and one.first not in waiting]
        found += own
        waiting += [one.first for one in own]
    return tuple(found[::-1])


def in_order(
    objects: Iterable[ObjectResult], result: Result, relations: Sequence[Relation]
) -> list[ObjectResult]:
    """Those that carry nothing come first; of them, the large ones that have a good grasp."""
    segments, up = result.segmentation.segments, np.array(result.up or IMAGE_UP, np.float32)
    tops_m = [(own.points[::8] @ up).max(initial=-np.inf) for own in segments]

    def rank(item: ObjectResult) -> tuple[int, bool, float]:
        grasps, top_m = item.grasps, tops_m[segments.index(item.segment)]
        score = grasps.items[0].score if grasps.items else 0.0
        bulk = float(np.dot(MERIT_PER_M, grasps.bounds.size_m)) if grasps.bounds else 0.0
        overtopped = any(tops_m[other] > top_m + RESTING_M for other in item.segment.touching)
        return len(above(relations, item.id)), not score, OVERTOPPED * overtopped - score - bulk

    return sorted(objects, key=rank)
