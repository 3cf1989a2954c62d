"""Joining this frame's geometry with what the tracks know."""

from collections.abc import Sequence
from dataclasses import replace

from affordance_ros.orient import Habitats, check_against_depth
from affordance_ros.track import Track, TrackStore
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps, GraspTarget
from affordance_ros.types.people import State
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segmentation

MAYBE_BODY = 0.3
SURELY = 0.7
SMALLEST_FURNITURE_M = 0.45


def join(
    frame: Frame,
    segmentation: Segmentation,
    tracks: Sequence[Track],
    store: TrackStore,
    habitats: Habitats,
) -> list[ObjectResult]:
    """Every object, as yet without grasps."""
    objects = []
    for index, (track, segment) in enumerate(zip(tracks, segmentation.segments, strict=True)):
        if _is_no_object(track):
            continue
        identity, remembered = track.identity, store.orientation(track)
        orientation = check_against_depth(frame, segmentation, index, identity, remembered)
        track.turned = orientation.depth_posture != remembered.depth_posture
        described = track.described
        if described:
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
                state=_state(track, [tracks[other] for other in segment.touching]),
                seconds_in_use=track.seconds_in_use,
                knowledge_age_s=described and (frame.stamp_ns - described.stamp_ns) / SECOND_NS,
                grasps=Grasps(),
                segment=segment,
            )
        )
    return objects


def grasp_target(item: ObjectResult, segmentation: Segmentation) -> GraspTarget:
    index = segmentation.segments.index(item.segment)
    return GraspTarget(index, item.identity, item.orientation, item.state)


def _is_no_object(track: Track) -> bool:
    """A hand or furniture that geometry alone took for a thing to grasp."""
    size_m, identity = track.appearance.size_m, track.identity
    furniture = size_m > SMALLEST_FURNITURE_M and identity.trait("fixture") > SURELY
    return furniture or (size_m > 0 and identity.trait("body_part") > SURELY)


def _state(track: Track, neighbours: Sequence[Track]) -> State:
    """What may be a hand, or touches one, is not free."""
    at_a_hand = any(
        other.identity.trait("body_part") > MAYBE_BODY for other in (track, *neighbours)
    )
    return "unknown" if track.state == "free" and at_a_hand else track.state
