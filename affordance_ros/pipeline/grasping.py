"""Asking the grasp stage, with what the world has kept."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from affordance_ros.geometry.pinhole import project
from affordance_ros.grasp import premise
from affordance_ros.pipeline.interfaces import GraspStage
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps, GraspTarget
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.world import Space
from affordance_ros.world import World
from affordance_ros.world.kept_grasps import Occasion


def grasp_target(item: ObjectResult, found: Segmentation, space: Space | None) -> GraspTarget:
    index, shape = found.segments.index(item.segment), item.shape if space else None
    known = item.identity, item.orientation, item.state
    return GraspTarget(index, *known, shape, None, space, item.id, item.parts)


def grasps_that_stand(
    frame: Frame,
    found: Segmentation,
    targets: Sequence[GraspTarget],
    request: GraspRequest,
    stage: GraspStage,
    world: World,
) -> tuple[Grasps, ...]:
    """The stage checks each object's last grasps, and the world keeps any that it plans anew."""
    asked, occasions = [], []
    for target in targets:
        track, occasion = world.tracks.in_view[target.segment_index], None
        if track.shape:
            basis = request, premise(target, found)
            pose = world.camera_from_map @ track.shape.map_from_object
            occasion = Occasion(track.shape, pose, basis, target.state, frame.stamp_ns)
        asked.append(replace(target, standing=track.plans.standing(occasion) if occasion else None))
        occasions.append((track, occasion))
    answers = stage(frame, found, tuple(asked), request)
    for (track, occasion), grasps in zip(occasions, answers, strict=True):
        if occasion:
            track.plans.keep(grasps, occasion)
    return within_workspace(frame, found, targets, answers)


def within_workspace(
    frame: Frame,
    segmentation: Segmentation,
    targets: Sequence[GraspTarget],
    found: Sequence[Grasps],
) -> tuple[Grasps, ...]:
    """Objects are kept whole, so drop the grasps on a part that is excluded."""
    excluded, labels, camera = frame.excluded, segmentation.labels, frame.intrinsics
    if excluded is None or labels is None or camera is None:
        return tuple(found)
    answers = []
    for target, grasps in zip(targets, found, strict=True):
        pixels = project(np.reshape([grasp.position for grasp in grasps.items], (-1, 3)), camera)
        columns, rows = pixels.clip(0, (camera.width - 1, camera.height - 1)).round().astype(int).T
        outside = excluded[rows, columns] & (labels[rows, columns] == target.segment_index + 1)
        items = tuple(compress(grasps.items, ~outside))
        reason = grasps.reason or (None if items else "outside_workspace")
        answers.append(replace(grasps, items=items, reason=reason))
    return tuple(answers)
