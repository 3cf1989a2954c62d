"""From a frame to its surfaces and small patches. Segmenting and training share these steps."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.segment.cells import Cells, list_cells
from affordance_ros.segment.depth_completion import estimate_depths
from affordance_ros.segment.foreground import Foreground, find_foreground
from affordance_ros.segment.graph import Graph, build_graph
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.height_map import HeightMap, choose_up, measure_heights, without_layers
from affordance_ros.segment.outlines import GridOutlines, regroup
from affordance_ros.segment.patches import find_patches
from affordance_ros.segment.surfaces import LEVEL_COSINE, Surface, find_surfaces
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

SLOPE_COSINE = 0.4
"""A surface that faces up this much can carry things, as a bin's sloping wall does."""
USUAL_UP = (0.0, -0.8, -0.6)
"""Stands in, for merging alone, when neither gravity nor a surface is known."""


@dataclass(frozen=True, eq=False)
class Oversegmentation:
    grid: Grid
    surfaces: list[Surface]
    height_map: HeightMap
    foreground: Foreground
    up: Vector | None
    cells: Cells
    patch: Array
    """Each cell's patch, or -1."""
    graph: Graph
    owner: Array
    """Each patch's outline, or 0."""
    well_placed: Array
    """For each outline, if there are any."""
    may_face_a_wall: bool
    """Gravity is not known, and the support faces the camera, as the back of a shelf does."""

    @property
    def slopes(self) -> Array:
        """For each surface, the cosine between its normal and up."""
        return _slopes(self.surfaces, self.up)

    @property
    def has_support(self) -> bool:
        return bool((self.slopes > SLOPE_COSINE).any())


def oversegment(
    grid: Grid, gravity_up: Vector | None, outlines: GridOutlines | None = None
) -> Oversegmentation:
    surfaces = find_surfaces(grid, gravity_up)
    height_map, up, well_placed = measure_heights(grid, surfaces), gravity_up, np.ones(0, bool)
    added = outlines if outlines and not outlines.from_user else None
    if added:
        things = added.things
        up = up or choose_up(surfaces, height_map, np.flatnonzero(things))
        rest = without_layers(surfaces, height_map, things)
        depth_m, well_placed = estimate_depths(grid, added, _level(rest, up))
        if len(rest) < len(surfaces) or added.lacks_depth.any():
            grid, surfaces = grid._replace(depth_m=depth_m), rest
            height_map = measure_heights(grid, surfaces)
    foreground = find_foreground(grid, surfaces, height_map, added)
    up = up or choose_up(surfaces, height_map, foreground.places)
    cells = list_cells(grid, foreground, height_map, _level(surfaces, up), up or USUAL_UP)
    patch = find_patches(cells)
    owner = np.zeros(patch.max(initial=-1) + 1, np.int32)
    if outlines:
        patch, owner = regroup(patch, foreground.places, outlines)
    graph = build_graph(cells, patch, grid)
    facing = gravity_up is None and up is not None and -up[2] > LEVEL_COSINE
    return Oversegmentation(
        grid, surfaces, height_map, foreground, up, cells, patch, graph, owner, well_placed, facing
    )


def _slopes(surfaces: list[Surface], up: Vector | None) -> Array:
    return np.reshape([surface.plane.normal for surface in surfaces], (-1, 3)) @ (up or USUAL_UP)


def _level(surfaces: list[Surface], up: Vector | None) -> list[Plane]:
    return [surfaces[k].plane for k in np.flatnonzero(_slopes(surfaces, up) > LEVEL_COSINE)]
