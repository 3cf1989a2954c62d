"""Depth that is not what its frame id and size suggest: another view, lens, unit or crop."""

import json
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from camera_messages import (
    COLOR,
    DEPTH_MM,
    FOCAL,
    HEIGHT,
    OPTICAL,
    WIDTH,
    compressed,
    encoded,
    image,
    info,
    open_synchronizer,
    rays,
    tf,
    view_of,
    write_folder,
)
from test_camera_geometry import BASELINE_M, DEPTH_FRAME, cast, check_ball

from affordance_ros.camera import alignment
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files

LENS = (0.15, -0.1, 0, 0, 0)
BARREL = (-0.3, 0.08, 0, 0, 0)


def through_lens(d):
    xy = cv2.undistortPoints(rays()[..., :2].reshape(-1, 1, 2).copy(), np.eye(3), np.array(d, "f8"))
    return cast(np.dstack([xy.reshape(HEIGHT, WIDTH, 2), np.ones((HEIGHT, WIDTH))]))


def millimetres(depth_m):
    return np.rint(np.nan_to_num(depth_m) * 1000).astype(np.uint16)


def zoomed(depth_m, zoom, shift_px=0):
    height, width = depth_m.shape
    move = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom)
    move[0, 2] += shift_px
    return cv2.warpAffine(depth_m, move, (width, height), flags=cv2.INTER_NEAREST)


def through_the_synchronizer(frame, depth_m, **settings):
    camera = frame.intrinsics
    calibration = info(camera.width, camera.height, camera.fx)
    return view_of(image(depth_m, "32FC1"), image(frame.color, "rgb8"), calibration, **settings)


@pytest.mark.parametrize("packed", [False, True])
def test_a_wider_view_under_colours_frame_id_takes_its_own_calibration(packed):
    depth_mm = millimetres(cast(rays(focal=100.0)))
    depth = image(depth_mm, "16UC1")
    if packed:
        depth = compressed(bytes(12) + encoded(depth_mm), "16UC1; compressedDepth png")
    check_ball(view_of(depth, extra=[("depth_info", info(focal=100.0))]).frame)


def test_its_calibration_also_says_where_that_camera_is():
    depth = image(cast(rays(focal=100.0), BASELINE_M), "32FC1")
    extra = [
        ("depth_info", info(focal=100.0, frame=DEPTH_FRAME)),
        ("tf_static", tf(OPTICAL, DEPTH_FRAME, BASELINE_M)),
    ]
    check_ball(view_of(depth, extra=extra).frame)


@pytest.mark.parametrize("own", [info(focal=0.0), info(212, 120, 100.0)])
def test_a_calibration_that_is_not_of_this_depth_changes_nothing(own):
    check_ball(view_of(image(cast(rays()), "32FC1"), extra=[("depth_info", own)]).frame)


def test_an_aligned_image_beside_the_raw_one_does_not_take_its_calibration():
    depth, extra = image(cast(rays()), "32FC1"), [("depth_info", info(focal=100.0))]
    check_ball(view_of(depth, extra=extra, depth_topic="/cam/depth/image_aligned").frame)


def test_the_first_frame_waits_for_a_calibration_that_has_a_publisher():
    synchronizer = open_synchronizer(live=True)
    synchronizer.depth_info_expected = True
    synchronizer.add("info", info())
    synchronizer.add("color", image(COLOR, "rgb8"))
    synchronizer.add("depth", image(cast(rays(focal=100.0)), "32FC1"))
    assert synchronizer.take() is None
    synchronizer.add("depth_info", info(focal=100.0))
    check_ball(synchronizer.take().decode().frame)


def test_a_folder_states_depths_own_view(tmp_path):
    path = write_folder(tmp_path, "a", depth_mm=millimetres(cast(rays(focal=100.0))))
    camera = json.loads((path / "camera.json").read_text())
    camera["depth_camera"] = camera | {"fx": 100, "fy": 100}
    (path / "camera.json").write_text(json.dumps(camera))
    check_ball(next(open_files(path, InputConfig()).items).load().frame)


