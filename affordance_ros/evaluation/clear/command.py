"""A Franka in MuJoCo moves five objects from each table into a tray, by its wrist camera alone.

In a fifth of the approaches a person's hand gets to the object first. The baseline takes the best
grasp in view, with no order and no reach, and sets objects down at fixed places.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.clear.clients import Client, PickerClient, PlainClient
from affordance_ros.evaluation.clear.episode import PILE_M, Episode
from affordance_ros.evaluation.clear.film import Film
from affordance_ros.evaluation.lift.command import MAX_TILT_DEG
from affordance_ros.pipeline import Pipeline
from affordance_ros.reach import Arm
from affordance_ros.simulation.arm import Workcell, franka_urdf
from affordance_ros.simulation.scene import Body, pose
from affordance_ros.simulation.tabletops import AREA_M, Scan, load_scans, scatter
from affordance_ros.table import print_table

HAND = "panda"
COUNT = 5
VISITED_SHARE = 0.2
IN_TRAY = "objects in the tray"

Figures = dict[str, list[bool]]


def laid_table(scans: list[Scan], seed: int, table: int) -> tuple[Body, ...]:
    rng = np.random.default_rng([seed, table])
    meshes = {scans[n].name: scans[n].mesh for n in rng.permutation(len(scans))[:COUNT]}
    bodies = scatter(meshes, AREA_M[COUNT], rng)
    return tuple(replace(b, world_from_object=pose(PILE_M) @ b.world_from_object) for b in bodies)


def visits(seed: int, table: int) -> Iterator[np.random.Generator | None]:
    """For each approach in turn."""
    rng = np.random.default_rng([seed, table, 1])
    for own in rng.spawn(100):
        yield own if rng.random() < VISITED_SHARE else None


def score(episode: Episode, scans: list[Scan], figures: Figures) -> None:
    cell, record = episode.cell, episode.clear_table()
    in_tray = [cell.in_tray(body.name) for body in cell.objects]
    figures[IN_TRAY] += in_tray
    figures["tables wholly cleared"].append(all(in_tray))
    figures["grasps made without a collision or a joint limit"] += record.made
    figures["offered grasps whose approach is clear and within limits"] += record.offers
    figures[f"open containers within {MAX_TILT_DEG} degrees until put down"] += [
        record.tilts_deg[scan.name] < MAX_TILT_DEG
        for scan in scans
        if scan.open_container and scan.name in record.tilts_deg
    ]
    figures["aborted before contact when a person got there first"] += record.spared
    figures["the same, with any of the person in view"] += compress(record.spared, record.in_view)
    figures["aborted with nobody there"] += record.false_alarms
    record.events += [f"{b.name} is left" for b in cell.objects if not cell.in_tray(b.name)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds meshes/")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=("ours", "baseline"), help="default: both")
    parser.add_argument("--gif", type=Path, help="save an animation of the first table")


def run(arguments: argparse.Namespace) -> None:
    if arguments.tables < 1 or (seed := arguments.seed) < 0:
        raise AffordanceError("give --tables of at least 1 and a --seed of at least 0")
    if arguments.gif and not arguments.gif.absolute().parent.is_dir():
        raise AffordanceError(f"there is no folder {arguments.gif.parent}; make it first")
    scans = [scan for scan in load_scans(arguments.data, arguments.split) if scan.fits_franka]
    if len(scans) < COUNT:
        raise AffordanceError(f"the {arguments.split} split needs five meshes that fits_franka")
    pipeline, arm = Pipeline(Config(hand=HAND)), Arm(franka_urdf(), HAND)
    ours: Figures = defaultdict(list)
    baseline: Figures = defaultdict(list)
    request_ms: list[float] = []
    try:
        for table in range(arguments.tables):
            picker = PickerClient(pipeline, arm)
            sides: dict[str, tuple[Client, Figures]] = {
                "ours": (picker, ours),
                "baseline": (PlainClient(pipeline, arm), baseline),
            }
            for side in [arguments.only] if arguments.only else sides:
                client, figures = sides[side]
                pipeline.reset()
                cell = Workcell(laid_table(scans, seed, table), seed + table)
                episode = Episode(cell, client, arm, visit=visits(seed, table).__next__)
                film = Film(cell) if arguments.gif and not table and client is picker else None
                score(episode, scans, figures)
                if film:
                    film.save(arguments.gif)
                so_far = f"{_tally(figures[IN_TRAY])} so far"
                events = episode.record.events
                print(f"table {table + 1}, {side}: {so_far}", *events, sep="; ", file=sys.stderr)
            request_ms += picker.request_ms
    finally:  # A run that is cut short still has its figures.
        rows = [
            (name, _tally(ours[name]), _tally(baseline[name])) for name in [*(ours or baseline)]
        ]
        if request_ms:
            middle, slow = np.percentile(request_ms, (50, 95))
            rows.append(("a request with reach, median; p95", f"{middle:.1f}; {slow:.1f} ms", ""))
        print_table((f"{arguments.split} meshes", "ours", "baseline"), rows)


def _tally(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)} = {np.mean(outcomes):.1%}" if outcomes else "none"
