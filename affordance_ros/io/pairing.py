"""Matching colour to depth by the nearest stamp."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median_low

from affordance_ros.io.headers import Message, stamp_of
from affordance_ros.types.basic import SECOND_NS

USUAL_PERIOD_NS = SECOND_NS // 30


@dataclass
class _Stream:
    queue: deque[tuple[int, Message]] = field(default_factory=deque)
    newest_ns: int | None = None
    intervals_ns: deque[int] = field(default_factory=lambda: deque(maxlen=7))

    @property
    def period_ns(self) -> int:
        """Zero until two images have come."""
        return median_low(self.intervals_ns or [0])


class Pairer:
    """Each image is used once, and a pair leaves as soon as no nearer partner can come."""

    def __init__(self, tolerance_ns: int, capacity: int) -> None:
        self._tolerance_ns, self._capacity = tolerance_ns, capacity
        self._streams = {"color": _Stream(), "depth": _Stream()}
        self.unpaired = 0
        """Colour images that found no depth."""
        self.nearest_gap_ns = math.inf
        """The closest miss since the last pair."""

    def add(self, name: str, message: Message) -> None:
        stream, stamp_ns = self._streams[name], stamp_of(message)
        if stream.newest_ns is not None and stamp_ns < stream.newest_ns:
            self._forget_after((stamp_ns + stream.newest_ns) // 2)
            stream.queue.clear()
        elif stream.newest_ns is not None and stamp_ns > stream.newest_ns:
            stream.intervals_ns.append(stamp_ns - stream.newest_ns)
        stream.newest_ns = stamp_ns
        stream.queue.append((stamp_ns, message))
        if len(stream.queue) > self._capacity:
            self._discard(stream)

    def pairs(self, ended: bool = False) -> Iterator[tuple[Message, Message]]:
        """(colour, depth) pairs that are settled. With `ended`, nothing more will be added."""
        color, depth = self._streams.values()
        while color.queue and depth.queue:
            early, late = sorted((color, depth), key=lambda stream: stream.queue[0][0])
            gap_ns = late.queue[0][0] - early.queue[0][0]
            self.nearest_gap_ns = min(self.nearest_gap_ns, gap_ns)
            has_next = len(early.queue) > 1
            next_is_nearer = has_next and abs(early.queue[1][0] - late.queue[0][0]) < gap_ns
            # A gap of a whole period means that each stream lost the other's partner.
            period_ns = min(color.period_ns or math.inf, depth.period_ns or math.inf)
            if gap_ns > min(self._tolerance_ns, 0.75 * period_ns) or next_is_nearer:
                self._discard(early)
            elif has_next or ended or 2 * gap_ns <= (early.period_ns or USUAL_PERIOD_NS):
                self.nearest_gap_ns = math.inf
                yield color.queue.popleft()[1], depth.queue.popleft()[1]
            else:
                return
        while ended and color.queue:
            self._discard(color)

    def _discard(self, stream: _Stream) -> None:
        stream.queue.popleft()
        self.unpaired += stream is self._streams["color"]

    def _forget_after(self, stamp_ns: int) -> None:
        """Images from before a backward jump would block those that follow it."""
        for stream in self._streams.values():
            while stream.queue and stream.queue[0][0] > stamp_ns:
                self._discard(stream)
