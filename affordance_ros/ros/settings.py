"""Settings that only the nodes have."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from affordance_ros.config import Config, check_settings, setting
from affordance_ros.io.settings import InputConfig


@dataclass(frozen=True)
class NodeConfig:
    reliability: str = setting(
        "auto",
        "QoS of the camera's subscriptions; auto matches each publisher",
        choices=("auto", "reliable", "best_effort"),
    )
    max_age_s: float = setting(
        1.0,
        "the grasp service refuses an older frame, and a slower result is dropped",
        limits=(0.05, 60.0),
        live=True,
    )
    record: str = setting("", "new folder for a bag of the camera's messages and the results")
    autostart: bool = setting(True, "configure and activate without a lifecycle manager")

    def __post_init__(self) -> None:
        check_settings(self)


@dataclass(frozen=True)
class ProcessConfig:
    separate: bool = setting(False, "give each node a process of its own")
    namespace: str = setting("", "of the nodes, their topics and the camera's preset topics")
    use_sim_time: bool = setting(False, "follow /clock")
    params_file: str = setting("", "YAML file of ROS parameters, for what no option sets")


PARAMETERS = (InputConfig, Config, NodeConfig)
OPTIONS = (ProcessConfig, *PARAMETERS)
"""Each field is an option of `affordance up` and an argument of the launch files."""


def ros_arguments(options: Mapping[str, Any]) -> list[str]:
    """What follows `--ros-args`. Defaults are left out, so that a parameter file can set those."""
    values = {"use_sim_time": True} if options["use_sim_time"] else {}
    for settings_type in PARAMETERS:
        defaults = {spec.name: spec.default for spec in fields(settings_type)}
        given = {name: options[name] for name in defaults if options[name] != defaults[name]}
        settings_type(**given)  # refuses a bad value before any process starts
        values |= given
    words = ["--params-file", options["params_file"]] if options["params_file"] else []
    for name, value in values.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    if namespace := options["namespace"].strip("/"):
        words += ["-r", f"__ns:=/{namespace}"]
    return words
