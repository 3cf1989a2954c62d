"""Putting a frame's objects, mask and interactions into the form of a `Result`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.people.contact import is_at
from affordance_ros.pipeline.judging import Listed
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps
from affordance_ros.types.people import Interaction
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segmentation
from affordance_ros.world import World
from affordance_ros.world.recall import parts_of, shape_of

NO_GRASPS = Grasps()


def object_results(listed: Sequence[Listed], frame: Frame, world: World) -> list[ObjectResult]:
    """As yet without grasps."""
    return [
        ObjectResult(
            id=track.id,
            box=segment.box,
            position=segment.position,
            identity=identity,
            orientation=orientation,
            state=track.state,
            seconds_in_use=track.seconds_in_use,
            knowledge_age_s=(frame.stamp_ns - track.described.stamp_ns) / SECOND_NS
            if track.described
            else None,
            grasps=NO_GRASPS,
            segment=segment,
            embedding=track.description and track.description.embedding,
            shape=shape_of(track, world.camera_from_map),
            parts=parts_of(track, world.camera_from_map),
            colors=track.appearance.pixels,
        )
        for track, segment, identity, orientation in listed
    ]


def id_mask(objects: Sequence[ObjectResult], segmentation: Segmentation) -> Array | None:
    if segmentation.labels is None:
        return None
    ids = {item.segment: item.mask_value for item in objects}
    by_label = np.array([0, *(ids.get(own, 0) for own in segmentation.segments)], np.uint16)
    return _look_up(by_label, np.require(segmentation.labels, np.uint16, "CW"))


@kernel
def _look_up(table: Array, labels: Array) -> Array:
    """As `table[labels]`, for which NumPy would first widen every label to 64 bits."""
    values = np.empty_like(labels)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            values[row, column] = table[min(labels[row, column], len(table) - 1)]
    return values


def interactions_among(
    objects: Sequence[ObjectResult],
    interactions: Sequence[Interaction],
    frame: Frame,
    segmentation: Segmentation,
) -> tuple[Interaction, ...]:
    """A pair ends with its person, and keeps its person when its object is no longer in view."""
    ids, people = {item.id for item in objects}, segmentation.bodies
    if frame.depth_m is not None:  # without depth, the pairs are this frame's own
        boxes = {pair.person_box for pair in interactions}
        there = {
            box for box in boxes if people is not None and is_at(box, people, frame.color.shape[1])
        }
        interactions = [pair for pair in interactions if pair.person_box in there]
    return tuple(
        pair if pair.object_id in ids else replace(pair, object_id=None) for pair in interactions
    )
