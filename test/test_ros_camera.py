"""The camera's subscriptions over real DDS, with no pipeline behind them."""

import time
from dataclasses import replace

import numpy as np
import pytest
import ros_rig as rig

# isort: split
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.settings import InputConfig
from affordance_ros.files.messages import header_message
from affordance_ros.ros.camera import Camera
from affordance_ros.ros.frames import OPTICAL_FRAME, FramePublisher, transform_message
from affordance_ros.ros.message_types import message_type
from affordance_ros.types.frame import Frame, Intrinsics

INTRINSICS = Intrinsics(64, 48, 60, 60, 31.5, 23.5)
FRAME = Frame(np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.float32), INTRINSICS)
TOPICS = topics_for(InputConfig())
PATIENCE_S = 30


@pytest.fixture
def observer():
    with rig.Watcher("") as watcher:
        yield watcher


def listen(observer, **settings):
    camera = Camera(observer.node, InputConfig(**settings), "auto")
    observer.callback(camera.close)
    return camera


def capture_when(camera, publisher, condition=lambda _: True):
    def send():
        publisher.publish(FRAME, time.time_ns())
        return (taken := camera.newest(0.1)) and condition(taken[0]) and taken[0]

    return rig.until(send, PATIENCE_S, camera.diagnose)


def test_the_d405s_colour_is_found_under_its_older_name(observer):
    topics = replace(TOPICS, color="/camera/camera/color/image_rect_raw")
    capture = capture_when(listen(observer), FramePublisher(observer.node, topics))
    assert capture.decode().frame.intrinsics == INTRINSICS


def test_depth_on_another_topic_is_named(observer):
    camera = listen(observer)
    observer.node.create_publisher(Image, "/camera/camera/depth/image_rect_raw", 1)
    rig.until(lambda: "name them: /camera/camera/depth/image_rect" in camera.diagnose(), PATIENCE_S)


def test_a_leftover_static_publisher_is_named_until_it_is_stopped(observer):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    mounts = []
    for height_m in 1.0, 2.0:
        mount = observer.node.create_publisher(
            message_type("tf2_msgs/TFMessage"), "/tf_static", latched
        )
        pose = np.eye(4)
        pose[2, 3] = height_m
        header = header_message(time.time_ns(), "rig", message_type)
        mount.publish(mount.msg_type(transforms=[transform_message(header, OPTICAL_FRAME, pose)]))
        mounts.append(mount)
    camera, publisher = listen(observer, target_frame="rig"), FramePublisher(observer.node, TOPICS)
    capture_when(camera, publisher, lambda capture: "TF contradicts itself" in capture.problem)
    observer.node.destroy_publisher(mounts[1])
    capture = capture_when(camera, publisher, lambda capture: not capture.problem)
    assert capture.decode().target_from_camera[2, 3] == 1.0
