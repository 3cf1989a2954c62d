"""`affordance up`: the nodes, without `ros2 launch`."""

import argparse
import json
from dataclasses import fields

from affordance_ros.cli.options import add_settings, read_settings
from affordance_ros.ros.layout import ALL, executables, require_ros
from affordance_ros.ros.settings import SETTINGS
from affordance_ros.ros.supervisor import supervise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--separate", action="store_true", help="a process for each node")
    add_ros_arguments(parser)


def add_ros_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="of the nodes and of the camera's presets")
    parser.add_argument("--use-sim-time", action="store_true", help="follow /clock")
    for settings_type in SETTINGS:
        add_settings(parser, settings_type)
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="all that follows goes to ROS: -r FROM:=TO, -p NAME:=VALUE, --params-file FILE",
    )


def ros_arguments(arguments: argparse.Namespace) -> list[str]:
    """Only the options that differ from their defaults, so that a parameter file sets the rest."""
    values = {"use_sim_time": True} if arguments.use_sim_time else {}
    for settings_type in SETTINGS:
        settings = read_settings(arguments, settings_type)
        for spec in fields(settings):
            if (value := getattr(settings, spec.name)) != spec.default:
                values[spec.name] = value
    words = ["--ros-args", *arguments.ros_args]
    for name, value in values.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    if namespace := arguments.namespace.strip("/"):
        words += ["-r", f"__ns:=/{namespace}"]
    return words


def run(arguments: argparse.Namespace) -> int:
    words = ros_arguments(arguments)
    require_ros()
    if arguments.separate:
        return supervise(executables(separate=True), words)
    from affordance_ros.ros.main import main

    main(ALL, words)
