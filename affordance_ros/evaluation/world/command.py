"""`affordance eval world`."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from affordance_ros.config import Config
from affordance_ros.evaluation.real.sets import read_sets
from affordance_ros.evaluation.world.ids import (
    changes,
    looking_away,
    many_views,
    panning,
    unrelated_scenes,
)
from affordance_ros.evaluation.world.load import long_drive, steady_frames
from affordance_ros.evaluation.world.steadiness import steadiness
from affordance_ros.pipeline import Pipeline
from affordance_ros.simulation.tabletops import load_scans

PARTS = ("grasps", "away", "changes", "pan", "cuts", "shelf", "time", "drive")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds scenes/")
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--trials", type=int, default=40, help="tables to look away from; half as many are changed"
    )
    parser.add_argument("--minutes", type=float, default=30, help="of the drive")


def run(arguments: argparse.Namespace) -> None:
    data, split, pipeline = arguments.data, arguments.split, Pipeline(Config(hand="franka"))
    sets = list(read_sets(data / "scenes", split))
    shots = [next(shot for shot in own.shots if shot.points) for own in sets]
    stills = [shot.frame for shot in shots]
    sources = {own.name.split("_")[0]: still for own, still in zip(sets, stills, strict=True)}
    meshes = "train" if split == "tune" else "test"

    def shelf() -> Iterable[tuple[str, str]]:
        shots = next(own.shots for own in read_sets(data / "scenes", "tune") if own.kind == "shelf")
        return many_views(pipeline, shots)

    parts: dict[str, Callable[[], Iterable[tuple[str, str]]]] = {
        "grasps": lambda: steadiness(pipeline, data, stills),
        "away": lambda: looking_away(pipeline, load_scans(data, meshes), arguments.trials),
        "changes": lambda: changes(pipeline, load_scans(data, meshes), arguments.trials // 2),
        "pan": lambda: [panning(pipeline, shots)],
        "cuts": lambda: [unrelated_scenes(pipeline, [*sources.values()])],
        "shelf": shelf,
        "time": lambda: steady_frames(pipeline),
        "drive": lambda: long_drive(pipeline, arguments.minutes),
    }
    for name in arguments.parts:
        for figure, value in parts[name]():
            print(f"{figure:<52}{value}", flush=True)
