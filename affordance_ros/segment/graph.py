"""Regions and the borders between them, as sums that simply add when regions merge."""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import AT_EDGE, MARKS, Cells
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array

# Columns of a region's sums. ROUND holds the products of 1, x, y, z, zz and xx + yy, from which
# come the centre, the covariance and the fit of an upright surface of revolution.
COUNT, AREA, BULGE, NORMAL, TONE, TONE_SQUARED, MARKED = 0, 1, 2, 3, 6, 9, 12
ROUND = MARKED + MARKS
HUES = ROUND + 21
REGION_SUMS = HUES + 27
# Columns of its extremes: its reach in eight level directions, then upwards, downwards, towards
# its support, downwards at the edge of the view, and left, up, right and down in the image.
TOP, BOTTOM, CLEARANCE, EDGE_BOTTOM, BOX, REGION_EXTREMES = 8, 9, 10, 11, 12, 16

# Columns of a border's sums. Those from SIDES on are for the first region, then the second.
LINKS, DIRECT, OVER_SURFACE, GAP, TOUCHING, BEND, CONCAVE, TURN, LIGHT, HUE, SEAM = range(11)
UPRIGHT, GROOVE, BRIDGES, BRIDGE_SPAN, BRIDGE_TURN, BRIDGE_STEP, BRIDGE_TONE = range(11, 18)
SIDES = 18
IN_FRONT, HEIGHT, OFFSET, FACING_UP, CONTACT_HEIGHT, SIDE_SUMS = range(6)
BORDER_SUMS = SIDES + 2 * SIDE_SUMS

MAX_SKIP_CELLS = 9
MAX_BRIDGE_M = 0.22


class Graph(NamedTuple):
    sums: Array
    extremes: Array
    pairs: Array
    """(borders, 2) regions, the lower number first."""
    borders: Array
    logits: Array
    """Each border's verdict, kept until one of its regions grows. NaN until it is judged."""

    @property
    def boxes(self) -> Array:
        """Each region's, in pixels."""
        return self.extremes[:, BOX:] * (-1, -1, 1, 1)

    def share(self, mark: int) -> Array:
        """Each region's mean of one of the cells' marks."""
        return self.sums[:, MARKED + mark] / self.sums[:, COUNT]

    def merged(self, group: Array) -> "Graph":
        """The graph of groups, which are numbered from 0."""
        return Graph(*_merge(self, group, int(group.max()) + 1))


def build_graph(cells: Cells, patch: Array, grid: Grid) -> Graph:
    count = int(patch.max(initial=-1)) + 1
    sums, extremes = _sum_regions(cells, patch, count, grid.stride)
    links = _find_links(cells, patch, grid.depth_m, grid.allowed.ravel())
    pairs, border = _distinct(patch.take(links[:, :2]), count)
    borders = _sum_borders(cells, links, border, len(pairs))
    return Graph(sums, extremes, pairs, borders, np.full(len(pairs), np.nan))


@kernel
def _sum_regions(cells: Cells, patch: Array, count: int, stride: int) -> tuple[Array, Array]:
    rows, columns, depth_m, level, normal, tone, clearance_m, marks, _, _, focal = cells
    sums, extremes = np.zeros((count, REGION_SUMS)), np.empty((count, REGION_EXTREMES))
    extremes[:] = -np.inf
    for cell in range(len(patch)):
        if patch[cell] < 0:
            continue
        p = np.uint32(patch[cell])
        x, y, z = np.float64(level[cell, 0]), np.float64(level[cell, 1]), np.float64(level[cell, 2])
        nx, ny, nz = normal[cell, 0], normal[cell, 1], normal[cell, 2]
        light, red, green = tone[cell, 0], tone[cell, 1], tone[cell, 2]
        shape = (1.0, (depth_m[cell] / focal) ** 2, x * nx + y * ny + z * nz)
        looks = (nx, ny, nz, light, red, green, light * light, red * red, green * green)
        for k in range(3):
            sums[p, COUNT + k] += shape[k]
        for k in range(9):
            sums[p, NORMAL + k] += looks[k]
        for mark in range(MARKS):
            sums[p, MARKED + mark] += marks[mark, cell]
        terms, column = (1.0, x, y, z, z * z, x * x + y * y), ROUND
        for i in range(6):
            for j in range(i + 1):
                sums[p, column] += terms[i] * terms[j]
                column += 1
        hue = 9 * (int(light > 4.2) + int(light > 4.95)) + 3 * (int(red > -0.1) + int(red > 0.2))
        sums[p, HUES + hue + int(green > -0.15) + int(green > 0.2)] += 1
        a, b = (x + y) * math.sqrt(0.5), (y - x) * math.sqrt(0.5)
        u, v = np.float64(columns[cell] * stride), np.float64(rows[cell] * stride)
        at_edge = -z if marks[AT_EDGE, cell] else -np.inf
        reach = (x, a, y, b, -x, -a, -y, -b, z, -z, -np.float64(clearance_m[cell]), at_edge)
        reach_px = (-u, -v, u + stride, v + stride)
        ends = reach + reach_px
        for k in range(REGION_EXTREMES):
            extremes[p, k] = max(extremes[p, k], ends[k])
    return sums, extremes


