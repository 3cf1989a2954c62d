"""Which surface is under each region, and how the region stands on it."""

from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import Cells
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.merging import SCRAP_CELLS
from affordance_ros.segment.oversegmentation import SLOPE_COSINE, Oversegmentation
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import LEVEL_COSINE, Surface
from affordance_ros.types.basic import Array

FOOT_M = 0.012
AIR_M = 0.025
UNDERCUT_M = 0.045
"""The camera sees under a lying can or a fruit up to about this height."""
OVERHANG_M = 0.06
"""How much of what it lies on an overhanging thing may hide."""
SUNK_M = -0.035
MAX_PILE_M = 0.45
FLOOR_DROP_M = 0.35
MIN_FLOOR_M = 0.85
"""Below the camera."""


class Footing(NamedTuple):
    """A value for each region."""

    support: Array
    """The index of the highest surface under it, or -1."""
    on_floor: Array
    footed: Array
    """Whether it is seen to meet its support."""
    in_the_air: Array
    """Whether air is seen beneath it, and it is part of no pile that stands."""


def find_footing(scene: Oversegmentation, of_cell: Array, graph: Graph, contacts: Array) -> Footing:
    grid, cells, slopes, count = scene.grid, scene.cells, scene.slopes, graph.sums["count"]
    support, (footed, airborne) = np.full(len(count), -1), np.zeros((2, len(count)), bool)
    lowest_m = np.full(len(count), np.inf)
    for index in np.flatnonzero(slopes > SLOPE_COSINE):
        surface = scene.surfaces[index]
        plane = np.array([*surface.plane.normal, surface.plane.offset_m], np.float32)
        maps = surface.reach, scene.height_map.margin_m, scene.foreground.depth_m
        lowest, feet, over, bare, sunk = _stand(cells, of_cell, len(count), grid, plane, *maps)
        above = (feet >= 3) | ((lowest < MAX_PILE_M) & (over > 0.3 * count))
        better = above & (sunk < 0.08 * count) & (lowest - 0.02 < lowest_m)
        support[better], footed[better] = index, feet[better] >= 3
        lowest_m[better], airborne[better] = lowest[better], (bare > count / 2)[better]
    level = [s for s, slope in zip(scene.surfaces, slopes, strict=True) if slope > 0.9]
    floors = [surface in level and _is_floor(surface, level) for surface in scene.surfaces]
    air = _air_below(cells, of_cell, -graph.extremes["minus_bottom"], grid)
    over_air = ((air > 2) | airborne) & ~footed & (lowest_m > UNDERCUT_M)
    if scene.may_face_a_wall and over_air.any():
        over_air &= _air_below_in_image(cells, of_cell, len(count), grid) > 2
    in_the_air = _in_the_air(over_air, footed | _leans(scene, of_cell, len(count)), graph, contacts)
    return Footing(support, np.array([*floors, False])[support], footed, in_the_air)


def _air_below_in_image(cells: Cells, of_cell: Array, count: int, grid: Grid) -> Array:
    """As `_air_below`, were the camera level."""
    axes = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
    level, bottom_m = cells.level @ (cells.level_from_camera @ axes.T), np.full(count + 1, np.inf)
    np.minimum.at(bottom_m, of_cell, level[:, 2])
    return _air_below(
        cells._replace(level=level, level_from_camera=axes), of_cell, bottom_m[:-1], grid
    )


def _leans(scene: Oversegmentation, of_cell: Array, count: int) -> Array:
    """Which regions meet a surface that is not level: a wall, or a bin's side."""
    places, height_map = scene.foreground.places, scene.height_map
    steep = np.append(scene.slopes < LEVEL_COSINE, False)[height_map.surface.take(places)]
    meets = steep & (np.abs(height_map.height_m.take(places)) < AIR_M) & (of_cell >= 0)
    return np.bincount(of_cell[meets], minlength=count) >= 3


def _in_the_air(over_air: Array, grounded: Array, graph: Graph, contacts: Array) -> Array:
    """A region is held up if it meets a surface, or if what is under it is hidden, or by one of
    those that it touches. A hidden underside does not count where it is on something that hangs."""
    bottom_m, top_m = -graph.extremes["minus_bottom"], graph.extremes["top"]
    first, second = graph.extremes["reach"][graph.pairs.T]
    overlap_m = (first + np.roll(second, 4, axis=1)).min(axis=1)
    gap_m = (bottom_m[graph.pairs] - top_m[graph.pairs[:, ::-1]]).max(axis=1)
    stacked = (overlap_m > 0) & (np.abs(gap_m) < OVERHANG_M) & (graph.borders["links"] > 5)
    pairs = np.vstack([contacts, graph.pairs[stacked]])
    pairs, count = np.vstack([pairs, pairs[:, ::-1]]), graph.sums["count"]
    # A scrap, as at a depth edge, holds up nothing much larger than itself or seen over air.
    one, other = pairs.T
    sturdy = (count[other] > 0.1 * count[one]) | (grounded & (count > SCRAP_CELLS))[other]
    one, other = pairs[sturdy & ~(over_air[one] & (count[other] < SCRAP_CELLS))].T
    # An arm that reaches into the view has its underside out of sight, but nothing under it.
    runs_out = np.isfinite(graph.extremes["minus_edge_bottom"])
    hangs = (bottom_m[other] < bottom_m[one]) | (runs_out[one] & over_air[other])
    held_up = grounded | ~over_air
    held_up[one[hangs]] = grounded[one[hangs]]
    while (more := held_up[other] & ~held_up[one]).any():
        held_up[one[more]] = True
    return ~held_up


