"""All that an arm could hit, as points in the camera's frame: what is seen and what is known."""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.geometry.sampling import box_surface, one_per_cell
from affordance_ros.geometry.vectors import unit
from affordance_ros.geometry.voxels import VOXEL_M, occupied_points
from affordance_ros.grasp.view import DepthMap, depth_map, out_of_sight
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Plane

OBSTACLE, PERSON, SUPPORT, TARGET, GUESSED, ENCLOSED = range(6)
"""GUESSED is the hidden side of an object's box. ENCLOSED is another object's point that lies
within the target's outline, and so is not in the target's way."""
IGNORED = -10.0
"""A clearance with which nothing is touched."""
CELL_M = 0.008
BLOCK_M = 0.08
BLOCK_RADIUS_M = BLOCK_M * math.sqrt(3) / 2
SAMPLED_COLUMNS = 213
STRAY_SHARE = 0.03
SUPPORT_NOISE_M = 0.007
SUPPORT_GRID = np.argwhere(np.ones((31, 31))) * 0.02 - 0.3
GRAZING_M, BOARDS_WITHIN_M = 0.15, 1.0
BOARD_STEPS_M = 0.02 * np.arange(1, 16)
NOBODY, SOMEBODY = 0, -1
TABLE_BITS = 17


class Clearances(NamedTuple):
    """The least distance from each kind of point, in metres. A negative one allows an overlap."""

    obstacle: float = IGNORED
    person: float = IGNORED
    support: float = IGNORED
    target: float = IGNORED
    guessed: float = IGNORED
    enclosed: float = IGNORED


class Points(NamedTuple):
    points: Array
    owners: Array
    """An object's id, NOBODY for scenery, or SOMEBODY."""
    kinds: Array
    measured: int
    """How many of the points, counted from the first, come from this frame's depth."""


class Cloud(NamedTuple):
    """Points sorted into cubic blocks, so that a collision test can skip whole blocks."""

    points: Array
    owners: Array
    kinds: Array
    starts: Array
    centres: Array


def image_of(frame: Frame, result: Result) -> DepthMap:
    if (image := depth_map(frame, result.segmentation)) is None:
        raise AffordanceError("the frame has no depth; picking and placing need it")
    return image


def seen_points(frame: Frame, result: Result, center: Array, radius_m: float) -> Points:
    """This frame's surfaces within a sphere, the robot aside."""
    image, found = image_of(frame, result), result.segmentation
    ids = {item.segment: item.id for item in result.objects}
    owner_of = np.array([NOBODY, *(ids.get(own, NOBODY) for own in found.segments)])
    stride = max(round(image.depth_m.shape[1] / SAMPLED_COLUMNS), 1)
    owners = owner_of.take(image.labels[::stride, ::stride])
    if found.bodies is not None:
        owners[found.bodies[::stride, ::stride]] = SOMEBODY
    skipped = np.zeros(owners.shape, bool)
    if frame.robot is not None:
        skipped |= frame.robot[::stride, ::stride]
    points, owners = sample(image, stride, owners, skipped, np.array([*center, radius_m]))
    return Points(points, owners, np.where(owners == SOMEBODY, PERSON, OBSTACLE), len(points))


def known_points(
    frame: Frame, result: Result, center: Array, radius_m: float, in_hand: int = 0
) -> Points:
    """With the hidden sides of objects, and what earlier views showed."""
    seen, image = seen_points(frame, result, center, radius_m), image_of(frame, result)
    parts = [(_undersides(seen, result), NOBODY, OBSTACLE)]
    for item in result.objects:
        parts += [(box_surface(box), item.id, GUESSED) for box in [item.grasps.bounds] if box]
    parts += [(box_surface(item.bounds), item.id, GUESSED) for item in result.remembered]
    if result.space:
        scenery = occupied_points(result.space, center[None], radius_m)
        scenery = scenery.compress(out_of_sight(image, scenery), 0)
        for surface in result.surfaces:  # The plane is more exact than its voxels.
            heights_m = height_above(surface.plane, scenery)
            heights_m[np.abs(heights_m) > 1.5 * VOXEL_M] = 0
            scenery -= heights_m[:, None] * surface.plane.normal
        parts.append((scenery, NOBODY, OBSTACLE))
    points, sizes = np.concatenate([part[0] for part in parts]), [len(part[0]) for part in parts]
    owners, kinds = (np.repeat([part[column] for part in parts], sizes) for column in (1, 2))
    unseen = out_of_sight(image, points)
    known = joined(seen, points.compress(unseen, 0), owners[unseen], kinds[unseen])
    return without(known, known.owners == in_hand) if in_hand else known


