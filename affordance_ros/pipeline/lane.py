"""Running the semantic lane beside the geometric one."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future

from affordance_ros.types.key_frame import Findings, KeyFrame

# A third of a normal thread's share. With less, a slow processor would never finish a key frame.
NICENESS = 5
CATCH_UP_S = 0.05


def give_way(niceness: int = NICENESS) -> None:
    """Let the geometry go first, before the calling thread and those that it starts."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), niceness))


class BackgroundLane:
    """One key frame at a time, so that nothing queues up."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._pending: tuple[KeyFrame, Future[Findings]] | None = None
        self._answered_ns: int | None = None

    @property
    def busy(self) -> bool:
        return self._pending is not None or (self._thread is not None and self._thread.is_alive())

    def start(self, key: KeyFrame, understand: Callable[[KeyFrame], Findings]) -> None:
        future: Future[Findings] = Future()

        def work() -> None:
            try:
                give_way()
                future.set_result(understand(key))
            except Exception as error:
                future.set_exception(error)

        self._pending = key, future
        self._thread = threading.Thread(target=work, name="semantics")
        self._thread.start()

    def collect(self) -> tuple[KeyFrame, Findings] | None:
        """The finished answer, if there is one. Raises what the lane raised."""
        if self._pending is None or not self._pending[1].done():
            return None
        (key, future), self._pending = self._pending, None
        self._answered_ns = key.frame.stamp_ns
        return key, future.result()

    def catch_up(self, wanted_ns: int) -> None:
        """Leave the processor to the lane for a moment, if its last answer is for an earlier stamp.
        On one slow core, its share is otherwise too small to keep the states known."""
        if self._thread and self._answered_ns is not None and self._answered_ns < wanted_ns:
            self._thread.join(CATCH_UP_S)

    def abandon(self, wait_s: float | None = 0.0) -> None:
        self._pending = self._answered_ns = None
        if self._thread:
            self._thread.join(wait_s)
