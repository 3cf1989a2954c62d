"""Regions and the borders between them, as sums that simply add when regions merge.

Numba compiles constants into its cache: after changing a column here or a mark in cells.py, delete
this folder's __pycache__ and train again.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.segment.cells import MARKS, Cells
from affordance_ros.types.basic import Array

# Columns of a region's sums. ROUND holds the products of 1, x, y, z, zz and xx + yy, from which
# come the centre, the covariance and the fit of an upright surface of revolution.
COUNT, AREA, BULGE, NORMAL, TONE, TONE_SQUARED, MARKED = 0, 1, 2, 3, 6, 9, 12
ROUND = MARKED + MARKS
HUES = ROUND + 21
REGION_SUMS = HUES + 27
# Columns of its extremes: its reach in eight level directions, then upwards, downwards, and
# towards its support.
TOP, BOTTOM, CLEARANCE, REGION_EXTREMES = 8, 9, 10, 11
COMPASS = np.array([(math.cos(k * math.pi / 4), math.sin(k * math.pi / 4)) for k in range(8)])

# Columns of a border's sums. Those from SIDES on are for the first region, then the second.
LINKS, DIRECT, OVER_SURFACE, GAP, TOUCHING, BEND, CONCAVE, TURN, LIGHT, HUE, SEAM = range(11)
UPRIGHT, GROOVE, BRIDGES, BRIDGE_SPAN, BRIDGE_TURN, BRIDGE_STEP, BRIDGE_TONE = range(11, 18)
SIDES = 18
IN_FRONT, HEIGHT, OFFSET, FACING_UP, CONTACT_HEIGHT, SIDE_SUMS = range(6)
BORDER_SUMS = SIDES + 2 * SIDE_SUMS

MAX_SKIP_CELLS = 9
MAX_BRIDGE_M = 0.22


@dataclass(frozen=True, eq=False)
class Graph:
    sums: Array
    extremes: Array
    pairs: Array
    """(borders, 2) regions, the lower number first."""
    borders: Array

    def share(self, mark: int) -> Array:
        """Each region's mean of one of the cells' marks."""
        return self.sums[:, MARKED + mark] / self.sums[:, COUNT]

    def merged(self, group: Array) -> "Graph":
        """The graph of groups, numbered from 0. A region in group -1 is dropped."""
        count = int(group.max(initial=-1)) + 1
        return Graph(*_merge(self.sums, self.extremes, self.pairs, self.borders, group, count))


def build_graph(cells: Cells, patch: Array, scene_depth_m: Array) -> Graph:
    count = int(patch.max(initial=-1)) + 1
    looks = (cells.level, cells.normal, cells.tone, cells.depth_m)
    sums, extremes = _sum_regions(patch, count, looks, cells.clearance_m, cells.marks, cells.focal)
    links = _find_links(cells.index, patch, cells.depth_m, scene_depth_m, cells.focal)
    keys, border = np.unique(patch[links[:, 0]] * count + patch[links[:, 1]], return_inverse=True)
    borders = _sum_borders(links, border, len(keys), looks, cells.focal)
    return Graph(sums, extremes, np.column_stack(np.divmod(keys, max(count, 1))), borders)


@njit(cache=True, nogil=True)
def _sum_regions(
    patch: Array, count: int, looks: tuple, clearance_m: Array, marks: Array, focal: float
) -> tuple[Array, Array]:
    level, normal, tone, depth_m = looks
    sums, extremes = np.zeros((count, REGION_SUMS)), np.empty((count, REGION_EXTREMES))
    extremes[:] = -np.inf
    for cell in range(len(patch)):
        p = patch[cell]
        if p < 0:
            continue
        x, y, z = np.float64(level[cell, 0]), np.float64(level[cell, 1]), np.float64(level[cell, 2])
        sums[p, COUNT] += 1
        sums[p, AREA] += (depth_m[cell] / focal) ** 2
        for mark in range(MARKS):
            sums[p, MARKED + mark] += marks[mark, cell]
        sums[p, BULGE] += x * normal[cell, 0] + y * normal[cell, 1] + z * normal[cell, 2]
        for axis in range(3):
            sums[p, NORMAL + axis] += normal[cell, axis]
            sums[p, TONE + axis] += tone[cell, axis]
            sums[p, TONE_SQUARED + axis] += tone[cell, axis] ** 2
        terms, column = (1.0, x, y, z, z * z, x * x + y * y), ROUND
        for i in range(6):
            for j in range(i + 1):
                sums[p, column] += terms[i] * terms[j]
                column += 1
        light, red, green = tone[cell, 0], tone[cell, 1], tone[cell, 2]
        hue = 9 * (int(light > 4.2) + int(light > 4.95)) + 3 * (int(red > -0.1) + int(red > 0.2))
        sums[p, HUES + hue + int(green > -0.15) + int(green > 0.2)] += 1
        for k in range(8):
            extremes[p, k] = max(extremes[p, k], x * COMPASS[k, 0] + y * COMPASS[k, 1])
        extremes[p, TOP], extremes[p, BOTTOM] = (
            max(extremes[p, TOP], z),
            max(extremes[p, BOTTOM], -z),
        )
        extremes[p, CLEARANCE] = max(extremes[p, CLEARANCE], -clearance_m[cell])
    return sums, extremes


ADJACENT, ACROSS_HOLE, ACROSS_SURFACE, BEHIND = range(4)


@njit(cache=True, nogil=True)
def _find_links(index: Array, patch: Array, depth_m: Array, scene_m: Array, focal: float) -> Array:
    """Pairs of cells that face each other along a row or column from different patches.

    A link holds the two cells, a cell further inside each patch, and what lies between.
    """
    links = np.empty((4 * len(patch), 5), np.int32)
    count = 0
    rows, columns = index.shape
    flat, scene = index.ravel(), scene_m.ravel()
    for place in range(len(flat)):
        a = flat[place]
        if a < 0 or patch[a] < 0:
            continue
        row, column = divmod(place, columns)
        for step, before, after in ((1, column, columns - column), (columns, row, rows - row)):
            between, hidden, longest = ADJACENT, False, MAX_SKIP_CELLS
            for span in range(1, after):
                there = place + span * step
                b = flat[there]
                if span > longest:
                    break
                if b < 0 or patch[b] < 0:
                    between = max(between, ACROSS_SURFACE if b < 0 < scene[there] else ACROSS_HOLE)
                    if hidden and scene[there] > depth_m[a] + 0.05:
                        break
                    continue
                if patch[b] == patch[a]:
                    break
                nearer = depth_m[b] < depth_m[a] - 0.012
                if not (hidden and nearer):
                    inner_a = flat[place - 2 * step] if before >= 2 else a
                    inner_b = flat[there + 2 * step] if span + 2 < after else b
                    side = int(patch[a] > patch[b])
                    links[count, side], links[count, 1 - side] = a, b
                    links[count, 2 + side] = (
                        inner_a if patch[inner_a] == patch[a] and inner_a >= 0 else a
                    )
                    links[count, 3 - side] = (
                        inner_b if patch[inner_b] == patch[b] and inner_b >= 0 else b
                    )
                    links[count, 4] = BEHIND if hidden else between
                    count += 1
                if not nearer:
                    break
                # Something stands in front: look for the same surface on its other side.
                hidden, longest = True, int(MAX_BRIDGE_M * focal / depth_m[a])
    return links[:count]


@njit(cache=True, nogil=True)
def _sum_borders(links: Array, border: Array, count: int, looks: tuple, focal: float) -> Array:
    level, normal, tone, depth_m = looks
    sums = np.zeros((count, BORDER_SUMS))
    for link in range(len(links)):
        a, b, p, q = links[link, 0], links[link, 1], links[link, 2], links[link, 3]
        between, e = links[link, 4], border[link]
        gap = span = agreement = off_p = off_q = 0.0
        for axis in range(3):
            along = level[q, axis] - level[p, axis]
            gap, span = gap + (level[b, axis] - level[a, axis]) ** 2, span + along * along
            agreement += normal[p, axis] * normal[q, axis]
            off_p, off_q = off_p + normal[p, axis] * along, off_q - normal[q, axis] * along
        gap, span = math.sqrt(gap), math.sqrt(span) + 1e-6
        turn = math.sqrt(max(1 - agreement, 0.0))
        light = abs(tone[p, 0] - tone[q, 0])
        hue = abs(tone[p, 1] - tone[q, 1]) + abs(tone[p, 2] - tone[q, 2])
        if between == BEHIND:
            sums[e, BRIDGES] += 1
            sums[e, BRIDGE_SPAN] += min(gap, 0.3)
            sums[e, BRIDGE_TURN] += turn
            sums[e, BRIDGE_STEP] += min(abs(off_p - off_q), 0.1)
            sums[e, BRIDGE_TONE] += 0.5 * light + hue
            continue
        touching = gap < 0.008 + 3 * depth_m[a] / focal
        bend = -(off_p + off_q) / span
        sums[e, LINKS] += 1
        sums[e, DIRECT] += between == ADJACENT
        sums[e, OVER_SURFACE] += between == ACROSS_SURFACE
        sums[e, GAP] += math.sqrt(min(gap, 0.15))
        sums[e, TURN] += turn
        sums[e, LIGHT] += light
        sums[e, HUE] += hue
        sums[e, SEAM] += 0.5 * (tone[p, 0] + tone[q, 0]) - min(tone[a, 0], tone[b, 0])
        if touching:
            sums[e, TOUCHING] += 1
            sums[e, BEND] += bend
            sums[e, CONCAVE] += bend < -0.2
            sums[e, UPRIGHT] += abs(level[q, 2] - level[p, 2]) / span
            sums[e, GROOVE] += depth_m[a] + depth_m[b] - depth_m[p] - depth_m[q]
        for side, own, other, inner, offset in ((0, a, b, p, off_p), (1, b, a, q, off_q)):
            first = SIDES + side * SIDE_SUMS
            sums[e, first + IN_FRONT] += not touching and depth_m[own] < depth_m[other]
            sums[e, first + HEIGHT] += level[own, 2]
            sums[e, first + OFFSET] += min(max(offset, -0.02), 0.02)
            sums[e, first + FACING_UP] += normal[inner, 2]
            sums[e, first + CONTACT_HEIGHT] += level[own, 2] if touching else 0.0
    return sums


@njit(cache=True, nogil=True)
def _merge(
    sums: Array, extremes: Array, pairs: Array, borders: Array, group: Array, count: int
) -> tuple[Array, Array, Array, Array]:
    new_sums, new_extremes = np.zeros((count, REGION_SUMS)), np.empty((count, REGION_EXTREMES))
    new_extremes[:] = -np.inf
    for region in range(len(group)):
        g = group[region]
        if g >= 0:
            for column in range(REGION_SUMS):
                new_sums[g, column] += sums[region, column]
            for column in range(REGION_EXTREMES):
                new_extremes[g, column] = max(new_extremes[g, column], extremes[region, column])
    new_pairs, new_borders = np.empty_like(pairs), np.zeros_like(borders)
    # Each group's borders form a chain; 0 ends it, so the entries count from 1.
    newest, older = np.zeros(count, np.int64), np.zeros(len(pairs), np.int64)
    used = 0
    for border in range(len(pairs)):
        a, b = group[pairs[border, 0]], group[pairs[border, 1]]
        low, high = min(a, b), max(a, b)
        if low < 0 or low == high:
            continue
        e = newest[low] - 1
        while e >= 0 and new_pairs[e, 1] != high:
            e = older[e] - 1
        if e < 0:
            e, used = used, used + 1
            new_pairs[e, 0], new_pairs[e, 1], older[e], newest[low] = low, high, newest[low], used
        for column in range(SIDES):
            new_borders[e, column] += borders[border, column]
        first, second = (SIDES, SIDES + SIDE_SUMS) if a < b else (SIDES + SIDE_SUMS, SIDES)
        for column in range(SIDE_SUMS):
            new_borders[e, first + column] += borders[border, SIDES + column]
            new_borders[e, second + column] += borders[border, SIDES + SIDE_SUMS + column]
    return new_sums, new_extremes, new_pairs[:used], new_borders[:used]
