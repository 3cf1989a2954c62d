"""Joint states at an image's stamp."""

from types import SimpleNamespace

import pytest

from affordance_ros.camera.joints import JointBuffer
from affordance_ros.errors import AffordanceError


def state(seconds, **positions):
    stamp = SimpleNamespace(sec=int(seconds), nanosec=round(seconds % 1 * 1e9))
    header = SimpleNamespace(stamp=stamp)
    return SimpleNamespace(header=header, name=[*positions], position=[*positions.values()])


def test_a_fast_arm_and_a_slow_gripper_are_each_interpolated():
    joints = JointBuffer("/joint_states")
    for step in range(4000):
        joints.add(state(10 + step / 1000, elbow=step / 2000))
    for seconds, width in (10.5, 0.04), (10.7, 0.02), (10.8, float("nan")):
        joints.add(state(seconds, finger=width))
    assert joints.at(10_600_000_000, ["elbow"]) == pytest.approx({"elbow": 0.3, "finger": 0.03})
    assert joints.at(12 * 10**9, ["elbow"]) == pytest.approx({"elbow": 1.0})


def test_silence_another_clock_and_a_loop_of_a_bag():
    joints = JointBuffer("/arm/joints")
    with pytest.raises(AffordanceError, match="no joint state has come on /arm/joints"):
        joints.at(0, ["elbow"])
    joints.add(state(100, elbow=3.1))
    with pytest.raises(AffordanceError, match=r"'elbow'.* 2\.0 s before"):
        joints.at(102 * 10**9, ["elbow"])
    joints.add(state(5, elbow=3.1))
    joints.add(state(5.1, elbow=-3.1))
    assert joints.at(5_040_000_000, ["elbow"]) == {"elbow": 3.1}  # it wrapped, and did not swing
