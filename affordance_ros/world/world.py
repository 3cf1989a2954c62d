"""The one owner of all that lasts between frames."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from affordance_ros.geometry.reframe import transform_surface
from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Findings, KeyFrame, Question, Sighting
from affordance_ros.types.people import Bodies, Interaction
from affordance_ros.types.result import RememberedObject, Surface
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.world import Space
from affordance_ros.world.appearance import describe
from affordance_ros.world.carried import Carried, Carrier
from affordance_ros.world.motion import Motion
from affordance_ros.world.odometry import Odometry
from affordance_ros.world.presence import find_presence
from affordance_ros.world.reaching_in import ReachingIn
from affordance_ros.world.recall import obstacles, orientation_of, remembered_objects
from affordance_ros.world.shape import Sight
from affordance_ros.world.shape_tracking import SurfaceOf, follow_shapes, fuse_shapes, sights_of
from affordance_ros.world.small_frame import SmallFrame, shrink, with_fringe
from affordance_ros.world.space import SpaceMap
from affordance_ros.world.surfaces import Surfaces
from affordance_ros.world.track import Look, Track
from affordance_ros.world.tracks import Tracks

REFRESH_NS = 3 * SECOND_NS
BODY = 0.3


@dataclass(frozen=True, eq=False)
class _Asked:
    """The world as it was at a key frame."""

    looks: dict[Track, Look]
    image: SmallFrame | None
    map_from_camera: Array
    space: SpaceMap
    tick: int


class World:
    """For each frame, call `locate`, `update`, and `fuse_shapes` once the states are decided. For a
    frame in which no object has changed, call `hold`.

    Only the geometric lane's thread uses it; the semantic lane gets and gives frozen values.
    """

    def __init__(self, ids: Iterator[int]) -> None:
        self.room: Array | None = None
        self.interactions: tuple[Interaction, ...] = ()
        self.tracks, self.odometry = Tracks(ids), Odometry()
        self.camera_from_map = np.eye(4)
        self.reaching_in: list[int] = []
        """The segments that have come in over the border, and may be hands."""
        self.key_image: SmallFrame | None = None
        """Of the last key frame that the networks have answered."""
        self._space, self._surfaces, self._motion = SpaceMap(), Surfaces(), Motion()
        self._find_reaching_in = ReachingIn()
        self._image: SmallFrame | None = None
        self._sights: list[Sight | None] = []
        self._carrier: Carrier | None = None
        self._asked: _Asked | None = None
        self._room_stamp_ns: int | None = None
        self._key_stamp_ns = self._frames = 0

    @property
    def urgent(self) -> bool:
        """Whether a key frame should come before its time."""
        return self.tracks.lost_one or any(track.urgent for track in self.tracks.in_view)

    def turn(self, old_from_new: Array) -> None:
        """From now on the camera's frames come turned. Only what is kept in pixels is lost."""
        self.odometry.turn(old_from_new)
        self._motion, self.interactions = Motion(), ()
        self._carrier = self._image = self.key_image = None
        for track in self.tracks.in_view:
            track.handling.checked_ns = None

    @property
    def is_being_handled(self) -> bool:
        return any(track.is_handled for track in self.tracks.in_view)

    @property
    def is_at_rest(self) -> bool:
        return all(track.is_at_rest for track in self.tracks.in_view)

    def hold(self, frame: Frame) -> None:
        """In place of `update`, for a frame in which no object has changed."""
        self.tracks.hold(frame.stamp_ns)
        self._motion.hold(frame)

    def locate(self, frame: Frame, image: SmallFrame | None) -> None:
        """`image` is the frame, shrunk."""
        self._image = image
        if image and frame.robot is not None:  # It may move with the camera.
            image = image.without(image.cells_of(frame.robot))
        self.odometry.locate(image, frame.fixed_from_camera)
        self.camera_from_map = invert(self.odometry.map_from_camera)
        self._frames += 1
        if self.odometry.lost:
            self._space, self._frames = SpaceMap(), 1
            self._surfaces.clear()
            self.tracks.lose_places()

    def carried(self, frame: Frame) -> Carried:
        """What the last key frame found, moved to this frame."""
        return self._carrier(frame) if self._carrier else Carried()

    def update(self, frame: Frame, found: Segmentation, surface_of: SurfaceOf) -> list[Track]:
        """The track of each segment."""
        map_from_camera, segments = self.odometry.map_from_camera, found.segments
        appearances = [describe(frame, found, i, map_from_camera) for i in range(len(segments))]
        image = self._image
        if image and found.depth_m is not None:
            image = shrink(replace(frame, depth_m=found.depth_m))
        presence, shapes = None, [track.shape for track in self.tracks.with_shape if track.shape]
        if image and found.labels is not None and shapes:
            presence = find_presence(shapes, image, self.camera_from_map, found)
        self.tracks.update(segments, appearances, presence, frame.stamp_ns, self.odometry.lost)
        tracks, self._sights, self.reaching_in = self.tracks.in_view, [], []
        if self.odometry.leapt:
            self._find_reaching_in = ReachingIn()
        if self.odometry.leapt and not self.odometry.lost:
            self._motion = Motion()  # Pixels cannot be followed so far; shapes can.
        moving = self._motion(frame, found, tracks)
        for track, segment in zip(tracks, segments, strict=True):
            track.moving = track.id in moving
            track.meet(segment, frame.stamp_ns)
        if image and found.labels is not None:
            self._sights = sights_of(image, map_from_camera, found)
            follow_shapes(self.tracks, self._sights, surface_of, self.odometry.leapt)
            robot = _on_robot(image, frame)
            known, labels = [track.was_free for track in tracks], image.cells_of(found.labels)
            self.reaching_in = self._find_reaching_in(
                self._image or image, map_from_camera, labels, robot, known, frame.stamp_ns
            )
            self._space.check(image, map_from_camera, robot, frame.stamp_ns)
            if found.bodies is not None:  # A hand may be anywhere that is hidden.
                self._space.doubt_free_space()
            people = found.bodies is not None and image.cells_of(found.bodies)
            self.odometry.keep_view(image, ~(robot | people))
        return tracks

    def fuse_shapes(self, surface_of: SurfaceOf) -> None:
        fuse_shapes(self.tracks.in_view, self._sights, surface_of)

    def ask(self, frame: Frame, found: Segmentation, sighting: Sighting | None) -> KeyFrame:
        """Make this frame a key frame. New and changed objects are described, and one old one."""
        now_ns, tracks = frame.stamp_ns, self.tracks.in_view
        ages = {
            track: now_ns - track.described.stamp_ns
            for track in tracks
            if track.described and not track.looks_different
        }
        whole = (track for track in ages if not track.is_partly_hidden)
        oldest = max(whole, key=ages.__getitem__, default=None)
        questions, self.tracks.lost_one = [], False
        for track in tracks:
            changed = track not in ages
            due = changed or (track is oldest and ages[track] >= REFRESH_NS)
            earlier = track.description.attributes if track.description and not changed else None
            axes = orientation_of(track, self.camera_from_map)
            questions.append(Question(track.id, due, earlier, axes))
        pose, tick = self.odometry.map_from_camera, self._space.new_tick(now_ns)
        looks = {track: track.look(now_ns, pose) for track in tracks}
        self._asked = _Asked(looks, self._image, pose, self._space, tick)
        # Frames without stamps may be any time apart.
        then_ns = now_ns if self._room_stamp_ns is None else self._room_stamp_ns
        look_at_room = not 0 < now_ns - then_ns < REFRESH_NS
        if look_at_room:
            self._room_stamp_ns = now_ns
        return KeyFrame(frame, found, tuple(questions), self.room, look_at_room, sighting)

    def learn(self, key: KeyFrame, findings: Findings) -> None:
        """Take in the answer to the last `ask`."""
        asked, sighting = self._asked, findings.sighting
        assert asked
        self._carrier = Carrier(key.frame, sighting) if asked.image else None
        self.key_image = asked.image
        self._key_stamp_ns, self.room = key.frame.stamp_ns, findings.room
        for track, look in asked.looks.items():
            track.learn(findings, look)
        by_old_id: dict[int | None, Track] = {track.id: track for track in asked.looks}
        self.tracks.notice_swaps([t for t, look in asked.looks.items() if t.described is look])
        self.tracks.recognise([t for t in asked.looks if self.tracks.known.get(t.id) is t])
        ids = {old_id: track.id for old_id, track in by_old_id.items()}
        self.interactions = tuple(
            replace(pair, object_id=ids.get(pair.object_id)) for pair in findings.interactions
        )
        found = sighting.segmentation or key.segmentation
        if asked.image and found.labels is not None and asked.space is self._space:
            taken = asked.image.cells_of(found.labels) > 0
            taken |= _on_robot(asked.image, key.frame) | _on_bodies(asked.image, sighting.bodies)
            scenery = ~with_fringe(taken)
            self._space.fuse(asked.image, asked.map_from_camera, scenery, asked.tick)
            self._surfaces.fuse(asked.image, asked.map_from_camera, found.supports)

    def expire(self, before_ns: int) -> bool:
        """Forget what key frames before this stamp said of people, as when the networks or the
        camera fall silent. Returns whether any object is affected."""
        if self._key_stamp_ns < before_ns:
            self.interactions = ()
        records = (track.handling for track in self.tracks.known.values())
        lapsed = [
            own for own in records if own.checked_ns is not None and own.checked_ns < before_ns
        ]
        for record in lapsed:
            record.checked_ns, record.scores = None, ()
        return bool(lapsed)

    def remembered(self) -> tuple[RememberedObject, ...]:
        return tuple(remembered_objects(self.tracks, self.camera_from_map))

    def surfaces(self) -> tuple[Surface, ...]:
        return tuple(transform_surface(own, self.camera_from_map) for own in self._surfaces.all)

    def space(self) -> Space | None:
        if self._frames < 2:
            return None
        pose, space = self.odometry.map_from_camera, self._space
        return Space(space.voxels, pose, space.free_from_tick, obstacles(self.tracks, pose))


def _on_robot(image: SmallFrame, frame: Frame) -> Array:
    if frame.robot is None:
        return np.zeros(image.depth_m.shape, bool)
    return with_fringe(image.cells_of(frame.robot))


def _on_bodies(image: SmallFrame, bodies: Bodies) -> Array:
    either = np.maximum(bodies.people, bodies.robots)
    return cv2.resize(either, image.depth_m.shape[::-1]) > BODY
