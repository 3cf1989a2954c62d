"""Pairing, TF and time."""

import re
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from camera_messages import (
    BODY_FROM_OPTICAL_XYZW,
    COLOR,
    DEPTH_MM,
    OPTICAL,
    cloud,
    compressed,
    encoded,
    header,
    image,
    info,
    mug,
    open_synchronizer,
    rays,
    result_with,
    send_pair,
    tf,
    view_of,
)
from scipy.spatial.transform import Rotation, Slerp

from affordance_ros.camera.drivers import PRESETS, Topics, topics_for
from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.errors import AffordanceError

MOUNT = tf("base_link", OPTICAL, (0.1, 0, 1.2), BODY_FROM_OPTICAL_XYZW)
TINY = np.zeros((8, 8), np.uint16)


def calibrated_synchronizer(**settings):
    synchronizer = open_synchronizer(**settings)
    synchronizer.add("info", info())
    return synchronizer


def play(synchronizer, color_s, depth_s, depth_delay_s=0.0):
    events = [(t, "color", t) for t in color_s] + [(t + depth_delay_s, "depth", t) for t in depth_s]
    for _, stream, time_s in sorted(events):
        synchronizer.add(stream, replace(image(TINY, "mono16", time_s), width=160))


def test_presets():
    assert topics_for(InputConfig(camera="zed", compressed=True)) == Topics(
        "/zed/zed_node/rgb/color/rect/image/compressed",
        "/zed/zed_node/depth/depth_registered/compressedDepth",
        "/zed/zed_node/rgb/color/rect/camera_info",
        "/zed/zed_node/depth/camera_info",
    )
    assert topics_for(InputConfig(camera="gazebo")) == Topics(
        "/rgbd_camera/image", "/rgbd_camera/depth_image", "/rgbd_camera/camera_info"
    )
    assert topics_for(InputConfig()).depth == "/camera/camera/aligned_depth_to_color/image_raw"
    assert topics_for(InputConfig(color_topic="rgb", depth_topic="none")) == Topics("rgb")
    assert len({topics_for(InputConfig(camera=name)) for name in PRESETS}) == 6


@pytest.mark.parametrize("rate_hz", [5, 30, 90])
@pytest.mark.parametrize("delay_s", [-0.1, 0.0, 0.1])
@pytest.mark.parametrize("offset_s", [-0.004, 0.0, 0.004])
def test_every_image_pairs_with_its_nearest(rate_hz, delay_s, offset_s):
    synchronizer, times_s = calibrated_synchronizer(), 5 + np.arange(40) / rate_hz
    play(synchronizer, times_s, np.delete(times_s, [7, 20, 21]) + offset_s, delay_s)
    synchronizer.end()
    gaps_ns = [stamp_of(one.depth) - one.stamp_ns for one in iter(synchronizer.take, None)]
    np.testing.assert_allclose(gaps_ns, [offset_s * 1e9] * 37, atol=2)
    assert synchronizer.counts()["unpaired"] == 3


def test_slow_unsynchronised_streams_pair_but_images_a_frame_apart_do_not():
    synchronizer, times_s = calibrated_synchronizer(), 1 + np.arange(10) / 15
    play(synchronizer, times_s, times_s + 0.03)
    assert synchronizer.counts()["paired"] == 10
    synchronizer, times_s = calibrated_synchronizer(), 1 + np.arange(10) / 30
    play(synchronizer, np.delete(times_s, 5), np.delete(times_s, [0, 6]))
    assert [stamp_of(one.depth) - one.stamp_ns for one in iter(synchronizer.take, None)] == [0] * 7


def test_a_pair_leaves_at_once_though_camera_info_is_stamped_zero():
    synchronizer = calibrated_synchronizer()
    for time_s in 1 + np.arange(3) / 30:
        play(synchronizer, [time_s], [time_s + 0.012])
        assert synchronizer.take().stamp_ns == round(time_s * 1e9)


