"""Obstacles that earlier views showed and this one does not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.geometry.planes import height_above
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.geometry.voxels import VOXEL_M, occupied_points
from affordance_ros.grasp.obstacles import Obstacles
from affordance_ros.grasp.surroundings import NEARBY_M
from affordance_ros.grasp.view import out_of_sight
from affordance_ros.types.grasp import GraspTarget
from affordance_ros.types.scene import Segmentation


def with_unseen(seen: Obstacles, found: Segmentation, targets: Sequence[GraspTarget]) -> Obstacles:
    """They join the edge points. A target's own far side is owned by its label."""
    labels = {target.object_id: target.segment_index + 1 for target in targets}
    segments = [found.segments[target.segment_index] for target in targets]
    centres = np.array([segment.position for segment in segments if segment.position])
    if (space := targets[0].space) is None or not len(centres):
        return seen
    scenery = occupied_points(space, centres, NEARBY_M)
    scenery = scenery.compress(out_of_sight(seen.image, scenery), 0)
    for plane in {segment.support for segment in segments if segment.support}:
        # The plane is more exact than its voxels, and is tested apart.
        scenery = scenery.compress(np.abs(height_above(plane, scenery)) > 1.5 * VOXEL_M, 0)
    shapes = np.concatenate([np.empty((0, 3)), *space.shapes.values()])
    shapes = transform_points(invert(space.map_from_camera), shapes)
    owners = np.repeat(
        np.array([labels.get(own, 0) for own in space.shapes], np.uint16),
        [len(points) for points in space.shapes.values()],
    )
    unseen = out_of_sight(seen.image, shapes)
    points = seen.edge_points, scenery.T, shapes.compress(unseen, 0).T
    everyone = seen.edge_owners, np.zeros(len(scenery), np.uint16), owners.compress(unseen)
    return replace(
        seen,
        edge_points=np.concatenate(points, axis=1, dtype=np.float32),
        edge_owners=np.concatenate(everyone),
    )
