"""Every key of a parameter file takes effect or is named."""

import re
from dataclasses import fields

import pytest
import ros_rig as rig

# isort: split
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.parameter_files import check_names, read_sections
from affordance_ros.ros.parameters import overrides
from affordance_ros.ros.settings import PARAMETERS

KNOWN = [spec.name for settings_type in PARAMETERS for spec in fields(settings_type)]


@pytest.fixture
def write(tmp_path):
    def arguments(*sections):
        """Each section is a node's name and its parameters."""
        path = tmp_path / "p.yaml"
        path.write_text("".join(f"{n}:\n  ros__parameters:\n    {own}\n" for n, own in sections))
        return ["--ros-args", "--params-file", str(path)]

    return arguments


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ([("/**", "Hand: franka")], "line 3: /**.ros__parameters.Hand: there is no parameter"),
        ([("/**", "hnad: franka")], "did you mean 'hand'"),
        ([("/**", "hand_name: franka")], "did you mean 'hand'"),
        ([("/**", "self_filter_file: arm.yaml")], "did you mean 'self_filter'"),
        ([("/**", "max-range-m: 1.0")], "did you mean 'max_range_m'"),
        ([("/**", "workspace: {x_min: 0.0, x_max: 1.0}")], "give workspace as one value"),
        ([("/**", "grasping: {task: use}")], "give task as one value"),
        ([("/**", "{hand: franka, hand: icub}")], "only once"),
        ([("/left/affordance", "gripper: franka")], "no parameter 'gripper'"),
        ([("affordance_ros", "hand: franka")], "line 1: affordance_ros: this node is /left/"),
        ([("/**", "task: use"), ("afordance", "gripper: franka")], "line 4"),
        ([("/**", "task: use"), ("perception", "hand: franka")], "under `/**`"),
        ([("/**", "task: use"), ("affordance", "hand: franka")], "this node is /left/affordance"),
        ([("/**", "task: use"), ("affordance_detect", "device: cpu")], "affordance_detect"),
        ([("/right/affordance", "hand: franka")], "this node is /left/affordance"),
        ([("/*", "hand: franka")], "this node is /left/affordance"),
    ],
)
def test_what_was_meant_for_us_and_would_be_dropped_is_refused(write, sections, words):
    with pytest.raises(AffordanceError, match=re.escape(words)):
        check_names(read_sections(write(*sections)), (), KNOWN, ["/left/affordance"])


def test_a_file_may_serve_other_nodes_and_what_is_passed_over_is_named(write):
    arguments = write(
        ("/**", "{use_sim_time: false, frequency: 10.0}"),
        ("/*/affordance", "task: use"),
        ("/right/affordance", "hand: franka"),
        ("/left/affordance_room", "device: cpu"),
        ("scanner", "{target_frame: base_link, min_height: 0.1, max_height: 1.0}"),
        ("driver", "enable_sync: true"),
    )
    given = ("use_sim_time", "frequency", "task")
    unused, elsewhere = check_names(read_sections(arguments), given, KNOWN, ["/left/affordance"])
    assert unused.endswith(": frequency") and "target_frame for scanner" in elsewhere


def test_an_option_beats_every_section_and_the_other_nodes_share_the_main_ones(write):
    arguments = write(
        ("/**", "task: use"),
        ("affordance", "{hand: franka, camera: zed, device: cuda}"),
        ("affordance_room", "device: cpu"),
    )
    arguments += ["-p", "hand:=icub"]
    with rig.Watcher(""):
        main, room = (
            {one.name: one.value for one in overrides(name, arguments, read_sections(arguments))}
            for name in ("affordance", "affordance_room")
        )
    assert main == {"hand": "icub"}
    assert room == {"hand": "icub", "camera": "zed", "task": "use"}
