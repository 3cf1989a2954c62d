"""`affordance eval report`: a run's own figures, and its scores against labels or another run."""

import argparse
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from PIL import Image

from affordance_ros.camera.pictures import open_picture
from affordance_ros.camera.settings import OFF, InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.report.page import WorstFrame, page
from affordance_ros.evaluation.report.runs import Run, check_labels, read_run
from affordance_ros.evaluation.report.scores import Score, figures, own_figures, score_run
from affordance_ros.files.inputs import open_input
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.table import print_table

WORST_FRAMES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A", help="a run's folder or a bag of results")
    parser.add_argument("second", type=Path, metavar="B", nargs="?", help="another, to compare")
    parser.add_argument("--labels", type=Path, help="JSON Lines; without it, B is held against A")
    parser.add_argument(
        "--out", type=Path, default=Path("report.html"), help="default: report.html"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier report")
    parser.add_argument("--topic", default="", help="the results topic, if a bag has several")
    parser.add_argument(
        "--images", type=Path, help="the camera's bag or folder, for results that have no overlays"
    )
    parser.add_argument(
        "--color-topic", default="", help="the topic of --images, if it has several"
    )


def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    check_suffix(out, ".html", ".htm")
    if out.exists() and not arguments.overwrite:
        raise AffordanceError(f"{out} exists; name another with --out, or add --overwrite")
    paths = {"A": arguments.first, "B": arguments.second}
    runs = {letter: read_run(path, arguments.topic) for letter, path in paths.items() if path}
    reference = read_run(arguments.labels, arguments.topic) if arguments.labels else runs["A"]
    if arguments.labels:
        check_labels(reference, runs.values())
    scores = {
        k: score_run(run, reference, bool(arguments.labels))
        for k, run in runs.items()
        if run is not reference
    }
    worst = {letter: _worst(score, arguments) for letter, score in scores.items()}
    rows = _rows(runs, scores)
    save_file(out, page(runs, scores, rows, worst).encode(errors="replace"))
    print_table(rows[0], rows[1:])
    print(f"report written to {out}")


def _rows(runs: dict[str, Run], scores: dict[str, Score]) -> list[list[str]]:
    columns = [
        {**own_figures(run), **(figures(scores[letter]) if letter in scores else {})}
        for letter, run in runs.items()
    ]
    titles = dict.fromkeys(title for column in columns for title in column)
    return [["", *runs], *([title, *(c.get(title, "") for c in columns)] for title in titles)]


def _worst(score: Score, arguments: argparse.Namespace) -> list[WorstFrame]:
    differing = [frame for frame in score.frames if frame.differences]
    frames = sorted(differing, key=lambda frame: -len(frame.differences))[:WORST_FRAMES]
    pictures = _overlays(score.run, [frame.result.frame for frame in frames])
    if arguments.images and (wanted := {frame.result.frame for frame in frames} - pictures.keys()):
        pictures |= _camera_pictures(arguments.images, arguments.color_topic, wanted)
    references = _overlays(score.reference, [frame.reference.frame for frame in frames])
    return [
        WorstFrame(frame, pictures.get(frame.result.frame), references.get(frame.reference.frame))
        for frame in frames
    ]


def _overlays(run: Run, names: list[str]) -> dict[str, Image.Image]:
    pictures = {}
    for name in run.overlays.keys() & names:
        with suppress(AffordanceError):
            pictures[name] = open_picture(run.overlays[name])
    return pictures


def _camera_pictures(path: Path, color_topic: str, wanted: set[str]) -> dict[str, Image.Image]:
    settings = InputConfig(color_topic=color_topic, depth_topic=OFF, fixed_frame=OFF)
    pictures = {}
    with ExitStack() as stack:
        for item in stack.enter_context(closing(open_input(path, settings, stack).items)):
            for name in wanted & {item.name, str(item.stamp_ns)}:
                with suppress(AffordanceError):
                    pictures[name] = Image.fromarray(item.load().frame.color)
    return pictures
