"""`affordance bench`: every stage on a new frame, beside the stock pipeline in the same run."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from affordance_ros.cli.options import add_settings, read_settings
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.io.folder import open_files
from affordance_ros.io.settings import InputConfig
from affordance_ros.pipeline import STAGE_NAMES, Pipeline
from affordance_ros.runtime import Runtime
from affordance_ros.table import print_table
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

FRAME_NS = 33_333_333
STREAM_FRAMES = 150
MAX_FRAMES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=Path, help="a frame folder, in place of a generated table")
    parser.add_argument("--objects", type=int, default=5, help="on the generated table")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"))
    parser.add_argument("--repeat", type=int, default=15, help="timed runs; the median is shown")
    parser.add_argument("--ours-only", action="store_true", help="skip the stock and fp32 runs")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    if arguments.repeat < 1:
        raise AffordanceError(f"--repeat is {arguments.repeat}; give 1 or more")
    config, frames = read_settings(arguments, Config), _frames(arguments)
    pipeline = Pipeline(config)
    results = [_anew(pipeline, frame) for frame in frames[: arguments.repeat]]
    height, width = frames[0].color.shape[:2]
    print(f"{pipeline.device}\n{width}x{height}, {len(results[0].objects)} objects found\n")
    ours = _medians(lambda i: _anew(pipeline, frames[i % len(frames)]).timing_ms, arguments.repeat)
    stream_ms = _stream(pipeline, frames)
    stock = {} if arguments.ours_only else _stock(config, frames, results, arguments.repeat)
    rows = [
        (name, *(f"{ms[name]:.1f}" if name in ms else "" for ms in (ours, stock)))
        for name in (*STAGE_NAMES, "track", "total")
    ]
    print_table(("new frame", "ours (ms)", "stock (ms)"), rows)
    print(
        f"\nStream with the networks in step: {1000 / stream_ms.mean():.1f} frames a second, "
        f"median frame {np.median(stream_ms):.1f} ms"
    )
    if stock:
        print(f"A new frame is {stock['total'] / ours['total']:.1f} times faster than stock")
        reference = Pipeline(replace(config, precision="fp32"))
        print(_agreement(results, [_anew(reference, frame) for frame in frames[: len(results)]]))


def _frames(arguments: argparse.Namespace) -> list[Frame]:
    if arguments.frames:
        items = islice(open_files(arguments.frames, InputConfig()).items, MAX_FRAMES)
        return [item.load().frame for item in items]
    from affordance_ros.benchmark.tables import table_frames

    return table_frames(arguments.objects, *arguments.size)


def _anew(pipeline: Pipeline, frame: Frame) -> Result:
    pipeline.reset()
    return pipeline.process(frame)


def _medians(measure: Callable[[int], dict[str, float]], repeat: int) -> dict[str, float]:
    runs = [measure(index) for index in range(repeat)]
    return {name: median(run.get(name, 0.0) for run in runs) for name in runs[0]}


def _stream(pipeline: Pipeline, frames: Sequence[Frame]) -> np.ndarray:
    """Play the frames forwards and backwards at 30 Hz stamps, after the first key frame."""
    there_and_back = [*frames, *frames[-2:0:-1]]
    pipeline.reset()
    stamped = (
        replace(there_and_back[index % len(there_and_back)], stamp_ns=index * FRAME_NS)
        for index in range(STREAM_FRAMES + 1)
    )
    return np.array([pipeline.process(frame).timing_ms["total"] for frame in stamped][1:])


def _stock(
    config: Config, frames: Sequence[Frame], results: Sequence[Result], repeat: int
) -> dict[str, float]:
    from affordance_ros.benchmark.stock import StockPipeline

    with_open3d = frames[0].depth_m is not None and find_spec("open3d") is not None
    stock = StockPipeline(Runtime(config.device).device, with_open3d)
    stock(frames[0], results[0])
    return _medians(lambda i: stock(frames[i % len(results)], results[i % len(results)]), repeat)


def _agreement(fast: Sequence[Result], exact: Sequence[Result]) -> str:
    pairs = [
        (mine.identity, theirs.identity)
        for ours, reference in zip(fast, exact, strict=True)
        for theirs in reference.objects
        for mine in ours.objects
        if box_iou(mine.box, theirs.box)[0, 0] > 0.8
    ]
    uses = sum(a.affordance.label == b.affordance.label for a, b in pairs)
    names = sum(a.name.label == b.name.label for a, b in pairs)
    total = sum(len(reference.objects) for reference in exact)
    return (
        f"Of {total} objects in fp32: {len(pairs)} have the same box, {uses} the same affordance, "
        f"{names} the same name"
    )
