"""The objects of a user's own masks, and the names that come with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.segment.user_masks import UserSegment
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Attributes, Scored
from affordance_ros.world import Track

FLOOR = 1e-9


def given_name(segment: Segment) -> str:
    return segment.detection.label if isinstance(segment, UserSegment) and segment.detection else ""


def as_given(frame: Frame, objects: Sequence[ObjectResult]) -> list[ObjectResult]:
    """With masks, only their objects are reported, and under their names."""
    return [
        replace(item, identity=replace(item.identity, name=Scored(name, 1.0)))
        if (name := given_name(item.segment))
        else item
        for item in objects
        if frame.instances is None or isinstance(item.segment, UserSegment)
    ]


def note_names(
    tracks: Sequence[Track], segmentation: Segmentation, before: dict[int, str]
) -> dict[int, str]:
    """Each track's given name. If one has changed, the object gets no grasp until the networks
    have seen it again."""
    names = dict(zip((t.id for t in tracks), map(given_name, segmentation.segments), strict=True))
    for track in tracks:
        if before.get(track.id, names[track.id]) != names[track.id]:
            track.jumped = track.turned = True
            track.disturb()
    return names


def as_named(attributes: Attributes, segment: Segment, vocabulary: Vocabulary) -> Attributes:
    """Believe a given name that the knowledge base has, but keep the probability that the mask
    is really on a part of a body."""
    name = given_name(segment)
    if not name or not (meant := vocabulary.objects_called(name)):
        return attributes
    on_body = np.array(["body_part" in entry.traits for entry in vocabulary.objects.values()])
    posterior, shares = attributes.name * on_body, attributes.name[meant] + FLOOR
    posterior[meant] += (1 - posterior.sum()) * shares / shares.sum()
    return replace(attributes, name=posterior)
