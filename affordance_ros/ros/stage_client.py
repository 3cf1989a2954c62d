"""Calling a stage that runs in another process."""

import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.ros import mirror
from affordance_ros.ros.layout import NAME, STAGES
from affordance_ros.ros.stage_node import HEADER
from affordance_ros.srv import RunStage

TIMEOUT_S = 20.0
"""Long enough for a stage's first call, which may compile its code."""
POLL_S = 0.1


class StageClient:
    """Stands in for a StageNode. It must be called from a thread that does not spin `node`."""

    def __init__(self, node: Node, stage: str, config: Callable[[], Config]) -> None:
        self._node, self._name, self._layout, self._config = node, stage, STAGES[stage], config
        self._client = node.create_client(RunStage, f"{NAME}/{stage}/run")
        self._topic = node.resolve_topic_name(f"{NAME}/{stage}/output")

    @property
    def active(self) -> bool:
        return self._client.service_is_ready()

    def run(self, *arguments: Any) -> Any:
        request = RunStage.Request(header=HEADER.get())
        values = {
            "config": self._config(),
            **dict(zip(self._layout.inputs, arguments, strict=True)),
        }
        for name, value in values.items():
            mirror.put(request.inputs, name, value)
        answered, servers = threading.Event(), self._servers()
        future = self._client.call_async(request)
        future.add_done_callback(lambda _: answered.set())
        deadline = time.monotonic() + TIMEOUT_S
        while not (answered.wait(POLL_S) or future.done()):
            # DDS takes long to miss a killed process, but it sees the replacement at once.
            if time.monotonic() > deadline or self._servers() != servers:
                self._client.remove_pending_request(future)
                raise AffordanceError(f"the {self._name} stage did not answer; check its process")
        response = future.result()
        if response.error:
            raise AffordanceError(response.error)
        return mirror.get(response.output, self._layout.output)

    def _servers(self) -> set[bytes]:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        return {bytes(publisher.endpoint_gid) for publisher in publishers}
