"""Where on a floor a load can stand, the best place first."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.planes import height_above
from affordance_ros.geometry.rigid import matrix_from_xyzw, pose_from_rpy
from affordance_ros.place.floors import BESIDE_M, CELL_M
from affordance_ros.place.height_map import HeightMap
from affordance_ros.reach import hulls
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.place import PlaceRequest

ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
DROP_M = 0.003
"""The load is let go this far above the floor, so that it is never pressed into it."""
FLAT_M, FLAT_PER_M2 = 0.006, 0.004
ROOMY_M = 0.03
APART_CELLS = 4
MAX_CANDIDATES = 600


class ArmPlace(NamedTuple):
    base: Array
    span_m: float
    held: Array | None
    """The pose of the load's box, if the hand holds it upright."""


def candidate_poses(
    area: HeightMap,
    request: PlaceRequest,
    arm: ArmPlace | None,
    gap_m: float,
    removed: Counter[str],
) -> Iterator[tuple[Array, float]]:
    """Distinct poses of the load's box, with their scores. The box only turns about the vertical,
    so the load stands as it stood."""
    maps = [
        _for_angle(area, request, angle, gap_m, removed) for angle in ANGLES[: len(ANGLES) // 2]
    ]
    scores, rests_m = (np.array([own[column] for own in maps] * 2) for column in (0, 1))
    if arm:
        scores *= _suits_arm(area, request.load.box, *arm)
    turns = [_turned(area, angle) for angle in ANGLES]
    for count in range(MAX_CANDIDATES):
        n, i, j = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if not (score := round(float(scores[n, i, j]), 4)):
            return
        pose = np.eye(4)
        pose[:3, :3] = turns[n]
        height_m = rests_m[n, i, j] + DROP_M + request.load.box.size_m[2] / 2
        pose[:3, 3] = area.centres[i, j] + height_m * area.floor.axes[2]
        yield pose, score
        apart = APART_CELLS + count // 100  # The longer it takes, the wider the search.
        scores[n, max(i - apart + 1, 0) : i + apart, max(j - apart + 1, 0) : j + apart] = 0


def _turned(area: HeightMap, angle: float) -> Array:
    return area.floor.axes.T @ pose_from_rpy((0, 0, 0), (0, 0, angle))[:3, :3]


def _suits_arm(
    area: HeightMap, box: OrientedBox, base: Array, span_m: float, held: Array | None
) -> Array:
    """A factor for each angle and cell. An arm does best near its base, and at the angle to which
    turning about the base brings the load. Without a held load, the hand should point outwards."""
    axes = area.floor.axes
    outward, (x, y, _) = (area.centres - base) @ axes.T, matrix_from_xyzw(box.orientation_xyzw)[2]
    best, slant = -math.atan2(y, x), math.hypot(x, y)
    if held is not None:
        (a, b, _), (c, d, _) = axes @ held[:3, 0], axes @ (held[:3, 3] - base)
        best = math.atan2(b, a) - math.atan2(d, c)
    aside = ANGLES[:, None, None] - np.arctan2(outward[..., 1], outward[..., 0]) - best
    share = np.linalg.norm(outward, axis=-1) / span_m
    merit = (1 - (0.02 + 0.2 * slant) * (1 - np.cos(aside))) * (1.55 - share).clip(0.5, 1)
    return merit * np.where(share < 1, 1, 0.01)


def _for_angle(
    area: HeightMap, request: PlaceRequest, angle: float, gap_m: float, removed: Counter[str]
) -> tuple[Array, Array]:
    """With the load's middle over each cell: the score, or 0, and the height that it rests at."""
    load, floor, heights_m = request.load, area.floor, area.heights_m
    base, around = (_footprint(load.box, angle, own) for own in (0.0, gap_m))

    def all_under(cells: Array, kernel: Array = base) -> Array:
        return cv2.erode(cells.view(np.uint8), kernel, borderValue=(0,)).view(bool)

    flat_m = FLAT_M + FLAT_PER_M2 * (area.centres**2).sum(-1)
    rests_m, level = cv2.dilate(heights_m, base), np.abs(heights_m) < flat_m
    bare = (heights_m < flat_m) & ~area.taken
    fits = all_under(area.allowed & (level | ~area.seen)) & all_under(bare, around)
    merit, off = np.ones(area.shape), np.abs((area.cells + 0.5) / area.shape - 0.5)
    if floor.container and not load.spills:
        # A hollow that is not flat still holds a load whose base is well below the rim.
        rim_m = max(height_above(floor.plane, hulls.box_corners(floor.container)).max(), CELL_M)
        sunk = (
            all_under(area.allowed & ~area.taken)
            & (rests_m < rim_m / 2)
            & level
            & (off.max(-1) < 0.25)
        )
        merit, fits = np.where(fits, 1.0, 0.6 - rests_m / rim_m), fits | sunk
    if floor.neighbour:
        gaps_m = _gaps_m(area, floor.neighbour, load.box, angle)
        fits &= (gaps_m > 0) & (gaps_m < BESIDE_M)
        merit *= 1 - 0.6 * gaps_m / BESIDE_M
    elif request.region or floor.container:  # Packing it snugly leaves room for what comes next.
        rim = _footprint(load.box, angle, gap_m + ROOMY_M).astype(np.float32)
        free = (area.allowed & bare).astype(np.float32)
        open_share = cv2.filter2D(free, -1, rim, borderType=cv2.BORDER_CONSTANT) - around.sum()
        open_share /= rim.sum() - around.sum()
        merit *= 0.85 - 0.5 * open_share.clip(0, 1) + 0.15 * off.sum(-1)
    else:
        room_m = cv2.distanceTransform(fits.view(np.uint8), cv2.DIST_L2, 3) * CELL_M
        merit *= (1 - 0.3 * off.sum(-1)) * (0.7 + 0.3 * np.minimum(room_m / ROOMY_M, 1))
    seen = fits & all_under(area.seen)
    away = seen & all_under(~area.near_person)
    removed["no_room"] += int(np.count_nonzero(area.allowed & ~fits))
    removed["not_seen"] += int(np.count_nonzero(fits & ~seen))
    removed["near_person"] += int(np.count_nonzero(seen & ~away))
    return np.where(away, merit, 0).clip(0, 1), rests_m


def _gaps_m(area: HeightMap, neighbour: OrientedBox, load: OrientedBox, angle: float) -> Array:
    """Between the two boxes, with the load's middle over each cell."""
    turned = _turned(area, angle)
    sums = hulls.box_corners(neighbour)[:, None] + (hulls.CORNERS * load.size_m) @ turned.T
    sides = np.concatenate([matrix_from_xyzw(neighbour.orientation_xyzw).T[:2], turned.T[:2]])
    both = hulls.hull_along(sums.reshape(-1, 3), np.concatenate([sides, -sides]))
    return -hulls.depth_in(both, area.centres.reshape(-1, 3)).reshape(area.shape)


def _footprint(box: OrientedBox, angle: float, gap_m: float) -> Array:
    """uint8: the cells that the box covers, with its middle over the middle one."""
    half_m = np.divide(box.size_m[:2], 2) + gap_m + CELL_M / 2
    reach = math.ceil(math.hypot(*half_m) / CELL_M)
    x, y = (np.indices((2 * reach + 1,) * 2) - reach) * CELL_M
    cosine, sine = math.cos(angle), math.sin(angle)
    along, across = np.abs(x * cosine + y * sine), np.abs(y * cosine - x * sine)
    return ((along <= half_m[0]) & (across <= half_m[1])).astype(np.uint8)
