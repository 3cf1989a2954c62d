"""What the launch files share. Only they import this, as it needs launch and launch_ros.

`ros2 launch` runs on the distribution's Python, so nothing here may import our other libraries.
"""

from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.logging import launch_config
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.frames import OPTICAL_FRAME
from affordance_ros.ros.layout import BAD_SETUP, RESPAWN_DELAY_S, executables
from affordance_ros.ros.settings import OPTIONS, ros_arguments
from launch import LaunchContext, LaunchDescription

PACKAGE = "affordance_ros"
SPECS = [spec for settings_type in OPTIONS for spec in fields(settings_type)]
OPTICAL_FRAMES = {
    "zed": "zed_left_camera_frame_optical",
    "azure_kinect": "rgb_camera_link",
    "oak": "oak_rgb_camera_optical_frame",
}
TRUTH = {"true": True, "false": False}


def config_file(name: str) -> Path:
    return get_package_share_path(PACKAGE) / "config" / name


def describe(*extra: Any, **defaults: Any) -> LaunchDescription:
    """The nodes, with an argument for each option of `affordance up`, and then `extra`."""
    arguments = [
        DeclareLaunchArgument(
            spec.name,
            default_value=str(defaults.get(spec.name, spec.default)),
            description=spec.metadata["description"],
        )
        for spec in SPECS
    ]
    rviz = DeclareLaunchArgument("rviz", default_value="false", description="start RViz")
    # Ahead of the declarations, which would make every default look like the user's choice.
    nodes = OpaqueFunction(function=_nodes, kwargs=defaults)
    return LaunchDescription([nodes, *arguments, rviz, *extra])


def _nodes(context: LaunchContext, **defaults: Any) -> list[Node]:
    texts = context.launch_configurations
    options = defaults | {s.name: _value(s, texts[s.name]) for s in SPECS if s.name in texts}
    nodes = [
        Node(
            package=PACKAGE,
            executable=executable,
            ros_arguments=ros_arguments(options),
            output="screen",
            respawn=True,
            respawn_delay=RESPAWN_DELAY_S,
            on_exit=lambda event, _: [Shutdown()] if event.returncode == BAD_SETUP else None,
        )
        for executable in executables(options.get("separate", False), options.get("only", ""))
    ]
    wants_rviz = IfCondition(LaunchConfiguration("rviz", default="false")).evaluate(context)
    settings = {spec.name: spec.default for spec in SPECS} | options
    return [*nodes, _rviz(settings)] if wants_rviz else nodes


def _rviz(options: dict[str, Any]) -> Node:
    """The shipped view suits an optical frame, and would show a level one from below."""
    config = yaml.safe_load(config_file("affordance.rviz").read_text())
    manager = config["Visualization Manager"]
    optical = options["camera_frame"] or OPTICAL_FRAMES.get(options["camera"], OPTICAL_FRAME)
    manager["Global Options"]["Fixed Frame"] = options["target_frame"] or optical
    if options["target_frame"]:
        manager["Views"]["Current"] = dict(manager["Views"]["Saved"][0])
    path = Path(launch_config.log_dir, "affordance.rviz")
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=options["namespace"] or None,
        arguments=["-d", str(path)],
        parameters=[{"use_sim_time": options["use_sim_time"]}],
    )


def _value(spec: Field[Any], text: str) -> Any:
    kind: Callable[[str], Any] = type(spec.default)
    try:
        return TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise AffordanceError(f"{spec.name} is {text!r}; give a {kind.__name__}") from None
