"""`affordance bench`: every stage on a new frame, beside the stock pipeline in the same run."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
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
MIN_COSINE, MIN_IOU = 0.95, 0.7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=Path, help="a frame folder, in place of a generated table")
    parser.add_argument("--objects", type=int, default=5, help="on the generated table")
    parser.add_argument("--arms", type=int, default=0, help="that reach for its objects")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"))
    parser.add_argument("--repeat", type=int, default=15, help="timed runs; the median is shown")
    parser.add_argument("--ours-only", action="store_true", help="skip the stock and fp32 runs")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    config, repeat = read_settings(arguments, Config), arguments.repeat
    if repeat < 1:
        raise AffordanceError(f"--repeat is {repeat}; give 1 or more")
    frames, views = _inputs(arguments)
    pipeline = Pipeline(config)
    results = [_anew(pipeline, frame) for frame in frames[:repeat]]
    height, width = frames[0].color.shape[:2]
    print(f"{pipeline.device}\n{width}x{height}, {len(results[0].objects)} objects found\n")
    ours = _medians(lambda i: _anew(pipeline, frames[i % len(frames)]).timing_ms, repeat)
    stream_ms = _stream(pipeline, frames)
    stock = {} if arguments.ours_only else _stock(config, frames, results, repeat)
    rows = [
        (name, *(f"{ms[name]:.1f}" if name in ms else "" for ms in (ours, stock)))
        for name in (*STAGE_NAMES, "world", "total")
    ]
    print_table(("new frame", "ours (ms)", "stock (ms)"), rows)
    if stock:
        print(f"\nA new frame is {stock['total'] / ours['total']:.1f} times faster than stock")
    print(
        f"\nStream with the networks in step: {1000 / stream_ms.mean():.1f} frames a second, "
        f"median frame {np.median(stream_ms):.1f} ms\n"
    )
    if arguments.ours_only:
        _print_accuracy(results, views, [])
        return
    reference = Pipeline(replace(config, precision="fp32"))
    _print_accuracy(results, views, [_anew(reference, frame) for frame in frames[:repeat]])
    _check_parity(pipeline, reference, frames[0], results[0])


def _inputs(arguments: argparse.Namespace) -> tuple[list[Frame], list[Rendering]]:
    """The frames, with their truth if they are generated."""
    if arguments.frames:
        items = islice(open_files(arguments.frames, InputConfig()).items, MAX_FRAMES)
        return [item.load().frame for item in items], []
    views = table_views(table_scene(arguments.objects, arguments.arms), *arguments.size)
    return [view.frame for view in views], views


def _anew(pipeline: Pipeline, frame: Frame) -> Result:
    pipeline.reset()
    return pipeline.process(frame)


def _medians(measure: Callable[[int], dict[str, float]], repeat: int) -> dict[str, float]:
    runs = [measure(index) for index in range(repeat)]
    return {name: median(run.get(name, 0.0) for run in runs) for name in runs[0]}


def _stream(pipeline: Pipeline, frames: Sequence[Frame]) -> np.ndarray:
    """Play the frames forwards and backwards at 30 Hz stamps, after the first key frame."""
    pipeline.reset()
    played = enumerate(islice(forth_and_back(frames), STREAM_FRAMES + 1))
    stamped = (replace(frame, stamp_ns=index * FRAME_NS) for index, frame in played)
    return np.array([pipeline.process(frame).timing_ms["total"] for frame in stamped][1:])


def _stock(
    config: Config, frames: Sequence[Frame], results: Sequence[Result], repeat: int
) -> dict[str, float]:
    from affordance_ros.benchmark.stock import StockPipeline  # imports torch

    stock = StockPipeline(Runtime(config.device).device)
    stock(frames[0], results[0])
    return _medians(lambda i: stock(frames[i % len(results)], results[i % len(results)]), repeat)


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
