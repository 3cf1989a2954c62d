"""The compiled loops of the reconstruction."""

import numpy as np
from numba import njit

from affordance_ros.types.basic import Array

BORDER = 4
"""Empty cells round the grid, so that looking at a cell's neighbours needs no bounds check."""
STRIP_M = 0.005
RIDGE_M = 0.005
LOST_EDGE_M = 0.004
"""Sensors lose the last pixels before a far edge, so a ridge ends a little past them."""
LIMB_STRIPS = 4
SEEN_THROUGH_M = 0.004


@njit(cache=True, nogil=True)
def extent(points: Array) -> tuple[Array, Array]:
    low, high = points[0].copy(), points[0].copy()
    for n in range(len(points)):
        for axis in range(3):
            low[axis] = min(low[axis], points[n, axis])
            high[axis] = max(high[axis], points[n, axis])
    return low, high


@njit(cache=True, nogil=True)
def mirror_about_ridges(points: Array) -> Array:
    """Points of the far side: each strip along x falls behind its ridge as it rose before it.

    That is exact for boxes, balls and cylinders, standing or lying, at any yaw.
    """
    low, high = extent(points)
    strips = int((high[1] - low[1]) / STRIP_M) + 1
    top, far = np.full(strips, -np.inf), np.full(strips, -np.inf)
    near, ridge_start, ridge_end = np.full(strips, np.inf), np.full(strips, np.inf), top.copy()
    for n in range(len(points)):
        strip = int((points[n, 1] - low[1]) / STRIP_M)
        top[strip] = max(top[strip], points[n, 2])
        near[strip], far[strip] = min(near[strip], points[n, 0]), max(far[strip], points[n, 0])
    for n in range(len(points)):
        strip = int((points[n, 1] - low[1]) / STRIP_M)
        if points[n, 2] > top[strip] - RIDGE_M:
            ridge_start[strip] = min(ridge_start[strip], points[n, 0])
            ridge_end[strip] = max(ridge_end[strip], points[n, 0])
    beyond = np.zeros(strips + 2 * LIMB_STRIPS)
    for strip in range(strips):
        if top[strip] > -np.inf:
            end = ridge_start[strip] + ridge_end[strip] - near[strip]
            beyond[strip + LIMB_STRIPS] = max(end - far[strip], 0.0)
    mirrored = np.empty_like(points)
    count = 0
    for n in range(len(points)):
        strip = int((points[n, 1] - low[1]) / STRIP_M)
        x = ridge_start[strip] + ridge_end[strip] + LOST_EDGE_M - points[n, 0]
        # Under an upright face this would only copy the noise, and a slanted strip's own slant.
        rises = ridge_start[strip] - points[n, 0] > 0.004
        hidden_m = 1.2 * (top[strip] - points[n, 2])
        # A narrow limb in front, such as a handle, has no twin behind.
        hidden_m = min(hidden_m, max(beyond[strip], beyond[strip + 2 * LIMB_STRIPS]) + 0.009)
        if rises and far[strip] < x < far[strip] + hidden_m:
            mirrored[count, 0] = x
            mirrored[count, 1] = points[n, 1]
            mirrored[count, 2] = points[n, 2]
            count += 1
    return mirrored[:count]


@njit(cache=True, nogil=True)
def gather(points: Array, origin: Array, cell_m: float, occupied: Array) -> tuple[Array, Array]:
    """Mark the voxels that hold points. Give their sums (x, y, z, count) and each column's top."""
    nx, ny, nz = occupied.shape
    sums = np.zeros((nx, ny, nz, 4), np.float32)
    tops = np.full((nx, ny), -1)
    for n in range(len(points)):
        i = int((points[n, 0] - origin[0]) / cell_m)
        j = int((points[n, 1] - origin[1]) / cell_m)
        k = min(max(int((points[n, 2] - origin[2]) / cell_m), 0), nz - 1)
        occupied[i, j, k] = 1
        tops[i, j] = max(tops[i, j], k)
        for axis in range(3):
            sums[i, j, k, axis] += points[n, axis]
        sums[i, j, k, 3] += 1
    # A column between two others that got no point is as high as the lower of the highest
    # columns before and behind it, until carving shows otherwise.
    before = np.empty(nx, np.int64)
    for j in range(ny):
        highest = -1
        for i in range(nx):
            highest = before[i] = max(highest, tops[i, j])
        highest = -1
        for i in range(nx - 1, -1, -1):
            highest = max(highest, tops[i, j])
            if tops[i, j] < 0:
                tops[i, j] = min(highest, before[i])
    return sums, tops


