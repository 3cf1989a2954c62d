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
MAX_LOOSE_OBJECT_M = 0.35
"""For a region on the floor or in the air that the detector does not name."""
SLIVER_M = 0.035
TRUNK_M = 0.22
BIN_M = (0.22, 0.34)


def choose_objects(
    regions: Regions, barred: Array, touched: Array, named: Array, has_support: bool
) -> Array:
    """`barred` regions are no objects, and no furniture either."""
    extremes = regions.graph.extremes
    across_m = extremes[:, :4] + extremes[:, 4:8]
    span_m = np.maximum(across_m.max(axis=1), extremes[:, g.TOP] + extremes[:, g.BOTTOM])
    solid = (regions.count >= MIN_CELLS) & (regions.area_m2 > MIN_AREA_M2)
    sizeable = regions.area_m2 > MIN_LOOSE_AREA_M2
    possible = solid & ~barred & (span_m < MAX_OBJECT_M)
    # The blemish network has not seen what a hand leaves visible of a thing.
    doubtful = _is_doubtful(regions, across_m) | (regions.blemish & ~(touched & sizeable))
    possible &= named | ~(doubtful | _is_bin(regions, across_m, possible & ~doubtful))
    if not has_support:
        fixture = regions.spread((span_m >= MAX_OBJECT_M) & ~barred, ~barred)
        return possible & (named | (sizeable & (touched | ~fixture)))

    placed = possible & (regions.support >= 0)
    # Seen from straight above, a small object shows no foot; nor is it a scrap of another.
    alone = ~regions.border(sizeable) & (regions.lowest_m < 0.06)
    on_table = placed & ~regions.on_floor & (regions.footed | sizeable | alone)
    small = span_m < MAX_LOOSE_OBJECT_M
    held = possible & touched & (named | (sizeable & small & ~regions.on_floor))
    # Most of what stands on a floor is part of some furniture.
    cut = regions.under_table | (regions.on_floor & regions.at_edge)
    furniture = (solid & ~placed & ~regions.blemish & ~barred) | cut | (regions.on_floor & ~small)
    clutter = placed & regions.on_floor & ~regions.spread(furniture, regions.on_floor)
    clutter &= sizeable & (regions.graph.share(RISE) > np.log(3.3))
    on_floor = regions.spread(clutter & regions.footed, clutter)
    return on_table | held | on_floor | (possible & named & ~(cut & regions.footed))


def _is_doubtful(regions: Regions, across_m: Array) -> Array:
    """What counts as an object only if the detector says so."""
    sliver = (regions.size_m[:, 1] < SLIVER_M) & (regions.graph.share(RIM) > 0.25)
    # Colour alone is not trusted for specks, nor where the lens tints the image's edge.
    faint = regions.graph.share(RISE) < np.log(1.65)
    speck = faint & (regions.area_m2 < MIN_FAINT_AREA_M2)
    # One upright face whose foot runs out of view is a corner of a wall.
    tilt = np.abs(regions.graph.sums[:, g.NORMAL + 2]) / regions.count
    wall = (regions.size_m[:, 2] < 0.012) & (tilt < 0.5) & (regions.descent_m < 0.02)
    # Someone who leans on the table's edge is like a barrel on it, and wider than any bottle.
    trunk = regions.curved & (tilt < 0.3) & (across_m.max(axis=1) > TRUNK_M)
    unsure = sliver | faint | wall | trunk | regions.on_slope
    cut_off = regions.at_range | (regions.at_edge & unsure)
    return speck | cut_off


def _is_bin(regions: Regions, across_m: Array, contents: Array) -> Array:
    """Wider than a dish both ways with something inside, or bare walls longer than a package."""
    long = across_m.max(axis=1) > BIN_M[1]
    wide = long & (across_m.min(axis=1) > BIN_M[0])
    inside = share_inside(regions.box[contents & ~wide], regions.box[wide]) > 0.9
    wide[wide.copy()] = inside.any(axis=0)

    sums, pairs = regions.graph.sums / regions.count[:, None], regions.graph.pairs
    length, width, thickness = regions.size_m.T
    wall = (length > BIN_M[0]) & (width > 0.06) & (regions.hollow | (thickness < 0.3 * width))
    thin = regions.hollow | (thickness < 0.02)
    found = wide | (wall & thin & long & (np.abs(sums[:, g.NORMAL + 2]) < 0.4))
    hues = sums[pairs, g.TONE + 1 : g.TONE + 3]
    alike = pairs[np.abs(hues[:, 0] - hues[:, 1]).sum(axis=1) < 0.15]
    for _ in range(2):  # The side walls, then the one opposite.
        found[alike[found[alike[:, ::-1]] & wall[alike]]] = True
    return found
