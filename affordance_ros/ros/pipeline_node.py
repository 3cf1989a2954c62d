"""The node that takes the newest frame, runs the scheduler on it and publishes what it finds."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import State, TransitionCallbackReturn
from rclpy.parameter import Parameter

from affordance_ros.camera.capture import Capture
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import check_request, load_hand
from affordance_ros.grasp.rules import load_rules
from affordance_ros.knowledge import load_knowledge
from affordance_ros.msg import Load as LoadMessage
from affordance_ros.pipeline import Pipeline, load_stages
from affordance_ros.pipeline.lane import give_way
from affordance_ros.pipeline.picking import Picker
from affordance_ros.ros import parameters
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.arm_messages import read_load
from affordance_ros.ros.camera import Camera
from affordance_ros.ros.diagnostics import Health
from affordance_ros.ros.follow_action import FollowAction
from affordance_ros.ros.freshness import Freshness, StaleError
from affordance_ros.ros.grasp_service import GraspService
from affordance_ros.ros.jobs import (
    PART_NICENESS,
    PART_PERIOD_S,
    SEPARATE_THREADS,
    idle_stages,
    input_settings,
)
from affordance_ros.ros.layout import ALL, LOAD_TOPIC, PARTS, node_name
from affordance_ros.ros.lifecycle import LATCHED, STEADY, ManagedNode
from affordance_ros.ros.outputs import Outputs
from affordance_ros.ros.parameter_files import read_sections
from affordance_ros.ros.place_service import PlaceService
from affordance_ros.ros.recorder import Recorder
from affordance_ros.ros.robot import Robot
from affordance_ros.ros.settings import NodeConfig
from affordance_ros.ros.stage_listener import Listener
from affordance_ros.runtime import Runtime
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.reach import Load

IDLE_S = 0.1


class PipelineNode(ManagedNode):
    """Every node is one of these. Its job decides which stages it loads and what it publishes."""

    def __init__(
        self,
        job: str = ALL,
        arguments: Sequence[str] = (),
        own_stages: Mapping[str, Any] | None = None,
    ) -> None:
        """`arguments` are those that ROS was started with."""
        name, sections = node_name(job), read_sections(arguments)
        super().__init__(name, parameter_overrides=parameters.overrides(name, arguments, sections))
        self.settings = parameters.declare(self, InputConfig())
        self.config = parameters.declare(self, Config())
        self.node_config = parameters.declare(self, NodeConfig())
        self.autostart = self.node_config.autostart
        parameters.check_unused(self, sections)
        _check_hand_and_task(self.config)  # refused before a recording is begun
        self.add_on_set_parameters_callback(self._on_parameters)
        self._job, self._own_stages = job, own_stages or {}
        self._ids = count(1)
        """Outlives each pipeline, so that no id names two objects."""
        self._listener: Listener | None = None
        self._grasp_service: GraspService | None = None
        self._robot: Robot | None = None
        self.in_hand: Load | None = None
        self._latest: Answer | None = None
        self._publishing = threading.Condition()
        self._announced = False
        self._loaded = ExitStack()
        self._join_s: float | None = None
        self._recorder: Recorder | None = None
        self._outputs = Outputs(self, job, self.node_config.separate)
        if job in PARTS:
            self.create_subscription(LoadMessage, LOAD_TOPIC, self._on_load, LATCHED)
        # The worker may be held up in a stage, and an answer must not outlive its time meanwhile.
        self.create_timer(IDLE_S, self._withdraw_if_stale, clock=STEADY)

    @property
    def freshness(self) -> Freshness:
        return Freshness(self.get_clock(), self.node_config.max_age_s, self.node_config.replay)

    @property
    def transforms(self) -> TransformBuffer:
        return self._camera.synchronizer.transforms

    @property
    def recording_problem(self) -> str:
        return self._recorder.problem if self._recorder else ""

    def load(self) -> None:
        own = self.node_config
        assists = own.separate and self._job in PARTS
        with ExitStack() as stack:
            # Separate nodes share their options, and the joining one records for them all.
            if own.record and not assists:
                self._recorder = Recorder(Path(own.record), self.get_clock())
                stack.callback(self._recorder.close)
            # Before the camera's thread starts. Both open shared libraries, which can deadlock.
            self._load_pipeline(stack)
            if (own.urdf or own.urdf_topic) and self._job != "room":
                self._robot = Robot(self, own, self.config.hand)
                stack.callback(self._robot.close)
            self._camera = Camera(
                self,
                input_settings(self._job, self.settings),
                own.reliability,
                self._recorder.add if self._recorder else None,
                depth_optional=self._job in PARTS,
                instances_topic="" if self._job == "room" else own.instances_topic,
            )
            stack.callback(self._camera.close)
            self._health = Health(self._camera)
            if self._job not in PARTS:
                self._serve_planners(stack)
            stack.callback(self._withdraw, f"{self.get_name()} has stopped")
            if assists:
                give_way(PART_NICENESS)
            self._start_worker(stack)
            self._loaded = stack.pop_all()

    def unload(self) -> None:
        self._loaded.close()
        gc.unfreeze()
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()

    def stop(self) -> None:
        self.active, self._join_s = False, 0.0  # the process ends, and need not wait for a network
        self._spinner.stop(last=self._close)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        outcome = super().on_deactivate(state)
        self._withdraw(f"{self.get_name()} is not active")
        return outcome

    def active_pipeline(self) -> Pipeline:
        if not self.active:
            raise StaleError(f"{self.get_name()} is not active; activate it")
        return self.pipeline

    def picker(self, answer: Answer) -> Picker:
        return Picker(self.active_pipeline(), answer.arm)

    def fresh_answer(self, other_than: Answer | None = None, patience_s: float = 0.0) -> Answer:
        """The newest answer, unless it is too old to act on. It may wait for another one."""
        if patience_s:
            with self._publishing:
                self._publishing.wait_for(lambda: self._latest is not other_than, patience_s)
        answer = self._latest
        self.active_pipeline()
        if answer is None:
            raise StaleError(f"no usable frame: {self._health.why()}")
        self.freshness.check(answer.result.stamp_ns, answer.arrived_s)
        return answer

    def health(self) -> tuple[bytes, str, dict[str, Any]]:
        level, summary, values = self._health.read()
        if problem := self.recording_problem:
            both = level == DiagnosticStatus.ERROR
            level, summary = DiagnosticStatus.ERROR, f"{summary}; also, " * both + problem
        elif level == DiagnosticStatus.ERROR:
            self._announced = False
        if level == DiagnosticStatus.ERROR:
            self.complaints.warn(summary)
        if not self._announced and (answer := self._latest):
            topic, self._announced = self._outputs.main.topic_name, True
            self.get_logger().info(f"publishing {topic} in {answer.view.frame_id}")
        return level, summary, {**values, "device": self._device}

    def _close(self) -> None:
        self._loaded.close()
        self._outputs.wait_for_delivery()

    def _load_pipeline(self, stack: ExitStack) -> None:
        runtime = Runtime(self.config.device, self.config.precision)
        if self.node_config.separate:
            runtime.threads = runtime.threads or SEPARATE_THREADS
        given = {**self._own_stages, **idle_stages(self._job, self.node_config.separate)}
        # The networks' own threads start now, and take the priority of the one that loads them.
        with ThreadPoolExecutor(1, initializer=give_way) as loader:
            stages = loader.submit(load_stages, self.config, runtime, **given).result()
        self.pipeline = Pipeline(self.config, stages, live=True, ids=self._ids)
        self._device = runtime.description
        stack.callback(delattr, self, "pipeline")  # and with it the models
        stack.callback(lambda: self.pipeline.close(self._join_s))

    def _serve_planners(self, stack: ExitStack) -> None:
        if self.node_config.separate:
            self._listener = Listener(self, self.pipeline.room_names, self.transforms)
            stack.callback(self._listener.close)
        Picker(self.pipeline).warm_up()
        if not self._grasp_service:  # they stay, so that a request in hand outlives a cleanup
            self._grasp_service = GraspService(self)
            PlaceService(self)
            FollowAction(self, self._grasp_service.plan_of)
        stack.callback(self._grasp_service.plans.clear)
        if find_spec("moveit_msgs"):
            from affordance_ros.ros.planning_scene import CollisionObjects

            stack.callback(CollisionObjects(self, lambda: self._latest).close)

    def _start_worker(self, stack: ExitStack) -> None:
        stopped = threading.Event()
        worker = threading.Thread(target=self._work, args=(stopped,), name="worker", daemon=True)
        worker.start()
        stack.callback(lambda: worker.join(self._join_s))
        stack.callback(stopped.set)

    def _work(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            try:
                self._withdraw_if_stale()
                taken = self._camera.newest(IDLE_S)
                if taken and taken[0].restarted:
                    self.pipeline.reset()
                    if self._listener:
                        self._listener.forget()
                if taken and self.active:
                    due_s = time.monotonic() + PART_PERIOD_S * (self._job in PARTS)
                    self._process(*taken)
                    stopped.wait(due_s - time.monotonic())
            except Exception as error:  # no frame may stop the node
                if not stopped.is_set():
                    reason = self.complaints.report(error)
                    self._withdraw(reason)  # the lost frame may have shown a hand
                    self._health.rejected(reason)

    def _process(self, capture: Capture, arrived_s: float) -> None:
        self._health.began()
        config, load, arm, state = self.config, self.in_hand, None, None
        if self._robot and capture.depth is not None:
            arm = self._robot.arm(config.hand)
            self._camera.synchronizer.robot_frame = arm.root
        view = self._camera.decode(capture)
        self.freshness.check(capture.stamp_ns, arrived_s)
        if self._robot and arm:
            view, state = self._robot.see(view, arm, load, self.transforms)
        if self.pipeline.config is not config:
            self.pipeline.configure(config)
        listener = self._listener
        reports = listener.reports(view, self.freshness) if listener else None
        result, hand = self.pipeline.process(view.frame, reports), load_hand(config.hand)
        if load:  # it is not where it was last seen
            others = (item for item in result.remembered if item.id != load.object_id)
            result = replace(result, remembered=tuple(others))
        finished, rooms = view.finish(result), self.pipeline.rooms
        answer = Answer(view, result, finished, hand, arrived_s, rooms, arm=arm, state=state)
        answer = listener.complete(answer) if listener else answer
        with self._publishing:
            age_s = self.freshness.check(capture.stamp_ns, arrived_s)
            if self.active:
                self._latest = answer
                self._publishing.notify_all()
                self._outputs.publish(answer, age_s, self._recorder)
        warning = next(
            filter(None, (listener.warning if listener else "", *view.warnings, result.note)), ""
        )
        self._health.published(age_s, warning)
        if warning:
            self.complaints.warn(warning)

    def _withdraw(self, reason: str) -> None:
        """Publish every topic once more, empty."""
        with self._publishing:
            answer, self._latest = self._latest, None
            if answer:
                self._publishing.notify_all()
                self._health.withdrawn(reason)
                self._outputs.publish(answer.withdrawn(reason), 0.0, self._recorder)

    def _withdraw_if_stale(self) -> None:
        with self._publishing:
            try:
                if answer := self._latest:
                    self.freshness.check(answer.result.stamp_ns, answer.arrived_s)
            except StaleError as error:
                self._withdraw(str(error))

    def _on_load(self, message: LoadMessage) -> None:
        self.in_hand = read_load(message)

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = {change.name: change.value for change in changes}
        try:
            config = parameters.changed(self.config, values)
            node_config = parameters.changed(self.node_config, values)
            _check_hand_and_task(config)
            if self._robot:
                self._robot.check(config.hand)
        except (AffordanceError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.config, self.node_config = config, node_config
        return SetParametersResult(successful=True)


def _check_hand_and_task(config: Config) -> None:
    rules = load_rules(load_knowledge(config.knowledge).vocabulary)
    check_request(GraspRequest(config.hand, config.task), rules)
