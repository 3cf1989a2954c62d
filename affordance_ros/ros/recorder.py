"""Recording the camera's messages and the results while the nodes run."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path

from rclpy.clock import Clock
from rclpy.serialization import serialize_message

from affordance_ros.io.bag_writer import BagWriter
from affordance_ros.io.headers import Message

MAX_QUEUED = 120
"""About a second of a camera, which is also the most that closing has to write."""


class Recorder:
    """Writes on its own thread. A slow or full disk costs messages, and never a result."""

    def __init__(self, folder: Path, clock: Clock, warn: Callable[[str], None]) -> None:
        self._writer, self._clock, self._warn = BagWriter(folder), clock, warn
        self._queue: queue.SimpleQueue[tuple[str, Message, int] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="recorder", daemon=True)
        self._thread.start()

    def add(self, topic: str, message: Message) -> None:
        if self._queue.qsize() < MAX_QUEUED:
            self._queue.put((topic, message, self._clock.now().nanoseconds))
        else:
            self._warn("the bag is losing messages; record to a faster disk, or compressed topics")

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _write(self) -> None:
        try:
            for topic, message, time_ns in iter(self._queue.get, None):
                kind = type(message)
                type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
                self._writer.write(topic, type_name, time_ns, serialize_message(message))
            self._writer.close()
        except OSError as error:
            self._warn(f"recording has stopped: {error}")
