"""Joining this frame's geometry with what the tracks know."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.planes import height_above
from affordance_ros.interact import is_doubtful, name_without_depth
from affordance_ros.orient import Habitats, check_against_depth
from affordance_ros.track import Track, TrackStore
from affordance_ros.track.appearance import has_the_bodys_colors
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps, GraspTarget
from affordance_ros.types.people import Interaction, State
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Identity, Scored

MAYBE = 0.3
SURELY = 0.7
SMALLEST_FURNITURE_M = 0.45
SOLID_RISE_M = 0.01  # close up; depth noise grows with the square of the distance


def join(
    frame: Frame,
    segmentation: Segmentation,
    tracks: Sequence[Track],
    store: TrackStore,
    habitats: Habitats,
    config: Config,
) -> list[ObjectResult]:
    """Every object, as yet without grasps."""
    objects, paired = [], {pair.object_id for pair in store.interactions}
    for index, (track, segment) in enumerate(zip(tracks, segmentation.segments, strict=True)):
        if is_doubtful(segment, config.detection_threshold) and track.id not in paired:
            continue
        if (identity := _checked_identity(track, segment)) is None:
            continue
        remembered = store.orientation(track)
        orientation = check_against_depth(frame, segmentation, index, identity, remembered)
        track.turned = orientation.depth_posture != remembered.depth_posture
        state = _state(track, [tracks[other] for other in segment.touching])
        if state == "held" and has_the_bodys_colors(frame, segmentation, index):
            state = "unknown"  # `receive` must never be offered fingers
        age_s = None
        if track.described:
            age_s = (frame.stamp_ns - track.described.stamp_ns) / SECOND_NS
            identity = replace(
                identity, affordance=habitats(identity, orientation, segmentation.up)
            )
        objects.append(
            ObjectResult(
                id=track.id,
                box=segment.box,
                position=segment.position,
                identity=identity,
                orientation=orientation,
                state=state,
                seconds_in_use=track.seconds_in_use,
                knowledge_age_s=age_s,
                grasps=Grasps(),
                segment=segment,
            )
        )
    return objects


def grasp_target(item: ObjectResult, segmentation: Segmentation) -> GraspTarget:
    index = segmentation.segments.index(item.segment)
    return GraspTarget(index, item.identity, item.orientation, item.state)


def id_mask(objects: Sequence[ObjectResult], segmentation: Segmentation) -> Array | None:
    if segmentation.labels is None:
        return None
    ids = {item.segment: item.id for item in objects}
    by_label = np.array([0, *(ids.get(own, 0) for own in segmentation.segments)], np.uint16)
    return by_label.take(segmentation.labels)


def interactions_among(
    objects: Sequence[ObjectResult], interactions: Sequence[Interaction]
) -> tuple[Interaction, ...]:
    """A pair keeps its person when its object is no longer in view."""
    ids = {item.id for item in objects}
    return tuple(
        pair if pair.object_id in ids else replace(pair, object_id=None) for pair in interactions
    )


def _checked_identity(track: Track, segment: Segment) -> Identity | None:
    """None for a hand, furniture or a patch of table that geometry took for a thing to grasp."""
    identity, size_m = track.identity, track.appearance.size_m
    if size_m == 0 and segment.detection:
        return name_without_depth(identity, segment.detection)
    if size_m == 0:
        return None if identity.name.label == "background" else identity
    if identity.trait("body_part") > SURELY:
        return None
    if identity.trait("fixture") <= MAYBE:
        return identity
    rise_m = np.median(height_above(segment.support, segment.points)) if segment.support else 0
    if size_m < SMALLEST_FURNITURE_M and rise_m > SOLID_RISE_M * (1 + segment.points[0, 2] ** 2):
        # A plain block looks like a piece of wall, but depth shows it standing on the table.
        traits = tuple(trait for trait in identity.traits if trait.label != "fixture")
        return replace(identity, name=Scored("object"), traits=traits)
    return None if identity.trait("fixture") > SURELY else identity


def _state(track: Track, neighbours: Sequence[Track]) -> State:
    """What may be a hand, or touches one, is not free."""
    at_a_hand = any(other.identity.trait("body_part") > MAYBE for other in (track, *neighbours))
    return "unknown" if track.state == "free" and at_a_hand else track.state
