"""All that a hand must keep clear of round one object, in that object's level frame."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from affordance_ros.geometry.voxels import FIRST_TICK, empty_voxels
from affordance_ros.grasp.obstacles import Obstacles
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.view import Projection, View
from affordance_ros.types.basic import Array
from affordance_ros.types.world import Space, Voxels

SUPPORT_NOISE_M = 0.007
NEARBY_M = 0.35
NO_SPACE = Space(empty_voxels(1, 1), np.eye(4), FIRST_TICK)


class Surroundings(NamedTuple):
    """The obstacle map, and how the level frame and the target lie in it."""

    depth_m: Array
    owner: Array
    projection: Projection
    camera_height_m: float
    supported: bool
    label: int
    body_points: Array
    edge_points: Array
    """In the level frame, as are the body points. Those of the target are left out."""
    voxels: Voxels
    map_from_level: Array
    free_from_tick: int
    """What earlier views showed to be free."""


def surroundings(obstacles: Obstacles, view: View, solid: Solid) -> Surroundings:
    return surroundings_at(
        *(obstacles, view.level_from_camera, view.camera_height_m, view.supported, view.label),
        *(np.array(solid.centroid), NEARBY_M + float(solid.box_size_m[0]) / 2, view.space),
    )


def surroundings_at(
    obstacles: Obstacles,
    level_from_camera: Array,
    camera_height_m: float,
    supported: bool,
    label: int,
    center: Array,
    radius_m: float,
    space: Space | None = None,
) -> Surroundings:
    image, rotation = obstacles.image, level_from_camera.astype(f32)
    shift = np.array([[0], [0], [camera_height_m]], f32)
    edges = rotation @ obstacles.edge_points + shift
    x, y = edges[0] - f32(center[0]), edges[1] - f32(center[1])
    matters = (obstacles.edge_owners != label) & (x * x + y * y < radius_m**2)
    if supported:
        matters &= edges[2] > SUPPORT_NOISE_M
    camera_from_level = np.column_stack(
        [level_from_camera.T, -camera_height_m * level_from_camera[2]]
    )
    space = space or NO_SPACE
    map_from_level = space.map_from_camera[:3, :3] @ camera_from_level
    map_from_level[:, 3] += space.map_from_camera[:3, 3]
    return Surroundings(
        image.depth_m,
        image.labels,
        image.projection(camera_from_level),
        camera_height_m,
        supported,
        label,
        rotation @ obstacles.body_points + shift,
        edges.compress(matters, 1),
        space.voxels,
        map_from_level,
        int(space.free_from_tick),
    )
