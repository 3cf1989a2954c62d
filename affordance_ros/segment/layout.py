"""The steps from a frame to its patches, which segmenting and training share."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.segment.cells import Cells, list_cells
from affordance_ros.segment.foreground import Foreground, find_foreground
from affordance_ros.segment.graph import Graph, build_graph
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.patches import find_patches
from affordance_ros.segment.relief import Relief, choose_up, measure_relief
from affordance_ros.segment.surfaces import LEVEL_COSINE, Surface, find_surfaces
from affordance_ros.types.basic import Array, Vector

SLOPE_COSINE = 0.4
"""A surface that faces up this much can carry things, as a bin's sloping wall does."""
USUAL_UP = (0.0, -0.8, -0.6)
"""Stands in, for merging alone, when neither gravity nor a surface is known."""


@dataclass(frozen=True, eq=False)
class Layout:
    grid: Grid
    surfaces: list[Surface]
    relief: Relief
    foreground: Foreground
    up: Vector | None
    cells: Cells
    patch: Array
    """Each cell's patch, or -1."""
    graph: Graph

    slopes: Array
    """For each surface, the cosine between its normal and up."""
    may_face_a_wall: bool
    """Gravity is not known, and the support faces the camera, as the back of a shelf does."""

    @property
    def has_support(self) -> bool:
        return bool((self.slopes > SLOPE_COSINE).any())


def lay_out(grid: Grid, gravity_up: Vector | None) -> Layout:
    # A chest is flat enough to pass for a wall or a table.
    surfaces = find_surfaces(grid._replace(depth_m=grid.depth_m * grid.allowed), gravity_up)
    relief = measure_relief(grid, surfaces)
    foreground = find_foreground(grid, surfaces, relief)
    up = gravity_up or choose_up(surfaces, relief, foreground.places)
    slopes = np.reshape([surface.plane.normal for surface in surfaces], (-1, 3)) @ (up or USUAL_UP)
    supports = [surfaces[index].plane for index in np.flatnonzero(slopes > LEVEL_COSINE)]
    cells = list_cells(grid, foreground, relief, supports, up or USUAL_UP)
    patch = find_patches(cells)
    graph = build_graph(cells, patch, grid)
    facing = gravity_up is None and up is not None and -up[2] > LEVEL_COSINE
    return Layout(grid, surfaces, relief, foreground, up, cells, patch, graph, slopes, facing)
