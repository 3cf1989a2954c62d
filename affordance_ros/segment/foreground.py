"""The cells that may belong to objects: those off every surface, and flat things by colour.

A shadow or a pattern differs from its table in colour alone. A flat thing also lifts the depth a
little, or spoils it, or continues an object.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from affordance_ros.segment.grid import Grid
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import Relief, Surface
from affordance_ros.types.basic import Array

FIRM_MARGINS = 2.2
"""This far off a surface, depth needs no help from colour."""
LOW_M = 0.04
PLAIN_SHARE = 0.14
DIP_M = 0.025
MIN_FLAT_LENGTH_M = 0.03
MIN_FAINT_LENGTH_M = 0.06
FAINT_RISE_M = 0.0006
MAX_BLADE_WIDTH_M = 0.05
MAX_FLAT_AREA_M2 = 0.009
# What a cell is, before colour's verdict.
NOTHING, PLAIN, SHADED, COLOURED, FIRM = range(5)
LEAST_MARGINS = (0.0, 0.7, 0.4, 0.0, 0.0)
"""For each kind, the height below which a cell is not worth a closer look."""


@dataclass(frozen=True, eq=False)
class Foreground:
    depth_m: Array
    """(rows, columns), 0 elsewhere. A flat thing without depth gets its surface's."""
    firm: Array
    """bool: off every surface beyond doubt."""
    blends: Array
    """bool: has the colour of the surface behind it, or of a shadow on that."""
    plain: Array
    """bool: a bare surface."""
    usual_tone: Array
    """(3,) of the surfaces as a whole."""
    patterned: float
    """The share of the largest surface that is not of its usual colour."""


