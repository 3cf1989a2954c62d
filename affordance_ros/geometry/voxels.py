"""Reading the map of free, occupied and unseen space."""

import math

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.types.basic import Array
from affordance_ros.types.world import Space, Voxels

VOXEL_M = 0.01
BLOCK = 8
"""Voxels along a block's side."""
UNSEEN, OCCUPIED, FIRST_TICK = 0, 1, 2


def empty_voxels(side: int, rows: int) -> Voxels:
    """Row 0 stays unseen, for every place that has no block. Untouched rows take no memory."""
    blocks = np.zeros((rows, BLOCK, BLOCK, BLOCK), np.uint16)
    slots, places = np.zeros((side,) * 3, np.int32), np.zeros((rows, 3), np.int32)
    return Voxels(slots, places, blocks, np.zeros(1, np.int64))


@inner
def block_row(voxels: Voxels, i: int, j: int, k: int) -> int:
    """The row of the block with these coordinates, or 0."""
    wrap = len(voxels.slots) - 1
    row = voxels.slots[i & wrap, j & wrap, k & wrap]
    places = voxels.places
    return row if (places[row, 0] == i) & (places[row, 1] == j) & (places[row, 2] == k) else 0


@inner
def voxel_of(x: float, y: float, z: float) -> tuple[int, int, int]:
    return math.floor(x / VOXEL_M), math.floor(y / VOXEL_M), math.floor(z / VOXEL_M)


@inner
def voxel_at(voxels: Voxels, x: float, y: float, z: float) -> int:
    """The value at a point of the map's frame."""
    i, j, k = voxel_of(x, y, z)
    return int(voxels.blocks[block_row(voxels, i >> 3, j >> 3, k >> 3), i & 7, j & 7, k & 7])


@kernel
def voxels_at(voxels: Voxels, points: Array) -> Array:
    values = np.empty(len(points), np.uint16)
    for n in range(len(points)):
        values[n] = voxel_at(voxels, points[n, 0], points[n, 1], points[n, 2])
    return values


def seen_free(space: Space, points: Array) -> Array:
    """For (n, 3) points in the result's frame: whether the camera has lately seen through each."""
    in_map = transform_points(space.map_from_camera, np.asarray(points, float))
    return voxels_at(space.voxels, in_map) >= space.free_from_tick


def occupied_points(space: Space, near: Array | None = None, within_m: float = 0.0) -> Array:
    """(n, 3) centres of the occupied voxels, the objects aside: all, or at least those this
    `near` to any of some points. Points are in the result's frame."""
    rows = np.arange(1, min(int(space.voxels.made[0]) + 1, len(space.voxels.places)))
    if near is not None:
        centres = (space.voxels.places[1 : len(rows) + 1] + 0.5) * (BLOCK * VOXEL_M)
        near, reach_m = transform_points(space.map_from_camera, near), within_m + BLOCK * VOXEL_M
        rows = rows[((centres > near.min(0) - reach_m) & (centres < near.max(0) + reach_m)).all(1)]
    return transform_points(invert(space.map_from_camera), _occupied(space.voxels, rows))


@kernel
def _occupied(voxels: Voxels, rows: Array) -> Array:
    points, count = np.empty((4096, 3)), 0
    for row in rows:
        block, any_occupied = voxels.blocks[row].ravel(), False
        for n in range(len(block)):
            any_occupied |= block[n] == OCCUPIED
        if not any_occupied:
            continue
        if count + len(block) > len(points):
            points = np.concatenate((points, points))
        for n in range(len(block)):
            if block[n] == OCCUPIED:
                for axis in range(3):
                    within = (n >> (6 - 3 * axis)) & 7
                    points[count, axis] = (
                        voxels.places[row, axis] * BLOCK + within + 0.5
                    ) * VOXEL_M
                count += 1
    return points[:count]
