"""Each cell's class, from its height and from how its colour differs from its surface's."""

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap
from affordance_ros.segment.planar import BLOCK
from affordance_ros.types.basic import Array

# No depth and no surface. On a surface, and of its colour, of a shadow's, or of another. Off it.
NOTHING, PLAIN, SHADED, COLOURED, FIRM = range(5)
FIRM_MARGINS = 2.2
"""This far off a surface, depth needs no help from colour."""
DIP_M = 0.025
"""Readings sink below a surface at its edge and in reflections."""
SAME_TONE = 0.12
TONE_ZERO = np.array([-120, 128, 128], np.float32)
"""With 60 levels to a unit, this fits tones into the bytes that a wide median filter needs."""


def classify(grid: Grid, height_map: HeightMap) -> tuple[Array, Array, Array]:
    """Each cell's class, whether it has the colour of its surface or of a shadow on that, and the
    usual tone of the surface round each block."""
    bare = (np.abs(height_map.height_m) < height_map.margin_m) & (grid.depth_m > 0)
    sums = _block_tones(bare, grid.tone)
    sums += 0.02 * cv2.blur(sums, (13, 13))
    levels = 60 * sums[..., :3] / (sums[..., 3:] + 1e-6) + TONE_ZERO
    usual = (cv2.medianBlur((levels + 0.5).clip(0, 255).astype(np.uint8), 7) - TONE_ZERO) / 60
    return *_classify(grid, height_map, usual), usual


@kernel
def _block_tones(bare: Array, tone: Array) -> Array:
    """The sums of the three tones and of 1, over a quarter of each block's bare cells."""
    rows, columns = bare.shape
    sums = np.zeros((-(-rows // BLOCK), -(-columns // BLOCK), 4), np.float32)
    down = np.empty((4, columns), np.float32)
    for block in range(len(sums)):
        down[:] = 0
        for row in range(block * BLOCK, min(rows, (block + 1) * BLOCK), 2):
            for column in range(columns):
                weight = np.float32(bare[row, column])
                for channel in range(3):
                    down[channel, column] += weight * tone[channel, row, column]
                down[3, column] += weight
        for half in range((columns + 1) // 2):
            for channel in range(4):
                sums[block, 2 * half // BLOCK, channel] += down[channel, 2 * half]
    return sums


@kernel
def _classify(grid: Grid, height_map: HeightMap, usual: Array) -> tuple[Array, Array]:
    surface, height_m, margin_m = height_map
    depth_m, tone = grid.depth_m, grid.tone
    kind, blends = np.empty(surface.shape, np.uint8), np.empty(surface.shape, np.bool_)
    rows, columns = surface.shape
    expected = np.empty((3, columns), np.float32)
    for row in range(rows):
        if row % BLOCK == 0:
            for channel in range(3):
                for column in range(columns):
                    expected[channel, column] = usual[row // BLOCK, column // BLOCK, channel]
        for column in range(columns):
            light = tone[0, row, column] - expected[0, column]
            hue = abs(tone[1, row, column] - expected[1, column])
            hue += abs(tone[2, row, column] - expected[2, column])
            shaded = (light > -0.75) & (light < 0.2) & (hue < 0.14 + 0.4 * abs(light))
            blends[row, column] = shaded | ((light > 0) & (light < 0.5) & (hue < 0.3))
            margin, height = margin_m[row, column], height_m[row, column]
            measured = depth_m[row, column] > 0
            off = (height < -DIP_M - margin) | (height > FIRM_MARGINS * margin)
            glare = (light > 0) & (not measured)
            plain = (max(abs(light), hue) < SAME_TONE) | glare
            if off | (surface[row, column] < 0):
                kind[row, column] = FIRM if measured else NOTHING
            else:
                kind[row, column] = PLAIN if plain else SHADED if shaded else COLOURED
    return kind, blends


@kernel
def lifted(kind: Array, height_map: HeightMap, depth_m: Array) -> Array:
    """The cells that are clearly off their surface, the slightly raised ones beside those, and
    cells of another colour that are raised on average."""
    _, height_m, margin_m = height_map
    rows, columns = kind.shape
    chosen = np.empty(kind.shape, np.bool_)
    # Sums down each column of the five by five window, with two empty columns at each end.
    total, count = np.empty(columns + 4, np.float32), np.empty(columns + 4, np.float32)
    firm = np.zeros(columns + 2, np.bool_)
    for row in range(rows):
        total[:], count[:] = 0, 0
        for r in range(max(row - 2, 0), min(row + 3, rows)):
            for c in range(columns):
                odd = np.float32((kind[r, c] >= SHADED) & (kind[r, c] < FIRM) & (depth_m[r, c] > 0))
                total[c + 2] += odd * height_m[r, c]
                count[c + 2] += odd
        above, below = kind[max(row - 1, 0)], kind[min(row + 1, rows - 1)]
        for c in range(columns):
            firm[c + 1] = max(above[c], kind[row, c], below[c]) == FIRM
        for c in range(columns):
            own, height, margin = kind[row, c], height_m[row, c], margin_m[row, c]
            sum_m = total[c] + total[c + 1] + total[c + 2] + total[c + 3] + total[c + 4]
            needed = margin * (
                count[c] + count[c + 1] + count[c + 2] + count[c + 3] + count[c + 4] + 1
            )
            stands = (own == COLOURED) & (height > 0) & (sum_m > 0.45 * needed)
            stands |= (own == SHADED) & (height > 0.4 * margin) & (sum_m > 0.75 * needed)
            skirt = (firm[c] | firm[c + 1] | firm[c + 2]) & (height > 0.7 * margin)
            chosen[row, c] = (own == FIRM) | stands | skirt
    return chosen
