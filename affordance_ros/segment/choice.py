"""Which regions are objects, as against furniture, background and the sensor's blemishes."""

import numpy as np

from affordance_ros.segment import graph as g
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

MIN_CELLS = 20
MIN_AREA_M2 = 0.00015
MIN_LOOSE_AREA_M2 = 0.0008
"""For a region that is not seen to stand on anything."""
MAX_FLOOR_OBJECT_M = 0.35


def choose_objects(
    regions: Regions, body: Array, touched: Array, named: Array, has_support: bool
) -> Array:
    extremes = regions.graph.extremes
    across_m = (extremes[:, :4] + extremes[:, 4:8]).max(axis=1)
    span_m = np.maximum(across_m, extremes[:, g.TOP] + extremes[:, g.BOTTOM])
    solid = (regions.count >= MIN_CELLS) & (regions.area_m2 > MIN_AREA_M2)
    # A swell in the depth has the surface's own colour, and hardly rises.
    swell = (regions.blends > 0.7) & (regions.rise < np.where(regions.on_floor, 6, 3.2))
    possible = solid & ~body & (span_m < MAX_OBJECT_M) & (named | ~swell)
    sizeable = regions.area_m2 > MIN_LOOSE_AREA_M2
    if not has_support:
        return possible & (named | (sizeable & (touched | ~_joins_fixture(regions, span_m, body))))

    placed = regions.support >= 0
    standing = possible & regions.footed
    piled = possible & placed & sizeable & (regions.rise > 3)
    on_table = (standing | piled) & ~regions.on_floor
    # Most of what stands on a floor is part of some furniture.
    furniture = ~(possible & placed) & solid & ~swell & ~body
    furniture |= regions.on_floor & (regions.at_edge | (span_m > MAX_FLOOR_OBJECT_M))
    furniture = regions.spread(furniture, regions.on_floor)
    on_floor = standing & regions.on_floor & ~furniture & sizeable & (regions.rise > 2)
    return on_table | on_floor | (possible & (named | (touched & sizeable & ~regions.on_floor)))


def _joins_fixture(regions: Regions, span_m: Array, body: Array) -> Array:
    return regions.spread((span_m >= MAX_OBJECT_M) & ~body, ~body)
