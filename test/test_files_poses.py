"""A frame folder's poses.json, held against rendered views whose true poses are known."""

import json
import shutil

import numpy as np
import pytest
from camera_messages import write_folder
from scipy.spatial.transform import Rotation

from affordance_ros.camera.settings import InputConfig
from affordance_ros.cli import replay
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene

EYES = {"a": (0.56, 0.0, 0.44), "b": (0.5, 0.2, 0.4), "c": (0.4, 0.35, 0.5)}
BODY_AXES = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def circling(tmp_path_factory):
    folder, poses = tmp_path_factory.mktemp("circling"), {}
    for name, eye in EYES.items():
        seen = render(builtin_scene(), look_at(eye, width=320, height=240))
        frame, poses[name] = seen.frame, seen.world_from_camera
        depth_mm = np.nan_to_num(1000 * frame.depth_m).round().astype(np.uint16)
        one = tmp_path_factory.mktemp(name)
        write_folder(one, [name], frame.color, depth_mm, frame.intrinsics.fx)
        shutil.copytree(one, folder, dirs_exist_ok=True)
    return folder, poses


def views(folder, poses, **settings):
    text = poses if isinstance(poses, str) else json.dumps(poses, default=np.ndarray.tolist)
    (folder / "poses.json").write_text(text)
    return {item.name: item.load() for item in open_files(folder, InputConfig(**settings)).items}


def turned(axis, degrees):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    return pose


def test_poses_reach_the_frames_and_a_level_frame_gives_up(circling):
    folder, poses = circling
    written = {"color/a.png": poses["a"].round(4), "b": poses["b"][:3], "c": poses["c"].ravel()}
    for name, view in views(folder, written).items():
        np.testing.assert_allclose(view.frame.fixed_from_camera, poses[name], atol=1e-4)
        np.testing.assert_allclose(view.frame.up, poses[name][2, :3], atol=1e-4)
        assert view.target_from_camera is None
    assert views(folder, "damaged", fixed_frame="none")["a"].frame.fixed_from_camera is None


@pytest.mark.parametrize("frame", ["first camera", "y up", "tilted", "z down"])
def test_a_fixed_frame_that_is_not_level_gives_no_up(circling, frame):
    folder, poses = circling
    turn = {
        "first camera": np.linalg.inv(poses["a"]),
        "y up": turned("x", -90),
        "tilted": turned("y", 15),
        "z down": turned("x", 180),
    }[frame]
    found = views(folder, {name: turn @ pose for name, pose in poses.items()})["b"].frame
    assert found.up is None
    np.testing.assert_allclose(found.fixed_from_camera, turn @ poses["b"], atol=1e-9)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (np.linalg.inv, "invert each"),
        (np.transpose, "transpose"),
        (lambda pose: np.diag([1000, 1000, 1000, 1]) @ pose, "scales"),
        (lambda pose: np.c_[pose[:3, :3], 1000 * pose[:3, 3]], "millimetres"),
        (lambda pose: pose @ turned("x", 180), "OpenGL"),
        (lambda pose: pose @ BODY_AXES, "body"),
        (lambda pose: pose * np.nan, "4 rows of 4"),
        (lambda pose: [*pose[:3, 3], 0, 0, 0, 1], "4 rows of 4"),
    ],
)
def test_usual_mistakes_are_named(circling, mistake, words):
    folder, poses = circling
    with pytest.raises(AffordanceError, match=f"poses.json: .*{words}"):
        views(folder, {name: mistake(pose) for name, pose in poses.items()})


@pytest.mark.parametrize(
    ("text", "words"),
    [("[]", "no key is"), ('{"0": null}', "no key is"), ('{"a": 1, "a.png": 1}', "two poses")],
)
def test_keys_must_name_frames(circling, text, words):
    with pytest.raises(AffordanceError, match=words):
        views(circling[0], text)


def test_a_frame_without_a_pose_is_kept_and_reported(circling):
    folder, poses = circling
    found = views(folder, {"a": poses["a"], "b": None})
    assert found["b"].frame.fixed_from_camera is None and "no pose" in found["c"].warnings[0]


def test_a_pose_that_jumps_under_a_still_camera_is_not_taken_for_millimetres(circling, tmp_path):
    folder, poses = circling
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    for kind in "color", "depth":
        shutil.copy(tmp_path / kind / "a.png", tmp_path / kind / "b.png")
    jumped = poses["a"] + np.outer((0.5, 0, 0.3, 0), (0, 0, 0, 1))
    assert views(tmp_path, {"a": poses["a"], "b": jumped})["b"].frame.up


def test_replay_puts_base_link_level_and_still_whatever_the_poses_frame(circling):
    folder, poses = circling
    views(folder, {name: turned("x", -90) @ pose for name, pose in poses.items()})
    played = [load().fixed_from_camera for load in replay._recorded(folder, None)]
    world_from_base = [
        pose @ np.linalg.inv(own) for pose, own in zip(poses.values(), played, strict=True)
    ]
    np.testing.assert_allclose(world_from_base[1:], world_from_base[:-1], atol=1e-6)
    assert world_from_base[0][2, 2] > 0.999
