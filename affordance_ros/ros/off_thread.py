"""Services whose answers take time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from affordance_ros.io.headers import Message

THREADS = 4


def serve_off_thread(
    node: Node, kind: Any, name: str, serve: Callable[[Message, Message], Message]
) -> None:
    """The node's thread goes on meanwhile with its clock, its watchdog and other requests."""
    threads = ThreadPoolExecutor(THREADS, "service")
    wake = node.create_guard_condition(lambda: None)

    async def answer(request: Message, reply: Message) -> Message:
        done, job = Future(), threads.submit(serve, request, reply)
        job.add_done_callback(done.set_result)
        job.add_done_callback(lambda _: wake.trigger())
        await done
        return job.result()

    node.create_service(kind, name, answer, callback_group=ReentrantCallbackGroup())
