"""Planar regions, grown from blocks of cells.

A plane is fitted as inverse depth w = a x/z + b y/z + c. That is linear, and the noise of stereo
and structured-light cameras is about the same everywhere in w.
"""

import math

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array

BLOCK = 8
MIN_BLOCKS = 6
WARP_PER_M = 0.005
"""How far, in inverse depth, a camera bends a large plane."""
ROUGHNESS_M = 0.002


@kernel
def block_moments(depth_m: Array, ray_x: Array, ray_y: Array) -> Array:
    """Sums of 1, x, y, w, xx, xy, yy, xw, yw and ww over each block's measured cells."""
    rows, columns = depth_m.shape
    moments = np.zeros((-(-rows // BLOCK), -(-columns // BLOCK), 10))
    down = np.empty((6, columns))
    for block in range(len(moments)):
        down[:] = 0
        for row in range(block * BLOCK, min(rows, (block + 1) * BLOCK)):
            y = np.float64(ray_y[row])
            for column in range(columns):
                n = np.float64(depth_m[row, column] > 0)
                w = n / max(depth_m[row, column], 1e-9)
                terms = (n, n * y, n * y * y, w, w * y, w * w)
                for index in range(6):
                    down[index, column] += terms[index]
        for column in range(columns):
            x = np.float64(ray_x[column])
            n, y, w = down[0, column], down[1, column], down[3, column]
            yy, yw, ww = down[2, column], down[4, column], down[5, column]
            sums = (n, n * x, y, w, n * x * x, x * y, yy, x * w, yw, ww)
            for index in range(10):
                moments[block, column // BLOCK, index] += sums[index]
    return moments


@kernel
def fit(m: Array) -> tuple[float, float, float]:
    """The least-squares a, b and c for ten moments."""
    x, y, w = m[1] / m[0], m[2] / m[0], m[3] / m[0]
    xx, xy, yy = m[4] / m[0] - x * x, m[5] / m[0] - x * y, m[6] / m[0] - y * y
    xw, yw = m[7] / m[0] - x * w, m[8] / m[0] - y * w
    determinant = xx * yy - xy * xy + 1e-24
    a, b = (xw * yy - yw * xy) / determinant, (yw * xx - xw * xy) / determinant
    return a, b, w - a * x - b * y


@kernel
def _rms(m: Array, plane: tuple[float, float, float]) -> float:
    a, b, c = plane
    model = a * a * m[4] + b * b * m[6] + c * c * m[0] + 2 * (a * b * m[5] + a * c * m[1])
    cross = a * m[7] + b * m[8] + c * m[3] - b * c * m[2]
    return math.sqrt(max(m[9] + model - 2 * cross, 0.0) / m[0])


@kernel
def misfit(m: Array, plane: tuple[float, float, float], noise_per_m: float) -> float:
    """The cells' distance from a plane, as a share of what noise and warp explain."""
    a, b, c = plane
    roughness = ROUGHNESS_M * math.sqrt(a * a + b * b + c * c) * m[3] / m[0]
    return _rms(m, plane) / (roughness + WARP_PER_M + 2 * noise_per_m)


@kernel
def block_scatter(moments: Array) -> Array:
    """Each block's scatter about its own plane; infinite if it is mostly missing."""
    scatter = np.empty(len(moments))
    for block in range(len(moments)):
        m = moments[block]
        scatter[block] = _rms(m, fit(m)) if m[0] > 0.6 * BLOCK * BLOCK else np.inf
    return scatter


@kernel
def grow_regions(
    moments: Array, columns: int, seeds: Array, noise_per_m: float
) -> tuple[Array, Array]:
    """For each block, the seed whose plane it lies on, or -1; for each seed, the summed moments."""
    totals = np.zeros_like(moments)
    region = np.empty(len(moments), np.int64)
    region[:] = -1
    tried = np.zeros(len(moments), np.bool_)
    members = np.empty(len(moments), np.int64)
    for seed in seeds:
        if tried[seed]:
            continue
        total = totals[seed]
        for index in range(10):
            total[index] = moments[seed, index]
        members[0], region[seed], count, before = seed, seed, 1, 0
        # A block refused by an early, rough fit gets another chance.
        while count > before:
            before, head = count, 0
            while head < count:
                block, plane = members[head], fit(total)
                head, tried[block] = head + 1, True
                m = moments[block]
                local = plane[0], plane[1], (m[3] - plane[0] * m[1] - plane[1] * m[2]) / m[0]
                for other in (block - 1, block + 1, block - columns, block + columns):
                    if not 0 <= other < len(moments) or region[other] >= 0:
                        continue
                    if abs(other % columns - block % columns) > 1 or moments[other, 0] < 2 * BLOCK:
                        continue
                    # A bent table is followed a little way, as long as it makes no step.
                    off = misfit(moments[other], plane, noise_per_m)
                    if off < 1 or (off < 2 and misfit(moments[other], local, noise_per_m) < 0.45):
                        members[count], region[other], count = other, seed, count + 1
                        for index in range(10):
                            total[index] += moments[other, index]
        if count < MIN_BLOCKS:
            for index in range(count):
                region[members[index]] = -1
    return region, totals


@kernel
def continues(moments: Array, blocks: Array, plane: tuple[float, float, float]) -> Array:
    """Which of these blocks lie near a plane and slope as it does."""
    a, b, c = plane
    near = np.zeros(len(blocks), np.bool_)
    for index in range(len(blocks)):
        m = moments[blocks[index]]
        if m[0] > 0.6 * BLOCK * BLOCK and misfit(m, plane, 0.0) < 2.5:
            x, y, z = fit(m)
            lengths = math.sqrt((a * a + b * b + c * c) * (x * x + y * y + z * z))
            near[index] = a * x + b * y + c * z > 0.95 * lengths
    return near


@kernel
def row_ends(blocks: Array) -> Array:
    """(n, 2) the column and row of each row's first and last block, which span the convex hull."""
    ends, count = np.empty((2 * len(blocks), 2), np.int32), 0
    for row in range(len(blocks)):
        first, last = blocks.shape[1], -1
        for column in range(blocks.shape[1]):
            if blocks[row, column]:
                first, last = min(first, column), column
        if last >= 0:
            ends[count, 0], ends[count + 1, 0] = first, last
            ends[count, 1] = ends[count + 1, 1] = row
            count += 2
    return ends[:count]
