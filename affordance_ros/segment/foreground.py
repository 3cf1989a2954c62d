"""The cells that may belong to objects: those off every surface, and flat things by colour.

A shadow or a pattern differs from its table in colour alone. A flat thing also spoils the
depth, or continues an object, or has an outline.
"""

from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cell_classes import COLOURED, FIRM, PLAIN, SHADED, classify, lifted
from affordance_ros.segment.components import Components, find_components
from affordance_ros.segment.drawn import Drawn, missed_cells
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import Surface
from affordance_ros.types.basic import Array

PLAIN_SHARE = 0.14
MIN_FLAT_LENGTH_M = 0.03
MAX_FLAT_LENGTH_M = 0.3
BLADE_WIDTH_M = (0.004, 0.05)
MAX_FLAT_AREA_M2 = 0.009


@dataclass(frozen=True, eq=False)
class Foreground:
    places: Array
    """The flat indices of its cells, in order."""
    depth_m: Array
    """(rows, columns), 0 elsewhere. A flat thing without depth gets its surface's."""
    kind: Array
    blends: Array
    """bool: has the colour of the surface behind it, or of a shadow on that."""
    usual_tone: Array
    """(3,) of the surfaces as a whole."""
    patterned: float
    """The share of the largest surface that is not of its usual colour."""


def find_foreground(
    grid: Grid, surfaces: list[Surface], height_map: HeightMap, drawn: Drawn | None = None
) -> Foreground:
    kind, blends, usual = classify(grid, height_map)
    depth_m = grid.depth_m.copy()
    maps = kind, height_map.height_m, depth_m, grid.focal
    chosen, coloured = lifted(kind, height_map, depth_m), kind == COLOURED
    patterned = _patterned(kind, height_map.surface)
    plain = patterned < PLAIN_SHARE
    components = find_components(
        (coloured | ((kind == SHADED) & (depth_m == 0))) & ~chosen, chosen, *maps
    )
    flat = components.cells(_is_flat_thing(components, plain))
    for index, surface in enumerate(surfaces):
        own, plane = flat[height_map.surface.take(flat) == index], surface.plane
        _lay_on((plane.normal, plane.offset_m), surface.reach, own, grid, chosen, depth_m)

    chosen &= grid.allowed & (depth_m < grid.range_m)
    components = find_components(chosen, np.zeros_like(chosen), *maps)
    places = components.cells(_is_more_than_pattern(components, plain))
    kept_m = np.zeros_like(depth_m)
    kept_m.ravel()[places] = depth_m.take(places)
    if drawn:
        missed = missed_cells(drawn, kept_m > 0) & (depth_m < grid.range_m)
        np.copyto(kept_m, depth_m, where=missed)
        places = np.flatnonzero(kept_m > 0)
    seen = usual[::3, ::3][kind[:: 3 * BLOCK, :: 3 * BLOCK] == PLAIN]
    usual_tone = np.sort(seen, axis=0)[len(seen) // 2] if len(seen) else usual[0, 0]
    return Foreground(places, kept_m, kind, blends, usual_tone, patterned)


@kernel
def _patterned(kind: Array, surface: Array) -> float:
    odd, seen = 0.0, 0
    for row in range(0, kind.shape[0], 3):
        for column in range(0, kind.shape[1], 3):
            own = kind[row, column]
            if (surface[row, column] == 0) & (own >= PLAIN) & (own < FIRM):
                odd, seen = odd + (own == COLOURED) + 0.25 * (own == SHADED), seen + 1
    return odd / max(seen, 1)


def _is_flat_thing(components: Components, plain: bool) -> Array:
    """Coloured components with no height: dark things that spoil depth, blades, bowls' floors."""
    size, holes, outline, low, tall = (
        components.size,
        components.holes,
        components.outline,
        components.low,
        components.tall,
    )
    small = (components.length_m < MAX_FLAT_LENGTH_M) & (components.area_m2 < MAX_FLAT_AREA_M2)
    small &= tall < 0.1 * outline
    spoilt = small & (holes > 2) & (holes > (0.03 if plain else 0.4) * size)
    enclosed = (low + tall > 0.75 * outline) & (tall < 0.5 * outline) & (holes < 0.5 * size)
    blade = small & plain & (low > 0) & (tall == 0) & (components.length_m > 2 * components.width_m)
    blade &= (components.width_m > BLADE_WIDTH_M[0]) & (components.width_m < BLADE_WIDTH_M[1])
    return (spoilt | enclosed | blade) & (components.void < 0.2 * outline)


@kernel
def _lay_on(
    plane: tuple, reach: Array, places: Array, grid: Grid, chosen: Array, depth_m: Array
) -> None:
    """Choose those of the cells that are within a surface's outline, at its depth if need be."""
    (x, y, z), offset_m = plane
    for place in places:
        row, column = divmod(place, chosen.shape[1])
        if reach[row // BLOCK, column // BLOCK] == 2:
            chosen[row, column] = True
            if depth_m[row, column] == 0:
                facing = -(x * grid.ray_x[column] + y * grid.ray_y[row] + z)
                depth_m[row, column] = offset_m / max(facing, 1e-3)


def _is_more_than_pattern(components: Components, plain: bool) -> Array:
    """With no firm part, a thing must be of some length and end where its colour does."""
    clear = (components.odd < 0.5 * components.outline) | (
        plain & (components.coloured > 0.6 * components.size)
    )
    clear &= components.void < 0.3 * components.outline
    flat = (components.size >= 12) & (components.length_m > MIN_FLAT_LENGTH_M) & clear
    return flat | (components.firm > 0.15 * components.size)
