"""What the networks see of a region, and of two neighbouring regions.

Nothing here depends on the camera's roll or heading, or on which colours the regions have.
"""

import math

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.segment.cells import BLENDS, FIRM, PATTERNED, RIM, RISE
from affordance_ros.segment.graph import Graph, columns_of
from affordance_ros.types.basic import Array

VERSION = "1"
"""Raise it when a feature, or a field of the graph, changes its meaning."""
REGION_FEATURES, BORDER_FEATURES = 28, 103


@kernel
def region_features(graph: Graph) -> Array:
    """(regions, REGION_FEATURES) float32: its shape, and how it clings to larger neighbours."""
    sums, extremes, pairs, borders, _ = graph
    links, totals = np.zeros(len(sums)), np.zeros((len(sums), 6))
    for index, border in enumerate(borders):
        side = int(sums[pairs[index, 1]]["count"] < sums[pairs[index, 0]]["count"])
        region, host = pairs[index, side], pairs[index, 1 - side]
        links[region] += border["links"]
        smaller = border["links"] * math.log(sums[host]["count"] / sums[region]["count"])
        contact = border["adjacent"], border["touching"], border["light"], border["hue"]
        for k, value in enumerate((*contact, border["in_front"][side], smaller)):
            totals[region, k] += value
    out, work = np.empty((len(sums), REGION_FEATURES), np.float32), np.empty((6, 6))
    for region, own in enumerate(sums):
        count, rim = own["count"], own["marks"][RIM] + totals[region, 0] + 1
        totals[region] /= max(links[region], 1)
        row = _put(_put(out[region], _shape(own, extremes[region], work)), totals[region])
        size = math.sqrt(links[region] / count), math.log(count), math.log(count / rim)
        _put(row, (*size, math.sqrt(own["tone"][0] / count)))
    return out


def border_features(graph: Graph, chosen: Array) -> Array:
    """(chosen, BORDER_FEATURES) float32: the larger region, the smaller, their union, the border
    as each of them sees it, the border itself, and how the regions differ."""
    a, b = graph.pairs[chosen].T
    sums, extremes = columns_of(graph.sums), columns_of(graph.extremes)
    both = (sums[a] + sums[b]).ravel().view(graph.sums.dtype)
    ends = np.maximum(extremes[a], extremes[b]).ravel().view(graph.extremes.dtype)
    return _border_features(graph, chosen, both, ends)


@kernel
def _border_features(graph: Graph, chosen: Array, union: Array, union_ends: Array) -> Array:
    sums, extremes, pairs, borders, _ = graph
    work, outline = np.empty((6, 6)), np.ones(len(sums))
    shapes = [_shape(sums[region], extremes[region], work) for region in range(len(sums))]
    for index, border in enumerate(borders):
        for side in range(2):
            outline[pairs[index, side]] += border["links"]
    out = np.empty((len(chosen), BORDER_FEATURES), np.float32)
    for place, index in enumerate(chosen):
        larger = int(sums[pairs[index, 0]]["count"] < sums[pairs[index, 1]]["count"])
        border, a, b = borders[index], pairs[index, larger], pairs[index, 1 - larger]
        row = _put(_put(out[place], shapes[a]), shapes[b])
        row = _put(row, _shape(union[place], union_ends[place], work))
        row = _put(row, _side(border, larger, extremes[a], extremes[b], outline[a]))
        row = _put(row, _side(border, 1 - larger, extremes[b], extremes[a], outline[b]))
        _put(_put(row, _border(border)), _contrast(sums[a], sums[b], extremes[a], extremes[b]))
    return out


@kernel
def _put(row: Array, values: tuple | Array) -> Array:
    """Write the values at the start of the row, and return the rest of it."""
    for k in range(len(values)):
        row[k] = values[k]
    return row[len(values) :]


