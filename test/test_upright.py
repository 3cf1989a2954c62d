"""A camera on its side or upside down."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.pipeline.camera_roll import Upright, turn_frame
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.grasp import GraspRequest


def rolled(frame, turns):
    """What the camera sees once it is rolled, made without the code under test."""
    camera, roll = frame.intrinsics, Rotation.from_euler("z", -90 * turns, degrees=True)
    color, depth_m = np.rot90(frame.color, turns), np.rot90(frame.depth_m, turns)
    height, width = depth_m.shape
    camera = Intrinsics(width, height, camera.fx, camera.fy, (width - 1) / 2, (height - 1) / 2)
    return Frame(color, depth_m, camera, up=frame.up and roll.apply(frame.up)), roll


def looking_down(tilt_deg, roll_deg, stamp_ns=0):
    """`tilt_deg` is from straight down."""
    up = Rotation.from_euler("xz", [-tilt_deg, roll_deg], degrees=True).apply((0, 0, -1))
    return Frame(np.zeros((8, 8, 3), np.uint8), stamp_ns=stamp_ns, up=up)


def turns_of(frames):
    upright, turns = Upright(), []
    for frame in frames:
        upright.changes_at(frame, 2.0)
        turns.append(upright.turns)
    return turns


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_every_pixel_keeps_its_place_in_the_world(turns):
    random, pose = np.random.default_rng(0), np.eye(4)
    pose[:3] = np.c_[Rotation.random(random_state=1).as_matrix(), (1, 2, 3)]
    color, depth_m = random.integers(0, 256, (48, 64, 3), np.uint8), random.uniform(1, 2, (48, 64))
    camera = Intrinsics(64, 48, 60, 66, 50.0, 20.0)
    frame = Frame(color, depth_m, camera, 5, pose[2, :3], pose, depth_m > 1.5, depth_m < 1.1)
    turned = turn_frame(frame, turns)
    before, after = (
        organised_cloud(one.depth_m, one.intrinsics) @ one.fixed_from_camera[:3, :3].T
        for one in (frame, turned)
    )
    np.testing.assert_allclose(after, np.rot90(before, turns), atol=1e-5)
    np.testing.assert_allclose(turned.fixed_from_camera[:3, :3] @ turned.up, (0, 0, 1), atol=1e-9)
    for name in "color", "excluded", "robot":
        assert np.array_equal(getattr(turned, name), np.rot90(getattr(frame, name), turns))


def test_a_camera_that_looks_straight_down_or_is_held_at_a_slant_never_flips():
    assert set(turns_of(looking_down(15, roll) for roll in range(0, 720, 25))) == {0}
    swaying = [90, *(45 + 12 * math.sin(step) for step in range(20))]
    assert set(turns_of(looking_down(50, roll) for roll in swaying)) == {1}
    assert turns_of(looking_down(*pair) for pair in [(50, 180), (3, 0), (50, 0)]) == [2, 2, 0]


def test_without_tf_the_support_tells_and_one_odd_look_changes_nothing(builtin):
    level = replace(builtin.frame, up=None)
    assert [turns_of([rolled(level, turns)[0]])[0] for turns in range(4)] == [0, 3, 2, 1]
    frames = (rolled(level, turns)[0] for turns in (0, 2, 0, 2, 2))
    stream = (replace(frame, stamp_ns=index * 10**9) for index, frame in enumerate(frames))
    assert turns_of(stream) == [0, 0, 0, 0, 2]


def test_a_bare_wall_beside_an_upright_camera_is_no_table(builtin):
    camera = builtin.frame.intrinsics
    rays = organised_cloud(np.ones_like(builtin.frame.depth_m), camera)
    assert turns_of([Frame(builtin.frame.color, -0.6 / (rays @ (0.7, 0, -0.7)), camera)]) == [0]


@pytest.mark.parametrize(("turns", "by_tf"), [(1, True), (2, False), (3, False)])
def test_the_result_is_the_upright_cameras_in_this_cameras_pixels_and_axes(
    pipeline, builtin, turns, by_tf
):
    level = replace(builtin.frame, up=builtin.world_from_camera[2, :3] if by_tf else None)
    expected = pipeline.process(level)
    frame, roll = rolled(level, turns)
    pipeline.reset()
    found = pipeline.process(frame)

    assert np.array_equal(found.mask, np.rot90(expected.mask, turns))
    assert np.array_equal(found.segmentation.labels, np.rot90(expected.segmentation.labels, turns))
    for up in found.up, found.segmentation.up:
        np.testing.assert_allclose(up, roll.apply(expected.up), atol=1e-6)
    assert sum(bool(item.grasps.items) for item in expected.objects) > 2
    for item, clean in zip(found.objects, expected.objects, strict=True):
        assert item.identity.name.label == clean.identity.name.label
        np.testing.assert_allclose(item.position, roll.apply(clean.position), atol=1e-5)
        x1, y1, x2, y2 = map(round, clean.box)
        inside = np.zeros(expected.mask.shape, bool)
        inside[y1:y2, x1:x2] = True
        rows, columns = np.nonzero(np.rot90(inside, turns))
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        np.testing.assert_allclose(item.box, box, atol=0.5)
        for grasp, same in zip(item.grasps.items[:1], clean.grasps.items[:1], strict=True):
            np.testing.assert_allclose(grasp.position, roll.apply(same.position), atol=1e-5)
            turn = roll * Rotation.from_quat(same.orientation_xyzw)
            assert (Rotation.from_quat(grasp.orientation_xyzw) * turn.inv()).magnitude() < 1e-4

    ids, request = [item.id for item in found.objects], GraspRequest("franka")
    later = pipeline.plan(frame, found, ids, request), pipeline.plan(level, expected, ids, request)
    for grasps, clean in zip(*later, strict=True):
        assert grasps.reason == clean.reason
        assert math.dist(grasps.bounds.center, roll.apply(clean.bounds.center)) < 0.005
