"""The node that takes the newest frame, schedules the stages and publishes what they find."""

import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import load_hand
from affordance_ros.io.capture import Capture
from affordance_ros.io.settings import InputConfig
from affordance_ros.pipeline import Pipeline, Stages
from affordance_ros.ros import parameters
from affordance_ros.ros.answer import Answer, StaleError
from affordance_ros.ros.camera import Camera
from affordance_ros.ros.grasp_service import GraspService
from affordance_ros.ros.health import Health
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.managed import ManagedNode
from affordance_ros.ros.outputs import Outputs
from affordance_ros.ros.recorder import Recorder
from affordance_ros.ros.settings import NodeConfig

IDLE_S = 0.1
OTHER_CLOCK = (
    "the camera's stamps are over a minute from this node's time, so ages count from arrival; "
    "set use_sim_time as the camera's process has it, and synchronise the hosts"
)


class PipelineNode(ManagedNode):
    def __init__(self, stages: Stages | None = None) -> None:
        super().__init__(NAME)
        self.settings = parameters.declare(self, InputConfig())
        self.config = parameters.declare(self, Config())
        self.node_config = parameters.declare(self, NodeConfig())
        self.autostart = self.node_config.autostart
        parameters.refuse_misspelt(self)
        load_hand(self.config.hand)  # refused before a recording is begun
        self.add_on_set_parameters_callback(self._on_parameters)
        self._stages = stages
        self._latest: Answer | None = None
        self._announced = False
        self._loaded = ExitStack()
        self._outputs = Outputs(self)

    def load(self) -> None:
        with ExitStack() as stack:
            self._recorder = None
            if folder := self.node_config.record:
                self._recorder = Recorder(Path(folder), self.get_clock(), self.complaints.warn)
                stack.callback(self._recorder.close)
            tap = self._recorder.add if self._recorder else None
            self._camera = Camera(self, self.settings, self.node_config.reliability, tap)
            stack.callback(self._camera.close)
            self._health = Health(self._camera)
            self._pipeline = Pipeline(self.config, self._stages, live=True)
            service = GraspService(self, self._pipeline, self._camera.door.transforms)
            stack.callback(service.close)
            stopped = threading.Event()
            threading.Thread(target=self._work, args=(stopped,), name="worker", daemon=True).start()
            stack.callback(stopped.set)
            self._loaded = stack.pop_all()

    def unload(self) -> None:
        self._loaded.close()
        self._latest = None
        self._outputs.clear()

    def stop(self) -> None:
        self._spinner.stop(last=self.unload)  # a recording must be closed

    def fresh_answer(self) -> Answer:
        """The newest answer, unless it is too old to act on."""
        answer = self._latest
        if not self.active:
            raise StaleError(f"{self.get_name()} is not active; activate it")
        if answer is None:
            raise StaleError(f"no usable frame: {self._health.why()}")
        answer.check_fresh(self.get_clock(), self.node_config.max_age_s)
        return answer

    def health(self) -> tuple[bytes, str, dict[str, Any]]:
        level, summary, values = self._health.read()
        if level == DiagnosticStatus.ERROR:
            self.complaints.warn(summary)
            self._announced = False
        elif not self._announced and (answer := self._latest):
            topic, self._announced = self._outputs.objects.topic_name, True
            self.get_logger().info(f"publishing {topic} in {answer.view.frame_id}")
        return level, summary, values

    def _work(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            try:
                if not self._latest or self._is_late(self._latest.arrived_s):
                    self._outputs.clear()
                taken = self._camera.newest(IDLE_S)
                if taken and taken[0].restarted:
                    self._latest = None
                    self._pipeline.reset()
                if not self.active:
                    self._latest = None
                elif taken:
                    self._process(*taken)
            except Exception as error:  # no frame may stop the node
                if not stopped.is_set():
                    self._latest = None  # the lost frame may have shown a hand
                    self._health.rejected(self.complaints.report(error))

    def _process(self, capture: Capture, arrived_s: float) -> None:
        self._health.began()
        view, config = capture.decode(), self.config
        if self._pipeline.config is not config:
            self._pipeline.configure(config)
        result = self._pipeline.process(view.frame)
        if self._is_late(arrived_s):
            raise AffordanceError(
                f"a result took {time.monotonic() - arrived_s:.1f} s and was dropped as stale; "
                f"if this lasts, lower the resolution or raise max_age_s"
            )
        hand = load_hand(config.hand)
        answer = self._latest = Answer(view, result, view.finish(result), hand, arrived_s)
        clock = self.get_clock()
        age_s = answer.age_s(clock)
        message = self._outputs.publish(answer, age_s)
        if self._recorder:
            self._recorder.add(self._outputs.objects.topic_name, message)
        warnings = (*view.warnings, result.note, OTHER_CLOCK * (answer.stamp_age_s(clock) is None))
        warning = next(filter(None, warnings), "")
        self._health.published(age_s, warning)
        if warning:
            self.complaints.warn(warning)

    def _is_late(self, arrived_s: float) -> bool:
        return time.monotonic() - arrived_s > self.node_config.max_age_s

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = {change.name: change.value for change in changes}
        try:
            config = parameters.changed(self.config, values)
            node_config = parameters.changed(self.node_config, values)
            load_hand(config.hand)
        except (AffordanceError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.config, self.node_config = config, node_config
        return SetParametersResult(successful=True)
