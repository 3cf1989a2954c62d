"""The compiled loops that turn points into a solid."""

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.grasp.view import DepthMap, Projection, clamp, project
from affordance_ros.types.basic import Array, Vector

BORDER = 4
"""Empty cells round the grid, so that looking at a cell's neighbours needs no bounds check."""
SEEN_THROUGH_M = 0.004


@kernel
def extent(points: Array) -> tuple[Vector, Vector]:
    x1 = y1 = z1 = np.inf
    x2 = y2 = z2 = -np.inf
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        x1, y1, z1 = min(x1, x), min(y1, y), min(z1, z)
        x2, y2, z2 = max(x2, x), max(y2, y), max(z2, z)
    return (x1, y1, z1), (x2, y2, z2)


@kernel
def gather(
    points: Array, low: Vector, cell_m: float, slots: Array, sums: Array, tops: Array
) -> None:
    """Number the voxels that hold points from 1, in `slots`. All three outputs start as zeros.

    A voxel's row of `sums` is (x, y, z, count), and `tops` counts each column's layers.
    """
    nx, ny, nz = slots.shape
    used = 0
    for n in range(len(points)):
        i = int((points[n, 0] - low[0]) / cell_m) + BORDER
        j = int((points[n, 1] - low[1]) / cell_m) + BORDER
        k = clamp(int((points[n, 2] - low[2]) / cell_m), nz)
        used += slots[i, j, k] == 0
        slot = slots[i, j, k] = slots[i, j, k] if slots[i, j, k] else used
        tops[i, j] = max(tops[i, j], k + 1)
        for axis in range(3):
            sums[slot, axis] += points[n, axis]
        sums[slot, 3] += 1
    # A column between two others that got no point is as high as the lower of the highest
    # columns before and behind it, until carving shows otherwise.
    before = np.empty(nx, np.int64)
    for j in range(ny):
        highest = 0
        for i in range(nx):
            highest = before[i] = max(highest, tops[i, j])
        highest = 0
        for i in range(nx - 1, -1, -1):
            highest = max(highest, tops[i, j])
            if not tops[i, j]:
                tops[i, j] = min(highest, before[i])


@kernel
def extrude(
    occupied: Array,
    tops: Array,
    origin: Vector,
    cell_m: float,
    lowest_seen_m: float,
    projection: Projection,
    image: DepthMap,
    label: int,
) -> None:
    """Fill each column below its top, except where the image shows that the object is not."""
    depth_m, labels, _ = image
    height, width = depth_m.shape
    lowest_seen = int((lowest_seen_m - origin[2]) / cell_m)
    for i in range(occupied.shape[0]):
        for j in range(occupied.shape[1]):
            x, y = origin[0] + (i + 0.5) * cell_m, origin[1] + (j + 0.5) * cell_m
            for k in range(tops[i, j]):
                v, u, z = project(projection, x, y, origin[2] + (k + 0.5) * cell_m)
                v, u = clamp(v, height), clamp(u, width)
                behind_m, own = depth_m[v, u] - z, labels[v, u] == label
                shadowed = (k >= lowest_seen) & (behind_m < -2 * SEEN_THROUGH_M)
                occupied[i, j, k] |= (not behind_m > SEEN_THROUGH_M) if own else shadowed


def filled_between(occupied: Array) -> Array:
    """Also what lies between occupied voxels, along x and then along y."""
    along_x = _between(occupied.reshape(1, len(occupied), -1))
    return _between(along_x.reshape(occupied.shape))


@kernel
def _between(grid: Array) -> Array:
    """Along the middle axis, whose ends are empty."""
    filled, later = np.empty(grid.shape, np.uint8), np.empty(grid.shape[2], np.uint8)
    for i in range(len(grid)):
        for k in range(len(later)):
            filled[i, 0, k] = later[k] = 0
        for j in range(1, grid.shape[1]):
            for k in range(len(later)):
                filled[i, j, k] = filled[i, j - 1, k] | grid[i, j, k]
        for j in range(grid.shape[1] - 1, 0, -1):
            for k in range(len(later)):
                later[k] |= grid[i, j, k]
                filled[i, j, k] &= later[k]
    return filled


@kernel
def finish(
    occupied: Array, slots: Array, sums: Array, origin: Vector, cell_m: float, hollow: bool
) -> tuple[Array, Vector]:
    """The shell and the centroid. A `hollow` solid's shell has no guessed walls."""
    nx, ny, nz = occupied.shape
    shell = np.empty((occupied.size, 3))
    sum_x = sum_y = sum_z = 0.0
    count = volume = 0
    for i in range(BORDER, nx - BORDER):
        for j in range(BORDER, ny - BORDER):
            # Unseen walls drop straight from the last point above them.
            x, y = origin[0] + (i + 0.5) * cell_m, origin[1] + (j + 0.5) * cell_m
            for k in range(nz - 1, -1, -1):
                if not occupied[i, j, k]:
                    continue
                z, slot = origin[2] + (k + 0.5) * cell_m, slots[i, j, k]
                if slot:
                    x, y = sums[slot, 0] / sums[slot, 3], sums[slot, 1] / sums[slot, 3]
                    z = max(sums[slot, 2] / sums[slot, 3], origin[2])
                sum_x, sum_y, sum_z, volume = sum_x + x, sum_y + y, sum_z + z, volume + 1
                walled = occupied[i - 1, j, k] & occupied[i + 1, j, k]
                walled &= occupied[i, j - 1, k] & occupied[i, j + 1, k]
                if slot or not (hollow or walled):
                    shell[count, 0], shell[count, 1], shell[count, 2] = x, y, z
                    count += 1
    return shell[:count], (sum_x / volume, sum_y / volume, sum_z / volume)
