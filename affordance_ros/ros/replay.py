"""Playing recordings as a live camera, where there is no driver and no `ros2 bag play`."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosbags.rosbag2 import Reader, ReaderError
from rosgraph_msgs.msg import Clock

from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.frames import FramePublisher
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.subscriptions import TYPES
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame

DISCOVERY_S = 1.0
"""Time for subscribers to find new publishers, so that they miss no first message."""


def play_frames(node: Node, frames: Iterable[Callable[[], Frame]], rate_hz: float) -> None:
    """On a RealSense's topics, stamped now."""
    camera = FramePublisher(node, topics_for(InputConfig()))
    node.get_logger().info(f"publishing {camera.color.topic_name} and its depth at {rate_hz:g} Hz")
    due_s = time.monotonic() + DISCOVERY_S
    for load in frames:
        frame = load()
        time.sleep(max(due_s - time.monotonic(), 0))
        camera.publish(frame, time.time_ns())
        due_s = max(due_s + 1 / rate_hz, time.monotonic())


def play_bag(node: Node, path: Path, loop: bool) -> None:
    """A ROS 2 bag's images, calibration and TF as they were recorded, with /clock."""
    try:
        with Reader(path) as bag:
            _play(node, bag, loop)
    except ReaderError as error:
        raise AffordanceError(f"{path} cannot be played as a ROS 2 bag: {error}") from None


def _play(node: Node, bag: Reader, loop: bool) -> None:
    kinds = {kind for group in TYPES.values() for kind in group}
    played = [c for c in bag.connections if c.msgtype in kinds and "affordance/" not in c.topic]
    if not played:
        raise AffordanceError("the bag has no camera topics; record colour, depth and camera_info")
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publishers = {
        connection.id: node.create_publisher(
            message_type(connection.msgtype),
            connection.topic,
            latched if connection.topic.endswith(("tf_static", "camera_info")) else 10,
        )
        for connection in played
    }
    clock, tick = node.create_publisher(Clock, "/clock", 1), Clock()
    node.get_logger().info(f"publishing /clock, {', '.join(c.topic for c in played)}")
    time.sleep(DISCOVERY_S)
    while True:
        offset_s = time.monotonic() - bag.start_time / SECOND_NS
        for connection, time_ns, data in bag.messages(played):
            time.sleep(max(offset_s + time_ns / SECOND_NS - time.monotonic(), 0))
            tick.clock.sec, tick.clock.nanosec = divmod(time_ns, SECOND_NS)
            clock.publish(tick)
            publishers[connection.id].publish(bytes(data))
        if not loop:
            return
