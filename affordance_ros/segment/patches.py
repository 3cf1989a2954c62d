"""Small patches of like slope and colour, each of which should lie on a single object."""

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import Cells
from affordance_ros.types.basic import Array

MIN_CELLS = 10
MAX_CELLS = 260
MAX_SPREAD = 2.2
"""The most squared error, in normals and tones, that joining two patches may add."""
BUCKETS = 64
TONE_WEIGHTS = np.array([0.55, 0.9, 0.9], np.float32)
# Columns of the traits of a cell, and then of the patch that it heads.
NORMAL, TONE, CENTRE, SIZE, TRAITS = 0, 3, 6, 9, 10


def find_patches(cells: Cells) -> Array:
    """Each cell's patch, counted from 0; -1 for specks."""
    traits = _traits(cells)
    pairs = _neighbours(cells, traits)
    return _join(pairs, traits)


@kernel
def _traits(cells: Cells) -> Array:
    normal, tone, level = cells.normal, cells.tone, cells.level
    traits = np.empty((len(level), TRAITS), np.float32)
    for cell in range(len(level)):
        for axis in range(3):
            traits[cell, NORMAL + axis] = normal[cell, axis]
            traits[cell, TONE + axis] = tone[cell, axis] * TONE_WEIGHTS[axis]
            traits[cell, CENTRE + axis] = level[cell, axis]
        traits[cell, SIZE] = 1
    return traits


@kernel
def _neighbours(cells: Cells, traits: Array) -> Array:
    """(n, 2) adjacent cells with no jump between them, those that differ least first."""
    number, depth_m, per_focal = cells.number, cells.depth_m, np.float32(3 / cells.focal)
    rows, columns, (height, width) = cells.row, cells.column, number.shape
    pairs, ranks = np.empty((2 * len(rows), 2), np.uint32), np.empty(2 * len(rows), np.uint8)
    starts, count = np.zeros(BUCKETS + 2, np.int64), 0
    for a in range(len(rows)):
        row, column = np.uint32(rows[a]), np.uint32(columns[a])
        right = number[row, column + 1] if column + 1 < width else -1
        below = number[row + 1, column] if row + 1 < height else -1
        per_jump = np.float32(1) / (np.float32(0.004) + per_focal * depth_m[a])
        for side in range(2):
            if (below if side else right) < 0:
                continue
            b = np.uint32(below if side else right)
            step = abs(depth_m[a] - depth_m[b]) * per_jump
            if step < 1:
                difference = np.float32(0.1) * step * step
                for trait in range(CENTRE):
                    difference += (traits[a, trait] - traits[b, trait]) ** 2
                rank = np.uint8(min(np.sqrt(difference) * 1.5 * BUCKETS, BUCKETS))
                pairs[count, 0], pairs[count, 1], ranks[count] = a, b, rank
                starts[rank + 1] += 1
                count += 1
    for bucket in range(BUCKETS):
        starts[bucket + 1] += starts[bucket]
    ordered = np.empty((count, 2), np.uint32)
    for pair in range(count):
        place = starts[ranks[pair]]
        ordered[place, 0], ordered[place, 1] = pairs[pair, 0], pairs[pair, 1]
        starts[ranks[pair]] = place + 1
    return ordered


@kernel
def _join(pairs: Array, traits: Array) -> Array:
    """Ward's criterion along the mildest borders first; then leftovers join a neighbour."""
    parent = np.empty(len(traits), np.uint32)
    for cell in range(len(parent)):
        parent[cell] = cell

    def root(item: np.uint32) -> np.uint32:
        item = parent[parent[item]]
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    waiting = len(pairs)
    for leftovers in range(2):
        count, waiting = waiting, 0
        for pair in range(count):
            a, b = root(pairs[pair, 0]), root(pairs[pair, 1])
            parent[pairs[pair, 0]], parent[pairs[pair, 1]] = a, b
            if a == b:
                continue
            a, b = (b, a) if traits[a, SIZE] < traits[b, SIZE] else (a, b)
            size = traits[a, SIZE] + traits[b, SIZE]
            share = traits[b, SIZE] / size
            if leftovers:
                if traits[b, SIZE] >= MIN_CELLS:
                    continue
            else:
                spread = step_m = np.float32(0)
                for trait in range(CENTRE):
                    spread += (traits[a, trait] - traits[b, trait]) ** 2
                for axis in range(3):
                    along = traits[a, CENTRE + axis] - traits[b, CENTRE + axis]
                    step_m += traits[a, NORMAL + axis] * along
                spread = (spread + (np.float32(25) * step_m) ** 2) * traits[a, SIZE] * share
                if (spread > MAX_SPREAD) | (size > MAX_CELLS):
                    pairs[waiting, 0], pairs[waiting, 1], waiting = a, b, waiting + 1
                    continue
            parent[b], traits[a, SIZE] = a, size
            for trait in range(SIZE):
                traits[a, trait] += share * (traits[b, trait] - traits[a, trait])
    patch, count = np.empty(len(parent), np.int32), 0
    for cell in range(len(parent)):
        is_patch = (parent[cell] == cell) & (traits[cell, SIZE] >= 5)
        patch[cell], count = count if is_patch else -1, count + is_patch
    for cell in range(len(parent)):
        patch[cell] = patch[root(np.uint32(cell))]
    return patch
