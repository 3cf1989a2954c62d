"""Where each merged region is: on what it stands, what it touches, and what shape it has."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import AT_RANGE, BLENDS, BY_EXCLUDED, PATTERNED, RIM, RISE, SKIN
from affordance_ros.segment.foreground import PLAIN_SHARE
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.layout import SLOPE_COSINE, USUAL_UP, Layout
from affordance_ros.segment.patches import joined_boxes
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import Surface
from affordance_ros.types.basic import Array

FOOT_M = 0.012
SUNK_M = -0.035
MAX_PILE_M = 0.45
FLOOR_DROP_M = 0.35
MIN_FLOOR_M = 0.85
"""Below the camera."""
EDGE_CELLS = 4
STARK_LOGIT = 2.5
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
    size_m: Array
    """Length, width and thickness along the principal axes, were it filled evenly."""
    upright: Array
    """Whether the longest axis is near vertical."""
    hollow: Array
    """Whether it is concave on the whole, as a bowl or a bin is."""
    curved: Array
    """Whether it bulges smoothly. Judged only for regions that could be limbs."""
    at_edge: Array
    """Whether the edge of the view cuts it."""
    skin: Array
    """The share of its cells that could be skin."""
    blemish: Array
    """Whether it is a swell in the depth, a fringe or a pattern, and not a thing."""
    at_range: Array
    """Whether the range limit cuts it."""
    support: Array
    """The index of the surface under it, or -1."""
    on_floor: Array
    on_slope: Array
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


def survey_regions(layout: Layout, graph: Graph, of_patch: Array, blemish_logit: Array) -> Regions:
    cells, grid, sums = layout.cells, layout.grid, graph.sums
    of_cell, count = np.append(of_patch, -1)[layout.patch], sums[:, g.COUNT]
    box = joined_boxes(layout.patch_box, of_patch)
    products = sums[:, g.ROUND + np.array([[2, 4, 7], [4, 5, 8], [7, 8, 9]])] / count[:, None, None]
    centre = sums[:, g.ROUND + np.array([1, 3, 6])] / count[:, None]
    variance, axes = np.linalg.eigh(products - centre[:, :, None] * centre[:, None])
    normal = sums[:, g.NORMAL : g.NORMAL + 3] / count[:, None]
    bulge = sums[:, g.BULGE] / count - (centre * normal).sum(axis=1)
    size_m, skin = np.sqrt(12 * variance[:, ::-1].clip(0)), graph.share(SKIN)
    # The workspace cuts an arm as the view does. What the robot holds is short, and not skin.
    cut = (graph.share(BY_EXCLUDED) * count >= 3) & ((skin > 0.4) | (size_m[:, 0] > 0.25))
    at_edge = cut | _at_edge(box / grid.stride, grid.depth_m)
    curved = (np.linalg.norm(normal, axis=1) < 0.95) & (bulge > 0) & (at_edge | (skin > 0.4))
    for region in np.flatnonzero(curved & (count > 100)):
        curved[region] = not _is_faceted(layout.graph.sums[of_patch == region])
    return Regions(
        graph,
        of_patch,
        of_cell,
        box,
        count,
        sums[:, g.AREA],
        centre @ cells.level_from_camera[:, 2],
        size_m,
        np.abs(axes[:, 2, 2]) > 0.85,
        bulge < 0,
        curved,
        at_edge,
        skin,
        _is_blemish(graph, blemish_logit, size_m),
        graph.share(AT_RANGE) * count >= 3,
        *_find_supports(layout, of_cell, count),
        graph.pairs[graph.borders[:, g.TOUCHING] >= MIN_CONTACT_LINKS],
    )


def _is_faceted(patches: Array) -> bool:
    """Whether two directions account for nearly all of these patches' normals, as on a box."""
    patches = patches[:: len(patches) // 100 + 1]
    normals = patches[:, g.NORMAL : g.NORMAL + 3]
    normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
    alike, left = normals @ normals.T > 0.98, patches[:, g.COUNT] / patches[:, g.COUNT].sum()
    for _ in range(2):
        left = left * ~alike[np.argmax(alike @ left)]
    return bool(left.sum() < 0.2)


def _is_blemish(graph: Graph, logit: Array, size_m: Array) -> Array:
    """The network's verdict, but for two clear cases."""
    count = graph.sums[:, g.COUNT]
    rise = graph.share(RISE)
    higher = rise[graph.pairs[:, ::-1]] > rise[graph.pairs]
    shared = np.bincount(
        graph.pairs.ravel(), (graph.borders[:, g.DIRECT, None] * higher).ravel(), len(count)
    )
    rim = graph.share(RIM) * count
    clings = (shared > 0.3 * rim) & (shared + rim > 0.25 * count)
    # Low, thin and wrapped round something else: a glow, or a colour that missed its depth.
    fringe = clings & (rise < np.log(3.5)) & (logit > -5)
    # Alone on a plain table and of quite another colour: a pen, however little it rises.
    stark = ~clings & (graph.share(BLENDS) < 0.4) & (graph.share(PATTERNED) ** 2 < PLAIN_SHARE)
    stark &= (size_m[:, 0] > 0.06) & (size_m[:, 0] < 0.3) & (graph.share(RIM) < 0.8)
    return fringe | (logit > np.where(stark, STARK_LOGIT, 0))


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
        lowest, feet, over, bare, sunk = _stand(
            (of_cell, len(count), cells.row, cells.column, cells.depth_m),
            (grid.ray_x, grid.ray_y, grid.depth_m, layout.foreground.depth_m),
            (surface.plane.normal, surface.plane.offset_m, surface.reach, layout.relief.margin_m),
        ).T
        clear = sunk < 0.08 * count
        meets = (feet >= 3) & clear
        above = meets | (clear & (lowest < MAX_PILE_M) & (over > 0.3 * count))
        # A level support is preferred to a slope that the object also leans on.
        better = above & (lowest + (0.02 if slopes[index] < 0.9 else -0.02) < lowest_m)
        support[better], footed[better] = index, meets[better]
        lowest_m[better], airborne[better] = lowest[better], (bare / count)[better]
    level = [s for s, slope in zip(layout.surfaces, slopes, strict=True) if slope > 0.9]
    floors = [surface in level and _is_floor(surface, level) for surface in layout.surfaces]
    on_floor, on_slope = np.array([*floors, False]), np.append(slopes < 0.9, False)
    return support, on_floor[support], on_slope[support], footed, lowest_m, airborne


def _is_floor(surface: Surface, level: list[Surface]) -> bool:
    """The lowest surface, if it is well below a table or a mere margin round one."""
    drops = [(surface.plane.offset_m - other.plane.offset_m, other.size) for other in level]
    far = surface.plane.offset_m > MIN_FLOOR_M
    return min(drops)[0] > -0.15 and any(
        (far and drop > FLOOR_DROP_M) or (drop > 0.1 and size > 5 * surface.size)
        for drop, size in drops
    )


@njit(cache=True, nogil=True)
def _stand(cells: tuple, view: tuple, surface: tuple) -> Array:
    """Each region's least height, and its cells: on the surface, over it, over bare parts of it,
    and below it."""
    of_cell, count, rows, columns, cell_depth_m = cells
    ray_x, ray_y, scene_m, foreground_m = view
    (nx, ny, nz), offset_m, reach, margin_m = surface
    per_x, per_y = 1 / (ray_x[1] - ray_x[0]), 1 / (ray_y[1] - ray_y[0])
    out = np.zeros((count, 5))
    out[:, 0] = np.inf
    for cell in range(len(of_cell)):
        r, row, column, z = of_cell[cell], rows[cell], columns[cell], cell_depth_m[cell]
        if r < 0:
            continue
        x, y = ray_x[column] * z, ray_y[row] * z
        height = nx * x + ny * y + nz * z + offset_m
        if height < SUNK_M:
            out[r, 4] += 1
            continue
        out[r, 0] = min(out[r, 0], height)
        z = max(z - height * nz, 1e-3)
        u = int(((x - height * nx) / z - ray_x[0]) * per_x + 0.5)
        v = int(((y - height * ny) / z - ray_y[0]) * per_y + 0.5)
        inside = 0 <= u < len(ray_x) and 0 <= v < len(ray_y)
        u, v = min(max(u, 0), len(ray_x) - 1), min(max(v, 0), len(ray_y) - 1)
        past_edge = inside and scene_m[v, u] > z + 0.08
        if reach[v // BLOCK, u // BLOCK] == 2 and not past_edge:
            out[r, 1] += height < FOOT_M + min(margin_m[row, column], FOOT_M)
            out[r, 2] += 1
            bare = inside and foreground_m[v, u] == 0 and abs(scene_m[v, u] - z) < 0.05
            out[r, 3] += bare and height > 0.025
    return out
