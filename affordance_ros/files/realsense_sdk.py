"""Recordings of the RealSense SDK and its viewer, which are ROS 1 bags with their own conventions.

Their messages are changed into what the ROS driver would have published.
"""

import re
import struct
from types import SimpleNamespace

from affordance_ros.camera.headers import Message, xyz_of, xyzw_of
from affordance_ros.geometry.rigid import invert, pose_matrix, xyzw_from_matrix

STREAM = re.compile(r"/device_\d+/sensor_\d+/([A-Za-z]+)_(\d+)/")
UNIT_TOPIC = re.compile(r"/device_\d+/sensor_\d+/option/Depth Units/value")
EXTRINSICS_TYPE = "geometry_msgs/msg/Transform"
APPENDED_UNIT = struct.Struct("<f")
PAIR_TOLERANCE_S = 0.15
"""The SDK records its sensors unsynchronised, at rates down to 5 Hz."""
MODELS = {
    "None": "plumb_bob",
    "Brown Conrady": "plumb_bob",
    "Modified Brown Conrady": "plumb_bob",
    "Inverse Brown Conrady": "plumb_bob",  # despite its name, the SDK projects with it
    "Kannala Brandt4": "equidistant",
}


def split_unit(topic: str, data: bytes) -> tuple[bytes, float]:
    """Newer SDKs append the depth unit to every image, and mark that with the frame id "1"."""
    marked = data[12:17] == b"\x01\x00\x00\x001"
    if not (marked and STREAM.match(topic) and topic.endswith("/image/data")):
        return data, 0.0
    return data[: -APPENDED_UNIT.size], APPENDED_UNIT.unpack(data[-APPENDED_UNIT.size :])[0]


def as_from_the_driver(topic: str, message: Message, depth_unit_m: float) -> Message:
    if not (stream := STREAM.match(topic)):
        return message
    frame = f"camera_{stream[1].lower()}{int(stream[2]) or ''}_optical_frame"
    if hasattr(message, "rotation"):
        return _mounting(message, frame, f"camera_reference{topic.rpartition('/')[2]}")
    if hasattr(message, "header"):
        message.header.frame_id = frame
    if hasattr(message, "distortion_model"):
        message.distortion_model = MODELS.get(message.distortion_model, message.distortion_model)
    elif hasattr(message, "encoding"):
        message.encoding = message.encoding.replace("YUYV", "yuyv")
        message.depth_unit_m = round(depth_unit_m, 9) if 0 < depth_unit_m <= 0.0101 else 0.0
    return message


def _mounting(stream_from_reference: Message, frame: str, reference: str) -> Message:
    """A TFMessage. The SDK stores the reverse of what TF does."""
    move, turn = stream_from_reference.translation, stream_from_reference.rotation
    pose = invert(pose_matrix(xyz_of(move), xyzw_of(turn)))
    move.x, move.y, move.z = pose[:3, 3]
    turn.x, turn.y, turn.z, turn.w = xyzw_from_matrix(pose[:3, :3])
    header = SimpleNamespace(frame_id=reference, stamp=SimpleNamespace(sec=0, nanosec=0))
    link = SimpleNamespace(header=header, child_frame_id=frame, transform=stream_from_reference)
    return SimpleNamespace(transforms=[link])
