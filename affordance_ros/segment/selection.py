"""Which regions are objects, as against furniture, background and the sensor's artefacts."""

import numpy as np

from affordance_ros.segment.cells import AT_RANGE, RIM, RISE
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

MIN_CELLS = 20
MIN_AREA_M2 = 0.00015
MIN_FAINT_AREA_M2 = 0.0005
MIN_LOOSE_AREA_M2 = 0.0008
"""For a region that is not seen to stand on anything."""
MAX_LOOSE_OBJECT_M = 0.35
"""For a region on the floor or in a hand, unless it is outlined or detected."""
SLIVER_M = 0.035


def choose_objects(
    regions: Regions, barred: Array, touched: Array, named: Array, has_support: bool
) -> Array:
    """`barred` regions are no objects, and no furniture either. `named` ones are outlined or
    detected."""
    graph, footing = regions.graph, regions.footing
    reach_m, height_m = (
        graph.extremes["reach"],
        graph.extremes["top"] + graph.extremes["minus_bottom"],
    )
    span_m = np.maximum((reach_m[:, :4] + reach_m[:, 4:]).max(axis=1), height_m)
    solid = (regions.count >= MIN_CELLS) & (graph.sums["area"] > MIN_AREA_M2) & ~barred
    sizeable = graph.sums["area"] > MIN_LOOSE_AREA_M2
    # The artefact network has not seen what a hand leaves visible of a thing.
    doubtful = _is_doubtful(regions) | (regions.artefact & ~(touched & sizeable))
    possible = solid & (span_m < MAX_OBJECT_M) & (named | ~doubtful)
    if not has_support:
        fixture = regions.spread((span_m >= MAX_OBJECT_M) & ~barred, ~barred)
        return possible & (named | (sizeable & (touched | ~fixture)))

    placed, on_floor, small = footing.support >= 0, footing.on_floor, span_m < MAX_LOOSE_OBJECT_M
    on_table = placed & ~on_floor & (footing.footed | sizeable)
    held = touched & sizeable & small & ~on_floor
    # Most of what stands on a floor is joined to some furniture.
    furniture = (solid & ~placed & ~regions.artefact) | (on_floor & (regions.at_edge | ~small))
    loose = on_floor & footing.footed & sizeable & ~regions.spread(furniture, on_floor)
    return possible & (named | on_table | held | loose)


def _is_doubtful(regions: Regions) -> Array:
    """A speck that hardly rises from its surface, or what the view or the range limit cuts off."""
    graph = regions.graph
    speck = (graph.share(RISE) < np.log(1.65)) & (graph.sums["area"] < MIN_FAINT_AREA_M2)
    sliver = (regions.size_m[:, 1] < SLIVER_M) & (graph.share(RIM) > 0.25)
    return (
        speck
        | (sliver & regions.at_edge & ~regions.footing.footed)
        | (graph.sums["marks"][:, AT_RANGE] >= 3)
    )
