"""Running slow callbacks on a thread pool, so that the node's own thread stays free."""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from affordance_ros.camera.headers import Message


def off_thread(
    node: Node, work: Callable[..., Message], threads: int = 4
) -> Callable[..., Awaitable[Message]]:
    """Wrap `work` as a callback for a reentrant group. While it runs, the node's thread goes on
    with its clock, its watchdog and other requests."""
    pool = ThreadPoolExecutor(threads, "request")
    wake = node.create_guard_condition(lambda: None)

    async def callback(*arguments: Any) -> Message:
        done, job = Future(), pool.submit(work, *arguments)
        job.add_done_callback(done.set_result)
        job.add_done_callback(lambda _: wake.trigger())
        await done
        return job.result()

    return callback


def serve_off_thread(
    node: Node, kind: Any, name: str, serve: Callable[[Message, Message], Message]
) -> None:
    group = ReentrantCallbackGroup()
    node.create_service(kind, name, off_thread(node, serve), callback_group=group)
