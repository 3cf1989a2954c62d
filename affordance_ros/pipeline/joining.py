"""Joining this frame's geometry with what the tracks know."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.planes import height_above
from affordance_ros.interact import is_doubtful, name_without_depth
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.orient import Habitats, check_against_depth
from affordance_ros.people import decide_state
from affordance_ros.people.contact import is_at, with_hands
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps
from affordance_ros.types.people import Interaction
from affordance_ros.types.result import ObjectResult
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Identity, Scored
from affordance_ros.world import Track, World
from affordance_ros.world.recall import orientation_of, parts_of, shape_of

MAYBE = 0.3
SURELY = 0.7
SMALLEST_FURNITURE_M = 0.45
SOLID_RISE_M = 0.01  # close up; depth noise grows with the square of the distance


class Joiner:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._habitats = Habitats(vocabulary.habitats)
        fixtures = {name for name, entry in vocabulary.objects.items() if "fixture" in entry.traits}
        self._furniture = fixtures - {"background"}

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        tracks: Sequence[Track],
        world: World,
        config: Config,
    ) -> list[ObjectResult]:
        """Every object, as yet without grasps."""
        objects, paired = [], {pair.object_id for pair in world.interactions}
        for index, (track, segment) in enumerate(zip(tracks, segmentation.segments, strict=True)):
            track.state, track.listed_as = "unknown", None
            if is_doubtful(segment, config.detection_threshold) and track.id not in paired:
                continue
            if (identity := _checked_identity(track, segment, self._furniture)) is None:
                continue
            remembered = orientation_of(track, world.camera_from_map)
            orientation = remembered
            if track.turned or not track.stands_as_described:
                orientation = check_against_depth(frame, segmentation, index, identity, remembered)
            track.turned = orientation.depth_posture != remembered.depth_posture
            track.state = decide_state(track.evidence(segment, segmentation.bodies is not None))
            age_s = None
            if track.described:
                age_s = (frame.stamp_ns - track.described.stamp_ns) / SECOND_NS
                affordance = self._habitats(identity, orientation, segmentation.up)
                identity = replace(identity, affordance=affordance)
            if track.in_doubt:
                continue
            track.listed_as = identity
            objects.append(
                ObjectResult(
                    id=track.id,
                    box=segment.box,
                    position=segment.position,
                    identity=identity,
                    orientation=orientation,
                    state=track.state,
                    seconds_in_use=track.seconds_in_use,
                    knowledge_age_s=age_s,
                    grasps=Grasps(),
                    segment=segment,
                    embedding=track.description and track.description.embedding,
                    parts=parts_of(track, world.camera_from_map),
                    colors=track.appearance.pixels,
                )
            )
        return objects


def with_encoded_hands(
    frame: Frame, segmentation: Segmentation, tracks: Sequence[Track]
) -> Segmentation:
    """The encoder's opinion is a second chance to notice a hand."""
    hands = [i for i, track in enumerate(tracks) if track.identity.trait("body_part") > MAYBE]
    return with_hands(frame, segmentation, hands)


def with_shapes(objects: Sequence[ObjectResult], world: World) -> list[ObjectResult]:
    known, pose = world.tracks.known, world.camera_from_map
    return [replace(item, shape=shape_of(known[item.id], pose)) for item in objects]


def id_mask(objects: Sequence[ObjectResult], segmentation: Segmentation) -> Array | None:
    if segmentation.labels is None:
        return None
    ids = {item.segment: item.mask_value for item in objects}
    by_label = np.array([0, *(ids.get(own, 0) for own in segmentation.segments)], np.uint16)
    return by_label.take(segmentation.labels)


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


def _checked_identity(track: Track, segment: Segment, furniture: set[str]) -> Identity | None:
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
    traits = tuple(trait for trait in identity.traits if trait.label != "fixture")
    rise_m = np.median(height_above(segment.support, segment.points)) if segment.support else 0
    if size_m < SMALLEST_FURNITURE_M and rise_m > SOLID_RISE_M * (1 + segment.points[0, 2] ** 2):
        if identity.name.label not in furniture:
            # A plain block looks like a piece of wall, but depth shows it standing on the table.
            return replace(identity, name=Scored("object"), traits=traits)
    elif identity.trait("fixture") > SURELY:
        return None
    if identity.name.label not in furniture:
        return identity
    return replace(identity, traits=(*traits, Scored("fixture", 1.0)))
