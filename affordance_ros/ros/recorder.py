"""Recording the camera's messages and the results while the nodes run."""

import queue
import threading
import time
from contextlib import closing
from pathlib import Path

from rclpy.clock import Clock
from rclpy.serialization import serialize_message

from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag_writer import BagWriter
from affordance_ros.saving import writing

MAX_QUEUED = 120
"""About a second of a camera, which is also the most that closing has to write."""
FLUSH_PERIOD_S = 0.25


class Recorder:
    """Writes on its own thread. A slow or full disk costs messages, and never a result."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._folder, self._clock = folder, clock
        with writing(folder):
            self._writer = BagWriter(folder)
        self._failure, self._lost = "", 0
        self._queue: queue.SimpleQueue[tuple[str, Message, int] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        """Why the bag is not whole. Empty while it is."""
        if self._lost and not self._failure:
            return (
                f"the recording has lost {self._lost} messages; record to a faster disk, or "
                "compressed topics"
            )
        return self._failure

    def add(self, topic: str, message: Message) -> None:
        if self._failure:
            return
        # What is sent only once is never passed over.
        spare = MAX_QUEUED * _may_be_latched(topic, message)
        if self._queue.qsize() < MAX_QUEUED + spare:
            self._queue.put((topic, message, self._clock.now().nanoseconds))
        else:
            self._lost += 1

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        try:
            with writing(self._folder), closing(self._writer):
                self._write()
        except AffordanceError as error:
            self._failure = f"the recording has stopped: {error}"
        except Exception as error:  # or the bag would end without a word
            self._failure = f"the recording has stopped: internal error: {error!r}"

    def _write(self) -> None:
        flushed_s = 0.0
        for topic, message, time_ns in iter(self._queue.get, None):
            kind, latched = type(message), _may_be_latched(topic, message)
            type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
            self._writer.write(topic, type_name, time_ns, serialize_message(message), latched)
            if time.monotonic() - flushed_s > FLUSH_PERIOD_S:
                self._writer.flush()
                flushed_s = time.monotonic()


def _may_be_latched(topic: str, message: Message) -> bool:
    """Static transforms, calibration, and a mask that never moves. Latching them is harmless."""
    kind = type(message).__name__
    if kind == "TFMessage":
        return topic.endswith("tf_static")
    return kind == "CameraInfo" or (kind.endswith("Image") and stamp_of(message) == 0)
