"""What the networks see of a region, and of two neighbouring regions.

Nothing here depends on the camera's roll or heading, or on which colours the regions have.
"""

import math

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import BLENDS, FIRM, PATTERNED, RIM, RISE
from affordance_ros.segment.graph import Graph
from affordance_ros.types.basic import Array

VERSION = "1"
"""Raise it when a feature, or a column of the graph, changes its meaning."""
SHAPE = 18
FEATURES = 3 * SHAPE + 2 * 9 + 19 + 12
REGION_FEATURES = SHAPE + 10


@kernel
def region_features(graph: Graph) -> Array:
    """(regions, REGION_FEATURES) float32: its shape, and how it clings to larger neighbours."""
    sums, extremes, pairs, borders, _ = graph
    totals = np.zeros((len(sums), 7))
    for e in range(len(pairs)):
        side = int(sums[pairs[e, 1], g.COUNT] < sums[pairs[e, 0], g.COUNT])
        region, host = pairs[e, side], pairs[e, 1 - side]
        for k, column in enumerate((g.LINKS, g.DIRECT, g.TOUCHING, g.LIGHT, g.HUE)):
            totals[region, k] += borders[e, column]
        totals[region, 5] += borders[e, g.SIDES + side * g.SIDE_SUMS + g.IN_FRONT]
        ratio = sums[host, g.COUNT] / sums[region, g.COUNT]
        totals[region, 6] += borders[e, g.LINKS] * math.log(ratio)
    out, work = np.empty((len(sums), REGION_FEATURES), np.float32), np.empty((6, 6))
    for region in range(len(sums)):
        count, links = sums[region, g.COUNT], totals[region, 0]
        _shape(sums[region], extremes[region], work, out[region])
        for k in range(6):
            out[region, SHAPE + k] = totals[region, 1 + k] / max(links, 1)
        rim = sums[region, g.MARKED + RIM] + totals[region, 1] + 1
        out[region, SHAPE + 6] = math.sqrt(links / count)
        out[region, SHAPE + 7] = math.log(count)
        out[region, SHAPE + 8] = math.log(count / rim)
        out[region, SHAPE + 9] = math.sqrt(sums[region, g.TONE] / count)
    return out


@kernel
def _shape(sums: Array, extremes: Array, work: Array, out: Array) -> None:
    """Size, flatness, roundness and evenness of colour. `work` is 6x6 scratch space."""
    n, column = sums[g.COUNT], g.ROUND
    for i in range(6):
        for j in range(i + 1):
            work[i, j] = sums[column] / n
            column += 1
    x, y, z = work[1, 0], work[2, 0], work[3, 0]
    xx, yy, zz = work[1, 1] - x * x, work[2, 2] - y * y, work[3, 3] - z * z
    xy, xz, yz = work[2, 1] - x * y, work[3, 1] - x * z, work[3, 2] - y * z
    trace = xx + yy + zz + 1e-9
    minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz + 1e-15
    volume = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    # Eliminating the other terms leaves the residual of xx + yy in the last corner.
    for k in range(5):
        for i in range(k + 1, 6):
            factor = work[i, k] / (work[k, k] + 1e-12)
            for j in range(k + 1, i + 1):
                work[i, j] -= factor * work[j, k]
    narrow, wide = np.inf, 0.0
    for k in range(4):
        narrow = min(narrow, extremes[k] + extremes[k + 4])
        wide = max(wide, extremes[k] + extremes[k + 4])
    nx, ny, nz = sums[g.NORMAL] / n, sums[g.NORMAL + 1] / n, sums[g.NORMAL + 2] / n
    bulge = sums[g.BULGE] / n - (x * nx + y * ny + z * nz)
    light = sums[g.TONE_SQUARED] / n - (sums[g.TONE] / n) ** 2
    hue = 0.0
    for k in (1, 2):
        hue += sums[g.TONE_SQUARED + k] / n - (sums[g.TONE + k] / n) ** 2
    values = (
        math.log(sums[g.AREA]),
        math.sqrt(wide),
        math.sqrt(max(narrow, 0.0)),
        math.sqrt(max(extremes[g.TOP] + extremes[g.BOTTOM], 0.0)),
        math.sqrt(-extremes[g.CLEARANCE]),
        math.log(max(volume / minors, 0.0) + 1e-7),
        math.sqrt(abs(minors)) / trace,
        math.log(max(work[5, 5], 0.0) / (xx + yy + 1e-6) + 1e-7),
        math.sqrt(nx * nx + ny * ny + nz * nz),
        nz,
        bulge / math.sqrt(trace),
        math.sqrt(max(light, 0.0)),
        math.sqrt(max(hue, 0.0)),
        sums[g.MARKED + FIRM] / n,
        sums[g.MARKED + BLENDS] / n,
        sums[g.MARKED + RISE] / n,
        sums[g.MARKED + RIM] / n,
        sums[g.MARKED + PATTERNED] / n,
    )
    for k in range(SHAPE):
        out[k] = values[k]


@kernel
def _soft(metres: float) -> float:
    """Squash a length so that millimetres matter near zero and decimetres do not dominate."""
    return metres / (abs(metres) + 0.02)


