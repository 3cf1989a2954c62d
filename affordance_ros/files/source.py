"""What every recorded input gives: named frames in order, each decoded on demand."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, TypeVar

from affordance_ros.camera.view import View

Played = TypeVar("Played")


@dataclass(frozen=True)
class Item:
    name: str
    stamp_ns: int
    load: Callable[[], View]
    """Raises AffordanceError if this frame cannot be used."""
    restarted: bool = False


@dataclass(frozen=True)
class Source:
    items: Generator[Item, None, None]
    expected: int
    """How many frames there should be, for the progress bar."""
    details: dict[str, Any] = field(default_factory=dict)
    """Saved beside the results."""


class StampNames:
    """Names frames by their stamps. A bag that loops repeats them, and gets `-2`, `-3` added."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def take(self, stamp_ns: int) -> str:
        self._seen[stamp_ns] += 1
        lap = self._seen[stamp_ns]
        return f"{stamp_ns}-{lap}" if lap > 1 else str(stamp_ns)


def forth_and_back(frames: Sequence[Played]) -> Iterator[Played]:
    """Without end, and without the jump that starting over would make."""
    return cycle([*frames, *frames[-2:0:-1]])


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts frame2 before frame10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
