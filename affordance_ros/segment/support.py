"""The surfaces that carry things."""

import math

import numpy as np

from affordance_ros.segment.foreground import find_foreground
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.height_map import count_feet, measure_heights
from affordance_ros.segment.oversegmentation import Oversegmentation
from affordance_ros.segment.surfaces import LEVEL_COSINE, find_surfaces
from affordance_ros.types.basic import Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Support

MIN_SHARE_OF_IMAGE, MIN_SHARE_OF_SURFACES = 0.15, 0.7
FEW_FEET, MANY_FEET = 0.002, 0.012
"""Shares of the image that lie just above a surface, as the foot of an object does."""
LOOKS_DOWN_DEG = (17, 63)
"""A shelf's side is seen at a lower angle. At a higher one, a slope outweighs the camera's roll."""
SAMPLE_CELLS = 8


def list_supports(scene: Oversegmentation) -> tuple[Support, ...]:
    grid, (surface, height_m, margin_m) = scene.grid, scene.height_map
    some = np.s_[SAMPLE_CELLS // 2 :: SAMPLE_CELLS]
    at = some, some
    depth_m = grid.depth_m[at]
    bare = (np.abs(height_m[at]) < margin_m[at]) & (depth_m > 0) & grid.allowed[at]
    bare &= scene.foreground.depth_m[at] == 0
    cloud = np.dstack([grid.ray_x[some] * depth_m, grid.ray_y[some, None] * depth_m, depth_m])
    return tuple(
        Support(scene.surfaces[index].plane, points)
        for index in np.flatnonzero(scene.slopes > LEVEL_COSINE)
        if len(points := cloud[bare & (surface[at] == index)])
    )


def clear_support(frame: Frame, range_m: float) -> Vector | None:
    """The normal of a surface that fills the view and carries things, whichever way up the camera
    is; None if there is doubt.

    Depth cannot tell a wall beside an upright camera from a table under one on its side, so this
    asks for more than `choose_up` does.
    """
    grid = make_grid(frame, range_m)
    surfaces = find_surfaces(grid, None)
    if not surfaces:
        return None
    height_map = measure_heights(grid, surfaces)
    feet = count_feet(height_map, find_foreground(grid, surfaces, height_map).places, len(surfaces))
    sizes = np.array([surface.size for surface in surfaces])
    normals = np.array([surface.plane.normal for surface in surfaces])
    main = surfaces[sizes.argmax()]
    level = normals @ main.plane.normal > LEVEL_COSINE
    down_deg = math.degrees(math.asin(np.clip(-main.plane.normal[2], -1, 1)))
    size, carried = sizes[level].sum(), feet[level].sum()
    alone = size > MIN_SHARE_OF_SURFACES * sizes.sum()
    is_clear = (
        size > MIN_SHARE_OF_IMAGE * main.reach.size
        and carried > (FEW_FEET if alone else MANY_FEET) * grid.depth_m.size
        and carried > 2 * feet[~level].sum()
        and LOOKS_DOWN_DEG[0] < down_deg < LOOKS_DOWN_DEG[1]
    )
    return main.plane.normal if is_clear else None
