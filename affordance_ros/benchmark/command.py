"""`affordance bench`: every stage on a new frame, beside the stock pipeline in the same run."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice, product
from pathlib import Path
from statistics import median

import numpy as np

from affordance_ros.benchmark.accuracy import against_reference, against_truth, network_parity
from affordance_ros.benchmark.tables import table_scene, table_views
from affordance_ros.camera.settings import InputConfig
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files
from affordance_ros.files.source import forth_and_back
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import STAGE_NAMES, Pipeline
from affordance_ros.runtime import Runtime
from affordance_ros.simulation.render import Rendering
from affordance_ros.table import print_table
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

FRAME_NS = 33_333_333
STREAM_FRAMES = 150
MAX_FRAMES = 30
STEADY = ("steady frame (ms)", "frames a second")
MIN_COSINE, MIN_IOU = 0.95, 0.7


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    frames: list[Frame]
    truth: list[Rendering]
    """Of generated frames."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--frames", type=Path, nargs="+", help="frame folders, in place of generated tables")
    add("--stills", action="store_true", help="the frames are unrelated, so play no stream")
    add("--objects", type=int, nargs="+", default=[5], help="on each generated table")
    add("--arms", type=int, nargs="+", default=[0], help="that reach for its objects")
    add("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"))
    add("--repeat", type=int, default=15, help="timed runs; the median is shown")
    add("--ours-only", action="store_true", help="skip the stock and fp32 runs")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    config, repeat = read_settings(arguments, Config), arguments.repeat
    if repeat < 1:
        raise AffordanceError(f"--repeat is {repeat}; give 1 or more")
    cases, pipeline = list(_cases(arguments)), Pipeline(config)
    print(pipeline.device)
    stock = None
    if not arguments.ours_only:
        from affordance_ros.benchmark.stock import StockPipeline  # imports torch

        stock = StockPipeline(Runtime(config.device).device)
    rows, results = [], []
    for case in cases:
        results.append([_anew(pipeline, frame) for frame in case.frames[:repeat]])
        rows.append(_time_case(pipeline, stock, case, results[-1], repeat, not arguments.stills))
    print()
    print_table(("input", "objects", "new frame (ms)", "stock (ms)", "times faster", *STEADY), rows)
    print()

    ours, truth = list(chain(*results)), [view for case in cases for view in case.truth[:repeat]]
    if arguments.ours_only:
        _print_accuracy(ours, truth, [])
        return
    reference = Pipeline(replace(config, precision="fp32"))
    exact = [_anew(reference, frame) for case in cases for frame in case.frames[:repeat]]
    _print_accuracy(ours, truth, exact)
    _check_parity(pipeline, reference, cases[0].frames[0], ours[0])


def _cases(arguments: argparse.Namespace) -> Iterator[Case]:
    for folder in arguments.frames or ():
        items = islice(open_files(folder, InputConfig()).items, MAX_FRAMES)
        yield Case(str(folder), [item.load().frame for item in items], [])
    for count, arms in () if arguments.frames else product(arguments.objects, arguments.arms):
        views = table_views(table_scene(count, arms), *arguments.size)
        yield Case(f"table of {count}, arms: {arms}", [view.frame for view in views], views)


def _time_case(
    pipeline: Pipeline,
    stock: Callable[[Frame, Result], dict[str, float]] | None,
    case: Case,
    results: Sequence[Result],
    repeat: int,
    plays: bool,
) -> tuple[object, ...]:
    """Print each stage's time, and give the case's row of the summary."""
    runs = list(islice(cycle(zip(case.frames, results, strict=False)), repeat))
    ours = _medians([_anew(pipeline, frame).timing_ms for frame, _ in runs])
    steady = _steady_ms(pipeline, case.frames) if plays else None
    theirs = _medians([stock(*run) for run in (runs[0], *runs)][1:]) if stock else {}
    height, width = case.frames[0].color.shape[:2]
    rows = [
        (name, *(f"{ms[name]:.1f}" if name in ms else "" for ms in (ours, theirs)))
        for name in (*STAGE_NAMES, "world", "total")
    ]
    print(f"\n{case.name}, {width}x{height}")
    print_table(("new frame", "ours (ms)", "stock (ms)"), rows)
    objects, total_ms = median(len(result.objects) for result in results), ours["total"]
    beside = played = ["", ""]
    if stock:
        beside = [f"{theirs['total']:.0f}", f"{theirs['total'] / total_ms:.1f}"]
    if steady is not None:
        played = [f"{np.median(steady):.1f}", f"{1000 / steady.mean():.0f}"]
    return case.name, f"{objects:g}", f"{total_ms:.0f}", *beside, *played


def _anew(pipeline: Pipeline, frame: Frame) -> Result:
    pipeline.reset()
    return pipeline.process(frame)


def _medians(runs: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: median(run.get(name, 0.0) for run in runs) for name in set().union(*runs)}


def _steady_ms(pipeline: Pipeline, frames: Sequence[Frame]) -> np.ndarray:
    """Play the frames forwards and backwards at 30 Hz stamps, with the networks in step."""
    pipeline.reset()
    played = enumerate(islice(forth_and_back(frames), STREAM_FRAMES + 1))
    stamped = (replace(frame, stamp_ns=index * FRAME_NS) for index, frame in played)
    return np.array([pipeline.process(frame).timing_ms["total"] for frame in stamped][1:])


def _print_accuracy(
    results: Sequence[Result], views: Sequence[Rendering], exact: Sequence[Result]
) -> None:
    columns = {}
    for title, own in (("ours", results), ("fp32", exact)):
        if own:
            columns[title] = against_truth(own, views)
            columns[title]["reported"] = sum(len(result.objects) for result in own)
            if exact:
                columns[title].update(against_reference(own, exact))
    names = dict.fromkeys(name for counts in columns.values() for name in counts)
    rows = [(name, *(counts[name] for counts in columns.values())) for name in names]
    print_table((f"objects in {len(results)} frames", *columns), rows)


def _check_parity(fast: Pipeline, exact: Pipeline, frame: Frame, result: Result) -> None:
    cosine, iou = network_parity(fast.stages, exact.stages, frame, result)
    print(f"\nAgainst fp32: mean encoder cosine {cosine:.4f}, worst detector IoU {iou:.2f}")
    if not (cosine >= MIN_COSINE and iou >= MIN_IOU):
        raise AffordanceError("the fast networks disagree with fp32 here; use --precision fp32")