@pytest.mark.parametrize(
    ("color_topic", "color_d", "depth_d"),
    [
        ("/oak/rgb/image_raw", LENS, (0,) * 5),
        ("/camera/color/image_raw", BARREL, (0,) * 5),
        ("/camera/color/image_raw", BARREL, BARREL),
        ("/camera/color/image_rect_raw", BARREL, BARREL),
        ("/rgb/image_rect", BARREL, BARREL),
    ],
    ids=["OAK", "Orbbec", "RealSense", "D405", "rectified colour, raw depth"],
)
def test_aligned_depth_has_the_distortion_that_it_states(color_topic, color_d, depth_d):
    seen_m = through_lens((0,) * 5 if color_topic.endswith("rect") else color_d)
    frame = view_of(
        image(through_lens(depth_d), "32FC1"),
        image((seen_m < 0.8) * np.uint8(255), "mono8"),
        info(d=color_d),
        [("depth_info", info(d=depth_d))],
        color_topic=color_topic,
    ).frame
    near = check_ball(frame, atol=0.002)
    assert ((frame.color[..., 0] > 127) != near).sum() < 0.08 * near.sum()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda depth_m: zoomed(depth_m, 0.65),
        lambda depth_m: zoomed(depth_m, 1.3),
        lambda depth_m: zoomed(depth_m, 1.0, 35),
        np.fliplr,
        np.flip,
    ],
    ids=["wider", "narrower", "from beside", "mirrored", "upside down"],
)
def test_undeclared_misalignment_is_noticed(builtin, tmp_path, spoil):
    frame = builtin.frame
    depth_m = spoil(frame.depth_m)
    with pytest.raises(AffordanceError, match=r"the same edges.*align_depth"):
        through_the_synchronizer(frame, depth_m)
    assert through_the_synchronizer(frame, depth_m, assume_aligned=True).frame.depth_m is not None
    write_folder(tmp_path, "a", frame.color, millimetres(depth_m), frame.intrinsics.fx)
    with pytest.raises(AffordanceError, match=r"a\.png: .*the same edges.*depth_camera"):
        next(open_files(tmp_path, InputConfig()).items).load()


def test_aligned_depth_passes_though_colour_shows_little_or_is_a_few_pixels_off(builtin):
    frame = builtin.frame
    assert alignment.judge(frame.color, frame.depth_m) == "aligned"
    assert alignment.judge(frame.color, zoomed(frame.depth_m, 1.01, 6)) == "aligned"
    noise = np.random.default_rng(0).integers(0, 256, frame.color.shape, np.uint8)
    for color in frame.color * 0, frame.color // 32, noise:
        assert alignment.judge(color, frame.depth_m) != "misaligned"


def test_a_steady_stream_is_seldom_looked_at_and_a_new_scene_at_once(builtin, monkeypatch):
    looks, judge = [], alignment.judge
    monkeypatch.setattr(alignment, "judge", lambda *images: looks.append(1) or judge(*images))
    check, frame = alignment.AlignmentCheck("mend it"), builtin.frame
    for _ in range(100):
        check(frame.color, frame.depth_m)
    assert len(looks) == 1
    with pytest.raises(AffordanceError, match="mend it"):
        check(frame.color, zoomed(frame.depth_m, 0.65))
    check(frame.color, frame.depth_m)


def test_a_camera_that_was_never_aligned_stays_refused_in_the_dark(builtin):
    check, frame = alignment.AlignmentCheck(""), builtin.frame
    for color in frame.color, frame.color * 0:
        with pytest.raises(AffordanceError):
            check(color, zoomed(frame.depth_m, 0.65))


@pytest.mark.parametrize("packed", [False, True])
def test_depth_in_tenths_of_a_millimetre(packed):
    depth = image(DEPTH_MM * 10, "16UC1")
    if packed:
        depth = compressed(bytes(12) + encoded(DEPTH_MM * 10), "16UC1; compressedDepth png")
    clean_m = view_of().frame.depth_m
    np.testing.assert_array_equal(view_of(depth, depth_unit_m=0.0001).frame.depth_m, clean_m)
    floats = view_of(image(clean_m, "32FC1"), depth_unit_m=0.0001)
    np.testing.assert_array_equal(floats.frame.depth_m, clean_m)


@pytest.mark.parametrize("d", [(), BARREL])
@pytest.mark.parametrize(
    ("left", "top", "width", "height", "by_roi"),
    [(64, 0, 96, 120, False), (64, 0, 96, 120, True), (90, 62, 70, 58, True)],
)
def test_cropped_images(left, top, width, height, by_roi, d):
    window = np.s_[top : top + height, left : left + width]
    camera = info(d=d)
    if by_roi:
        camera.roi = replace(camera.roi, x_offset=left, y_offset=top, width=width, height=height)
    else:
        camera.width, camera.height, camera.k[2] = width, height, camera.k[2] - left
    depth = image(through_lens(d or (0,) * 5)[window], "32FC1")
    check_ball(view_of(depth, image(COLOR[window], "rgb8"), camera).frame, atol=0.002)


def test_a_corner_that_looks_like_another_resolution_can_be_declared(tmp_path):
    path = write_folder(tmp_path, "a", COLOR[:72, :96], DEPTH_MM[:72, :96]) / "camera.json"
    camera = {"width": 96, "height": 72, "fx": FOCAL, "fy": FOCAL, "cx": 79.5, "cy": 59.5}
    path.write_text(json.dumps(camera))
    with pytest.raises(AffordanceError, match="declare a crop"):
        open_files(tmp_path, InputConfig())
    path.write_text(json.dumps(camera | {"cropped": True}))
    assert asdict(next(open_files(tmp_path, InputConfig()).items).load().frame.intrinsics) == camera


def test_the_robot_is_told_apart_from_what_is_outside_the_workspace():
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[:10] = 1
    extra = [("mask", image(mask, "mono8"))]
    frame = view_of(extra=extra, mask_topic="/robot", workspace="-9 -9 0 9 9 1.0005").frame
    assert np.array_equal(frame.robot, mask)
    assert np.array_equal(frame.excluded, mask | (DEPTH_MM > 1000))
