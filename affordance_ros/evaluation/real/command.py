"""Score real frames of hands and of scenes by their labelled points, and draw the failures."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
from pydantic import NonNegativeInt

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.real.checks import (
    hand_checks,
    mask_checks,
    overlap_f,
    safety_check,
    scene_checks,
)
from affordance_ros.evaluation.real.sets import RealSet, Shot, read_sets
from affordance_ros.evaluation.real.tally import Tally
from affordance_ros.evaluation.real.variations import in_workspace, skin_of, without_depth_on
from affordance_ros.pipeline import Pipeline
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.simulation.skin import MONK_RGB, recolor
from affordance_ros.table import print_table
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.result import Result
from affordance_ros.types.semantics import Scored
from affordance_ros.yaml_file import Schema, read_yaml

PARTS = ("hands", "scenes", "tones")
SCENES_WITH_PEOPLE = ("d405_cafe_table", "mallet_floor", "functo_azure")
# The sequences are strided, and few state their rate.
SEQUENCE_FPS = 2
COVERS = {
    "a blue glove": (60, 110, 210),
    "a black glove": (22, 22, 24),
    "a white glove": (238, 238, 232),
}


class Floors(Schema):
    stills: dict[str, NonNegativeInt]
    sequences: dict[str, NonNegativeInt]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, help="folder that holds hands/ and scenes/")
    add("--split", choices=("tune", "test"), default="test")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--hand", default="franka", help="default: franka")
    add("--out", type=Path, default=Path("out/real.jpg"), help="the contact sheet of failures")
    add("--at-least", type=Path, help="fail below the counts in this YAML file")


def run(arguments: argparse.Namespace) -> None:
    check_suffix(arguments.out, ".jpg", ".png")
    floors = read_yaml(arguments.at_least, Floors) if arguments.at_least else None
    pipeline, stills, sequences = Pipeline(Config(hand=arguments.hand)), Tally(), Tally()
    if {"hands", "tones"} & set(arguments.parts):
        for own in read_sets(arguments.data / "hands", arguments.split):
            if "hands" in arguments.parts:
                score_hands(pipeline, own, stills, as_sequence=False)
            if "hands" in arguments.parts and own.is_sequence:
                score_hands(pipeline, own, sequences, as_sequence=True)
            if "tones" in arguments.parts:
                score_tones(pipeline, own, stills)
    if "scenes" in arguments.parts:
        for own in read_sets(arguments.data / "scenes", arguments.split):
            score_scenes(pipeline, own, stills)
    figures = sorted([*stills.total, *stills.scores])
    rows = [(name, stills.shown(name), sequences.shown(name)) for name in figures]
    print_table((f"Real frames, {arguments.split}", "stills", "sequences"), rows)
    stills.tiles += sequences.tiles
    sheet = cv2.cvtColor(stills.sheet(), cv2.COLOR_RGB2BGR)
    save_file(arguments.out, cv2.imencode(arguments.out.suffix, sheet)[1].tobytes())
    print(f"\nThe failures are drawn in {arguments.out}")
    if floors:
        check_floors(floors.stills, stills, "stills")
        check_floors(floors.sequences, sequences, "sequences")


def score_scenes(pipeline: Pipeline, own: RealSet, tally: Tally) -> None:
    for shot in own.shots:
        result = _still(pipeline, shot.frame)
        ids = [item.id for item in result.objects] if shot.points else []
        planned = pipeline.plan(shot.frame, result, ids, GraspRequest("suction"))
        by_suction = {number for number, grasps in zip(ids, planned, strict=True) if grasps.items}
        checks = scene_checks(shot, result, own.kind, own.name in SCENES_WITH_PEOPLE, by_suction)
        tally.add(shot.name, shot.frame, result, checks)
        if shot.mask is not None:
            score = overlap_f(shot, result, own.kind)
            for figure in ("Overlap F", f"Overlap F: {own.kind}"):
                tally.scores[figure].append(score)


def score_hands(pipeline: Pipeline, own: RealSet, tally: Tally, as_sequence: bool) -> None:
    def play(change: Callable[[Shot], Frame]) -> Iterator[tuple[Shot, Frame, Result]]:
        pipeline.reset()
        for index, shot in enumerate(own.shots):
            if as_sequence or shot.points:
                frame = replace(change(shot), stamp_ns=index * SECOND_NS // SEQUENCE_FPS)
                yield (
                    shot,
                    frame,
                    pipeline.process(frame) if as_sequence else _still(pipeline, frame),
                )

    masks = {}
    for shot, frame, result in play(lambda shot: shot.frame):
        # Without depth on any of the person, as far as the labels and the mask show them.
        masks[shot], found = skin_of(shot), result.segmentation.bodies
        masks[shot] |= False if found is None else found
        if shot.points:
            tally.add(shot.name, frame, result, hand_checks(shot, result))
    with_people = [shot for shot in own.shots if shot.points.get("body")]
    if not with_people:
        return
    central = next((shot for shot in with_people if shot.points["held"]), with_people[0])
    conditions: dict[str, Callable[[Shot], Frame]] = {
        "the arms without depth": lambda shot: without_depth_on(shot.frame, masks[shot]),
        "in a 30 cm workspace": lambda shot: in_workspace(
            shot.frame, shot if shot in with_people else central
        ),
    }
    for condition, change in conditions.items():
        for shot, frame, result in play(change):
            if shot.points:
                tally.add(shot.name, frame, result, safety_check(shot, result, condition))


def score_tones(pipeline: Pipeline, own: RealSet, tally: Tally) -> None:
    """Only the body mask is scored, so the other networks stay off."""
    tones = {f"Monk tone {number:2}": rgb for number, rgb in enumerate(MONK_RGB, 1)}
    stages = pipeline.stages
    for shot in own.shots:
        if not shot.points.get("body"):
            continue
        skin = skin_of(shot)
        for name, rgb in (tones | COVERS).items():
            frame = replace(shot.frame, color=recolor(shot.frame.color, skin, rgb))
            found = stages.segment(frame, (), pipeline.config, stages.people(frame.color))
            result = Result(0, Scored(), (), (), None, None, {}, found)
            figure = f"Body points in the mask, with {name}"
            tally.add(shot.name, frame, result, mask_checks(shot, result, figure))


def check_floors(floors: dict[str, int], tally: Tally, column: str) -> None:
    if below := [name for name, least in floors.items() if tally.value(name) < least]:
        shown = "; ".join(f"{name}: {tally.value(name)}, not {floors[name]}" for name in below)
        raise AffordanceError(f"the {column} fall below their floors ({shown}); see the sheet")


def _still(pipeline: Pipeline, frame: Frame) -> Result:
    pipeline.reset()
    return pipeline.process(frame)
