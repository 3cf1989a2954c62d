"""Regions and the borders between them, as sums that simply add when regions merge.

Positions are in metres in the level frame, which has z up.
"""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import AT_EDGE, MARKS, Cells
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array


def _record(scalars: str, **shapes: int | tuple[int, int]) -> np.dtype:
    arrays = [(name, float, shape) for name, shape in shapes.items()]
    return np.dtype([*((name, float) for name in scalars.split()), *arrays])


SUMS = _record(
    "count area bulge", normal=3, tone=3, tone_squared=3, marks=MARKS, moments=(6, 6), hues=27
)
"""Over a region's cells. `moments` has, in its lower triangle, the products of 1, x, y, z, zz and
xx + yy. They give the centre, the covariance and the fit of an upright surface of revolution."""
EXTREMES = _record("top minus_bottom minus_clearance minus_edge_bottom", reach=8, box=4)
"""Maxima, so minima are negated. `reach` is in eight level directions. The edge's bottom is of the
cells at the edge of the view. `box` is -left, -top, right and bottom, in pixels."""
SIDED = ("in_front", "height", "offset", "facing_up", "contact_height")
BORDER = _record(
    "links adjacent over_surface gap turn light hue seam touching bend concave upright groove "
    "bridges bridge_span bridge_turn bridge_step bridge_tone",
    **dict.fromkeys(SIDED, 2),
)
"""Over the links between two regions. A bridge is a link that passes behind something. The SIDED
fields have a value for each of the two regions."""
FIRST_SIDED = BORDER.itemsize // 8 - 2 * len(SIDED)
ADJACENT, ACROSS_HOLE, ACROSS_SURFACE, BEHIND = range(4)
MAX_SKIP_CELLS = 9
MAX_BRIDGE_M = 0.22


class Graph(NamedTuple):
    sums: Array
    extremes: Array
    pairs: Array
    """(borders, 2) regions, the lower number first."""
    borders: Array
    logits: Array
    """Each border's score, kept until one of its regions grows. NaN until it is scored."""

    @property
    def boxes(self) -> Array:
        return self.extremes["box"] * (-1, -1, 1, 1)

    def share(self, mark: int) -> Array:
        """Each region's mean of one of the cells' marks."""
        return self.sums["marks"][:, mark] / self.sums["count"]

    def merged(self, group: Array) -> "Graph":
        """The graph of groups, which are numbered from 0."""
        sums, extremes = _no_regions(int(group.max()) + 1)
        ends = group.astype(np.int32)[self.pairs]
        pairs, border = _distinct(ends, len(sums))
        borders, logits = np.zeros(len(pairs), BORDER), np.full(len(pairs), np.nan)
        old, new = (self.sums, self.extremes, self.borders), (sums, extremes, borders)
        _add_up(tuple(map(columns_of, old)), tuple(map(columns_of, new)), group, ends, border)
        same = (sums["count"][group] == self.sums["count"])[self.pairs].all(axis=1)
        logits[border[same]] = self.logits[same]
        return Graph(sums, extremes, pairs, borders, logits)