def _is_floor(surface: Surface, level: list[Surface]) -> bool:
    """The lowest surface, if it is well below a table or a mere margin round one.

    A stereo camera's far floor sinks, so one that shows less than the table need not be lowest.
    """
    drops = [(surface.plane.offset_m - other.plane.offset_m, other.size) for other in level]
    far, lowest = surface.plane.offset_m > MIN_FLOOR_M, min(drops)[0] > -0.15
    return any(
        (far and drop > FLOOR_DROP_M and (lowest or size > surface.size))
        or (lowest and drop > 0.1 and size > 5 * surface.size)
        for drop, size in drops
    )


@kernel
def _stand(
    cells: Cells,
    of_cell: Array,
    count: int,
    grid: Grid,
    plane: Array,
    reach: Array,
    margin_m: Array,
    foreground_m: Array,
) -> tuple[Array, ...]:
    """Each region's least height above a surface, and how many of its cells are on it, over it,
    over bare parts of it, and below it."""
    rows, columns, depth_m = cells.row, cells.column, cells.depth_m
    ray_x, ray_y, scene_m = grid.ray_x, grid.ray_y, grid.depth_m
    nx, ny, nz, offset_m = plane[0], plane[1], plane[2], plane[3]
    view = _view(grid)
    lowest_m, (feet, over, over_bare, sunk) = np.full(count, np.inf), np.zeros((4, count))
    for cell in range(len(of_cell)):
        if of_cell[cell] < 0:
            continue
        r, row, column = np.uint32(of_cell[cell]), np.uint32(rows[cell]), np.uint32(columns[cell])
        z = depth_m[cell]
        x, y = ray_x[column] * z, ray_y[row] * z
        height = nx * x + ny * y + nz * z + offset_m
        if height < SUNK_M:
            sunk[r] += 1
            continue
        lowest_m[r] = min(lowest_m[r], height)
        x, y, z = x - height * nx, y - height * ny, max(z - height * nz, np.float32(1e-3))
        at, in_view = _cell_at(x, y, z, view)
        past_edge = in_view & (scene_m[at] > z + 0.08)
        if (reach[at[0] // BLOCK, at[1] // BLOCK] < 2) | past_edge:
            continue
        over[r] += 1
        if height < FOOT_M + min(margin_m[row, column], FOOT_M):
            feet[r] += 1
        elif in_view & (height > AIR_M) & (foreground_m[at] == 0):
            # The foot of an upright side lies on the edge of the bare surface, so look past it.
            dx, dy, dz = x + offset_m * nx, y + offset_m * ny, z + offset_m * nz
            past = np.float32(FOOT_M / max(np.sqrt(dx * dx + dy * dy + dz * dz), 0.05))
            at, in_view = _cell_at(x + past * dx, y + past * dy, z + past * dz, view)
            bare = (foreground_m[at] == 0) & (abs(scene_m[at] - z - past * dz) < 0.05)
            over_bare[r] += in_view & bare
    return lowest_m, feet, over, over_bare, sunk


@kernel
def _view(grid: Grid) -> tuple:
    """For columns and then rows: the first's ray, cells to a unit of ray, and their number."""
    x, y = grid.ray_x, grid.ray_y
    return x[0], 1 / (x[1] - x[0]), len(x), y[0], 1 / (y[1] - y[0]), len(y)


@kernel
def _cell_at(x: float, y: float, z: float | np.floating, view: tuple) -> tuple[tuple, bool]:
    """The row and column nearest to a point of the camera's frame, and whether it is in view."""
    x0, per_x, columns, y0, per_y, rows = view
    u, v = int((x / z - x0) * per_x + 0.5), int((y / z - y0) * per_y + 0.5)
    at = np.uint32(min(max(v, 0), rows - 1)), np.uint32(min(max(u, 0), columns - 1))
    return at, (u >= 0) & (u < columns) & (v >= 0) & (v < rows)


@kernel
def _air_below(cells: Cells, of_cell: Array, bottom_m: Array, grid: Grid) -> Array:
    """For each region, the lowest cells that the camera sees under, less the others."""
    level, axes, scene_m = cells.level, cells.level_from_camera, grid.depth_m
    view, votes = _view(grid), np.zeros(len(bottom_m))
    for cell, region in enumerate(of_cell):
        if region < 0 or level[cell, 2] > bottom_m[region] + FOOT_M:
            continue
        a, b, c = level[cell, 0], level[cell, 1], np.float32(bottom_m[region] - AIR_M)
        x = a * axes[0, 0] + b * axes[1, 0] + c * axes[2, 0]
        y = a * axes[0, 1] + b * axes[1, 1] + c * axes[2, 1]
        z = a * axes[0, 2] + b * axes[1, 2] + c * axes[2, 2]
        at, in_view = _cell_at(x, y, max(z, np.float32(1e-3)), view)
        if not in_view:
            votes[region] -= 0.2
        elif scene_m[at] > 0:
            votes[region] += 1 if scene_m[at] > z + AIR_M else -1
    return votes
