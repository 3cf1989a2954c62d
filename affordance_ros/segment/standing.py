"""Which surface is under each region, and how the region stands on it."""

import numpy as np

from affordance_ros.segment.cells import Cells
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.kernel import kernel
from affordance_ros.segment.layout import SLOPE_COSINE, Layout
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
    grid, slopes = layout.grid, layout.slopes
    support, footed = np.full(len(count), -1), np.zeros(len(count), bool)
    lowest_m, airborne = np.full(len(count), np.inf), np.zeros(len(count))
    for index in np.flatnonzero(slopes > SLOPE_COSINE):
        surface = layout.surfaces[index]
        plane = np.array([*surface.plane.normal, surface.plane.offset_m], np.float32)
        maps = surface.reach, layout.relief.margin_m, layout.foreground.depth_m
        lowest, feet, over, bare, sunk = _stand(
            layout.cells, of_cell, len(count), grid, plane, maps
        )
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


@kernel
def _stand(
    cells: Cells, of_cell: Array, count: int, grid: Grid, plane: Array, maps: tuple
) -> Array:
    """Each region's least height, and its cells: on the surface, over it, over bare parts of it,
    and below it."""
    reach, margin_m, foreground_m = maps
    rows, columns, depth_m = cells.row, cells.column, cells.depth_m
    ray_x, ray_y, scene_m = grid.ray_x, grid.ray_y, grid.depth_m
    nx, ny, nz, offset_m = plane[0], plane[1], plane[2], plane[3]
    x0, per_x = ray_x[0], np.float32(1) / (ray_x[1] - ray_x[0])
    y0, per_y = ray_y[0], np.float32(1) / (ray_y[1] - ray_y[0])
    out = np.zeros((5, count))
    out[0] = np.inf
    for cell in range(len(of_cell)):
        if of_cell[cell] < 0:
            continue
        r, row, column = np.uint32(of_cell[cell]), np.uint32(rows[cell]), np.uint32(columns[cell])
        z = depth_m[cell]
        x, y = ray_x[column] * z, ray_y[row] * z
        height = nx * x + ny * y + nz * z + offset_m
        if height < SUNK_M:
            out[4, r] += 1
            continue
        out[0, r] = min(out[0, r], height)
        z = max(z - height * nz, np.float32(1e-3))
        u = int(((x - height * nx) / z - x0) * per_x + 0.5)
        v = int(((y - height * ny) / z - y0) * per_y + 0.5)
        inside = (u >= 0) & (u < len(ray_x)) & (v >= 0) & (v < len(ray_y))
        at = np.uint32(min(max(v, 0), len(ray_y) - 1)), np.uint32(min(max(u, 0), len(ray_x) - 1))
        past_edge = inside & (scene_m[at] > z + 0.08)
        if (reach[at[0] // BLOCK, at[1] // BLOCK] == 2) & (not past_edge):
            out[1, r] += height < FOOT_M + min(margin_m[row, column], FOOT_M)
            out[2, r] += 1
            bare = inside & (foreground_m[at] == 0) & (abs(scene_m[at] - z) < 0.05)
            out[3, r] += bare & (height > 0.025)
    return out