def test_live_keeps_only_the_newest_and_decodes_nothing_early():
    synchronizer = calibrated_synchronizer(live=True)
    play(synchronizer, [1.0, 1.1, 1.2], [1.0, 1.1, 1.2])  # none of these could be decoded
    send_pair(synchronizer, 1.3)
    assert synchronizer.take().decode().frame.stamp_ns == 1_300_000_000
    assert synchronizer.take() is None
    assert synchronizer.counts()["dropped"] == 3


@pytest.mark.parametrize(
    ("color_s", "depth_s", "words"),
    [
        ([], [], "no colour image has come"),
        ([1, 2, 3], [], r"align_depth.enable:=true.*3 on /camera/camera/color/image_raw, 0 on"),
        ([1, 2, 3, 4], [1.09, 2.06, 3.09], "at least 60 ms apart.*pair_tolerance_s"),
        ([1, 2, 3], [1e9, 1e9 + 1, 1e9 + 2], "use_sim_time"),
        ([1, 2], [1, 2], "the camera has stopped"),
        ([1, 2, 3, 4, 5], [1], "aligned_depth_to_color/image_raw has stopped"),
    ],
)
def test_diagnosis(color_s, depth_s, words):
    synchronizer = calibrated_synchronizer(live=True)
    play(synchronizer, color_s, depth_s)
    assert re.search(words, synchronizer.diagnose())


def test_late_calibration_is_waited_for():
    synchronizer = open_synchronizer()
    send_pair(synchronizer, 1.0)
    assert synchronizer.take() is None
    assert "no CameraInfo has come on /camera/camera/color/camera_info" in synchronizer.diagnose()
    synchronizer.add("info", info())
    assert synchronizer.take().decode().frame.intrinsics.width == 160
    synchronizer.add("color", image(COLOR[::2, ::2], "rgb8", 1.1))
    synchronizer.add("depth", image(DEPTH_MM[::2, ::2], "16UC1", 1.1))
    synchronizer.add("info", info(80, 60, 75.0))
    assert synchronizer.take().decode().frame.intrinsics.width == 80


def test_a_looping_bag_restarts_even_if_that_frame_is_dropped():
    synchronizer = calibrated_synchronizer(live=True, target_frame="odom")
    synchronizer.add("tf_static", MOUNT)
    for lap in range(3):
        for step, time_s in enumerate(10 + np.arange(30) / 10):
            send_pair(synchronizer, time_s)
            synchronizer.add("tf", tf("odom", "base_link", (lap, 0, 0), time_s=time_s))
            if step:
                capture = synchronizer.take()
                assert capture.restarted == (lap > 0 and step == 1)
                assert capture.decode().target_from_camera[0, 3] == pytest.approx(lap + 0.1)
        synchronizer.add("depth", image(DEPTH_MM, "16UC1", 13.0))
    assert synchronizer.counts()["jumps"] == 2
    assert synchronizer.counts()["paired"] == 90


def test_transforms_are_taken_at_the_images_stamp_after_a_bounded_wait():
    synchronizer = calibrated_synchronizer(target_frame="odom")
    synchronizer.add("tf_static", MOUNT)
    synchronizer.add("tf", tf("odom", "base_link", (0, 0, 0), time_s=0.9))
    send_pair(synchronizer, 1.0)
    assert synchronizer.take() is None
    synchronizer.add("tf", tf("odom", "base_link", (4, 0, 0), time_s=1.3))
    view = synchronizer.take().decode()
    np.testing.assert_allclose(view.target_from_camera[:3, 3], (1.1, 0, 1.2))
    np.testing.assert_allclose(view.frame.up, (0, -1, 0), atol=1e-9)
    assert view.frame_id == "odom"
    send_pair(synchronizer, 1.4)
    send_pair(synchronizer, 2.0)
    with pytest.raises(AffordanceError, match="'odom' to 'base_link' lags"):
        synchronizer.take().decode()


