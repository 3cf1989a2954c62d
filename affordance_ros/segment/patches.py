"""Small patches of like slope and colour, each of which should lie on a single object."""

import numpy as np
from numba import njit

from affordance_ros.segment.cells import Cells
from affordance_ros.types.basic import Array

MIN_CELLS = 10
MAX_CELLS = 260
MAX_SPREAD = 2.2
"""The most squared error, in normals and tones, that joining two patches may add."""
BUCKETS = 64


def find_patches(cells: Cells) -> Array:
    """Each cell's patch, counted from 0; -1 for specks."""
    traits = np.hstack([cells.normal, cells.tone * np.array([0.55, 0.9, 0.9], np.float32)])
    pairs, ranks = _neighbours(cells.index, cells.depth_m, traits, cells.focal)
    return _join(pairs, np.argsort(ranks, kind="stable"), traits, cells.level)


@njit(cache=True, nogil=True)
def _neighbours(index: Array, depth_m: Array, traits: Array, focal: float) -> tuple[Array, Array]:
    """Adjacent cells with no jump between them, and a small number for how much they differ."""
    pairs = np.empty((2 * len(depth_m), 2), np.int64)
    ranks = np.empty(len(pairs), np.uint8)
    count = 0
    rows, columns = index.shape
    for row in range(rows):
        for column in range(columns):
            a = index[row, column]
            if a < 0:
                continue
            for b in (
                index[row, min(column + 1, columns - 1)],
                index[min(row + 1, rows - 1), column],
            ):
                if b <= a:
                    continue
                step = abs(depth_m[a] - depth_m[b]) / (0.004 + 3 * depth_m[a] / focal)
                if step < 1:
                    difference = 0.1 * step * step
                    for trait in range(6):
                        difference += (traits[a, trait] - traits[b, trait]) ** 2
                    pairs[count, 0], pairs[count, 1] = a, b
                    ranks[count] = min(int(np.sqrt(difference) * 1.5 * BUCKETS), BUCKETS)
                    count += 1
    return pairs[:count], ranks[:count]


@njit(cache=True, nogil=True)
def _root(parent: Array, item: int) -> int:
    """The head of an item's set in a union-find forest."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@njit(cache=True, nogil=True)
def _join(pairs: Array, order: Array, traits: Array, level: Array) -> Array:
    """Ward's criterion along the mildest borders first; then leftovers join a neighbour."""
    parent = np.arange(len(traits))
    size = np.ones(len(traits), np.float32)
    mean, centre = traits.copy(), level.copy()
    waiting = len(order)
    for leftovers in range(2):
        count, waiting = waiting, 0
        for place in range(count):
            pair = order[place]
            a, b = _root(parent, pairs[pair, 0]), _root(parent, pairs[pair, 1])
            if a == b:
                continue
            if size[a] < size[b]:
                a, b = b, a
            share = size[b] / (size[a] + size[b])
            if leftovers:
                if size[b] >= MIN_CELLS:
                    continue
            else:
                spread = step_m = 0.0
                for trait in range(6):
                    spread += (mean[a, trait] - mean[b, trait]) ** 2
                for axis in range(3):
                    step_m += mean[a, axis] * (centre[a, axis] - centre[b, axis])
                spread = (spread + (25 * step_m) ** 2) * size[a] * share
                if spread > MAX_SPREAD or size[a] + size[b] > MAX_CELLS:
                    order[waiting], waiting = pair, waiting + 1
                    continue
            parent[b] = a
            size[a] += size[b]
            for trait in range(6):
                mean[a, trait] += share * (mean[b, trait] - mean[a, trait])
            for axis in range(3):
                centre[a, axis] += share * (centre[b, axis] - centre[a, axis])
    patch = np.empty(len(traits), np.int64)
    count = 0
    for cell in range(len(traits)):
        patch[cell] = -1
        if parent[cell] == cell and size[cell] >= 5:
            patch[cell], count = count, count + 1
    for cell in range(len(traits)):
        patch[cell] = patch[_root(parent, cell)]
    return patch


@njit(cache=True, nogil=True)
def joined_boxes(boxes: Array, group: Array) -> Array:
    """The box round each group's boxes, leaving out group -1."""
    joined = np.zeros((group.max() + 1 if len(group) else 0, 4))
    joined[:, :2] = np.inf
    for item in range(len(group)):
        if group[item] >= 0:
            for axis in range(2):
                joined[group[item], axis] = min(joined[group[item], axis], boxes[item, axis])
                far = max(joined[group[item], axis + 2], boxes[item, axis + 2])
                joined[group[item], axis + 2] = far
    return joined
