"""Reading a message's header and vectors, whichever library made the message."""

from typing import Any, TypeAlias

from affordance_ros.types.basic import SECOND_NS, QuaternionXyzw, Vector

Message: TypeAlias = Any
"""An rclpy or rosbags message. Both have the fields of the .msg file and share no base class."""


def stamp_of(message: Message) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND_NS + int(stamp.nanosec)


def frame_name(text: str) -> str:
    """ROS 1 allowed a leading slash, which tf2 drops."""
    return text.strip().lstrip("/")


def frame_of(message: Message) -> str:
    return frame_name(message.header.frame_id)


def xyz_of(message: Message) -> Vector:
    """For a Point or a Vector3."""
    return message.x, message.y, message.z


def xyzw_of(quaternion: Message) -> QuaternionXyzw:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w