def test_a_waiting_frame_is_not_looked_up_again_for_tf_that_is_older_than_it(monkeypatch):
    synchronizer = calibrated_synchronizer(target_frame="odom")
    synchronizer.add("tf_static", MOUNT)
    synchronizer.add("tf", tf("odom", "base_link", time_s=0.8))
    send_pair(synchronizer, 1.0)
    lookup = Mock(wraps=synchronizer.transforms.lookup)
    monkeypatch.setattr(synchronizer.transforms, "lookup", lookup)
    for time_s in np.arange(0.801, 0.9995, 0.001):
        synchronizer.add("tf", tf("odom", "base_link", time_s=time_s))
    assert not lookup.called and synchronizer.take() is None
    synchronizer.add("tf", tf("odom", "base_link", (2, 0, 0), time_s=1.0))
    assert synchronizer.take().from_camera["odom"][0, 3] == pytest.approx(2.1)


def test_a_frame_that_can_never_be_placed_holds_up_no_other():
    synchronizer = calibrated_synchronizer(live=True, target_frame="odom")
    send_pair(synchronizer, 1.0)
    synchronizer.add("tf", tf("odom", OPTICAL, xyzw=BODY_FROM_OPTICAL_XYZW, time_s=1.1))
    send_pair(synchronizer, 1.1)
    assert synchronizer.take().decode().frame.stamp_ns == 1_100_000_000


def test_mixed_clocks_are_named_and_stop_only_what_needs_tf():
    extra = [("tf_static", MOUNT), ("tf", tf("odom", "base_link", time_s=1.7e9))]
    with pytest.raises(AffordanceError, match="use_sim_time"):
        view_of(extra=extra, target_frame="odom")
    assert "use_sim_time" in view_of(extra=extra).warnings[0]


def test_gravity_comes_only_from_frames_known_to_be_level():
    own_tree = [("tf_static", tf("camera_link", OPTICAL, xyzw=BODY_FROM_OPTICAL_XYZW))]
    assert view_of(extra=own_tree).frame.up is None
    tilt = Rotation.from_euler("y", 30, degrees=True).as_quat()
    mounted = [*own_tree, ("tf_static", tf("/r2/base_link", "camera_link", xyzw=tilt))]
    np.testing.assert_allclose(view_of(extra=mounted).frame.up, (0, -(0.75**0.5), -0.5), atol=1e-9)
    assert view_of(extra=mounted, fixed_frame="none").frame.up is None
    with pytest.raises(AffordanceError, match=r"does not join .* to 'odom'.*camera_link"):
        view_of(extra=mounted, fixed_frame="odom")


def test_gazebos_body_frame_is_caught_and_can_be_overridden():
    depth, color = image(DEPTH_MM, "16UC1", frame="sensor"), image(COLOR, "rgb8", frame="sensor")
    extra = [("tf_static", tf("base_link", "sensor")), ("tf_static", MOUNT)]
    with pytest.raises(AffordanceError, match="'sensor' is no optical frame"):
        view_of(depth, color, extra=extra, target_frame="base_link")
    assert view_of(depth, color, extra=extra, camera_frame=OPTICAL).frame_id == OPTICAL


def test_a_stand_in_identity_transform_is_not_taken_for_gravity():
    extra = [("tf_static", tf("map", OPTICAL))]
    view = view_of(extra=extra, target_frame="map")
    assert view.frame.up is None and "supporting surface" in view.warnings[0]
    assert view_of(extra=extra, fixed_frame="map").frame.up == (0, 0, 1)


