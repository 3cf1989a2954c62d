"""Which surface is under each region, and how the region stands on it."""

import numpy as np
from numba import njit

from affordance_ros.segment.layout import SLOPE_COSINE, USUAL_UP, Layout
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import Surface
from affordance_ros.types.basic import Array

FOOT_M = 0.012
SUNK_M = -0.035
MAX_PILE_M = 0.45
FLOOR_DROP_M = 0.35
MIN_FLOOR_M = 0.85
"""Below the camera."""


def find_supports(layout: Layout, of_cell: Array, count: Array, box: Array) -> dict[str, Array]:
    """The fields of `Regions` that concern the highest surface under each."""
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
    under_table = np.zeros(len(count), bool)
    tables = [s.reach for s in level if not _is_floor(s, level)]
    for region in np.flatnonzero(on_floor[support]):
        x1, y1, x2, y2 = (box[region] // (grid.stride * BLOCK)).astype(int)
        under_table[region] = any(t[y1 : y2 + 1, x1 : x2 + 1].max() == 2 for t in tables)
    return {
        "support": support,
        "on_floor": on_floor[support],
        "under_table": under_table,
        "on_slope": on_slope[support],
        "footed": footed,
        "lowest_m": lowest_m,
        "airborne": airborne,
    }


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
