"""Robots' descriptions, held against Pinocchio's own kinematics and against MuJoCo."""

import sys

import numpy as np
import pinocchio
import pytest

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.grasp import load_hand
from affordance_ros.reach import Arm
from affordance_ros.simulation.arm import (
    JOINTS,
    READY,
    Workcell,
    example_urdf,
    franka_urdf,
    furniture,
)
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Scene
from affordance_ros.types.reach import ArmState

AT_READY = dict(zip(JOINTS, READY, strict=True))
BOX = '<collision><geometry><box size="0.05 0.05 0.05"/></geometry></collision>'
LIMIT = '<limit lower="-2" upper="2" effort="1" velocity="1"/>'


def toy(first="revolute", second=LIMIT, shape=BOX):
    """Two joints about z, 30 cm apart, and a tool 30 cm on."""
    return f"""<robot name="toy"><link name="base"/><link name="a">{shape}</link><link name="b"/>
    <link name="tool"/>
    <joint name="one" type="{first}"><parent link="base"/><child link="a"/><axis xyz="0 0 1"/>
      {LIMIT}</joint>
    <joint name="two" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>
      <origin xyz="0.3 0 0"/>{second}</joint>
    <joint name="end" type="fixed"><parent link="b"/><child link="tool"/><origin xyz="0.3 0 0"/>
    </joint></robot>"""


def mesh(name, scale="1 1 1"):
    return f'<collision><geometry><mesh filename="{name}" scale="{scale}"/></geometry></collision>'


@pytest.fixture(scope="module")
def franka():
    return Arm(franka_urdf(), "panda")


@pytest.mark.parametrize(
    ("file", "hand", "link"),
    [
        ("panda.urdf", "panda", "panda_hand"),
        ("ur5_robot.urdf", "robotiq_2f85", "tool0"),
        ("kinova.urdf", "suction", "j2s6s200_link_6"),  # It has continuous joints.
    ],
)
def test_poses_that_pinocchio_gives_are_solved(file, hand, link):
    arm = Arm(example_urdf(file), hand, link)
    model = pinocchio.buildModelFromUrdf(str(example_urdf(file)))
    data, rng, tool = model.createData(), np.random.default_rng(0), load_hand(hand)

    def true_pose(row):
        turns = np.zeros(model.nv)
        turns[[model.joints[model.getJointId(name)].idx_v for name in arm.joint_names]] = row
        moved = pinocchio.integrate(model, pinocchio.neutral(model), turns)
        pinocchio.framesForwardKinematics(model, data, moved)
        return data.oMf[model.getFrameId(link)].homogeneous @ invert(tool.grasp_from_link)

    low, high = arm.limits.clip(-3, 3).T
    now, solved = arm.with_driven(arm.rest, (low + high) / 2), 0
    for row in rng.uniform(low + 0.1, high - 0.1, (50, len(low))):
        goal = true_pose(row)
        assert np.allclose(arm.link_pose(dict(zip(arm.joint_names, row, strict=True))), goal)
        if found := next(arm.solutions(goal[None], now), None):
            own, solved = arm.driven(found[1]), solved + 1
            assert np.allclose(true_pose(own), goal, atol=1e-3)
            assert (own > arm.limits[:, 0]).all() and (own < arm.limits[:, 1]).all()
    assert solved >= 48
    assert not list(arm.solutions(pose_matrix((2, 0, 0), (0, 0, 0, 1))[None], now))


def test_a_mimic_joint_follows_its_source():
    arm = Arm(toy(second=LIMIT + '<mimic joint="one" multiplier="-2" offset="0.1"/>'), link="tool")
    assert arm.joint_names == ("one",)
    x, y, _ = arm.link_pose({"one": 0.5, "two": 1.9}, "tool")[:3, 3]
    assert np.isclose(complex(x, y), 0.3 * np.exp(0.5j) + 0.3 * np.exp(-0.4j))
    found = arm.solve(arm.link_pose({"one": 0.5}), {"one": 0.0})
    assert found == pytest.approx({"one": 0.5}, abs=0.002)
    assert arm.solve(arm.link_pose({"one": 1.5}), {"one": 1.0}) is None  # "two" would be at -2.9.


def test_joint_states_count_by_name_and_must_be_whole(franka):
    shuffled = {"wheel": 7.0, **dict(reversed(AT_READY.items()))}
    assert np.array_equal(franka.link_pose(shuffled), franka.link_pose(AT_READY))
    for joints, cause in (
        ({name: AT_READY[name] for name in JOINTS[:-1]}, "lack panda_joint7"),
        (AT_READY | {"panda_joint2": -45}, "panda_joint2.*radians"),
        (AT_READY | {"panda_joint2": float("nan")}, "panda_joint2' is at nan"),
        (list(READY), "give a dict"),
    ):
        with pytest.raises(AffordanceError, match=cause):
            franka.link_pose(joints)


