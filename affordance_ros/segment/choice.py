"""Which regions are objects, as against furniture, background and the sensor's blemishes."""

import numpy as np

from affordance_ros.geometry.boxes import share_inside
from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import RIM, RISE
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

MIN_CELLS = 20
MIN_AREA_M2 = 0.00015
MIN_FAINT_AREA_M2 = 0.0005
MIN_LOOSE_AREA_M2 = 0.0008
"""For a region that is not seen to stand on anything."""
MAX_FLOOR_OBJECT_M = 0.35
SLIVER_M = 0.035
BIN_M = (0.22, 0.34)


def choose_objects(
    regions: Regions, body: Array, touched: Array, named: Array, has_support: bool
) -> Array:
    extremes = regions.graph.extremes
    across_m = extremes[:, :4] + extremes[:, 4:8]
    span_m = np.maximum(across_m.max(axis=1), extremes[:, g.TOP] + extremes[:, g.BOTTOM])
    solid = (regions.count >= MIN_CELLS) & (regions.area_m2 > MIN_AREA_M2)
    swell = regions.blemish
    possible = solid & ~body & (span_m < MAX_OBJECT_M) & (named | ~(swell | regions.at_range))
    possible &= named | ~(
        regions.at_edge & (regions.size_m[:, 1] < SLIVER_M) & (regions.graph.share(RIM) > 0.25)
    )
    possible &= named | ~(regions.at_edge & regions.on_slope)
    possible &= named | ~_is_bin(regions, across_m, possible)
    sizeable = regions.area_m2 > MIN_LOOSE_AREA_M2
    # Colour alone is not trusted for specks, nor where the lens tints the image's edge.
    faint = regions.graph.share(RISE) < 0.5
    possible &= named | ~faint | ((regions.area_m2 > MIN_FAINT_AREA_M2) & ~regions.at_edge)
    if not has_support:
        return possible & (named | (sizeable & (touched | ~_joins_fixture(regions, span_m, body))))

    placed = regions.support >= 0
    standing = possible & regions.footed
    piled = possible & placed & sizeable
    on_table = (standing | piled) & ~regions.on_floor
    # Most of what stands on a floor is part of some furniture.
    furniture = ~(possible & placed) & solid & ~swell & ~body
    furniture |= regions.on_floor & (regions.at_edge | (span_m > MAX_FLOOR_OBJECT_M))
    furniture = regions.spread(furniture, regions.on_floor)
    clutter = possible & regions.on_floor & ~furniture & sizeable
    clutter &= regions.graph.share(RISE) > 1.2
    on_floor = regions.spread(clutter & standing, clutter)
    return (
        on_table
        | on_floor
        | (
            possible
            & (named | (touched & sizeable & ~regions.on_floor & (span_m < MAX_FLOOR_OBJECT_M)))
        )
    )


def _is_bin(regions: Regions, across_m: Array, contents: Array) -> Array:
    """Wider than a dish both ways with something inside, or bare walls longer than a package."""
    long = across_m.max(axis=1) > BIN_M[1]
    wide = long & (across_m.min(axis=1) > BIN_M[0])
    inside = share_inside(regions.box[contents & ~wide], regions.box[wide]) > 0.9
    wide[wide.copy()] = inside.any(axis=0)

    sums, pairs = regions.graph.sums / regions.count[:, None], regions.graph.pairs
    length, width, thickness = regions.size_m.T
    wall = (np.abs(sums[:, g.NORMAL + 2]) < 0.4) & (length > BIN_M[0]) & (width > 0.06)
    wall &= regions.hollow | (thickness < 0.02)
    found = wide | (wall & long)
    hues = sums[pairs, g.TONE + 1 : g.TONE + 3]
    alike = pairs[np.abs(hues[:, 0] - hues[:, 1]).sum(axis=1) < 0.15]
    found[alike[found[alike[:, ::-1]] & wall[alike]]] = True
    return found


def _joins_fixture(regions: Regions, span_m: Array, body: Array) -> Array:
    return regions.spread((span_m >= MAX_OBJECT_M) & ~body, ~body)
