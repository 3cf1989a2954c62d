"""A plain node beside the pipeline's, for the commands and tests that watch it or feed it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import rclpy
from rclpy.node import Node

from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.lifecycle import Spinner, start_ros


class Observer(ExitStack):
    """Starts ROS, unless it is running, and spins its node until it is closed."""

    def __init__(self, name: str, arguments: Sequence[str] = (), namespace: str = "") -> None:
        super().__init__()
        if not rclpy.ok():
            start_ros(arguments)
            self.callback(rclpy.try_shutdown)
        self.node = Node(name, namespace=namespace, start_parameter_services=False)
        self._clients: dict[str, Any] = {}
        spinner = Spinner(self.node)
        spinner.start()
        self.callback(spinner.stop)

    def listen(self, kind: Any, topic: str, callback: Callable[[Message], None]) -> Any:
        return self.node.create_subscription(kind, topic, callback, 100)

    def call(self, kind: Any, service: str, request: Message, timeout_s: float = 30.0) -> Message:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client, answered = self._clients[service], threading.Event()
        if client.wait_for_service(timeout_s):
            future = client.call_async(request)
            future.add_done_callback(lambda _: answered.set())
            if answered.wait(timeout_s):
                return future.result()
        raise AffordanceError(f"{service} did not answer in {timeout_s:g} s; start its node")
