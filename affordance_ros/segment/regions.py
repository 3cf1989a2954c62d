"""Where each merged region is: on what it stands, what it touches, and what shape it has."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.segment import graph as g
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.layout import SLOPE_COSINE, USUAL_UP, Layout
from affordance_ros.segment.patches import joined_boxes
from affordance_ros.segment.planar import BLOCK
from affordance_ros.types.basic import Array

FOOT_M = 0.012
SUNK_M = -0.035
MAX_PILE_M = 0.45
FLOOR_DROP_M = 0.35
EDGE_CELLS = 4
MIN_CONTACT_LINKS = 3


@dataclass(frozen=True, eq=False)
class Regions:
    """Arrays have a row for each region, unless they say otherwise."""

    graph: Graph
    of_patch: Array
    of_cell: Array
    """Each cell's region, or -1."""
    box: Array
    """In pixels."""
    count: Array
    area_m2: Array
    depth_m: Array
    tone: Array
    size_m: Array
    """Length, width and thickness along the principal axes, were it filled evenly."""
    upright: Array
    """Whether the longest axis is near vertical."""
    at_edge: Array
    """Whether the edge of the view cuts it."""
    skin: Array
    """The share of its cells that could be skin."""
    blends: Array
    """The share that has the colour of the surface behind."""
    rise: Array
    """Mean distance from the nearest surface, in that surface's margins."""
    support: Array
    """The index of the surface under it, or -1."""
    on_floor: Array
    footed: Array
    """Whether it is seen to meet its support."""
    lowest_m: Array
    airborne: Array
    """The share of its cells under which the support is seen to be bare."""
    contacts: Array
    """(n, 2) the pairs of regions that touch."""

    def touch(self, chosen: Array) -> Array:
        """Which regions touch a chosen one."""
        touched = np.zeros(len(chosen), bool)
        touched[self.contacts[:, ::-1][chosen[self.contacts]]] = True
        return touched

    def spread(self, chosen: Array, through: Array) -> Array:
        """The chosen regions, and those joined to them by contacts among `through`."""
        while (more := self.touch(chosen) & through & ~chosen).any():
            chosen = chosen | more
        return chosen


def is_skin(tone: Array) -> Array:
    """Skin of any shade is redder than green and greener than blue, both mildly. So is wood."""
    red, green = tone[..., 1], tone[..., 2]
    return (red > 0.11) & (red < 0.62) & (green > -0.06) & (green < 0.1 + red) & (green < 0.5)


def survey_regions(layout: Layout, graph: Graph, of_patch: Array) -> Regions:
    cells, grid, sums = layout.cells, layout.grid, graph.sums
    of_cell, count = np.append(of_patch, -1)[layout.patch], sums[:, g.COUNT]
    box = joined_boxes(layout.patch_box, of_patch)
    flags = (is_skin(cells.tone), layout.foreground.blends, layout.relief.height_m)
    tallies = _tally(of_cell, len(sums), cells.row, cells.column, flags, layout.relief.margin_m)
    skin, blends, rise = tallies.T / count
    products = sums[:, g.ROUND + np.array([[2, 4, 7], [4, 5, 8], [7, 8, 9]])] / count[:, None, None]
    centre = sums[:, g.ROUND + np.array([1, 3, 6])] / count[:, None]
    variance, axes = np.linalg.eigh(products - centre[:, :, None] * centre[:, None])
    return Regions(
        graph,
        of_patch,
        of_cell,
        box,
        count,
        sums[:, g.AREA],
        centre @ cells.level_from_camera[:, 2],
        sums[:, g.TONE : g.TONE + 3] / count[:, None],
        np.sqrt(12 * variance[:, ::-1].clip(0)),
        np.abs(axes[:, 2, 2]) > 0.85,
        _at_edge(box / grid.stride, grid.depth_m),
        skin,
        blends,
        rise,
        *_find_supports(layout, of_cell, count),
        graph.pairs[graph.borders[:, g.TOUCHING] >= MIN_CONTACT_LINKS],
    )


@njit(cache=True, nogil=True)
def _tally(
    of_cell: Array, count: int, rows: Array, columns: Array, flags: tuple, margin_m: Array
) -> Array:
    skin, blends, height_m = flags
    tallies = np.zeros((count, 3))
    for cell in range(len(of_cell)):
        r, row, column = of_cell[cell], rows[cell], columns[cell]
        if r >= 0:
            tallies[r, 0] += skin[cell]
            tallies[r, 1] += blends[row, column]
            tallies[r, 2] += (abs(height_m[row, column]) + 1e-6) / (margin_m[row, column] + 1e-8)
    return tallies


