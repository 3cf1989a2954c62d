"""`affordance run`: an image, a frame folder or a bag, to a folder of results."""

import argparse
import logging
import signal
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.view import View
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.inputs import open_input
from affordance_ros.files.output import BAG, RESULTS, RunWriter, check_unused
from affordance_ros.files.source import Item, Source
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import Pipeline

Loaded: TypeAlias = tuple[Item, View | AffordanceError]

MAX_BAD_START = 300
"""When this many frames fail before one works, the fault is in the set-up."""
MAX_WARNINGS = 20
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="a bag, one image, or a folder with color/ and perhaps depth/ and camera.json",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="new or empty")
    parser.add_argument(
        "--stills", action="store_true", help="the frames are unrelated: carry nothing over"
    )
    parser.add_argument(
        "--find",
        action="append",
        default=[],
        metavar="TEXT",
        help='an object to look for in each frame, such as "the red mug"; may be repeated',
    )
    parser.add_argument("--bag", action="store_true", help=f"also write the results to DIR/{BAG}")
    add_settings(parser, Config)
    add_settings(parser, InputConfig)


def run(arguments: argparse.Namespace) -> int:
    config, settings = read_settings(arguments, Config), read_settings(arguments, InputConfig)
    check_unused(arguments.out)
    with ExitStack() as stack:
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, usual)
        source = open_input(arguments.input, settings, stack)
        frames = _with_a_usable_start(stack.enter_context(closing(_decoded_ahead(source))))
        pipeline = stack.enter_context(closing(Pipeline(config)))
        for text in arguments.find:
            pipeline.finder.check(text)
        saved = {
            "input": str(arguments.input),
            "stills": arguments.stills,
            "find": arguments.find,
            "device_used": str(pipeline.device),
            **source.details,
            "settings": {**asdict(config), **asdict(settings)},
        }
        writer = stack.enter_context(RunWriter(arguments.out, saved, arguments.bag))
        for stream, topic in source.details.get("topics", {}).items():
            log.info("%s: %s", stream, topic)
        stack.enter_context(logging_redirect_tqdm())
        period_s = 0.2 if sys.stderr.isatty() else 15.0  # a log needs few updates
        progress = tqdm(
            frames,
            total=source.expected,
            unit="frame",
            leave=False,
            mininterval=period_s,
            delay=period_s,
        )
        done, failed = _process(
            iter(stack.enter_context(progress)), pipeline, writer, arguments.stills, arguments.find
        )
    if failed:
        raise AffordanceError(
            f"{failed} of {done + failed} frames could not be used; each has its reason in "
            f"{arguments.out / RESULTS}, beside the results of the others"
        )
    print(f"{done} frame{'s' * (done != 1)} written to {arguments.out}")
    return 0


def _decoded_ahead(source: Source) -> Generator[Loaded, None, None]:
    """Read and decode the next frame while the caller works on this one."""

    def load_next() -> Loaded | None:
        if (item := next(source.items, None)) is None:
            return None
        try:
            return item, item.load()
        except AffordanceError as error:
            return item, AffordanceError(str(error))  # without the traceback, which holds images

    with closing(source.items), ThreadPoolExecutor(1, "read") as thread:
        coming = thread.submit(load_next)
        while loaded := coming.result():
            coming = thread.submit(load_next)
            yield loaded


def _with_a_usable_start(frames: Iterator[Loaded]) -> Iterator[Loaded]:
    """If no frame is usable, say why before any model is loaded or any file is written."""
    start: list[Loaded] = []
    for item, view in frames:
        start.append((item, view))
        if isinstance(view, View):
            return chain(iter(start), frames)
        if len(start) == MAX_BAD_START:
            break
    raise AffordanceError(str(start[0][1]))


def _process(
    frames: Iterator[Loaded],
    pipeline: Pipeline,
    writer: RunWriter,
    stills: bool,
    queries: list[str],
) -> tuple[int, int]:
    """Returns how many frames were done and how many failed."""
    done = failed = 0
    said: set[str] = set()
    for item, view in frames:
        if stills or item.restarted:
            pipeline.reset()
        if isinstance(view, View):
            result = pipeline.process(view.frame)
            shown = replace(result, remembered=())  # `found` points into `objects`
            writer.write(item.name, view, result, [pipeline.find(shown, text) for text in queries])
            warnings = (*view.warnings, result.note)
            done += 1
        else:
            writer.write_failure(item.name, item.stamp_ns, str(view), queries)
            warnings = (str(view),)
            failed += 1
        for warning in warnings:
            if warning and warning not in said and len(said) < MAX_WARNINGS:
                said.add(warning)
                log.warning("frame %s: %s", item.name, warning)
    return done, failed
