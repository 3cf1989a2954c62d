"""Recordings of the RealSense SDK, and topics that look like depth."""

import logging
import struct
from contextlib import ExitStack

import numpy as np
import pytest
from camera_messages import (
    COLOR,
    DEPTH_MM,
    STORE,
    cloud,
    compressed,
    image,
    info,
    make,
    rays,
    tf,
)
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation
from test_camera_geometry import cast, check_ball
from test_files_bags import DEPTH, RGB, discovered

from affordance_ros.camera.settings import InputConfig
from affordance_ros.files.inputs import open_input

DEPTH_0, COLOR_0 = "/device_0/sensor_0/Depth_0/", "/device_0/sensor_1/Color_0/"
DEPTH_CAMERA_AT, TURN = (0.015, 0.0, 0.0), Rotation.from_euler("y", 2, degrees=True)


def write_sdk_bag(path, unit_m, appends_unit):
    """A D435 at 6 Hz, with the topics and the quirks of the SDK's writer."""
    directions = TURN.apply(rays(focal=100.0).reshape(-1, 3)).reshape(rays().shape)
    depth_m = cast(directions / directions[..., 2:], DEPTH_CAMERA_AT) / directions[..., 2]
    frame, stated = ("1", 0.001) if appends_unit else ("0", unit_m)
    color_from_depth = tf("", "", DEPTH_CAMERA_AT, TURN.as_quat()).transforms[0].transform
    steps = np.rint(depth_m / unit_m).astype(np.uint16)
    messages = [
        (DEPTH_0 + "info/camera_info", info(focal=100.0, frame="", model="Brown Conrady")),
        (COLOR_0 + "info/camera_info", info(frame="", d=[1e-4], model="Inverse Brown Conrady")),
        ("/device_0/sensor_0/option/Depth Units/value", make("std_msgs/Float32", data=stated)),
        (DEPTH_0 + "image/data", image(steps, "mono16", 360.8, frame)),
        (DEPTH_0 + "tf/0", tf("", "").transforms[0].transform),
        ("/device_0/sensor_0/Infrared_1/image/data", image(DEPTH_MM, "16UC1", 360.8, frame)),
        (COLOR_0 + "image/data", image(COLOR, "rgb8", 360.7, frame)),
        (COLOR_0 + "tf/0", color_from_depth),
    ]
    store = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(path) as writer:
        for topic, message in messages:
            name = message.__msgtype__
            data = bytes(STORE.cdr_to_ros1(STORE.serialize_cdr(message, name), name))
            if appends_unit and topic.endswith("image/data"):
                data += struct.pack("<f", unit_m * topic.startswith(DEPTH_0))
            writer.write(writer.add_connection(topic, name, typestore=store), 1, data)
    return path


@pytest.mark.parametrize("appends_unit", [False, True])
@pytest.mark.parametrize("unit_m", [0.001, 0.0001])
def test_a_recording_of_the_realsense_sdk_needs_no_options(tmp_path, unit_m, appends_unit):
    path = write_sdk_bag(tmp_path / "viewer.bag", unit_m, appends_unit)
    with ExitStack() as stack:
        [view] = (item.load() for item in open_input(path, InputConfig(), stack).items)
    check_ball(view.frame)
    assert view.frame_id == "camera_color_optical_frame"


@pytest.mark.parametrize(
    ("topic", "message", "why"),
    [
        ("/cam/range", image(DEPTH_MM, "mono16"), "mono16, but its name does not suggest depth"),
        ("/cam/ir/image", DEPTH, "16UC1, but its name does not suggest depth"),
        ("/cam/Depth/colorized", RGB, "a picture and no measurement"),
        ("/cam/depth/image/zstd", compressed(b"", "zstd"), "zstd transport"),
        ("/cam/points", cloud(rays().reshape(1, -1, 3)), "not organised"),
        ("/lidar/points", cloud(rays(), frame="lidar"), "another sensor's"),
    ],
)
def test_likely_depth_that_is_passed_over_is_named(tmp_path, caplog, topic, message, why):
    found = discovered(tmp_path, {"/cam/color/image_raw": RGB, topic: message, "/c": info()})
    assert "depth" not in found
    assert any(f"passed over {topic}: " in line and why in line for line in caplog.messages)


def test_depth_that_loses_to_other_depth_is_named(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    raw = image(DEPTH_MM, "mono16", frame="depth")
    discovered(tmp_path, {"/rgb": RGB, "/Depth": raw, "/registered": DEPTH, "/c": info()})
    assert "passed over /Depth: /registered is used instead" in caplog.messages


def test_the_d405s_colour_under_its_older_name(tmp_path):
    messages = {"/d405/color/image_rect_raw": RGB, "/d405/depth": DEPTH, "/c": info()}
    assert discovered(tmp_path, messages, camera="realsense")["color"] == next(iter(messages))
