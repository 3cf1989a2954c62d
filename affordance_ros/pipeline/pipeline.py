"""Geometry on every frame, the networks on key frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import check_request
from affordance_ros.knowledge import load_knowledge
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.pipeline.joining import (
    Joiner,
    grasp_target,
    id_mask,
    interactions_among,
    with_encoded_hands,
    within_workspace,
)
from affordance_ros.pipeline.lane import BackgroundLane
from affordance_ros.pipeline.naming import as_given, note_names
from affordance_ros.pipeline.reports import Reports
from affordance_ros.pipeline.semantics import sight, understand
from affordance_ros.pipeline.stages import Stages, load_stages, timed
from affordance_ros.pipeline.upright import Upright, turn_frame, turn_result
from affordance_ros.room import name_room
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps
from affordance_ros.types.key_frame import Sighting
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Scored
from affordance_ros.world import Track, World

# Even a scene that never stops changing leaves the geometric lane its share of the processor.
MIN_KEY_FRAME_GAP_S = 0.2
STATE_GRACE_S = 4.0


class Pipeline:
    """Give it a camera's frames in order.

    By default the networks run in step, on key frames chosen by stamp, so results repeat exactly.
    With `live`, they run on a second thread and a frame with depth never waits for them.
    Objects take their ids from `ids`, which pipelines that follow one another can share.
    """

    def __init__(
        self,
        config: Config | None = None,
        stages: Stages | None = None,
        live: bool = False,
        ids: Iterator[int] | None = None,
    ) -> None:
        self.configure(config or Config())
        vocabulary = load_knowledge(self.config.knowledge).vocabulary
        self.room_names, self._join = tuple(vocabulary.rooms), Joiner(vocabulary)
        self._vocabulary = vocabulary
        self.device = ""
        """What each network runs on. Empty if the stages were given."""
        if stages is None:
            runtime = Runtime(self.config.device, self.config.precision)
            stages, self.device = load_stages(self.config, runtime), runtime.description
        self.stages = stages
        self._lane = BackgroundLane()
        self._live = live
        self._ids, self._keeps_counting = ids or count(1), live or ids is not None
        self._upright = Upright()
        self._forget()

    def configure(self, config: Config) -> None:
        """Change the settings that are marked `live`."""
        check_request(GraspRequest(config.hand, config.task))
        self.config = config

    def reset(self) -> None:
        """Forget everything, before a frame that has nothing to do with the last. Offline, ids
        start again from 1."""
        if not self._keeps_counting:
            self._ids = count(1)
        self._upright = Upright()
        self._forget()

    def _forget(self) -> None:
        self._lane.abandon()
        self._store = World(self._ids)
        self._names: dict[int, str] = {}
        self._last: Frame | None = None
        self._key_stamp_ns: int | None = None

    def close(self, wait_s: float | None = 0.9) -> None:
        """Wait this long for the networks to finish; with None, until they have."""
        self._lane.abandon(wait_s)

    @property
    def rooms(self) -> tuple[Scored, ...]:
        """Every room's probability after the last frame, best first."""
        if (posterior := self._store.room) is None:
            return ()
        scored = map(Scored, self.room_names, posterior[1:].tolist())
        return tuple(sorted(scored, key=lambda room: -room.score))

    def process(self, frame: Frame, reports: Reports | None = None) -> Result:
        """`reports` stand for the room, orient and interact stages, if those run elsewhere."""
        ms: dict[str, float] = {}
        with timed(ms, "total"):
            if self._upright.changes_at(frame, self.config.max_range_m):
                self._forget()
            turns = self._upright.turns
            upright = turn_frame(frame, turns)
            try:
                result = self._process(upright, self.config, reports and reports.turned(turns), ms)
                return turn_result(result, upright, -turns)
            except Exception:  # whichever stage failed, nothing is free until it works again
                self._store.expire(frame.stamp_ns + 1)
                raise

    def plan(
        self, frame: Frame, result: Result, object_ids: Sequence[int], request: GraspRequest
    ) -> tuple[Grasps, ...]:
        """Grasps for another hand, task or direction on a processed frame. Any thread may call."""
        objects = {item.id: item for item in result.objects}
        if missing := set(object_ids) - set(objects):
            raise AffordanceError(f"there is no object {min(missing)}; use one of {[*objects]}")
        targets = tuple(grasp_target(objects[i], result.segmentation) for i in object_ids)
        found = self.stages.grasp(frame, result.segmentation, targets, request)
        return within_workspace(frame, result.segmentation, targets, found)

    def _process(
        self, frame: Frame, config: Config, reports: Reports | None, ms: dict[str, float]
    ) -> Result:
        self._catch_up(frame, config)
        store, stages = self._store, self.stages.timed(ms)
        if reports:
            store.room = reports.room
        due = frame.depth_m is None or self._waited(frame, config.key_frame_period_s)

        may_look, sighting = self._waited(frame, MIN_KEY_FRAME_GAP_S), None
        if not (due and self._in_step(frame)):
            with timed(ms, "world"):
                boxes, bodies = store.boxes(frame), store.bodies(frame)
            due |= may_look and (bodies is None or bodies.has_changed)
        if due and self._in_step(frame):
            sighting = sight(frame, stages, config)
            boxes, bodies = sighting.boxes, sighting.bodies
        segmentation = (sighting and sighting.segmentation) or stages.segment(
            frame, boxes, config, bodies
        )
        with timed(ms, "world"):
            tracks = store.update(frame, segmentation)
            self._names = note_names(tracks, segmentation, self._names)
        if due or (may_look and store.urgent):
            self._look(frame, segmentation, tracks, sighting, ms)
        segmentation = with_encoded_hands(frame, segmentation, tracks)
        if reports:
            reports.inform(tracks)
        objects = as_given(frame, self._join(frame, segmentation, tracks, store, config))
        objects = [*map(reports.vouch, objects)] if reports else objects
        targets = tuple(grasp_target(item, segmentation) for item in objects)
        grasps = stages.grasp(frame, segmentation, targets, GraspRequest(config.hand, config.task))
        grasps = within_workspace(frame, segmentation, targets, grasps)

        return Result(
            frame.stamp_ns,
            name_room(self.room_names, store.room),
            tuple(replace(item, grasps=own) for item, own in zip(objects, grasps, strict=True)),
            interactions_among(objects, store.interactions, frame, segmentation),
            id_mask(objects, segmentation),
            segmentation.up,
            ms,
            segmentation,
        )

    def _in_step(self, frame: Frame) -> bool:
        # Without depth there is no geometry to run ahead: objects are the detector's boxes.
        return not self._live or frame.depth_m is None

    def _catch_up(self, frame: Frame, config: Config) -> None:
        """Start anew if the stream did, and take in what the semantic lane has finished."""
        last = self._last
        if last and (frame.stamp_ns < last.stamp_ns or frame.color.shape != last.color.shape):
            self._forget()
        self._last = frame
        if finished := self._lane.collect():
            self._store.learn(*finished)
        max_age_ns = round((config.key_frame_period_s + STATE_GRACE_S) * SECOND_NS)
        self._store.expire(frame.stamp_ns - max_age_ns)

    def _waited(self, frame: Frame, seconds: float) -> bool:
        if self._key_stamp_ns is None:
            return True
        elapsed_ns = frame.stamp_ns - self._key_stamp_ns
        return elapsed_ns == 0 or elapsed_ns >= seconds * SECOND_NS  # 0: frames without stamps

    def _look(
        self,
        frame: Frame,
        segmentation: Segmentation,
        tracks: list[Track],
        sighting: Sighting | None,
        ms: dict[str, float],
    ) -> None:
        """Make this a key frame, unless the semantic lane is still on the last one."""
        in_step = self._in_step(frame)
        if not in_step and self._lane.busy:
            return
        self._key_stamp_ns = frame.stamp_ns
        key = self._store.ask(frame, segmentation, tracks, sighting)
        if self.stages.room is IDLE["room"]:
            key = replace(key, look_at_room=False)
        answer = partial(
            understand, stages=self.stages, config=self.config, vocabulary=self._vocabulary
        )
        if not in_step:
            self._lane.start(key, answer)
            return
        self._lane.abandon()
        findings = answer(key)
        self._store.learn(key, findings)
        ms.update({name: ms.get(name, 0) + spent for name, spent in findings.timing_ms.items()})
