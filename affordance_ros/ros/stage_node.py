"""The node of any one stage."""

import gc
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import is_dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.lifecycle import State, TransitionCallbackReturn
from std_msgs.msg import Header

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.io.headers import Message
from affordance_ros.pipeline import load_stage
from affordance_ros.ros import mirror, parameters
from affordance_ros.ros.layout import NAME, STAGES
from affordance_ros.ros.managed import NO_SIM_TIME, ManagedNode
from affordance_ros.ros.settings import NodeConfig
from affordance_ros.runtime import Runtime
from affordance_ros.srv import RunStage

MODEL_FIELDS = ("knowledge", "detector", "interact_checkpoint", "orient_checkpoint")
"""Settings that every process must agree on."""
HEADER: ContextVar[Header] = ContextVar("header")
"""Of the camera frame that this thread works on. The two lanes are on different frames."""


class StageNode(ManagedNode):
    """Runs its stage for the pipeline node: by a plain call in one process, else by a service."""

    def __init__(self, stage: str, config: Config, node_config: NodeConfig) -> None:
        super().__init__(f"{NAME}_{stage}", parameter_overrides=NO_SIM_TIME)
        self._name, self._layout = stage, STAGES[stage]
        self._config = parameters.declare(self, config, (*MODEL_FIELDS, "device", "precision"))
        self.autostart = parameters.declare(self, node_config, ("autostart",)).autostart
        self._stage: Callable[..., Any] | None = None
        self._device, self._calls = "", 0
        self._kind = f"affordance_ros/{self._layout.message}"
        self._output = self.create_publisher(
            mirror.message_type(self._kind), f"{NAME}/{stage}/output", 1
        )
        self._service = None

    def load(self) -> None:
        runtime = Runtime(self._config.device, self._config.precision)
        self._stage = load_stage(self._name, self._config, runtime)
        self._device = runtime.description
        self.get_logger().info(f"ready ({self._device})")

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        # Other processes tell by the service whether this node is active.
        self._service = self.create_service(RunStage, f"{NAME}/{self._name}/run", self._serve)
        return super().on_activate(state)

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        self.destroy_service(self._service)
        return super().on_deactivate(state)

    def unload(self) -> None:
        self.destroy_service(self._service)  # a shutdown need not deactivate first
        self._stage = None
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()

    def health(self) -> tuple[bytes, str, dict[str, Any]]:
        return DiagnosticStatus.OK, "active", {"device": self._device, "calls": self._calls}

    def run(self, *arguments: Any) -> Any:
        stage = self._stage
        if stage is None or not self.active:
            raise AffordanceError(f"the {self._name} stage is not active; activate its node")
        answer = stage(*arguments)
        self._calls += 1
        if self._output.get_subscription_count():
            if is_dataclass(answer):
                message = mirror.pack(answer, self._kind)
            else:
                message = mirror.message_type(self._kind)()
                mirror.put(message, "items", answer)
            message.header = HEADER.get()
            self._output.publish(message)
        return answer

    def _serve(self, request: Message, response: Message) -> Message:
        try:
            self._check_agreement(mirror.get(request.inputs, "config"))
            arguments = [mirror.get(request.inputs, name) for name in self._layout.inputs]
            HEADER.set(request.header)
            mirror.put(response.output, self._layout.output, self.run(*arguments))
        except Exception as error:  # the caller is waiting for an answer
            response.error = self.complaints.report(error)
        return response

    def _check_agreement(self, theirs: Config) -> None:
        for name in MODEL_FIELDS:
            if getattr(theirs, name) != getattr(self._config, name):
                raise AffordanceError(
                    f"{name} is {getattr(self._config, name)!r} in {self.get_name()} but "
                    f"{getattr(theirs, name)!r} in {NAME}; set it for all nodes, under `/**`"
                )
