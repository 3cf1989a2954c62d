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
    return Voxels(np.zeros((side,) * 3, np.int32), np.zeros((rows, 3), np.int32), blocks)


@inner
def block_row(voxels: Voxels, i: int, j: int, k: int) -> int:
    """The row of the block with these coordinates, or 0."""
    wrap = len(voxels.slots) - 1
    row = voxels.slots[i & wrap, j & wrap, k & wrap]
    places = voxels.places
    return row if (places[row, 0] == i) & (places[row, 1] == j) & (places[row, 2] == k) else 0


@inner
def voxel_at(voxels: Voxels, x: float, y: float, z: float) -> int:
    """The value at a point of the map's frame."""
    i, j, k = math.floor(x / VOXEL_M), math.floor(y / VOXEL_M), math.floor(z / VOXEL_M)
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


def occupied_points(space: Space, low: Array | None = None, high: Array | None = None) -> Array:
    """(n, 3) centres of the occupied voxels in the result's frame, the objects aside.

    `low` and `high` are corners of a box in the map's frame, which the search keeps near.
    """
    _, places, blocks = space.voxels
    rows = np.unique(space.voxels.slots)
    if low is not None and high is not None:
        corners = places[rows] * (BLOCK * VOXEL_M)
        rows = rows[((corners + BLOCK * VOXEL_M > low) & (corners < high)).all(1)]
    row, *within = np.nonzero(blocks[rows] == OCCUPIED)
    centres = (places[rows[row]] * BLOCK + np.transpose(within) + 0.5) * VOXEL_M
    return transform_points(invert(space.map_from_camera), centres)
