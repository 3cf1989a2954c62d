"""`affordance up`: the nodes, without `ros2 launch`."""

import argparse
from contextlib import suppress
from dataclasses import fields

from affordance_ros.options import add_settings
from affordance_ros.ros.layout import executables, require_ros
from affordance_ros.ros.settings import PARAMETERS, ProcessConfig, Selection, ros_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    with suppress(argparse.ArgumentError):  # `doctor` shares these options, and has its own --only
        add_settings(parser, Selection)
    for settings_type in (ProcessConfig, *PARAMETERS):
        add_settings(parser, settings_type)
        parser.set_defaults(**{spec.name: None for spec in fields(settings_type)})
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="all that follows goes to ROS, such as -r FROM:=TO",
    )


def node_arguments(arguments: argparse.Namespace) -> list[str]:
    return ["--ros-args", *ros_arguments(vars(arguments)), *arguments.ros_args]


def run(arguments: argparse.Namespace) -> int:
    words = node_arguments(arguments)
    require_ros()
    from affordance_ros.ros.main import main
    from affordance_ros.ros.supervisor import supervise

    names = executables(bool(arguments.separate), arguments.only)
    if len(names) > 1:
        return supervise(names, words)
    main(names[0], words)