def find_foreground(grid: Grid, surfaces: list[Surface], relief: Relief) -> Foreground:
    maps = (relief.surface, relief.height_m, relief.margin_m, grid.depth_m)
    usual = _surface_tones(grid, maps)
    kind, blends = _classify(maps, grid.tone, usual)
    firm = kind == FIRM
    chosen = _lifted(kind, maps)
    depth_m = grid.depth_m.copy()
    patterned = _patterned(kind, relief.surface)
    plain = patterned < PLAIN_SHARE
    if plain:
        chosen |= _faint(kind, relief.height_m, grid)
    _add_coloured(chosen, depth_m, (kind, plain), grid, surfaces, relief)
    chosen &= grid.allowed & (depth_m < grid.range_m)
    _drop_patterns(chosen, kind, plain, depth_m, grid.focal)
    seen = usual[::3, ::3][kind[:: 3 * BLOCK, :: 3 * BLOCK] == PLAIN]
    usual_tone = np.sort(seen, axis=0)[len(seen) // 2] if len(seen) else usual[0, 0]
    return Foreground(depth_m * chosen, firm, blends, kind == PLAIN, usual_tone, patterned)


def _surface_tones(grid: Grid, maps: tuple) -> Array:
    """For each block, the usual tone of the surface round it."""
    sums = _block_tones(maps, grid.tone)
    wide = cv2.blur(sums, (13, 13))
    sums += 0.02 * wide
    levels = (sums[..., :3] / (sums[..., 3:] + 1e-6) * 60 + (-120, 128, 128)).clip(0, 255)
    median = cv2.medianBlur(np.rint(levels).astype(np.uint8), 7)
    return (median - np.array([-120, 128, 128], np.float32)) / 60


@njit(cache=True, nogil=True)
def _block_tones(maps: tuple, tone: Array) -> Array:
    surface, height_m, margin_m, depth_m = maps
    rows, columns = surface.shape
    sums = np.zeros((-(-rows // BLOCK), -(-columns // BLOCK), 4), np.float32)
    for row in range(0, rows, 2):
        for column in range(0, columns, 2):
            if depth_m[row, column] > 0 and abs(height_m[row, column]) < margin_m[row, column]:
                for channel in range(3):
                    sums[row // BLOCK, column // BLOCK, channel] += tone[row, column, channel]
                sums[row // BLOCK, column // BLOCK, 3] += 1
    return sums


@njit(cache=True, nogil=True)
def _classify(maps: tuple, tone: Array, usual: Array) -> tuple[Array, Array]:
    surface, height_m, margin_m, depth_m = maps
    kind, blends = np.empty(surface.shape, np.uint8), np.empty(surface.shape, np.bool_)
    rows, columns = surface.shape
    for row in range(rows):
        for column in range(columns):
            r, c = row // BLOCK, column // BLOCK
            light = tone[row, column, 0] - usual[r, c, 0]
            hue = abs(tone[row, column, 1] - usual[r, c, 1])
            hue += abs(tone[row, column, 2] - usual[r, c, 2])
            shaded = -0.75 < light < 0.2 and hue < 0.14 + 0.4 * abs(light)
            blends[row, column] = shaded or (0 < light < 0.5 and hue < 0.3)
            margin, height = margin_m[row, column], height_m[row, column]
            measured = depth_m[row, column] > 0
            # Readings sink below a surface at its edge and in reflections.
            if surface[row, column] < 0 or not -DIP_M - margin <= height <= FIRM_MARGINS * margin:
                kind[row, column] = FIRM if measured else NOTHING
            elif (abs(light) < 0.12 and hue < 0.12) or (light > 0 and not measured):  # or glare
                kind[row, column] = PLAIN
            else:
                kind[row, column] = SHADED if shaded else COLOURED
                # Where two surfaces meet, each has the wrong colour for the other.
                for r, c in (
                    (row - 4, column),
                    (row + 4, column),
                    (row, column - 4),
                    (row, column + 4),
                ):
                    r, c = min(max(r, 0), rows - 1), min(max(c, 0), columns - 1)
                    on_other = surface[r, c] != surface[row, column] and depth_m[r, c] > 0
                    if on_other and abs(height_m[r, c]) < margin_m[r, c]:
                        kind[row, column] = PLAIN
    return kind, blends


@njit(cache=True, nogil=True)
def _lifted(kind: Array, maps: tuple) -> Array:
    """Firm cells, their skirts, and cells of another colour that stand higher on average."""
    _, height_m, margin_m, depth_m = maps
    rows, columns = kind.shape
    chosen = np.zeros(kind.shape, np.bool_)
    for row in range(rows):
        for column in range(columns):
            own, height, margin = kind[row, column], height_m[row, column], margin_m[row, column]
            if own == FIRM:
                chosen[row, column] = True
            elif own > NOTHING and height > LEAST_MARGINS[own] * margin:
                total, count, beside = 0.0, 0, False
                for r in range(max(row - 2, 0), min(row + 3, rows)):
                    for c in range(max(column - 2, 0), min(column + 3, columns)):
                        if kind[r, c] == FIRM:
                            beside |= abs(r - row) <= 1 and abs(c - column) <= 1
                        elif kind[r, c] >= SHADED and depth_m[r, c] > 0:
                            total, count = total + height_m[r, c], count + 1
                needed = (0.45 if own == COLOURED else 0.75) * margin
                stands = own >= SHADED and total > needed * (count + 1)
                chosen[row, column] = stands or (beside and height > 0.7 * margin)
    return chosen


def _add_coloured(
    chosen: Array, depth_m: Array, looks: tuple, grid: Grid, surfaces: list[Surface], relief: Relief
) -> None:
    """Add coloured spots with no height: dark things that spoil depth, blades, bowls' floors."""
    kind, plain = looks
    left = ((kind == COLOURED) | ((kind == SHADED) & (depth_m == 0))) & ~chosen
    count, spots = cv2.connectedComponents(left.view(np.uint8))
    state = np.where(chosen, 1 + (np.abs(relief.height_m) > LOW_M).view(np.uint8), np.uint8(0))
    survey = _survey(spots, count, state, kind, depth_m, grid.focal)
    size, holes, outline, low, tall, length_m = survey[:6]
    small = (
        (length_m < 0.3) & (size * (survey.cell_m**2) < MAX_FLAT_AREA_M2) & (tall < 0.1 * outline)
    )
    spoilt = small & (holes > 2) & (holes > (0.03 if plain else 0.4) * size)
    enclosed = (low + tall > 0.75 * outline) & (tall < 0.5 * outline) & (holes < 0.5 * size)
    blade = small & plain & (low > 0) & (tall == 0) & (length_m > 2 * survey.width_m)
    blade &= (survey.width_m > 0.004) & (survey.width_m < MAX_BLADE_WIDTH_M)
    taken = (spoilt | enclosed | blade) & (survey.void < 0.2 * outline)
    taken[0] = False
    rows, columns = np.nonzero(left)
    keep = taken[spots[rows, columns]]
    rows, columns = rows[keep], columns[keep]
    for index in np.unique(relief.surface[rows, columns]):
        surface = surfaces[index]
        inside = surface.reach[rows // BLOCK, columns // BLOCK] == 2
        mine = inside & (relief.surface[rows, columns] == index)
        r, c = rows[mine], columns[mine]
        x, y, z = surface.plane.normal
        facing = np.maximum(-(x * grid.ray_x[c] + y * grid.ray_y[r] + z), 1e-3)
        chosen[r, c] = True
        depth_m[r, c] = np.where(depth_m[r, c] > 0, depth_m[r, c], surface.plane.offset_m / facing)


def _faint(kind: Array, height_m: Array, grid: Grid) -> Array:
    """Spots on their own that are too low for any one cell to tell, but higher as a whole."""
    count, spots = cv2.connectedComponents((kind == COLOURED).view(np.uint8))
    survey = _survey(
        spots, count, 2 * (kind == FIRM).view(np.uint8), kind, grid.depth_m, grid.focal
    )
    taken = (survey.length_m > MIN_FAINT_LENGTH_M) & (survey.length_m < 0.3)
    taken &= survey.tall + survey.void < 0.2 * survey.outline
    taken &= _rise_m(spots, count, kind, height_m, grid.depth_m) > FAINT_RISE_M
    return taken[spots] & (grid.depth_m > 0)


@njit(cache=True, nogil=True)
def _rise_m(spots: Array, count: int, kind: Array, height_m: Array, depth_m: Array) -> Array:
    """Each spot's mean step above the bare surface on both sides. Noise cancels over a pen."""
    total_m, pairs = np.zeros(count), np.zeros(count)
    rows, columns = spots.shape
    for row in range(4, rows - 4):
        for column in range(4, columns - 4):
            if spots[row, column] == 0 or depth_m[row, column] == 0:
                continue
            for r, c in ((4, 0), (0, 4)):
                before, after = (row - r, column - c), (row + r, column + c)
                bare = kind[before] == PLAIN and kind[after] == PLAIN
                if bare and depth_m[before] > 0 and depth_m[after] > 0:
                    beside_m = (height_m[before] + height_m[after]) / 2
                    total_m[spots[row, column]] += height_m[row, column] - beside_m
                    pairs[spots[row, column]] += 1
    return total_m / (pairs + 10)  # a few readings prove nothing


def _patterned(kind: Array, surface: Array) -> float:
    main = np.bincount(kind[::3, ::3][surface[::3, ::3] == 0], minlength=FIRM + 1)
    return float((main[COLOURED] + 0.25 * main[SHADED]) / max(main[PLAIN:FIRM].sum(), 1))


def _drop_patterns(chosen: Array, kind: Array, plain: bool, depth_m: Array, focal: float) -> None:
    """With no firm part, a thing must be of some length and end where its colour does."""
    count, spots = cv2.connectedComponents(chosen.view(np.uint8))
    survey = _survey(spots, count, np.zeros_like(kind), kind, depth_m, focal)
    members: Array = spots[chosen]
    kinds = np.bincount(members * 5 + kind[chosen], minlength=5 * count).reshape(-1, 5)
    clear = (survey.odd < 0.5 * survey.outline) | (plain & (kinds[:, COLOURED] > 0.6 * survey.size))
    clear &= survey.void < 0.3 * survey.outline
    flat = (survey.size >= 12) & (survey.length_m > MIN_FLAT_LENGTH_M) & clear
    chosen[chosen] = (flat | (kinds[:, FIRM] > 0.15 * survey.size))[members]


class _Survey(NamedTuple):
    """One value for each spot."""

    size: Array
    holes: Array
    outline: Array
    low: Array
    """How much of the outline meets a low object."""
    tall: Array
    length_m: Array
    width_m: Array
    cell_m: Array
    odd: Array
    """How much of the outline meets no object, and yet not the surface's usual colour."""
    void: Array
    """How much of the outline leaves the surface: at its edge, or the view's."""


def _survey(
    spots: Array, count: int, state: Array, kind: Array, depth_m: Array, focal: float
) -> _Survey:
    sums = _spot_sums(spots, count, state, kind, depth_m).T
    size, holes, outline, low, tall, odd = sums[:6]
    r, c, rr, rc, cc = sums[7:12] / np.maximum(size, 1)
    rr, rc, cc = rr - r * r, rc - r * c, cc - c * c
    split = np.hypot(rr - cc, 2 * rc)
    cell_m = sums[6] / np.maximum(size - holes, 1) / focal
    length, width = np.sqrt(6 * np.array([rr + cc + split, rr + cc - split]).clip(0) + 1)
    return _Survey(
        size, holes, outline, low, tall, length * cell_m, width * cell_m, cell_m, odd, sums[12]
    )


@njit(cache=True, nogil=True)
def _spot_sums(spots: Array, count: int, state: Array, kind: Array, depth_m: Array) -> Array:
    sums = np.zeros((count, 13))
    rows, columns = spots.shape
    for row in range(rows):
        for column in range(columns):
            spot = spots[row, column]
            if spot == 0:
                continue
            sums[spot, 0] += 1
            sums[spot, 1] += depth_m[row, column] == 0
            sums[spot, 6] += depth_m[row, column]
            for index, value in enumerate((row, column, row * row, row * column, column * column)):
                sums[spot, 7 + index] += value
            # Two cells out, past the blur of the spot's own edge.
            for r, c in (
                (row - 2, column),
                (row + 2, column),
                (row, column - 2),
                (row, column + 2),
            ):
                if not (0 <= r < rows and 0 <= c < columns):
                    sums[spot, 2] += 1
                    sums[spot, 12] += 1
                elif spots[r, c] != spot:
                    sums[spot, 2] += 1
                    if state[r, c]:
                        sums[spot, 2 + state[r, c]] += 1
                    else:
                        sums[spot, 5] += kind[r, c] != PLAIN
                        own_m = depth_m[row, column]
                        drop = own_m > 0 and abs(depth_m[r, c] - own_m) > 0.05
                        sums[spot, 12] += depth_m[r, c] == 0 or drop
    return sums
