"""The cells that may belong to objects: those off every surface, and flat things by colour.

A shadow or a pattern differs from its table in colour alone. A flat thing also lifts the depth a
little, or spoils it, or continues an object.
"""

from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.kinds import COLOURED, FIRM, PLAIN, SHADED, classify, lifted
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.relief import Relief
from affordance_ros.segment.spots import Spots, find_spots
from affordance_ros.segment.surfaces import Surface
from affordance_ros.types.basic import Array

PLAIN_SHARE = 0.14
MIN_FLAT_LENGTH_M = 0.03
MIN_FAINT_LENGTH_M = 0.06
MAX_FLAT_LENGTH_M = 0.3
FAINT_RISE_M = 0.0006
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


def find_foreground(grid: Grid, surfaces: list[Surface], relief: Relief) -> Foreground:
    kind, blends, usual = classify(grid, relief)
    depth_m = grid.depth_m.copy()
    maps = kind, relief.height_m, depth_m, grid.focal
    chosen, coloured = lifted(kind, relief, depth_m), kind == COLOURED
    patterned = _patterned(kind, relief.surface)
    plain = patterned < PLAIN_SHARE
    if plain:
        spots = find_spots(coloured, kind == FIRM, *maps)
        faint = spots.cells(_is_faint(spots, kind, relief.height_m, depth_m))
        chosen.ravel()[faint] |= depth_m.take(faint) > 0

    spots = find_spots((coloured | ((kind == SHADED) & (depth_m == 0))) & ~chosen, chosen, *maps)
    flat = spots.cells(_is_flat_thing(spots, plain))
    for index, surface in enumerate(surfaces):
        own, plane = flat[relief.surface.take(flat) == index], surface.plane
        _lay_on((plane.normal, plane.offset_m), surface.reach, own, grid, chosen, depth_m)

    chosen &= grid.allowed & (depth_m < grid.range_m)
    spots = find_spots(chosen, np.zeros_like(chosen), *maps)
    places = spots.cells(_is_more_than_pattern(spots, plain))
    kept_m = np.zeros_like(depth_m)
    kept_m.ravel()[places] = depth_m.take(places)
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


def _is_faint(spots: Spots, kind: Array, height_m: Array, depth_m: Array) -> Array:
    """Spots on their own that are too low for any one cell to tell, but higher as a whole."""
    long = (spots.length_m > MIN_FAINT_LENGTH_M) & (spots.length_m < MAX_FLAT_LENGTH_M)
    alone = spots.low + spots.tall + spots.void < 0.2 * spots.outline
    rise_m = _rise_m(spots.places, spots.of_place, len(long), kind, height_m, depth_m)
    return long & alone & (rise_m > FAINT_RISE_M)


@kernel
def _rise_m(
    places: Array, of_place: Array, count: int, kind: Array, height_m: Array, depth_m: Array
) -> Array:
    """Each spot's mean step above the bare surface on both sides. Noise cancels over a pen."""
    rise_m, pairs = np.zeros(count), np.zeros(count)
    rows, columns = kind.shape
    for cell, spot in enumerate(of_place):
        row, column = divmod(places[cell], columns)
        if not (4 <= row < rows - 4 and 4 <= column < columns - 4 and depth_m[row, column] > 0):
            continue
        for r, c in ((4, 0), (0, 4)):
            before, after = (row - r, column - c), (row + r, column + c)
            bare = kind[before] == PLAIN and kind[after] == PLAIN
            if bare and depth_m[before] > 0 and depth_m[after] > 0:
                rise_m[spot] += height_m[row, column] - (height_m[before] + height_m[after]) / 2
                pairs[spot] += 1
    for spot in range(count):
        rise_m[spot] /= pairs[spot] + 10  # a few readings prove nothing
    return rise_m


def _is_flat_thing(spots: Spots, plain: bool) -> Array:
    """Coloured spots with no height: dark things that spoil depth, blades, bowls' floors."""
    size, holes, outline, low, tall = spots.size, spots.holes, spots.outline, spots.low, spots.tall
    small = (spots.length_m < MAX_FLAT_LENGTH_M) & (spots.area_m2 < MAX_FLAT_AREA_M2)
    small &= tall < 0.1 * outline
    spoilt = small & (holes > 2) & (holes > (0.03 if plain else 0.4) * size)
    enclosed = (low + tall > 0.75 * outline) & (tall < 0.5 * outline) & (holes < 0.5 * size)
    blade = small & plain & (low > 0) & (tall == 0) & (spots.length_m > 2 * spots.width_m)
    blade &= (spots.width_m > BLADE_WIDTH_M[0]) & (spots.width_m < BLADE_WIDTH_M[1])
    return (spoilt | enclosed | blade) & (spots.void < 0.2 * outline)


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


def _is_more_than_pattern(spots: Spots, plain: bool) -> Array:
    """With no firm part, a thing must be of some length and end where its colour does."""
    clear = (spots.odd < 0.5 * spots.outline) | (plain & (spots.coloured > 0.6 * spots.size))
    clear &= spots.void < 0.3 * spots.outline
    flat = (spots.size >= 12) & (spots.length_m > MIN_FLAT_LENGTH_M) & clear
    return flat | (spots.firm > 0.15 * spots.size)
