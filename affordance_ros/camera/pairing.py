"""Matching colour to depth by the nearest stamp or, if stamps do not advance, by arrival."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.types.basic import SECOND_NS

USUAL_PERIOD_NS = SECOND_NS // 30
SHORTEST_PERIOD_NS = SECOND_NS // 100
"""Images that arrive faster than this were held up on the way."""


class _Image(NamedTuple):
    stamp_ns: int
    arrived_ns: int
    message: Message


@dataclass
class _Stream:
    queue: deque[_Image] = field(default_factory=deque)
    newest: _Image | None = None
    intervals_ns: deque[int] = field(default_factory=lambda: deque(maxlen=7))
    arrival_intervals_ns: deque[int] = field(default_factory=lambda: deque(maxlen=7))

    def period_ns(self, by_arrival: bool) -> int:
        """Zero until two images have come."""
        return median_low((self.arrival_intervals_ns if by_arrival else self.intervals_ns) or [0])


class Pairer:
    """Each image is used once, and a pair leaves as soon as no nearer partner can come."""

    def __init__(self, tolerance_ns: int, capacity: int) -> None:
        self._tolerance_ns, self._capacity = tolerance_ns, capacity
        self._streams = {"color": _Stream(), "depth": _Stream()}
        self.unpaired = 0
        """Colour images that found no depth."""
        self.nearest_gap_ns = math.inf
        """The closest miss since the last pair."""
        self.by_arrival = False
        """Whether the last two images that were compared had stamps that do not advance."""
        self._repeated_ns = 0

    def add(self, name: str, message: Message, arrived_ns: int) -> None:
        stream, image = self._streams[name], _Image(stamp_of(message), arrived_ns, message)
        if (last := stream.newest) is None:
            pass
        elif image.stamp_ns < last.stamp_ns:
            self._forget_after((image.stamp_ns + last.stamp_ns) // 2)
            stream.queue.clear()
        elif image.stamp_ns > last.stamp_ns:
            stream.intervals_ns.append(image.stamp_ns - last.stamp_ns)
        else:
            self._repeated_ns = image.stamp_ns
            interval_ns = arrived_ns - last.arrived_ns
            stream.arrival_intervals_ns.append(max(interval_ns, SHORTEST_PERIOD_NS))
        stream.newest = image
        stream.queue.append(image)
        if len(stream.queue) > self._capacity:
            self._discard(stream)

    def pairs(self, ended: bool = False) -> Iterator[tuple[Message, Message]]:
        """(colour, depth) pairs that are settled. With `ended`, nothing more will be added."""
        color, depth = self._streams.values()
        while color.queue and depth.queue:
            stamps_ns = color.queue[0].stamp_ns, depth.queue[0].stamp_ns
            by_arrival = self.by_arrival = stamps_ns[0] == stamps_ns[1] in (0, self._repeated_ns)
            time_ns = attrgetter("arrived_ns" if by_arrival else "stamp_ns")
            in_order = time_ns(color.queue[0]) <= time_ns(depth.queue[0])
            early, late = (color, depth) if in_order else (depth, color)
            late_ns = time_ns(late.queue[0])
            gap_ns = late_ns - time_ns(early.queue[0])
            self.nearest_gap_ns = min(self.nearest_gap_ns, gap_ns)
            has_next = len(early.queue) > 1
            next_is_nearer = has_next and abs(time_ns(early.queue[1]) - late_ns) < gap_ns
            # A gap of a whole period means that each stream lost the other's partner.
            # Arrival is the less certain, as one stream may take longer on the way.
            period_ns = min(one.period_ns(by_arrival) or math.inf for one in (color, depth))
            limit_ns = (0.35 if by_arrival else 0.75) * period_ns
            if gap_ns > min(self._tolerance_ns, limit_ns) or next_is_nearer:
                self._discard(early)
            elif (
                has_next or ended or 2 * gap_ns <= (early.period_ns(by_arrival) or USUAL_PERIOD_NS)
            ):
                self.nearest_gap_ns = math.inf
                yield color.queue.popleft().message, depth.queue.popleft().message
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
            while stream.queue and stream.queue[0].stamp_ns > stamp_ns:
                self._discard(stream)