@njit(cache=True, nogil=True)
def extrude(
    occupied: Array,
    tops: Array,
    first: Array,
    steps: Array,
    lowest_seen: int,
    depth_m: Array,
    labels: Array,
    label: int,
    pinhole: Array,
) -> None:
    """Fill each column below its top, except where the image shows that the object is not.

    `first` is the first voxel's centre and `steps` the grid's axes, in the camera's frame.
    """
    height, width = depth_m.shape
    for i in range(occupied.shape[0]):
        for j in range(occupied.shape[1]):
            for k in range(tops[i, j] + 1):
                x = first[0] + i * steps[0, 0] + j * steps[1, 0] + k * steps[2, 0]
                y = first[1] + i * steps[0, 1] + j * steps[1, 1] + k * steps[2, 1]
                z = max(first[2] + i * steps[0, 2] + j * steps[1, 2] + k * steps[2, 2], 1e-3)
                u = min(max(int(pinhole[0] * x / z + pinhole[2] + 0.5), 0), width - 1)
                v = min(max(int(pinhole[1] * y / z + pinhole[3] + 0.5), 0), height - 1)
                if labels[v, u] == label:
                    solid = not depth_m[v, u] > z + SEEN_THROUGH_M
                else:
                    solid = k >= lowest_seen and depth_m[v, u] < z - 2 * SEEN_THROUGH_M
                if solid:
                    occupied[i, j, k] = 1


@njit(cache=True, nogil=True)
def fill_along_first_axis(grid: Array) -> None:
    """Fill what lies between occupied voxels."""
    for j in range(grid.shape[1]):
        for k in range(grid.shape[2]):
            start, end = len(grid), -1
            for i in range(len(grid)):
                if grid[i, j, k]:
                    start, end = min(start, i), i
            for i in range(start, end):
                grid[i, j, k] = 1


@njit(cache=True, nogil=True)
def finish(
    occupied: Array, sums: Array, origin: Array, cell_m: float, hollow: bool
) -> tuple[Array, Array]:
    """The surface points and the centroid. The shell of a `hollow` solid has no guessed walls."""
    nx, ny, nz = occupied.shape
    shell = np.empty((occupied.size, 3))
    centroid = np.zeros(3)
    count = volume = 0
    for i in range(1, nx - 1):
        for j in range(1, ny - 1):
            # Unseen walls drop straight from the last point above them.
            x, y = origin[0] + (i + 0.5) * cell_m, origin[1] + (j + 0.5) * cell_m
            for k in range(nz - 1, -1, -1):
                if not occupied[i, j, k]:
                    continue
                z = origin[2] + (k + 0.5) * cell_m
                samples = sums[i, j, k, 3]
                if samples:
                    x, y = sums[i, j, k, 0] / samples, sums[i, j, k, 1] / samples
                    z = max(sums[i, j, k, 2] / samples, origin[2])
                centroid[0] += x
                centroid[1] += y
                centroid[2] += z
                volume += 1
                walled = occupied[i - 1, j, k] & occupied[i + 1, j, k]
                walled &= occupied[i, j - 1, k] & occupied[i, j + 1, k]
                if samples or not (hollow or walled):
                    shell[count, 0], shell[count, 1], shell[count, 2] = x, y, z
                    count += 1
    for axis in range(3):
        centroid[axis] /= volume
    return shell[:count], centroid
