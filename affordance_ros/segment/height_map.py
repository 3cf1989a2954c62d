"""How high each cell is above the room's surfaces, and which way is up."""

from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.planar import BLOCK
from affordance_ros.segment.surfaces import LEVEL_COSINE, Surface
from affordance_ros.types.basic import Array, Vector

CLEARANCE_M = np.float32(0.0015)
"""With three deviations of the noise, the least height that counts as off a surface."""


class HeightMap(NamedTuple):
    """Each cell against the nearest surface that reaches it."""

    surface: Array
    """int8 index, -1 for none."""
    height_m: Array
    """0 where depth is missing."""
    margin_m: Array
    """A cell lies on its surface if its height is within this."""


def measure_heights(grid: Grid, surfaces: list[Surface]) -> HeightMap:
    shape = grid.depth_m.shape
    height_map = HeightMap(
        np.full(shape, -1, np.int8), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    )
    for index, surface in enumerate(surfaces):
        plane = surface.plane.normal, surface.plane.offset_m
        _claim(
            height_map, grid, index, plane, surface.reach, surface.warp_per_m, surface.noise_per_m
        )
    return height_map


@kernel
def _claim(
    height_map: HeightMap,
    grid: Grid,
    index: int,
    plane: tuple,
    reach: Array,
    warp: Array,
    noise: float,
) -> None:
    """Give a surface the cells within its reach that are nearer to it than to any other."""
    owner, height_m, margin_m = height_map
    depth_m, ray_x, ray_y = grid.depth_m, grid.ray_x, grid.ray_y
    (nx, ny, nz), offset_m = plane[0], np.float32(plane[1])
    scatter = np.float32(3 * noise * offset_m)
    rows, columns = depth_m.shape
    reached, slope = np.empty(columns, np.bool_), np.empty(columns, np.float32)
    for row in range(rows):
        if row % BLOCK == 0:
            for column in range(columns):
                block = row // BLOCK, column // BLOCK
                reached[column] = reach[block] > 0
                slope[column] = nx * ray_x[column] + nz - offset_m * warp[block]
        along = np.float32(ny * ray_y[row])
        for column in range(columns):
            z, old = depth_m[row, column], height_m[row, column]
            height = offset_m + z * (along + slope[column]) if z > 0 else z
            if reached[column] & ((owner[row, column] < 0) | (abs(height) < abs(old))):
                owner[row, column], height_m[row, column] = index, height
                margin_m[row, column] = CLEARANCE_M + scatter * z


def without_layers(surfaces: list[Surface], height_map: HeightMap, things: Array) -> list[Surface]:
    """Drop the planes that are mostly covered by outlined `things`: the tops of packed boxes."""
    surface, height_m, margin_m, things = (own[::3, ::3] for own in (*height_map, things))
    lies = (height_m != 0) & (np.abs(height_m) < margin_m)
    seen, covered = (
        np.bincount(surface[own], minlength=len(surfaces)) for own in (lies, lies & things)
    )
    return [surfaces[index] for index in np.flatnonzero(covered <= 0.6 * seen)]


def choose_up(surfaces: list[Surface], height_map: HeightMap, raised: Array) -> Vector | None:
    """The normal of the surface that most things stand on. `raised` holds flat indices."""
    if not surfaces:
        return None
    normals = np.array([surface.plane.normal for surface in surfaces])
    sizes = np.array([surface.size for surface in surfaces])
    evidence = count_feet(height_map, raised, len(surfaces)) + sizes / 2
    # Cameras are mostly upright and look down, but evidence can outweigh that.
    prior = np.exp(normals @ (0.0, -1.2, -0.8))
    parallel = normals @ normals.T > LEVEL_COSINE
    level = parallel[(parallel @ evidence * prior).argmax()]
    return surfaces[(evidence * level).argmax()].plane.normal


def count_feet(height_map: HeightMap, raised: Array, count: int) -> Array:
    """How many of these cells are just above each surface."""
    surface, height_m, margin_m = (own.take(raised) for own in height_map)
    return np.bincount(surface[(2 * margin_m < height_m) & (height_m < 0.04)], minlength=count)
