"""The track store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.geometry.planes import level_axes
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Findings, KeyFrame, Question, Sighting
from affordance_ros.types.people import Bodies, Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.result import mask_value
from affordance_ros.types.scene import Segmentation
from affordance_ros.world.appearance import Appearance, describe
from affordance_ros.world.bodies import CarriedBodies
from affordance_ros.world.boxes import CarriedBoxes
from affordance_ros.world.matching import match
from affordance_ros.world.motion import Motion
from affordance_ros.world.track import Look, Track

FORGET_NS = 2 * SECOND_NS
REFRESH_NS = 3 * SECOND_NS
MAX_HIDDEN = 256


@dataclass(frozen=True)
class _Asked:
    look: Look
    disturbances: int


class World:
    """Only the geometric lane's thread uses it; the semantic lane gets and gives frozen values."""

    def __init__(self, ids: Iterator[int]) -> None:
        self.room: Array | None = None
        self.interactions: tuple[Interaction, ...] = ()
        self._tracks: dict[int, Track] = {}
        self._ids = ids
        self._stamp_ns = 0
        self._room_stamp_ns: int | None = None
        self._world_from_camera: Array | None = None
        self._boxes: CarriedBoxes | None = None
        self._bodies: CarriedBodies | None = None
        self._key_stamp_ns = 0
        self._motion = Motion()
        self._asked: dict[int, _Asked] = {}
        self._lost_one = False

    @property
    def urgent(self) -> bool:
        """Whether a key frame should come before its time."""
        in_view = (track for track in self._tracks.values() if track.seen_ns == self._stamp_ns)
        return self._lost_one or any(track.urgent for track in in_view)

    def boxes(self, frame: Frame) -> tuple[Detection, ...]:
        """The last key frame's boxes, moved to this frame."""
        return self._boxes(frame.color) if self._boxes else ()

    def bodies(self, frame: Frame) -> Bodies | None:
        """The last key frame's body mask, moved to this frame."""
        return self._bodies(frame) if self._bodies else None

    def update(self, frame: Frame, segmentation: Segmentation) -> list[Track]:
        """The track of each segment."""
        previous_ns, now_ns = self._stamp_ns, frame.stamp_ns
        self._stamp_ns = now_ns
        self._world_from_camera = _camera_rotation(frame, segmentation)
        # The last frame's tracks always get their chance, however slow the camera is.
        oldest_ns = min(previous_ns, now_ns - FORGET_NS)
        known = [track for track in self._tracks.values() if track.seen_ns >= oldest_ns]
        appearances = [describe(frame, segmentation, i) for i in range(len(segmentation.segments))]
        partners = _partners(known, appearances, previous_ns)
        hidden = sorted(set(range(len(known))) - set(partners.values()))
        # It may have gone into a hand, where only the detector can tell it from the person.
        self._lost_one |= any(
            known[i].seen_ns == previous_ns and known[i].checked_ns is not None for i in hidden
        )
        kept = [*partners.values(), *hidden[-MAX_HIDDEN:]]
        self._tracks = {known[index].id: known[index] for index in sorted(kept)}
        tracks = []
        for index, appearance in enumerate(appearances):
            if index in partners:
                track = known[partners[index]]
                if track.seen_ns != previous_ns:  # anything may have happened while it was hidden
                    track.disturb()
                elif track.state == "in_use":
                    track.seconds_in_use += (now_ns - previous_ns) / SECOND_NS
                track.see(appearance, now_ns)
            else:
                track = Track(self._new_id(), appearance, now_ns)
                self._tracks[track.id] = track
            tracks.append(track)
        moving = self._motion(frame, segmentation, tracks)
        for track, segment in zip(tracks, segmentation.segments, strict=True):
            track.moving = track.id in moving
            track.touched_ns = now_ns if segment.touched_by_body else track.touched_ns
        return tracks

    def ask(
        self,
        frame: Frame,
        segmentation: Segmentation,
        tracks: Sequence[Track],
        sighting: Sighting | None,
    ) -> KeyFrame:
        """Make this frame a key frame. New and changed objects are described, and one old one."""
        now_ns = frame.stamp_ns
        ages = {
            track.id: now_ns - track.described.stamp_ns
            for track in tracks
            if track.described and not track.looks_different
        }
        oldest = max(ages, key=ages.__getitem__, default=None)
        questions = []
        self._asked, self._lost_one = {}, False
        for track in tracks:
            changed = track.id not in ages
            due = changed or (track.id == oldest and ages[track.id] >= REFRESH_NS)
            earlier = track.description.attributes if track.description and not changed else None
            questions.append(Question(track.id, due, earlier, self.orientation(track)))
            look = Look(now_ns, track.appearance, self._world_from_camera)
            self._asked[track.id] = _Asked(look, track.disturbances)
        # Frames without stamps may be any time apart.
        then_ns = now_ns if self._room_stamp_ns is None else self._room_stamp_ns
        look_at_room = not 0 < now_ns - then_ns < REFRESH_NS
        if look_at_room:
            self._room_stamp_ns = now_ns
        return KeyFrame(frame, segmentation, tuple(questions), self.room, look_at_room, sighting)

    def learn(self, key: KeyFrame, findings: Findings) -> None:
        """Take in the answer to the last `ask`."""
        self._boxes = CarriedBoxes(key.frame.color, findings.sighting.boxes)
        self._bodies = CarriedBodies(key.frame, findings.sighting.bodies)
        self._key_stamp_ns = key.frame.stamp_ns
        self.room, self.interactions = findings.room, findings.interactions
        for track_id, asked in self._asked.items():
            if (track := self._tracks.get(track_id)) is None:
                continue
            undisturbed = track.disturbances == asked.disturbances
            if track_id in findings.descriptions:
                track.description, track.described = findings.descriptions[track_id], asked.look
                track.turned, track.jumped = False, track.jumped and not undisturbed
            if track_id not in findings.scores:
                track.checked_ns = None
                continue
            track.checked_ns, track.disturbed = key.frame.stamp_ns, not undisturbed
            track.at_body = track_id in findings.at_body
            track.scores = (*track.scores[-1:], findings.scores[track_id])

    def expire(self, before_ns: int) -> None:
        """What key frames from before this stamp said of people lapses, as when the networks or
        the camera fall silent."""
        if self._key_stamp_ns < before_ns:
            self.interactions = ()
        for track in self._tracks.values():
            if track.checked_ns is not None and track.checked_ns < before_ns:
                track.checked_ns, track.scores = None, ()

    def orientation(self, track: Track) -> Orientation:
        """The axes that were found on a key frame, as the camera has them now."""
        if track.description is None or track.described is None:
            return Orientation()
        then, now = track.described.world_from_camera, self._world_from_camera
        if then is None or now is None or track.described.stamp_ns == self._stamp_ns:
            return track.description.orientation
        return rotate_orientation(track.description.orientation, now.T @ then)

    def _new_id(self) -> int:
        taken = set(map(mask_value, self._tracks))
        return next(new for new in self._ids if mask_value(new) not in taken)


def _partners(known: Sequence[Track], now: Sequence[Appearance], last_ns: int) -> dict[int, int]:
    """As `match`, but a hidden track gets only what the last frame's tracks leave."""
    partners: dict[int, int] = {}
    for was_seen in (True, False):
        rivals = [i for i, track in enumerate(known) if (track.seen_ns == last_ns) == was_seen]
        left = [i for i in range(len(now)) if i not in partners]
        found = match([known[i].appearance for i in rivals], [now[i] for i in left])
        partners |= {left[row]: rivals[column] for row, column in found.items()}
    return partners


def _camera_rotation(frame: Frame, segmentation: Segmentation) -> Array | None:
    """Without the camera's pose, up still gives its pitch and roll."""
    if frame.fixed_from_camera is not None:
        return frame.fixed_from_camera[:3, :3]
    return None if segmentation.up is None else np.array(level_axes(segmentation.up))