def _at_edge(box: Array, depth_m: Array) -> Array:
    """Registered depth often stops short of the image's border; the view ends where it does."""
    cut = np.zeros(len(box), bool)
    for axis in range(2):
        seen = (depth_m > 0).sum(axis=axis) > 0.05 * depth_m.shape[axis]
        first, last = (min(side.argmax(), len(seen) // 8) for side in (seen, seen[::-1]))
        cut |= box[:, axis] < first + EDGE_CELLS
        cut |= box[:, axis + 2] > len(seen) - last - EDGE_CELLS
    return cut


def _find_supports(layout: Layout, of_cell: Array, count: Array) -> tuple[Array, ...]:
    """For each region: the highest surface under it, and how it stands there."""
    cells, grid, up = layout.cells, layout.grid, layout.up or USUAL_UP
    support, footed = np.full(len(count), -1), np.zeros(len(count), bool)
    lowest_m, airborne = np.full(len(count), np.inf), np.zeros(len(count))
    slopes = np.array([np.dot(surface.plane.normal, up) for surface in layout.surfaces])
    for index in np.flatnonzero(slopes > SLOPE_COSINE):
        surface = layout.surfaces[index]
        lowest, feet, over, bare = _stand(
            (of_cell, len(count), cells.row, cells.column, cells.depth_m),
            (grid.ray_x, grid.ray_y, grid.depth_m, layout.foreground.depth_m),
            (surface.plane.normal, surface.plane.offset_m, surface.reach, layout.relief.margin_m),
        ).T
        meets = (feet >= 3) & (lowest > SUNK_M)
        above = meets | ((lowest > SUNK_M) & (lowest < MAX_PILE_M) & (over > 0.3 * count))
        # A level support is preferred to a slope that the object also leans on.
        better = above & (lowest + (0.02 if slopes[index] < 0.9 else -0.02) < lowest_m)
        support[better], footed[better] = index, meets[better]
        lowest_m[better], airborne[better] = lowest[better], (bare / count)[better]
    drops = np.array([s.plane.offset_m for s in layout.surfaces])[slopes > 0.9]
    floors = [
        slope > 0.9 and s.plane.offset_m > max(drops.min() + FLOOR_DROP_M, drops.max() - 0.15)
        for s, slope in zip(layout.surfaces, slopes, strict=True)
    ]
    return support, np.array([*floors, False])[support], footed, lowest_m, airborne


@njit(cache=True, nogil=True)
def _stand(cells: tuple, view: tuple, surface: tuple) -> Array:
    """Each region's least height, and its cells: on the surface, over it, and over bare parts."""
    of_cell, count, rows, columns, cell_depth_m = cells
    ray_x, ray_y, scene_m, foreground_m = view
    (nx, ny, nz), offset_m, reach, margin_m = surface
    per_x, per_y = 1 / (ray_x[1] - ray_x[0]), 1 / (ray_y[1] - ray_y[0])
    out = np.zeros((count, 4))
    out[:, 0] = np.inf
    for cell in range(len(of_cell)):
        r, row, column, z = of_cell[cell], rows[cell], columns[cell], cell_depth_m[cell]
        if r < 0:
            continue
        x, y = ray_x[column] * z, ray_y[row] * z
        height = nx * x + ny * y + nz * z + offset_m
        out[r, 0] = min(out[r, 0], height)
        z = max(z - height * nz, 1e-3)
        u = int(((x - height * nx) / z - ray_x[0]) * per_x + 0.5)
        v = int(((y - height * ny) / z - ray_y[0]) * per_y + 0.5)
        inside = 0 <= u < len(ray_x) and 0 <= v < len(ray_y)
        u, v = min(max(u, 0), len(ray_x) - 1), min(max(v, 0), len(ray_y) - 1)
        if reach[v // BLOCK, u // BLOCK] == 2:
            out[r, 1] += height < FOOT_M + min(margin_m[row, column], FOOT_M)
            out[r, 2] += 1
            bare = inside and foreground_m[v, u] == 0 and abs(scene_m[v, u] - z) < 0.05
            out[r, 3] += bare and height > 0.025
    return out
