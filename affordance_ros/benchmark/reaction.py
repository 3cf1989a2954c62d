"""`affordance reaction`: how long the running nodes take to get a changed scene right."""

import argparse
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise, takewhile
from pathlib import Path
from statistics import median
from typing import Any

from affordance_ros.benchmark.processes import Processes, add_node_arguments, check_running
from affordance_ros.benchmark.tables import table_scene, table_views
from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files
from affordance_ros.files.source import forth_and_back
from affordance_ros.ros.layout import NAME
from affordance_ros.table import print_table
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame

SHOWN_S = 2.5
PHASE_STEP_S = 0.037  # so that changes fall anywhere between two key frames
MAX_SCENES = 30


@dataclass(frozen=True)
class Heard:
    stamp_ns: int
    arrival_ns: int
    answer: str
    offered: frozenset[tuple[int, str]]
    """The id and the name of each object that has grasps."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=Path, help="a frame folder; each frame is one scene")
    parser.add_argument("--rounds", type=int, default=5, help="times that each scene is shown")
    add_node_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.rounds < 1:
        raise AffordanceError(f"--rounds is {arguments.rounds}; give 1 or more")
    scenes = _recorded(arguments.frames) if arguments.frames else _generated()
    first, *others = scenes
    order = [first, *[*others, first] * arguments.rounds]
    heard, changes_ns = _show([scenes[name] for name in order], arguments)
    showings = defaultdict(list)
    for name, (begin_ns, end_ns) in islice(zip(order, pairwise(changes_ns), strict=True), 1, None):
        showings[name].append((begin_ns, [h for h in heard if begin_ns <= h.stamp_ns < end_ns]))
    rows = [(name, *summarise(shown)) for name, shown in showings.items()]
    print_table(("scene", "median (s)", "worst (s)", "stale results", "settled answer"), rows)


def summarise(showings: Sequence[tuple[int, Sequence[Heard]]]) -> tuple[str, str, int, str]:
    """From the stamp at which each showing began, and the results of its frames.

    The delay lasts until the answer is right for good.
    A result is stale if it offers grasps on an object that the settled answer does not.
    """
    answers = Counter(h.answer for _, heard in showings for h in heard[len(heard) // 2 :])
    settled = max(answers, key=answers.__getitem__, default="")
    delays_s, stale = [], 0
    for begin_ns, heard in showings:
        right = [h for h in heard if h.answer == settled]
        lasting = list(takewhile(lambda h: h.answer == settled, reversed(heard)))
        delays_s.append((lasting[-1].arrival_ns - begin_ns) / SECOND_NS if lasting else math.inf)
        offered = frozenset().union(*(h.offered for h in right))
        stale += sum(bool(h.offered - offered) for h in heard)
    return f"{median(delays_s):.2f}", f"{max(delays_s):.2f}", stale, settled


def _show(
    scenes: Sequence[Sequence[Frame]], arguments: argparse.Namespace
) -> tuple[list[Heard], list[int]]:
    """This process is the camera. Returns every result, and when each scene began or ended."""
    heard: list[Heard] = []
    changes_ns: list[int] = []
    with Processes(arguments) as processes:
        from affordance_ros.msg import ObjectAffordanceArray
        from affordance_ros.ros.observer import Observer
        from affordance_ros.ros.replay import play_frames

        nodes, started_s = processes.start_nodes(), time.monotonic()

        def frames() -> Iterator[Callable[[], Frame]]:
            while not heard:
                check_running(nodes, started_s)
                yield partial(replace, scenes[0][0])
            for index, views in enumerate(scenes):
                changes_ns.append(time.time_ns())
                count = round((SHOWN_S + PHASE_STEP_S * (index % 13)) * arguments.rate)
                yield from (partial(replace, view) for view in islice(forth_and_back(views), count))
            changes_ns.append(time.time_ns())

        with Observer("affordance_benchmark") as observer:
            observer.listen(
                ObjectAffordanceArray, f"{NAME}/objects", lambda m: heard.append(_hear(m))
            )
            play_frames(observer.node, frames(), arguments.rate)
    return heard, changes_ns


def _hear(message: Any) -> Heard:
    words = (
        f"{item.label}:{item.state}{':grasps' * bool(item.grasps)}" for item in message.objects
    )
    offered = frozenset((item.id, item.label) for item in message.objects if item.grasps)
    return Heard(stamp_of(message), time.time_ns(), " ".join(sorted(words)), offered)


def _recorded(folder: Path) -> dict[str, list[Frame]]:
    items = islice(open_files(folder, InputConfig()).items, MAX_SCENES)
    return {item.name: [item.load().frame] for item in items}


def _generated() -> dict[str, list[Frame]]:
    scenes = {
        "back to five objects": table_scene(5),
        "an apple is put down": table_scene(6),
        "a hand takes the mug": table_scene(6, arms=1),
    }
    return {name: [view.frame for view in table_views(scene)] for name, scene in scenes.items()}
