"""Planar regions, grown from blocks of cells.

A plane is fitted as inverse depth w = a x/z + b y/z + c. That is linear, and the noise of stereo
and structured-light cameras is about the same everywhere in w.
"""

import math

import numpy as np
from numba import njit

from affordance_ros.types.basic import Array

BLOCK = 8
MIN_BLOCKS = 6
WARP_PER_M = 0.005
"""How far, in inverse depth, a camera bends a large plane."""
ROUGHNESS_M = 0.002


@njit(cache=True, nogil=True)
def block_moments(depth_m: Array, ray_x: Array, ray_y: Array) -> Array:
    """Sums of 1, x, y, w, xx, xy, yy, xw, yw and ww over each block's measured cells."""
    rows, columns = depth_m.shape
    moments = np.zeros((-(-rows // BLOCK), -(-columns // BLOCK), 10))
    for row in range(rows):
        y = float(ray_y[row])
        for block in range(moments.shape[1]):
            n = sx = sw = sxx = sxw = sww = 0.0
            for column in range(block * BLOCK, min(columns, (block + 1) * BLOCK)):
                if depth_m[row, column] > 0:
                    x, w = np.float64(ray_x[column]), 1.0 / depth_m[row, column]
                    n, sx, sw = n + 1, sx + x, sw + w
                    sxx, sxw, sww = sxx + x * x, sxw + x * w, sww + w * w
            sums = (n, sx, n * y, sw, sxx, sx * y, n * y * y, sxw, sw * y, sww)
            for index in range(10):
                moments[row // BLOCK, block, index] += sums[index]
    return moments


@njit(cache=True, nogil=True)
def fit(m: Array) -> tuple[float, float, float]:
    """The least-squares a, b and c for ten moments."""
    x, y, w = m[1] / m[0], m[2] / m[0], m[3] / m[0]
    xx, xy, yy = m[4] / m[0] - x * x, m[5] / m[0] - x * y, m[6] / m[0] - y * y
    xw, yw = m[7] / m[0] - x * w, m[8] / m[0] - y * w
    determinant = xx * yy - xy * xy + 1e-24
    a, b = (xw * yy - yw * xy) / determinant, (yw * xx - xw * xy) / determinant
    return a, b, w - a * x - b * y


@njit(cache=True, nogil=True)
def _rms(m: Array, plane: tuple[float, float, float]) -> float:
    a, b, c = plane
    model = a * a * m[4] + b * b * m[6] + c * c * m[0] + 2 * (a * b * m[5] + a * c * m[1])
    cross = a * m[7] + b * m[8] + c * m[3] - b * c * m[2]
    return math.sqrt(max(m[9] + model - 2 * cross, 0.0) / m[0])


@njit(cache=True, nogil=True)
def misfit(m: Array, plane: tuple[float, float, float], noise_per_m: float) -> float:
    """The cells' distance from a plane, as a share of what noise and warp explain."""
    a, b, c = plane
    roughness = ROUGHNESS_M * math.sqrt(a * a + b * b + c * c) * m[3] / m[0]
    return _rms(m, plane) / (roughness + WARP_PER_M + 2 * noise_per_m)


@njit(cache=True, nogil=True)
def block_scatter(moments: Array) -> Array:
    """Each block's scatter about its own plane; infinite if it is mostly missing."""
    scatter = np.empty(len(moments))
    for block in range(len(moments)):
        m = moments[block]
        scatter[block] = _rms(m, fit(m)) if m[0] > 0.6 * BLOCK * BLOCK else np.inf
    return scatter


@njit(cache=True, nogil=True)
def grow_regions(moments: Array, columns: int, seeds: Array, noise_per_m: float) -> Array:
    """Give each block the index of the seed whose plane it lies on, or -1."""
    region = np.empty(len(moments), np.int64)
    region[:] = -1
    tried = np.zeros(len(moments), np.bool_)
    members = np.empty(len(moments), np.int64)
    for seed in seeds:
        if tried[seed]:
            continue
        total = moments[seed].copy()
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
    return region


@njit(cache=True, nogil=True)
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