@kernel
def border_features(graph: Graph, chosen: Array) -> Array:
    """(chosen, FEATURES) float32: the larger region, the smaller, their union, the border."""
    sums, extremes, pairs, borders, _ = graph
    shapes, work = np.empty((len(sums), SHAPE), np.float32), np.empty((6, 6))
    outline = np.ones(len(sums))
    for region in range(len(sums)):
        _shape(sums[region], extremes[region], work, shapes[region])
    for border in range(len(pairs)):
        for side in range(2):
            outline[pairs[border, side]] += borders[border, g.LINKS]
    out = np.empty((len(chosen), FEATURES), np.float32)
    both, reach = np.empty(g.HUES), np.empty(g.REGION_EXTREMES)
    for place, index in enumerate(chosen):
        border, row = borders[index], out[place]
        a, b = pairs[index, 0], pairs[index, 1]
        flip = int(sums[a, g.COUNT] < sums[b, g.COUNT])
        if flip:
            a, b = b, a
        for k in range(g.HUES):
            both[k] = sums[a, k] + sums[b, k]
        for k in range(g.REGION_EXTREMES):
            reach[k] = max(extremes[a, k], extremes[b, k])
        for k in range(SHAPE):
            row[k], row[SHAPE + k] = shapes[a, k], shapes[b, k]
        _shape(both, reach, work, row[2 * SHAPE :])
        for side, own, other in ((flip, a, b), (1 - flip, b, a)):
            start = 3 * SHAPE + (0 if own == a else 9)
            ends = (extremes[own], extremes[other])
            _side(border, g.SIDES + side * g.SIDE_SUMS, ends, outline[own], row[start:])
        _border(border, row[3 * SHAPE + 18 :])
        _contrast(sums[a], sums[b], extremes[a], extremes[b], row[3 * SHAPE + 37 :])
    return out


@kernel
def _side(border: Array, first: int, ends: tuple, outline: float, out: Array) -> None:
    """The border as one region sees it, and how far that region juts out from the other."""
    own, other = ends
    links, touching = border[g.LINKS] + 1e-9, border[g.TOUCHING] + 1e-9
    height, jut, total = border[first + g.HEIGHT] / links, -np.inf, 0.0
    for k in range(8):
        jut, total = max(jut, own[k] - other[k]), total + max(own[k] - other[k], 0.0)
    contact = border[first + g.CONTACT_HEIGHT] / touching
    out[0] = border[first + g.IN_FRONT] / links
    out[1] = _soft(own[g.TOP] - height) if links > 0.5 else 0.0
    out[2] = _soft(height + own[g.BOTTOM]) if links > 0.5 else 0.0
    out[3] = _soft(own[g.TOP] - contact) if touching > 0.5 else 0.0
    out[4] = border[first + g.OFFSET] / links
    out[5] = border[first + g.FACING_UP] / links
    out[6] = math.sqrt(links / outline)
    out[7] = _soft(jut)
    out[8] = _soft(total / 8)


@kernel
def _border(border: Array, out: Array) -> None:
    links, touching, bridges = border[g.LINKS], border[g.TOUCHING], border[g.BRIDGES]
    out[0], out[1], out[2] = math.log1p(links), math.log1p(touching), math.log1p(bridges)
    for k, column in enumerate(
        (g.DIRECT, g.OVER_SURFACE, g.GAP, g.TOUCHING, g.TURN, g.LIGHT, g.HUE)
    ):
        out[3 + k] = border[column] / max(links, 1.0)
    for k, column in enumerate((g.BEND, g.CONCAVE, g.UPRIGHT, g.GROOVE)):
        out[10 + k] = border[column] / max(touching, 1.0)
    for k, column in enumerate((g.BRIDGE_SPAN, g.BRIDGE_TURN, g.BRIDGE_STEP, g.BRIDGE_TONE)):
        out[14 + k] = math.sqrt(border[column] / max(bridges, 1.0))
    out[18] = border[g.SEAM] / max(links, 1.0)


@kernel
def _contrast(a: Array, b: Array, a_ends: Array, b_ends: Array, out: Array) -> None:
    """How the two regions differ as wholes."""
    na, nb = a[g.COUNT], b[g.COUNT]
    agreement = off_a = off_b = distance = shared = 0.0
    for axis, column in enumerate((g.ROUND + 1, g.ROUND + 3, g.ROUND + 6)):
        along = b[column] / nb - a[column] / na
        normal_a, normal_b = a[g.NORMAL + axis] / na, b[g.NORMAL + axis] / nb
        agreement, distance = agreement + normal_a * normal_b, distance + along * along
        off_a, off_b = off_a + normal_a * along, off_b - normal_b * along
    for k in range(g.HUES, g.REGION_SUMS):
        shared += math.sqrt(a[k] * b[k] / (na * nb))
    overlap = np.inf
    for k in range(8):
        overlap = min(overlap, a_ends[k] + b_ends[(k + 4) % 8])
    hue = abs(a[g.TONE + 1] / na - b[g.TONE + 1] / nb) + abs(
        a[g.TONE + 2] / na - b[g.TONE + 2] / nb
    )
    values = (
        agreement,
        _soft(off_a),
        _soft(off_b),
        distance**0.25,
        shared,
        math.sqrt(hue),
        a[g.TONE] / na - b[g.TONE] / nb,
        _soft(overlap),
        _soft(a_ends[g.TOP] - b_ends[g.TOP]),
        _soft(a_ends[g.BOTTOM] - b_ends[g.BOTTOM]),
        _soft(min(a_ends[g.TOP] + b_ends[g.BOTTOM], b_ends[g.TOP] + a_ends[g.BOTTOM])),
        math.log(nb),
    )
    for k in range(12):
        out[k] = values[k]