@inner
def _shape(sums: Array, extremes: Array, work: Array) -> tuple:
    """Size, flatness, roundness and evenness of colour. `work` is 6x6 scratch space."""
    n, marks = sums["count"], sums["marks"]
    for i in range(6):
        for j in range(i + 1):
            work[i, j] = sums["moments"][i, j] / n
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
    narrow, wide, hue = np.inf, 0.0, 0.0
    for k in range(4):
        across = extremes["reach"][k] + extremes["reach"][k + 4]
        narrow, wide = min(narrow, across), max(wide, across)
    nx, ny, nz = sums["normal"][0] / n, sums["normal"][1] / n, sums["normal"][2] / n
    light = sums["tone_squared"][0] / n - (sums["tone"][0] / n) ** 2
    for k in (1, 2):
        hue += sums["tone_squared"][k] / n - (sums["tone"][k] / n) ** 2
    return (
        math.log(sums["area"]),
        math.sqrt(wide),
        math.sqrt(max(narrow, 0.0)),
        math.sqrt(max(extremes["top"] + extremes["minus_bottom"], 0.0)),
        math.sqrt(-extremes["minus_clearance"]),
        math.log(max(volume / minors, 0.0) + 1e-7),
        math.sqrt(abs(minors)) / trace,
        math.log(max(work[5, 5], 0.0) / (xx + yy + 1e-6) + 1e-7),
        math.sqrt(nx * nx + ny * ny + nz * nz),
        nz,
        (sums["bulge"] / n - (x * nx + y * ny + z * nz)) / math.sqrt(trace),
        math.sqrt(max(light, 0.0)),
        math.sqrt(max(hue, 0.0)),
        *(marks[FIRM] / n, marks[BLENDS] / n, marks[RISE] / n),
        *(marks[RIM] / n, marks[PATTERNED] / n),
    )


@inner
def _soft(metres: float) -> float:
    """Squash a length so that millimetres matter near zero and decimetres do not dominate."""
    return metres / (abs(metres) + 0.02)


@inner
def _side(border: Array, side: int, own: Array, other: Array, outline: float) -> tuple:
    """The border as one region sees it, and how far that region juts out from the other."""
    links, touching = border["links"] + 1e-9, border["touching"] + 1e-9
    height, jut, total = border["height"][side] / links, -np.inf, 0.0
    for k in range(8):
        beyond = own["reach"][k] - other["reach"][k]
        jut, total = max(jut, beyond), total + max(beyond, 0.0)
    return (
        border["in_front"][side] / links,
        _soft(own["top"] - height) if links > 0.5 else 0.0,
        _soft(height + own["minus_bottom"]) if links > 0.5 else 0.0,
        _soft(own["top"] - border["contact_height"][side] / touching) if touching > 0.5 else 0.0,
        border["offset"][side] / links,
        border["facing_up"][side] / links,
        *(math.sqrt(links / outline), _soft(jut), _soft(total / 8)),
    )


@inner
def _border(own: Array) -> tuple:
    links, touching, bridges = max(own["links"], 1), max(own["touching"], 1), max(own["bridges"], 1)
    return (
        *(math.log1p(own["links"]), math.log1p(own["touching"]), math.log1p(own["bridges"])),
        *(own["adjacent"] / links, own["over_surface"] / links, own["gap"] / links),
        *(own["touching"] / links, own["turn"] / links, own["light"] / links, own["hue"] / links),
        *(own["bend"] / touching, own["concave"] / touching),
        *(own["upright"] / touching, own["groove"] / touching),
        *(math.sqrt(own["bridge_span"] / bridges), math.sqrt(own["bridge_turn"] / bridges)),
        *(math.sqrt(own["bridge_step"] / bridges), math.sqrt(own["bridge_tone"] / bridges)),
        own["seam"] / links,
    )


@inner
def _contrast(a: Array, b: Array, a_ends: Array, b_ends: Array) -> tuple:
    """How the two regions differ as wholes."""
    na, nb, overlap = a["count"], b["count"], np.inf
    agreement = off_a = off_b = distance = shared = hue = 0.0
    for axis in range(3):
        along = b["moments"][1 + axis, 0] / nb - a["moments"][1 + axis, 0] / na
        normal_a, normal_b = a["normal"][axis] / na, b["normal"][axis] / nb
        agreement, distance = agreement + normal_a * normal_b, distance + along * along
        off_a, off_b = off_a + normal_a * along, off_b - normal_b * along
    for k in range(len(a["hues"])):
        shared += math.sqrt(a["hues"][k] * b["hues"][k] / (na * nb))
    for k in range(8):
        overlap = min(overlap, a_ends["reach"][k] + b_ends["reach"][(k + 4) % 8])
    for k in (1, 2):
        hue += abs(a["tone"][k] / na - b["tone"][k] / nb)
    return (
        *(agreement, _soft(off_a), _soft(off_b), distance**0.25, shared, math.sqrt(hue)),
        a["tone"][0] / na - b["tone"][0] / nb,
        _soft(overlap),
        _soft(a_ends["top"] - b_ends["top"]),
        _soft(a_ends["minus_bottom"] - b_ends["minus_bottom"]),
        _soft(min(a_ends["top"] + b_ends["minus_bottom"], b_ends["top"] + a_ends["minus_bottom"])),
        math.log(nb),
    )
