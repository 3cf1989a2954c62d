"""An object's axes in the frame of the person who handles it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from affordance_ros.geometry.planes import heading_axes
from affordance_ros.orient.axes import IMAGE_UP, make_orientation
from affordance_ros.orient.habitats import SURE_POSE
from affordance_ros.segment.assembly import flat_segment
from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings, Identity, Scored

Orient: TypeAlias = Callable[
    [Frame, Segmentation, Embeddings, tuple[Identity, ...]], tuple[Orientation, ...]
]

MIN_PAIR_SCORE = 0.3
FACING_ONLY = Identity(traits=(Scored("has_front", 1.0),))


def relative_to_person(
    orientation: Orientation, person: Orientation, up: Vector | None
) -> Orientation | None:
    """In the person's frame (x ahead, y left, z up). None if their facing is not known."""
    if person.front is None or person.confidence < SURE_POSE:
        return None
    person_from_camera = heading_axes(np.array(up or IMAGE_UP), np.array(person.front))

    def seen(axis: Vector | None) -> Array | None:
        return None if axis is None else person_from_camera @ axis

    confidence = orientation.confidence * person.confidence
    return make_orientation(seen(orientation.up), seen(orientation.front), confidence)


def relate_to_people(
    frame: Frame,
    pairs: Sequence[Interaction],
    orientations: Sequence[Orientation],
    up: Vector | None,
    boxes: Sequence[BoxXyxy],
    embeddings: Embeddings,
    orient: Orient,
) -> tuple[Interaction, ...]:
    """Fill in `relative` for the pairs that interact. `object_id` indexes `orientations`.

    `boxes` are the people whose crops are the `objects` of `embeddings`.
    """
    handled = {
        pair: orientations[pair.object_id]
        for pair in pairs
        if pair.object_id is not None
        and pair.person_box in boxes
        and orientations[pair.object_id].orientation_xyzw
        and max(pair.gibsonian, pair.telic) >= MIN_PAIR_SCORE
    }
    if not handled:
        return tuple(pairs)
    people = tuple(flat_segment(box, None) for box in boxes)
    identities = (FACING_ONLY,) * len(boxes)
    found = orient(frame, Segmentation(people, None, None, up), embeddings, identities)
    facing = dict(zip(boxes, found, strict=True))
    return tuple(
        replace(pair, relative=relative_to_person(handled[pair], facing[pair.person_box], up))
        if pair in handled
        else pair
        for pair in pairs
    )
