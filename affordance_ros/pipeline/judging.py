"""Deciding what to report of each tracked object, from this frame and what its track knows."""

import math
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.planes import height_above
from affordance_ros.interact import is_doubtful, name_without_depth
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.orient import Habitats, check_against_depth
from affordance_ros.orient.habitats import tilt_deg
from affordance_ros.people import decide_state
from affordance_ros.people.contact import with_hands
from affordance_ros.types.basic import Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Identity, Scored
from affordance_ros.world import Track, World
from affordance_ros.world.recall import orientation_of

SAME_TILT_DEG = 0.5
MAYBE = 0.3
SURELY = 0.7
SMALLEST_FURNITURE_M = 0.45
SOLID_RISE_M = 0.01  # close up; depth noise grows with the square of the distance


class Listed(NamedTuple):
    track: Track
    segment: Segment
    identity: Identity
    orientation: Orientation


class Judge:
    """Decides each object's state, whether its pose allows its use, and whether it is listed."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._habitats = Habitats(vocabulary.habitats)
        fixtures = {name for name, entry in vocabulary.objects.items() if "fixture" in entry.traits}
        self._furniture = fixtures - {"background"}
        self._verdicts = WeakKeyDictionary[Track, _Verdict]()

    def __call__(
        self, frame: Frame, found: Segmentation, world: World, config: Config
    ) -> list[Listed]:
        listed, paired = [], {pair.object_id for pair in world.interactions}
        tracks = world.tracks.in_view
        for index, (track, segment) in enumerate(zip(tracks, found.segments, strict=True)):
            track.state, track.listed_as = "unknown", None
            if is_doubtful(segment, config.detection_threshold) and track.id not in paired:
                continue
            if (identity := _checked_identity(track, segment, self._furniture)) is None:
                continue
            remembered = orientation = orientation_of(track, world.camera_from_map)
            if track.turned or not track.stands_as_described:
                orientation = check_against_depth(frame, found, index, identity, remembered)
            track.turned = orientation.depth_posture != remembered.depth_posture
            track.state = decide_state(track.evidence(segment, found.bodies is not None))
            if track.newcomer and track.newcomer.in_doubt:
                continue
            if track.described:
                identity = self._in_this_pose(track, identity, orientation, found.up)
            track.listed_as = identity
            listed.append(Listed(track, segment, identity, orientation))
        return listed

    def _in_this_pose(
        self, track: Track, identity: Identity, orientation: Orientation, up: Vector | None
    ) -> Identity:
        """The last verdict stands until the object's name or tilt changes."""
        tilt = tilt_deg(orientation.up, up) if orientation.up else -math.inf
        basis, last = (identity, orientation.confidence, up is None), self._verdicts.get(track)
        if not (
            last and last.basis == basis and math.isclose(last.tilt, tilt, abs_tol=SAME_TILT_DEG)
        ):
            affordance = self._habitats(identity, orientation, up)
            last = self._verdicts[track] = _Verdict(
                basis, tilt, replace(identity, affordance=affordance)
            )
        return last.identity


class _Verdict(NamedTuple):
    basis: object
    tilt: float
    identity: Identity


def with_missed_hands(frame: Frame, segmentation: Segmentation, world: World) -> Segmentation:
    """Two more chances to notice a hand: the encoder's opinion, and how a thing came into view."""
    tracks = world.tracks.in_view
    hands = [i for i, track in enumerate(tracks) if track.identity.trait("body_part") > MAYBE]
    # What a person is seen to hold stays an object, so that it can be received.
    hands += [i for i in world.reaching_in if not segmentation.segments[i].touched_by_body]
    return with_hands(frame, segmentation, hands)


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