def test_lookup_across_a_tree_agrees_with_scipy():
    turns, buffer = Rotation.random(3, random_state=1), TransformBuffer()
    buffer.add(tf("root", "arm", (0, 2, 0), -turns[1].as_quat(), time_s=1.4), False)
    buffer.add(tf("root", "arm", (0, 0, 0), turns[0].as_quat(), time_s=1.0), False)
    buffer.add(tf("root", "arm", (np.nan, 0, 0), time_s=1.1), False)
    buffer.add(tf("root", "arm", xyzw=(0, 0, 0, 0), time_s=1.1), False)
    buffer.add(tf("root", "head", (0, 0, 1), turns[2].as_quat()), True)
    point = np.array([0.3, -0.2, 0.9])
    in_root = Slerp([1.0, 1.4], turns[:2])(1.1).apply(point) + np.array([0, 0.5, 0])
    found = buffer.lookup("head", "arm", 1_100_000_000) @ [*point, 1]
    np.testing.assert_allclose(found[:3], turns[2].inv().apply(in_root - (0, 0, 1)))
    buffer.add(tf("head", "root"), True)
    with pytest.raises(AffordanceError, match="does not join"):
        buffer.lookup("elsewhere", "arm", 1_100_000_000)


def test_every_length_and_direction_moves_into_the_target_frame():
    turn, shift = Rotation.from_rotvec([1.0, 0.2, -0.4]), np.array([1.0, 2.0, 3.0])
    view = view_of(
        extra=[("tf_static", tf("arm", OPTICAL, shift, turn.as_quat()))], target_frame="arm"
    )
    before = mug()
    result = view.finish(result_with(before, mug(2, position=None)))
    after = result.objects[0]
    grasp, bounds, support = after.grasps.items[0], after.grasps.bounds, after.segment.support
    for point in after.position, grasp.position, bounds.center, after.segment.points[0]:
        np.testing.assert_allclose(point, turn.apply(before.position) + shift, atol=1e-6)
    for direction in result.up, after.orientation.up, support.normal:
        np.testing.assert_allclose(direction, turn.apply((0, -1, 0)))
    expected = turn * Rotation.from_quat(before.orientation.orientation_xyzw)
    for posed in grasp, bounds, after.orientation:
        assert (Rotation.from_quat(posed.orientation_xyzw) * expected.inv()).magnitude() < 1e-9
    assert np.dot(support.normal, after.position) + support.offset_m == pytest.approx(0.05)
    assert after.box == before.box and result.objects[1].position is None


def test_a_thousand_malformed_messages_raise_only_our_error():
    random = np.random.default_rng(0)
    synchronizer = calibrated_synchronizer(live=True, workspace="-1 -1 0 1 1 1", tf_wait_s=0.0)
    packed = compressed(bytes(12) + encoded(DEPTH_MM), "32FC1; compressedDepth")
    good = {
        "color": [image(COLOR, "rgb8"), compressed(encoded(COLOR), "png")],
        "depth": [image(DEPTH_MM, "16UC1"), packed, cloud(rays())],
        "info": [info(), info(d=(0.1, 0, 0, 0, 0))],
    }

    def pick(options):
        return options[random.integers(len(options))]

    def spoil(value):
        if isinstance(value, str):
            return pick(
                ["", "yuyv", "bayer_rggb8", "64FC1", "equidistant", "; compressedDepth rvl"]
            )
        if isinstance(value, int):
            return pick([0, 1, 7, value + 1, value // 2, 2**32 - 1])
        if value.dtype == np.uint8:
            return pick([value[: random.integers(20)], random.permutation(value)])
        return np.where(random.random(value.size) < 0.3, pick([np.nan, np.inf, 0, -1e300]), value)

    outcomes = set()
    for step in range(1000):
        messages = {stream: pick(options) for stream, options in good.items()}
        stream = pick(list(good))
        fields = vars(messages[stream])
        name = pick([key for key, v in fields.items() if isinstance(v, str | int | np.ndarray)])
        if not name.startswith("_"):
            messages[stream] = replace(messages[stream], **{name: spoil(fields[name])})
        for stream in "info", "color", "depth":
            synchronizer.add(stream, replace(messages[stream], header=header(step, OPTICAL)))
        try:
            assert not np.isinf(synchronizer.take().decode().frame.depth_m).any()
            outcomes.add("decoded")
        except AffordanceError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"decoded", "refused"}
