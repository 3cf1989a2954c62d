"""`affordance demo`: the whole pipeline on the built-in scene."""

import argparse
from pathlib import Path

from PIL import Image

from affordance_ros.cli.options import add_settings, read_settings
from affordance_ros.config import Config
from affordance_ros.io.overlay import draw_overlay
from affordance_ros.pipeline import Pipeline
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene
from affordance_ros.table import print_table
from affordance_ros.types.result import ObjectResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("out/demo.png"), help="picture to write")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    print("Starting. The first time, downloading and compiling take a few minutes.", flush=True)
    pipeline = Pipeline(read_settings(arguments, Config))
    frame = render(builtin_scene(), look_at(width=960, height=720), noise_seed=0).frame
    result = pipeline.process(frame)
    header = ("id", "object", "state", "position (m)", "best grasp", "affordance", "why")
    print_table(header, [_row(item) for item in result.objects])
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(draw_overlay(frame, result)).save(arguments.out, "PNG")
    print(f"\nRan on {pipeline.device}\nSaved {arguments.out}")


def _row(item: ObjectResult) -> tuple[object, ...]:
    grasps, affordance = item.grasps.items, item.identity.affordance
    return (
        item.id,
        item.identity.name.label,
        item.state,
        " ".join(f"{value:5.2f}" for value in item.position or ()),
        f"{grasps[0].width_m * 1000:.0f} mm, {grasps[0].rule}" if grasps else item.grasps.reason,
        affordance.label,
        affordance.explanation,
    )
