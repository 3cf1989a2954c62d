"""Geometry on every frame, the networks on key frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.find import Finder
from affordance_ros.grasp import Hand, check_request, surface_sampler
from affordance_ros.grasp.rules import load_rules
from affordance_ros.knowledge import load_knowledge
from affordance_ros.pipeline.camera_roll import QUARTER, Upright, turn_frame, turn_result
from affordance_ros.pipeline.grasping import grasp_target, grasps_that_stand, within_workspace
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.pipeline.joining import (
    id_mask,
    interactions_among,
    object_results,
)
from affordance_ros.pipeline.judging import Judge, with_missed_hands
from affordance_ros.pipeline.lane import BackgroundLane
from affordance_ros.pipeline.reports import Reports
from affordance_ros.pipeline.reuse import Reusable
from affordance_ros.pipeline.semantics import sight, understand
from affordance_ros.pipeline.stages import Stages, load_stages, timed
from affordance_ros.pipeline.still_image import StillImage
from affordance_ros.pipeline.user_masks import as_given, note_names
from affordance_ros.room import name_room
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.found import Found
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps
from affordance_ros.types.key_frame import Sighting
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Scored
from affordance_ros.world import World
from affordance_ros.world.carried import Carried

# Even a scene that never stops changing leaves the geometric lane its share of the processor.
MIN_KEY_FRAME_GAP_S = 0.2
STATE_GRACE_S = 4.0
"""How long a key frame may be late before every state is unknown."""
HURRY_S = 1.5
"""For this last part of that time, frames make way for the networks."""
STILL_PERIODS = 6


class Pipeline:
    """Give it a camera's frames in order.

    By default the networks run in step, on key frames chosen by stamp, so results repeat exactly.
    With `live`, they run on a second thread and a frame with depth does not wait for their answer.
    Objects take their ids from `ids`, which pipelines that follow one another can share.
    """

    def __init__(
        self,
        config: Config | None = None,
        stages: Stages | None = None,
        live: bool = False,
        ids: Iterator[int] | None = None,
    ) -> None:
        config = config or Config()
        knowledge = load_knowledge(config.knowledge)
        vocabulary = knowledge.vocabulary
        self._rules = load_rules(vocabulary)
        self.configure(config)
        self.room_names, self._judge = tuple(vocabulary.rooms), Judge(vocabulary)
        self._vocabulary = vocabulary
        self.device = ""
        """What each network runs on. Empty if the stages were given."""
        runtime = Runtime(config.device, config.precision)
        self.finder = Finder(knowledge, runtime)
        if stages is None:
            stages, self.device = load_stages(config, runtime), runtime.description
        self.stages = stages
        self._lane = BackgroundLane()
        self._live = live
        self._ids, self._keeps_counting = ids or count(1), live or ids is not None
        self._upright = Upright()
        self._last: Frame | None = None
        self._forget()

    def configure(self, config: Config) -> None:
        """Change the settings that are marked `live`."""
        self.check(GraspRequest(config.hand, config.task))
        self.config = config

    def check(self, request: GraspRequest) -> Hand:
        """Refuse an unknown hand or task or a bad cone, and give the hand."""
        return check_request(request, self._rules)

    def reset(self) -> None:
        """Forget everything, before a frame that has nothing to do with the last. Offline, ids
        start again from 1."""
        if not self._keeps_counting:
            self._ids = count(1)
        self._upright, self._last = Upright(), None
        self._forget()

    def _forget(self) -> None:
        self._lane.abandon()
        self._world = World(self._ids)
        self._names: dict[int, str] = {}
        self._key_stamp_ns: int | None = None
        self._still = StillImage()
        self._reusable: Reusable | None = None

    def _turn(self, turns: int) -> None:
        self._lane.abandon()
        self._world.turn(np.linalg.matrix_power(QUARTER, turns % 4).T)
        self._key_stamp_ns, self._still, self._reusable = None, StillImage(), None

    def close(self, wait_s: float | None = 0.9) -> None:
        """Wait this long for the networks to finish; with None, until they have."""
        self._lane.abandon(wait_s)

    @property
    def rooms(self) -> tuple[Scored, ...]:
        """Every room's probability after the last frame, best first."""
        if (posterior := self._world.room) is None:
            return ()
        scored = map(Scored, self.room_names, posterior[1:].tolist())
        return tuple(sorted(scored, key=lambda room: -room.score))

    def process(self, frame: Frame, reports: Reports | None = None) -> Result:
        """`reports` stand for the room, orient and interact stages, if those run elsewhere."""
        ms: dict[str, float] = {}
        with timed(ms, "total"):
            last, self._last = self._last, frame
            if last and (frame.stamp_ns < last.stamp_ns or frame.color.shape != last.color.shape):
                self._forget()
            before = self._upright.turns
            if self._upright.changes_at(frame, self.config.max_range_m):
                self._turn(self._upright.turns - before)
            turns = self._upright.turns
            upright = turn_frame(frame, turns)
            try:
                result = self._process(upright, self.config, reports and reports.turned(turns), ms)
                return turn_result(result, upright, -turns)
            except Exception:  # whichever stage failed, nothing is free until it works again
                self._world.expire(frame.stamp_ns + 1)
                self._reusable = None
                raise

    def plan(
        self, frame: Frame, result: Result, object_ids: Sequence[int], request: GraspRequest
    ) -> tuple[Grasps, ...]:
        """Grasps for another hand, task or direction on a processed frame. Any thread may call."""
        objects = {item.id: item for item in result.objects}
        if missing := set(object_ids) - set(objects):
            raise AffordanceError(f"there is no object {min(missing)}; use one of {[*objects]}")
        found, chosen = result.segmentation, [objects[i] for i in object_ids]
        if request == result.request:
            return tuple(item.grasps for item in chosen)
        others = tuple(
            grasp_target(objects[i], found, None) for i in objects.keys() - {*object_ids}
        )
        targets = tuple(
            replace(grasp_target(item, found, result.space), others=others) for item in chosen
        )
        grasps = self.stages.grasp(frame, found, targets, request)
        return within_workspace(frame, found, targets, grasps)

    def find(self, result: Result, text: str) -> Found:
        """The objects that `text` asks for. Any thread may call, with a result as it was given."""
        return self.finder(result, text)

    def _process(
        self, frame: Frame, config: Config, reports: Reports | None, ms: dict[str, float]
    ) -> Result:
        world, stages = self._world, self.stages.timed(ms)
        if finished := self._lane.collect():
            world.learn(*finished)
        may_look = self._waited(frame, MIN_KEY_FRAME_GAP_S)
        with timed(ms, "world"):
            image = self._still.shrink(frame, not world.is_being_handled)
            is_still = bool(self._reusable and image and image is world.key_image)
            period_s = _still_period_s(config) if is_still else config.key_frame_period_s
            due = frame.depth_m is None or self._waited(frame, period_s)
            oldest_ns = frame.stamp_ns - round((period_s + STATE_GRACE_S) * SECOND_NS)
            has_news = world.expire(oldest_ns) or finished is not None
            looks = (due or (may_look and world.urgent)) and not self._lane.busy
            reusable = (
                None if looks or has_news or reports or not world.is_at_rest else self._reusable
            )
            held = reusable and image and reusable.if_still(frame, image, config)
            if not held:
                frame = self._still.stand_in(frame)
                world.locate(frame, image)
                if reusable and image and not world.odometry.leapt:
                    held = reusable.if_moved(frame, image, world.odometry.map_from_camera, config)
            if held:
                world.hold(frame)
                return replace(held, timing_ms=ms)
            due |= world.odometry.leapt
            carried = world.carried(frame)
        due |= may_look and (carried.bodies is None or carried.bodies.has_changed)
        self._lane.catch_up(oldest_ns + round(HURRY_S * SECOND_NS))

        sighting = None
        if due and self._in_step(frame):
            sighting = sight(frame, stages, config, carried.outlines)
        found = (sighting and sighting.segmentation) or _segment(
            frame, sighting or carried, stages, config
        )
        with timed(ms, "world"):
            surface_of = surface_sampler(frame, found)
            tracks = world.update(frame, found, surface_of)
            self._names = note_names(tracks, found, self._names)
        if due or (may_look and world.urgent) or world.tracks.has_suspects:
            self._look(frame, found, sighting, carried, ms)
        found = with_missed_hands(frame, found, world)
        if reports:
            world.room = reports.room
            reports.inform(tracks)
        listed = self._judge(frame, found, world, config)
        with timed(ms, "world"):
            world.fuse_shapes(surface_of)
            objects, space = as_given(frame, object_results(listed, frame, world)), world.space()
        objects = [*map(reports.vouch, objects)] if reports else objects
        request = GraspRequest(config.hand, config.task)
        targets = [grasp_target(item, found, space) for item in objects]
        grasps = grasps_that_stand(frame, found, targets, request, stages.grasp, world)

        result = Result(
            frame.stamp_ns,
            name_room(self.room_names, world.room),
            tuple(replace(item, grasps=own) for item, own in zip(objects, grasps, strict=True)),
            interactions_among(objects, world.interactions, frame, found),
            id_mask(objects, found),
            found.up,
            ms,
            found,
            world.remembered(),
            world.surfaces(),
            space,
            request,
        )
        # A result cannot be reused if it awaits the networks, or counts the seconds of a use.
        awaits = any(segment.near_change for segment in found.segments)
        is_calm = not awaits and all(track.state != "in_use" for track in tracks)
        pose = world.odometry.map_from_camera
        self._reusable = Reusable(frame, image, pose, config, result) if image and is_calm else None
        return result

    def _in_step(self, frame: Frame) -> bool:
        # Without depth there is no geometry to run ahead: objects are the detector's boxes.
        return not self._live or frame.depth_m is None

    def _waited(self, frame: Frame, seconds: float) -> bool:
        if self._key_stamp_ns is None:
            return True
        elapsed_ns = frame.stamp_ns - self._key_stamp_ns
        return elapsed_ns == 0 or elapsed_ns >= seconds * SECOND_NS  # 0: frames without stamps

    def _look(
        self,
        frame: Frame,
        segmentation: Segmentation,
        sighting: Sighting | None,
        carried: Carried,
        ms: dict[str, float],
    ) -> None:
        """Make this a key frame, unless the semantic lane is still on the last one."""
        in_step = self._in_step(frame)
        if not in_step and self._lane.busy:
            return
        self._key_stamp_ns = frame.stamp_ns
        key = replace(self._world.ask(frame, segmentation, sighting), outlines=carried.outlines)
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
        with timed(ms, "world"):
            self._world.learn(key, findings)
        ms.update({name: ms.get(name, 0) + spent for name, spent in findings.timing_ms.items()})


def _still_period_s(config: Config) -> float:
    """While the image is that of the last key frame, the networks would only repeat themselves."""
    period_s = config.key_frame_period_s
    return min(STILL_PERIODS * period_s, period_s + STATE_GRACE_S - 1)


def _segment(
    frame: Frame, seen: Sighting | Carried, stages: Stages, config: Config
) -> Segmentation:
    outlines = () if seen.outlines is None else (seen.outlines,)
    return stages.segment(frame, seen.boxes, config, seen.bodies, *outlines)
