"""Lenses, registration, clouds and excluded volumes, against scenes of known geometry."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_messages import (
    BODY_FROM_OPTICAL_XYZW,
    COLOR,
    DEPTH_MM,
    FOCAL,
    HEIGHT,
    OPTICAL,
    WIDTH,
    cloud,
    image,
    info,
    mug,
    rays,
    result_with,
    tf,
    view_of,
)
from scipy.spatial.transform import Rotation

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.rigid import matrix_from_xyzw, xyzw_from_matrix

BALL, RADIUS_M, WALL_M = np.array([0.16, 0.1, 0.6]), 0.06, 1.0
DEPTH_FRAME = "camera_depth_optical_frame"
BASELINE_M = (0.05, 0.0, 0.0)


def cast(directions, origin=(0, 0, 0)):
    """Depth of a ball before a wall, along rays of unit z."""
    to_ball, square = BALL - origin, (directions**2).sum(-1)
    along = directions @ to_ball
    reach = along**2 - square * (to_ball @ to_ball - RADIUS_M**2)
    return np.where(reach > 0, (along - np.sqrt(reach.clip(0))) / square, WALL_M).astype("f4")


def check_ball(frame, atol=0.004):
    near = frame.depth_m < 0.8
    points = organised_cloud(frame.depth_m, frame.intrinsics)[near]
    assert len(points) > 300
    assert np.percentile(abs(np.linalg.norm(points - BALL, axis=1) - RADIUS_M), 90) < atol
    return near


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", (-0.3, 0.08, 0.002, -0.001, 0)),
        ("rational_polynomial", (0.7, -0.2, 0, 0, 0.1, 0.3, -0.1, 0.05)),
        ("equidistant", (-0.05, 0.01, 0, 0)),
    ],
)
def test_distortion_is_removed_and_results_stay_in_source_pixels(model, d):
    undistort = (cv2.fisheye if model == "equidistant" else cv2).undistortPoints
    true_xy = undistort(rays()[..., :2].reshape(-1, 1, 2).copy(), np.eye(3), np.array(d, float))
    source_m = cast(np.dstack([true_xy.reshape(HEIGHT, WIDTH, 2), np.ones((HEIGHT, WIDTH))]))
    on_ball = (source_m < 0.8).view(np.uint8)
    view = view_of(image(source_m, "32FC1"), image(on_ball * 255, "mono8"), info(d=d, model=model))
    near = check_ball(view.frame, atol=0.002)
    assert ((view.frame.color[..., 0] > 127) != near).sum() < 0.05 * near.sum()
    with pytest.raises(AssertionError):
        check_ball(view_of(image(source_m, "32FC1")).frame, atol=0.002)

    x, y, width, height = cv2.boundingRect(near.view(np.uint8))
    result = replace(result_with(mug(box=(x, y, x + width, y + height))), mask=near.astype("u2"))
    finished = view.finish(result)
    assert (finished.mask != on_ball).sum() < 0.03 * on_ball.sum()
    x, y, width, height = cv2.boundingRect(on_ball)
    np.testing.assert_allclose(finished.objects[0].box, (x, y, x + width, y + height), atol=1.6)


def test_rectified_topics_use_p_and_no_distortion():
    camera = info(d=(-0.3, 0, 0, 0, 0), model="plumb_bob")
    camera.p[[0, 2, 5, 6]] = 140, 81, 141, 59
    view = view_of(calibration=camera, color_topic="/oak/rgb/image_rect")
    assert np.array_equal(view.frame.color, COLOR)
    assert (view.frame.intrinsics.fx, view.frame.intrinsics.cy) == (140, 59)


def test_binning_scales_the_calibration():
    camera = replace(info(2 * WIDTH, 2 * HEIGHT, 2 * FOCAL), binning_x=2, binning_y=2)
    assert view_of(calibration=camera).frame.intrinsics.fx == FOCAL


@pytest.mark.parametrize(
    ("camera", "words"),
    [
        (info(focal=0.0), "uncalibrated"),
        (info(focal=np.nan), "do not fit"),
        (info(focal=-FOCAL), "do not fit"),
        (replace(info(320, 240, 277.0), width=640, height=480), "do not fit"),
        (info(320, 240), "160x120 but its CameraInfo is for 320x240"),
        (info(d=(np.nan,) * 5), "give finite"),
        (info(d=(0.1,), model="double_sphere"), "double_sphere"),
        (info(d=(-9.0, 0, 0, 0, 0)), "folds the image"),
        (info(d=(1e300, 0, 0, 0, 0)), "folds the image"),
    ],
)
def test_wrong_calibration_is_refused(camera, words):
    with pytest.raises(AffordanceError, match=words):
        view_of(calibration=camera)


def test_aligned_depth_at_another_resolution():
    check_ball(view_of(image(cast(rays(80, 60, FOCAL / 2)), "32FC1")).frame)
    with pytest.raises(AffordanceError, match="106x60 but colour is 160x120"):
        view_of(image(cast(rays(106, 60)), "32FC1"))


@pytest.mark.parametrize("as_cloud", [False, True])
def test_unaligned_depth_is_registered_without_holes(as_cloud):
    directions = rays(106, 80, 80.0)
    depth_m = cast(directions, BASELINE_M)
    message = image(depth_m, "32FC1", frame=DEPTH_FRAME)
    if as_cloud:
        message = cloud(directions * depth_m[..., None], frame=DEPTH_FRAME)
    extra = [
        ("tf_static", tf(OPTICAL, DEPTH_FRAME, BASELINE_M)),
        ("depth_info", info(106, 80, 80.0, DEPTH_FRAME)),
    ]
    frame = view_of(message, extra=extra).frame
    near, truth = check_ball(frame), cast(rays()) < 0.8
    assert (near & truth).sum() / (near | truth).sum() > 0.85
    assert np.isnan(frame.depth_m).mean() < 0.02


@pytest.mark.parametrize(
    ("camera", "extra", "fix"),
    [
        ("realsense", [("depth_info", info(frame=DEPTH_FRAME))], "align_depth.enable:=true"),
        (
            "orbbec",
            [("tf_static", tf(OPTICAL, DEPTH_FRAME, BASELINE_M))],
            "depth_registration:=true",
        ),
    ],
)
def test_unaligned_depth_without_calibration_names_the_drivers_setting(camera, extra, fix):
    depth = image(DEPTH_MM, "16UC1", frame=DEPTH_FRAME)
    with pytest.raises(AffordanceError, match=fix):
        view_of(depth, extra=extra, camera=camera)
    assert view_of(depth, extra=extra, assume_aligned=True).frame.depth_m[0, 0] > 0


@pytest.mark.parametrize("x_forward", [False, True])
def test_organised_cloud_in_place_of_depth_even_with_gazebos_axes(x_forward):
    depth_m = view_of().frame.depth_m
    points = rays() * depth_m[..., None]
    if x_forward:
        points = points @ Rotation.from_quat(BODY_FROM_OPTICAL_XYZW).as_matrix().T
    np.testing.assert_array_equal(view_of(cloud(points)).frame.depth_m, depth_m)


def test_unorganised_cloud_is_refused():
    with pytest.raises(AffordanceError, match="ordered_pc"):
        view_of(cloud(rays().reshape(1, -1, 3)))


def test_workspace_in_another_frame():
    turn, shift = Rotation.from_rotvec([0.4, -0.3, 1.0]), (0.2, -0.1, 0.3)
    view = view_of(
        extra=[("tf_static", tf("table", OPTICAL, shift, turn.as_quat()))],
        workspace="-0.3, -0.8, 0.6, 0.5, 0.2, 2",
        workspace_frame="table",
    )
    points = turn.apply((rays() * DEPTH_MM[..., None] / 1000).reshape(-1, 3)) + shift
    inside = ((points >= (-0.3, -0.8, 0.6)) & (points <= (0.5, 0.2, 2))).all(axis=1)
    assert 0.1 < inside.mean() < 0.9
    assert np.array_equal(view.frame.excluded.ravel(), ~inside & (DEPTH_MM.ravel() > 0))


@pytest.mark.parametrize("box", ["0 0 0 1 1", "0 0 0 1 1 0", "0 0 0 1 1 nan", "a b c d e f"])
def test_bad_workspace(box):
    with pytest.raises(AffordanceError, match="six numbers"):
        view_of(workspace=box)


def test_self_filter_volumes_follow_their_link(tmp_path):
    robot = tmp_path / "robot.yaml"
    robot.write_text(
        "padding: 0.05\nvolumes:\n"
        "- {link: hand, sphere: {radius: 0.15}, xyz: [0.3, 0, 0]}\n"
        "- {link: hand, cylinder: {radius: 0.1, length: 3}, rpy: [0.5, 0.2, 1]}\n"
        "- {link: hand, box: [0.1, 0.2, 0.3], xyz: [-0.3, 0, 0]}\n"
        "- {link: hand, box: [1, 1, 1], xyz: [0, 0, -3]}\n"
    )
    view = view_of(extra=[("tf", tf(OPTICAL, "hand", (0, 0, 1), time_s=1))], self_filter=str(robot))
    points = (rays() * DEPTH_MM[..., None] / 1000).reshape(-1, 3) - (0, 0, 1)
    x, y, z = Rotation.from_euler("xyz", [0.5, 0.2, 1]).inv().apply(points).T
    parts = [
        np.linalg.norm(points - (0.3, 0, 0), axis=1) <= 0.2,
        (np.hypot(x, y) <= 0.15) & (abs(z) <= 1.55),
        (abs(points + np.array([0.3, 0, 0])) <= (0.1, 0.15, 0.2)).all(axis=1),
    ]
    assert min(part.sum() for part in parts) > 100
    expected = np.any(parts, axis=0) & (DEPTH_MM.ravel() > 0)
    assert (view.frame.excluded.ravel() != expected).sum() < 5
    with pytest.raises(AffordanceError, match="'hand'"):
        view_of(self_filter=str(robot))


@pytest.mark.parametrize("part", ["box: [70, 210, 130]", "sphere: {radius: 0.1}, rpy: [0, 90, 0]"])
def test_a_self_filter_in_millimetres_or_degrees_is_refused(tmp_path, part):
    (tmp_path / "robot.yaml").write_text(f"volumes:\n- {{link: hand, {part}}}")
    with pytest.raises(AffordanceError, match=r"line 2: .*less than"):
        view_of(self_filter=str(tmp_path / "robot.yaml"))


def test_self_filter_mask_must_be_of_the_same_moment():
    mask = np.zeros((HEIGHT // 2, WIDTH // 2), np.uint8)
    mask[:10] = 255
    for time_s in 1.0, 1.03, 0.0:
        extra = [("mask", image(~mask, "mono8", 0.5)), ("mask", image(mask, "mono8", time_s))]
        excluded = view_of(extra=extra, mask_topic="/robot").frame.excluded
        assert excluded[:20].all() and not excluded[20:].any()
    with pytest.raises(AffordanceError, match="no mask on /robot"):
        view_of(extra=extra[:1], mask_topic="/robot")


def test_quaternions_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    for turn in [*Rotation.random(50, random_state=0), *half_turns]:
        np.testing.assert_allclose(matrix_from_xyzw(turn.as_quat()), turn.as_matrix(), atol=1e-12)
        assert abs(turn.as_quat() @ xyzw_from_matrix(turn.as_matrix())) == pytest.approx(1)