def columns_of(records: Array) -> Array:
    """The same memory as a plain (records, values) array."""
    return records.view(float).reshape(len(records), records.itemsize // 8)


def _no_regions(count: int) -> tuple[Array, Array]:
    return np.zeros(count, SUMS), np.full(count * EXTREMES.itemsize // 8, -np.inf).view(EXTREMES)


def build_graph(cells: Cells, patch: Array, grid: Grid) -> Graph:
    sums, extremes = _no_regions(int(patch.max(initial=-1)) + 1)
    _sum_regions(cells, patch, grid.stride, sums, extremes)
    links = _find_links(cells, patch, grid.depth_m, grid.allowed.ravel())
    pairs, border = _distinct(patch.take(links[:, :2]), len(sums))
    borders = np.zeros(len(pairs), BORDER)
    _sum_borders(cells, links, border, borders)
    return Graph(sums, extremes, pairs, borders, np.full(len(pairs), np.nan))


@kernel
def _sum_regions(cells: Cells, patch: Array, stride: int, sums: Array, extremes: Array) -> None:
    rows, columns, depth_m, marks = cells.row, cells.column, cells.depth_m, cells.marks
    level, normal, tone, clearance_m = cells.level, cells.normal, cells.tone, cells.clearance_m
    for cell in range(len(patch)):
        if patch[cell] < 0:
            continue
        own, ends = sums[np.uint32(patch[cell])], extremes[np.uint32(patch[cell])]
        x, y, z = np.float64(level[cell, 0]), np.float64(level[cell, 1]), np.float64(level[cell, 2])
        own["count"] += 1
        own["area"] += (depth_m[cell] / cells.focal) ** 2
        own["bulge"] += x * normal[cell, 0] + y * normal[cell, 1] + z * normal[cell, 2]
        for k in range(3):
            own["normal"][k] += normal[cell, k]
            own["tone"][k] += tone[cell, k]
            own["tone_squared"][k] += tone[cell, k] * tone[cell, k]
        for mark in range(MARKS):
            own["marks"][mark] += marks[mark, cell]
        terms = (1.0, x, y, z, z * z, x * x + y * y)
        for i in range(6):
            for j in range(i + 1):
                own["moments"][i, j] += terms[i] * terms[j]
        light, red, green = tone[cell, 0], tone[cell, 1], tone[cell, 2]
        hue = 9 * (int(light > 4.2) + int(light > 4.95)) + 3 * (int(red > -0.1) + int(red > 0.2))
        own["hues"][hue + int(green > -0.15) + int(green > 0.2)] += 1
        ends["top"], ends["minus_bottom"] = max(ends["top"], z), max(ends["minus_bottom"], -z)
        ends["minus_clearance"] = max(ends["minus_clearance"], -clearance_m[cell])
        if marks[AT_EDGE, cell]:
            ends["minus_edge_bottom"] = max(ends["minus_edge_bottom"], -z)
        a, b = (x + y) * math.sqrt(0.5), (y - x) * math.sqrt(0.5)
        u, v = np.float64(columns[cell] * stride), np.float64(rows[cell] * stride)
        reach, box = (x, a, y, b, -x, -a, -y, -b), (-u, -v, u + stride, v + stride)
        for k in range(8):
            ends["reach"][k] = max(ends["reach"][k], reach[k])
        for k in range(4):
            ends["box"][k] = max(ends["box"][k], box[k])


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
def _sum_borders(cells: Cells, links: Array, border: Array, borders: Array) -> None:
    depth_m, level, normal, tone = cells.depth_m, cells.level, cells.normal, cells.tone
    for link in range(len(links)):
        a, b, p, q = links[link, 0], links[link, 1], links[link, 2], links[link, 3]
        between, sums = links[link, 4], borders[border[link]]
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
            sums["bridges"] += 1
            sums["bridge_span"] += min(gap, 0.3)
            sums["bridge_turn"] += turn
            sums["bridge_step"] += min(abs(off_p - off_q), 0.1)
            sums["bridge_tone"] += 0.5 * light + hue
            continue
        touching = gap < 0.008 + 3 * depth_m[a] / cells.focal
        bend = -(off_p + off_q) / span
        sums["links"] += 1
        sums["adjacent"] += between == ADJACENT
        sums["over_surface"] += between == ACROSS_SURFACE
        sums["gap"] += math.sqrt(min(gap, 0.15))
        sums["turn"] += turn
        sums["light"] += light
        sums["hue"] += hue
        sums["seam"] += 0.5 * (tone[p, 0] + tone[q, 0]) - min(tone[a, 0], tone[b, 0])
        if touching:
            sums["touching"] += 1
            sums["bend"] += bend
            sums["concave"] += bend < -0.2
            sums["upright"] += abs(level[q, 2] - level[p, 2]) / span
            sums["groove"] += depth_m[a] + depth_m[b] - depth_m[p] - depth_m[q]
        for side, own, other, inner, offset in ((0, a, b, p, off_p), (1, b, a, q, off_q)):
            sums["in_front"][side] += not touching and depth_m[own] < depth_m[other]
            sums["height"][side] += level[own, 2]
            sums["offset"][side] += min(max(offset, -0.02), 0.02)
            sums["facing_up"][side] += normal[inner, 2]
            sums["contact_height"][side] += level[own, 2] if touching else 0.0


@kernel
def _add_up(old: tuple, new: tuple, group: Array, ends: Array, border: Array) -> None:
    (sums, extremes, borders), (new_sums, new_extremes, new_borders) = old, new
    for region, own in enumerate(group):
        for k in range(sums.shape[1]):
            new_sums[own, k] += sums[region, k]
        for k in range(extremes.shape[1]):
            new_extremes[own, k] = max(new_extremes[own, k], extremes[region, k])
    for index, own in enumerate(border):
        swapped = int(ends[index, 0] > ends[index, 1])
        for k in range(borders.shape[1] if own >= 0 else 0):
            to = k if k < FIRST_SIDED else FIRST_SIDED + ((k - FIRST_SIDED) ^ swapped)
            new_borders[own, to] += borders[index, k]
