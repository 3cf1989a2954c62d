"""Which regions are objects, as against furniture, background and the sensor's blemishes."""

import numpy as np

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


def choose_objects(
    regions: Regions, barred: Array, touched: Array, named: Array, has_support: bool
) -> Array:
    """`barred` regions are no objects, and no furniture either. `named` ones are outlined or
    detected."""
    extremes = regions.graph.extremes
    across_m = extremes[:, :4] + extremes[:, 4:8]
    span_m = np.maximum(across_m.max(axis=1), extremes[:, g.TOP] + extremes[:, g.BOTTOM])
    solid = (regions.count >= MIN_CELLS) & (regions.area_m2 > MIN_AREA_M2)
    sizeable = regions.area_m2 > MIN_LOOSE_AREA_M2
    possible = solid & ~barred & (span_m < MAX_OBJECT_M)
    # The blemish network has not seen what a hand leaves visible of a thing.
    doubtful = _is_doubtful(regions) | (regions.blemish & ~(touched & sizeable))
    possible &= named | ~doubtful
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


def _is_doubtful(regions: Regions) -> Array:
    """What counts as an object only if it is outlined or detected."""
    sliver = (regions.size_m[:, 1] < SLIVER_M) & (regions.graph.share(RIM) > 0.25)
    # Colour alone is not trusted for specks, nor where the lens tints the image's edge.
    faint = regions.graph.share(RISE) < np.log(1.65)
    speck = faint & (regions.area_m2 < MIN_FAINT_AREA_M2)
    cut_off = regions.at_range | (regions.at_edge & (sliver | faint | regions.on_slope))
    return speck | cut_off
