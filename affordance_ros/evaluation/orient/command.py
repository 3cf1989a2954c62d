"""`affordance eval orient`: orientation from photographs and RGB-D, and the habitat statistics."""

import argparse
from pathlib import Path

from affordance_ros.config import Config
from affordance_ros.evaluation.orient.containers import report_osd, report_simulated
from affordance_ros.evaluation.orient.photographs import report_photographs
from affordance_ros.evaluation.orient.reference import report_reference
from affordance_ros.evaluation.orient.statistics import draw_habitats
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import load_stages
from affordance_ros.runtime import Runtime

PARTS = ("reference", "habitats", "photographs", "simulated", "osd")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds orientation/ and meshes/")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--views", type=int, default=20, help="for each container and posture")
    parser.add_argument("--out", type=Path, default=Path("out"), help="folder for habitats.png")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    data, split, parts = arguments.data, arguments.split, set(arguments.only)
    config = read_settings(arguments, Config)
    if "reference" in parts:
        report_reference(data)
    if "habitats" in parts:
        draw_habitats(data, arguments.out / "habitats.png")
    if parts <= {"reference", "habitats"}:
        return
    stages = load_stages(config, Runtime(config.device, config.precision))
    if "photographs" in parts:
        report_photographs(data, split, stages)
    if "simulated" in parts:
        report_simulated(data, split, max(arguments.views, 1), stages, config)
    if "osd" in parts:
        report_osd(data, "learn" if split == "train" else "test", stages, config)