def _undersides(seen: Points, result: Result) -> Array:
    """A board near the camera's height shows only its edge, so extend such scenery backwards."""
    if result.up is None:
        return np.empty((0, 3))
    heights_m = seen.points @ result.up
    edges = seen.points[(seen.owners == NOBODY) & (heights_m > -0.03) & (heights_m < GRAZING_M)]
    edges = edges[np.linalg.norm(edges, axis=1) < BOARDS_WITHIN_M]
    edges = edges[one_per_cell(edges, BOARD_STEPS_M[0])]
    away = unit(edges - np.outer(edges @ result.up, result.up))
    return (edges + BOARD_STEPS_M[:, None, None] * away).reshape(-1, 3)


def joined(known: Points, points: Array, owners: Array | int, kinds: Array | int) -> Points:
    return Points(
        np.concatenate([known.points, points]),
        np.concatenate([known.owners, np.broadcast_to(owners, len(points))]),
        np.concatenate([known.kinds, np.broadcast_to(kinds, len(points))]),
        known.measured,
    )


def without(known: Points, dropped: Array) -> Points:
    kept = ~dropped
    measured = np.count_nonzero(kept[: known.measured])
    return Points(known.points.compress(kept, 0), known.owners[kept], known.kinds[kept], measured)


def on_support(known: Points, image: DepthMap, plane: Plane, around: Array) -> Points:
    """Mark the support's points, and extend it under the hidden parts near `around`."""
    low = (np.abs(height_above(plane, known.points)) < SUPPORT_NOISE_M) & (known.kinds != PERSON)
    foot = around - height_above(plane, around) * np.array(plane.normal)
    grid = foot + SUPPORT_GRID @ level_axes(plane.normal)[:2]
    marked = known._replace(kinds=np.where(low, SUPPORT, known.kinds))
    return joined(marked, grid.compress(out_of_sight(image, grid), 0), NOBODY, SUPPORT)


def in_blocks(known: Points) -> Cloud:
    cells = np.floor(known.points / BLOCK_M).astype(np.int64)
    keys = cells @ (1 << 42, 1 << 21, 1)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=1 << 62, append=1 << 62))
    starts = starts if len(keys) else np.zeros(1, np.int64)
    centres = (cells[order[starts[:-1]]] + 0.5) * BLOCK_M
    return Cloud(
        known.points.take(order, 0), known.owners[order], known.kinds[order], starts, centres
    )


@inner
def _is_stray(depth_m: Array, v: int, u: int) -> bool:
    """Sensors put points in the air between an edge and what lies behind it."""
    z, step = depth_m[v, u], STRAY_SHARE * depth_m[v, u] / 2
    across = abs(depth_m[v, u - 1] - z) < step or abs(depth_m[v, u + 1] - z) < step
    return not (across and (abs(depth_m[v - 1, u] - z) < step or abs(depth_m[v + 1, u] - z) < step))


@kernel
def sample(
    image: DepthMap, stride: int, owners: Array, skipped: Array, sphere: Array
) -> tuple[Array, Array]:
    """About one point for each cell and owner."""
    depth_m, (fx, fy, cx, cy) = image.depth_m, image.pinhole
    points, kept, count = np.empty((owners.size, 3)), np.empty(owners.size, np.int64), 0
    taken = np.zeros(1 << TABLE_BITS, np.int32)
    for row in range(1, owners.shape[0] - 1):
        for column in range(1, owners.shape[1] - 1):
            v, u = row * stride, column * stride
            z = float(depth_m[v, u])
            if skipped[row, column] or not z > 0:
                continue
            x, y = (u - cx) / fx * z, (v - cy) / fy * z
            if (x - sphere[0]) ** 2 + (y - sphere[1]) ** 2 + (z - sphere[2]) ** 2 > sphere[3] ** 2:
                continue
            key = math.floor(x / CELL_M) * 73856093 + math.floor(y / CELL_M) * 19349663
            key = (key + math.floor(z / CELL_M) * 83492791 + owners[row, column]) & (2**31 - 1)
            slot = key & (len(taken) - 1)
            if taken[slot] == key or _is_stray(depth_m, v, u):
                continue
            taken[slot], kept[count] = key, owners[row, column]
            points[count, 0], points[count, 1], points[count, 2] = x, y, z
            count += 1
    return points[:count], kept[:count]