@pytest.mark.parametrize(
    ("urdf", "cause"),
    [
        ("nowhere.urdf", "no file nowhere.urdf"),
        ("<robot", "not XML"),
        ("<sdf/>", "give a URDF"),
        ('<robot name="x"><group name="arm"/></robot>', "SRDF"),
        (toy(shape="<xacro:box/>"), "still xacro"),
        (toy(shape=BOX.replace("0.05 ", "${side} ")), "still xacro"),
        (toy(shape=mesh("package://absent/a.stl")), "package://absent/a.stl is not found"),
        (toy(shape=mesh(__file__)), "cannot be read"),
        (toy(shape=BOX.replace("0.05", "50")), "millimetres"),
        (toy(shape=""), "no link of the URDF has a shape"),
        (toy("floating"), "'one' is floating"),
        (toy(second=""), "'two' has no <limit>"),
        (toy(second=LIMIT + '<mimic joint="three"/>'), "mimics 'three'"),
        (toy().replace('name="tool"/>', 'name="tool"/><link name="loose"/>'), "not valid"),
    ],
)
def test_a_urdf_that_cannot_be_used_says_why(urdf, cause):
    with pytest.raises(AffordanceError, match=cause):
        Arm(urdf, link="tool")


def test_a_robot_with_two_hands_needs_the_link_and_both_arms_states():
    path = example_urdf("baxter.urdf")
    with pytest.raises(AffordanceError, match=r"no link 'fr3_hand'.*left_gripper.*right_gripper"):
        Arm(path)
    arm = Arm(path, "suction", "left_gripper")
    assert len(arm.joint_names) == 7 and all(name.startswith("left") for name in arm.joint_names)
    with pytest.raises(AffordanceError, match="right_s0"):
        arm.link_pose(dict.fromkeys(arm.joint_names, 0.0))


def test_meshes_are_found_in_a_sourced_workspace_or_a_given_folder(monkeypatch):
    path = example_urdf("ur5_robot.urdf").resolve()
    text, share = path.read_text(), path.parents[4]
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)
    monkeypatch.setenv("AMENT_PREFIX_PATH", "")
    with pytest.raises(AffordanceError, match="source the workspace that has example-robot-data"):
        Arm(text, link="tool0")
    given = Arm(text, link="tool0", packages=[share / "example-robot-data"])
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(share.parent))
    assert np.array_equal(Arm(text, link="tool0").hulls.planes, given.hulls.planes)


def test_without_pinocchio_reach_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pinocchio", None)
    with pytest.raises(AffordanceError, match=r"pip install 'affordance_ros\[reach\]'"):
        Arm(toy(), link="tool")


def test_every_posture_in_which_mujoco_finds_the_arm_in_itself_is_refused(franka):
    cell, verdicts = Workcell(()), []
    for row in np.random.default_rng(0).uniform(*franka.limits.T, (300, 7)):
        truly = any(other != "world" for _, other in cell.would_hit(np.array([row, row]), 0.08))
        positions = franka.with_driven(franka.positions(cell.joints()), row)
        verdicts.append(
            (truly, franka.collides_with_itself(franka.poses(positions[None], np.eye(4))))
        )
    truly, refused = np.transpose(verdicts)
    assert truly.sum() >= 5 and refused[truly].all()
    assert refused[~truly].mean() < 0.05


def test_the_self_filter_covers_the_robot_and_little_else(franka):
    cell, camera = Workcell(()), look_at((1.1, 0.6, 0.7), (0.2, 0, 0.35), 320, 240)
    seen = render(Scene(cell.robot(), furniture()), camera, noise_seed=0)
    for joints in cell.joints(), AT_READY:  # The second lacks the fingers.
        mask = franka.filtered(seen.frame, ArmState(joints, camera.world_from_camera)).robot
        assert mask[seen.labels > 0].mean() > 0.99
        assert mask[seen.labels == 0].sum() < 0.1 * mask.sum()


def test_only_what_no_posture_reaches_is_beyond_reach(franka):
    rows = np.random.default_rng(1).uniform(*franka.limits.T, (500, 7))
    for row in rows:
        pose = franka.link_pose(dict(zip(franka.joint_names, row, strict=True)))
        assert not franka.is_beyond_reach(pose[:3, 3], 0)
    assert franka.is_beyond_reach(np.array([1.3, 0, 0]), 0.05)
