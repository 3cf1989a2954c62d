"""The ROS end of simulation/gazebo_feed.py."""

import json
from typing import IO

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from affordance_ros.camera.drivers import Topics
from affordance_ros.files.messages import header_message
from affordance_ros.ros.frames import BASE_FRAME, OPTICAL_FRAME, FramePublisher, transform_message
from affordance_ros.ros.message_types import message_type
from affordance_ros.types.basic import Array


def republish(node: Node, feed: IO[bytes], topics: Topics, base_from_optical: Array) -> None:
    """Publish the feed unchanged, with /clock and the camera's pose, until it ends."""
    camera, clock = FramePublisher(node, topics), node.create_publisher(Clock, "/clock", 1)
    for line in feed:
        record = json.loads(line)
        header = header_message(record["stamp_ns"], record["frame_id"], message_type)
        if record["topic"] == topics.info:
            base = header_message(record["stamp_ns"], BASE_FRAME, message_type)
            link = transform_message(base, OPTICAL_FRAME, base_from_optical)
            camera.tf.publish(camera.tf.msg_type(transforms=[link]))
            camera.info.publish(CameraInfo(header=header, **record["fields"]))
            clock.publish(Clock(clock=header.stamp))
        else:
            image = Image(header=header, **record["fields"])
            image.data.frombytes(feed.read(record["bytes"]))
            (camera.color if record["topic"] == topics.color else camera.depth).publish(image)