ADJACENT, ACROSS_HOLE, ACROSS_SURFACE, BEHIND = range(4)


@kernel
def _find_links(cells: Cells, patch: Array, scene_m: Array, allowed: Array) -> Array:
    """Pairs of cells that face each other along a row or column from different patches.

    A link holds the two cells, a cell further inside each patch, and what lies between.
    """
    links, count = np.empty((4 * len(patch), 5), np.int32), 0
    depth_m, focal, cell_rows, cell_columns = cells.depth_m, cells.focal, cells.row, cells.column
    (rows, columns), flat, scene = scene_m.shape, cells.number.ravel(), scene_m.ravel()
    for a in range(len(patch)):
        row, column = cell_rows[a], cell_columns[a]
        place = row * columns + column
        for axis in range(2 if patch[a] >= 0 else 0):
            step, before = (columns, row) if axis else (1, column)
            after = (rows if axis else columns) - before
            b = flat[np.uint32(place + step)] if after > 1 else a
            if b >= 0 and patch[np.uint32(b)] == patch[a]:  # nearly always
                continue
            between, hidden, longest = ADJACENT, False, MAX_SKIP_CELLS
            for span in range(1, after):
                there = place + span * step
                b = flat[there]
                if span > longest:
                    break
                if not allowed[there]:  # a hand across it
                    hidden, longest = True, int(MAX_BRIDGE_M * focal / depth_m[a])
                    continue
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


@kernel
def _distinct(ends: Array, regions: int) -> tuple[Array, Array]:
    """The distinct pairs of different regions, lower first, and each row's among them or -1."""
    pairs, border, count = np.empty((len(ends), 2), np.int64), np.empty(len(ends), np.int64), 0
    # Each region's pairs form a chain; 0 ends it, so the entries count from 1.
    newest, older = np.zeros(regions, np.int64), np.empty(len(ends), np.int64)
    for row in range(len(ends)):
        low, high = min(ends[row, 0], ends[row, 1]), max(ends[row, 0], ends[row, 1])
        e = newest[low] - 1
        while e >= 0 and pairs[e, 1] != high:
            e = older[e] - 1
        if e < 0 and low != high:
            e, count = count, count + 1
            pairs[e, 0], pairs[e, 1], older[e], newest[low] = low, high, newest[low], count
        border[row] = e
    return pairs[:count], border


@kernel
def _sum_borders(cells: Cells, links: Array, border: Array, count: int) -> Array:
    _, _, depth_m, level, normal, tone, _, _, _, _, focal = cells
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


@kernel
def _merge(graph: Graph, group: Array, count: int) -> tuple[Array, Array, Array, Array, Array]:
    sums, extremes, pairs, borders, logits = graph
    new_sums, new_extremes = np.zeros((count, REGION_SUMS)), np.empty((count, REGION_EXTREMES))
    new_extremes[:] = -np.inf
    for region, g in enumerate(group):
        for column in range(REGION_SUMS):
            new_sums[g, column] += sums[region, column]
        for column in range(REGION_EXTREMES):
            new_extremes[g, column] = max(new_extremes[g, column], extremes[region, column])
    ends = np.empty(pairs.shape, np.int32)
    for border in range(len(pairs)):
        ends[border, 0], ends[border, 1] = group[pairs[border, 0]], group[pairs[border, 1]]
    new_pairs, joined = _distinct(ends, count)
    new_borders, new_logits = np.zeros((len(new_pairs), BORDER_SUMS)), np.empty(len(new_pairs))
    for border, e in enumerate(joined):
        if e < 0:
            continue
        a, b = ends[border, 0], ends[border, 1]
        for column in range(SIDES):
            new_borders[e, column] += borders[border, column]
        first, second = (SIDES, SIDES + SIDE_SUMS) if a < b else (SIDES + SIDE_SUMS, SIDES)
        for column in range(SIDE_SUMS):
            new_borders[e, first + column] += borders[border, SIDES + column]
            new_borders[e, second + column] += borders[border, SIDES + SIDE_SUMS + column]
        before = sums[pairs[border, 0], COUNT] + sums[pairs[border, 1], COUNT]
        grew = new_sums[a, COUNT] + new_sums[b, COUNT] > before
        new_logits[e] = np.nan if grew else logits[border]
    return new_sums, new_extremes, new_pairs, new_borders, new_logits
