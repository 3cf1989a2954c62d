import os

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import load_hand
from affordance_ros.grasp.hand import HANDS

FRANKA = (HANDS / "franka.yaml").read_text()


def saved(tmp_path, text):
    path = tmp_path / "my hand.yaml"
    path.write_text(text)
    return str(path)


def test_the_franka_link_lies_where_its_urdf_has_it():
    hand = load_hand("franka")
    (_, _), (center, size), _ = hand.boxes(0.08)
    assert np.linalg.inv(hand.grasp_from_link)[:3, 3] == pytest.approx([0, 0, 0.1034])
    assert center[1] - size[1] / 2 == pytest.approx(0.04)
    assert center[2] + size[2] / 2 + 0.1034 == pytest.approx(0.0584 + 0.054)
    assert hand.posture(0.05) == pytest.approx(dict.fromkeys(hand.joints, 0.025))


def test_the_robotiq_link_closes_along_its_x():
    hand = load_hand("robotiq_2f85")
    assert np.abs(hand.grasp_from_link[:3, 0]) == pytest.approx([0, 1, 0], abs=1e-6)
    assert hand.posture(0.085) == {"robotiq_85_left_knuckle_joint": 0}


def test_rpy_is_about_fixed_axes_as_in_urdf(tmp_path):
    hand = load_hand(saved(tmp_path, FRANKA.replace("[0, 0, 0]", "[0.3, -0.7, 2]")))
    expected = Rotation.from_euler("xyz", [0.3, -0.7, 2]).as_matrix()
    assert hand.grasp_from_link[:3, :3] == pytest.approx(expected)


def test_an_edited_file_is_read_again(tmp_path):
    path = saved(tmp_path, FRANKA)
    assert load_hand(path) == load_hand("franka")
    saved(tmp_path, FRANKA.replace("max_opening_m: 0.08", "max_opening_m: 0.05"))
    os.utime(path, ns=(1, 1))
    assert load_hand(path).max_opening_m == 0.05


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("max_opening_m: 0.08", "max_opening_m: 80", "line 5: max_opening_m"),
        ("force_n", "force", "unknown key"),
        ("tip_m: 0.009", "tip_m: 0.09", "less than length_m"),
        ("[0, 0, 0]", "[0, 0, 90]", "rpy_rad"),
        ("open: 0.04", "open: 40", "open"),
        ("version: 1", "version: 2", "version"),
    ],
)
def test_a_wrong_file_says_where(tmp_path, old, new, named):
    with pytest.raises(AffordanceError, match=named):
        load_hand(saved(tmp_path, FRANKA.replace(old, new)))


@pytest.mark.parametrize("name", ["gripper", "", "~nobody-here/hand.yaml", "a\0b", "x" * 5000])
def test_an_unknown_hand_lists_the_shipped_ones(name):
    with pytest.raises(AffordanceError, match="franka, icub, panda, robotiq_2f85"):
        load_hand(name)


@pytest.mark.parametrize(("name", "arm"), [("franka", "fr3"), ("panda", "panda")])
def test_a_franka_hand_has_its_arms_names(name, arm):
    hand = load_hand(name)
    assert hand.link.name == f"{arm}_hand"
    assert list(hand.joints) == [f"{arm}_finger_joint1", f"{arm}_finger_joint2"]
    assert hand.boxes(0.05) == load_hand("franka").boxes(0.05)
