"""Publishing frames as a camera's driver would."""

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from affordance_ros.camera.drivers import Topics
from affordance_ros.files.messages import geometry_message, header_message
from affordance_ros.geometry.pinhole import camera_matrix
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.ros.message_types import message_type
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics

OPTICAL_FRAME, BASE_FRAME = "camera_color_optical_frame", "base_link"


def image_message(header: Header, pixels: Array, encoding: str) -> Image:
    height, width = pixels.shape[:2]
    message = Image(
        header=header, height=height, width=width, encoding=encoding, step=pixels[0].nbytes
    )
    message.data.frombytes(pixels.tobytes())  # assigning would check every byte
    return message


def info_message(header: Header, camera: Intrinsics) -> CameraInfo:
    k = camera_matrix(camera)
    return CameraInfo(
        header=header,
        width=int(camera.width),
        height=int(camera.height),
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=(k @ np.eye(3, 4)).ravel(),
    )


def transform_message(header: Header, child: str, parent_from_child: Array) -> TransformStamped:
    xyzw = xyzw_from_matrix(parent_from_child[:3, :3])
    transform = Transform(
        translation=geometry_message("Vector3", parent_from_child[:3, 3], message_type),
        rotation=geometry_message("Quaternion", xyzw, message_type),
    )
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


class FramePublisher:
    """A frame's `fixed_from_camera`, if it has one, goes out on /tf as its pose in base_link."""

    def __init__(self, node: Node, topics: Topics, qos: QoSProfile | int = 10) -> None:
        self.color = node.create_publisher(Image, topics.color, qos)
        self.depth = node.create_publisher(Image, topics.depth, qos)
        self.info = node.create_publisher(CameraInfo, topics.info, qos)
        self.tf = node.create_publisher(message_type("tf2_msgs/TFMessage"), "/tf", 100)

    def publish(self, frame: Frame, stamp_ns: int) -> None:
        header = header_message(stamp_ns, OPTICAL_FRAME, message_type)
        if frame.fixed_from_camera is not None:
            base = Header(stamp=header.stamp, frame_id=BASE_FRAME)
            link = transform_message(base, OPTICAL_FRAME, frame.fixed_from_camera)
            self.tf.publish(self.tf.msg_type(transforms=[link]))
        if frame.depth_m is not None and frame.intrinsics is not None:
            depth_mm = np.fmax(frame.depth_m, 0) * 1000 + 0.5
            depth_mm[depth_mm > np.iinfo(np.uint16).max] = 0
            self.info.publish(info_message(header, frame.intrinsics))
            self.depth.publish(image_message(header, depth_mm.astype("<u2"), "16UC1"))
        self.color.publish(image_message(header, frame.color, "rgb8"))
