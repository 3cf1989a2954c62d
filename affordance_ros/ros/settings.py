"""Settings that only the nodes have."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from affordance_ros.camera.settings import InputConfig
from affordance_ros.config import Config, check_settings, setting
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import JOBS


@dataclass(frozen=True)
class NodeConfig:
    reliability: str = setting(
        "auto",
        "QoS of the camera's subscriptions; auto matches each publisher",
        choices=("auto", "reliable", "best_effort"),
    )
    max_age_s: float = setting(
        1.0,
        "an older frame gives no result and no grasp, and its result is withdrawn",
        limits=(0.05, 60.0),
        live=True,
    )
    replay: bool = setting(False, "the camera is a recording, so a frame's age counts from arrival")
    instances_topic: str = setting("", "your segmenter's masks: an image topic, or InstanceMasks")
    urdf: str = setting("", "the robot's URDF file, for reach and the self-filter")
    urdf_topic: str = setting("", "a topic with the URDF, such as /robot_description, in its place")
    urdf_link: str = setting(
        "", "the URDF's link that is the hand's; empty for the hand's own name"
    )
    joint_states_topic: str = setting("joint_states", "the robot's JointState topic, with a URDF")
    separate: bool = setting(False, "each node has a process, and affordance hears their topics")
    record: str = setting("", "new folder for a bag of the camera's messages and the results")
    autostart: bool = setting(True, "configure and activate without a lifecycle manager")

    def __post_init__(self) -> None:
        check_settings(self)
        if self.urdf and self.urdf_topic:
            raise AffordanceError("urdf and urdf_topic are both set; keep one")


@dataclass(frozen=True)
class ProcessConfig:
    namespace: str = setting("", "of the nodes, their topics and the camera's preset topics")
    use_sim_time: bool = setting(False, "follow /clock")
    params_file: str = setting("", "YAML file of ROS parameters, for what no option sets")


@dataclass(frozen=True)
class Selection:
    only: str = setting("", "start this node alone", choices=JOBS)


PARAMETERS = (InputConfig, Config, NodeConfig)
OPTIONS = (Selection, ProcessConfig, *PARAMETERS)
"""Each field is an option of `affordance up` and an argument of the launch files."""


def given(settings_type: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are fields of this type. One that the user left out is None, or absent."""
    names = (spec.name for spec in fields(settings_type))
    return {name: options[name] for name in names if options.get(name) is not None}


def ros_arguments(options: Mapping[str, Any]) -> list[str]:
    """What follows `--ros-args`. A parameter file sets only what the options leave out."""
    process = ProcessConfig(**given(ProcessConfig, options))
    values = given(ProcessConfig, {"use_sim_time": options.get("use_sim_time")})
    for settings_type in PARAMETERS:
        values |= (own := given(settings_type, options))
        settings_type(**own)  # refuses a bad value before any process starts
    words = ["--params-file", process.params_file] if process.params_file else []
    for name, value in values.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    if namespace := process.namespace.strip("/"):
        words += ["-r", f"__ns:=/{namespace}"]
    return words
