"""The pipeline node's topics. All but the joined result are built only while someone listens."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from affordance_ros.io.headers import Message
from affordance_ros.io.messages import result_message
from affordance_ros.io.overlay import object_color
from affordance_ros.msg import ObjectAffordanceArray
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.frames import image_message
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.markers import markers_message
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import grasp_pose, link_pose

Builder = Callable[[Header, Answer | None], Message]
"""Makes a topic's message; an empty one for no answer."""
CLOUD_POINT = np.dtype([("xyz", "<f4", 3), ("bgra", "u1", 4)])


class Outputs:
    def __init__(self, node: Node) -> None:
        self.objects = node.create_publisher(ObjectAffordanceArray, f"{NAME}/objects", 1)
        self._overlay = node.create_publisher(Image, f"{NAME}/overlay", 1)
        views: dict[str, tuple[Any, Builder]] = {
            "grasp_poses": (PoseArray, grasp_poses_message),
            "link_poses": (PoseArray, link_poses_message),
            "markers": (MarkerArray, markers_message),
            "cloud": (PointCloud2, cloud_message),
        }
        if find_spec("vision_msgs"):
            from affordance_ros.ros import vision

            views["detections_3d"] = vision.Detection3DArray, vision.detections_message
        self._views = [
            (node.create_publisher(kind, f"{NAME}/{topic}", 1), build)
            for topic, (kind, build) in views.items()
        ]
        self._scene = None
        if find_spec("moveit_msgs"):
            from affordance_ros.ros.moveit import CollisionObjects

            self._scene = CollisionObjects(node)
        self._shown: Header | None = None

    def publish(self, answer: Answer, age_s: float) -> ObjectAffordanceArray:
        message = result_message(answer.finished, answer.view.frame_id, message_type)
        message.age_ms = 1000 * age_s
        self.objects.publish(message)
        self._show(message.header, answer)
        self._shown = message.header
        if self._scene:
            self._scene.publish(message.header, answer.finished)
        if self._overlay.get_subscription_count():
            optical = Header(stamp=message.header.stamp, frame_id=answer.view.camera_frame)
            self._overlay.publish(
                image_message(optical, answer.view.overlay(answer.result), "rgb8")
            )
        return message

    def clear(self) -> None:
        """Take back the poses and the drawings, once: the frame that they came from is too old."""
        if self._shown:
            self._show(self._shown, None)
            self._shown = None

    def _show(self, header: Header, answer: Answer | None) -> None:
        for publisher, build in self._views:
            if publisher.get_subscription_count():
                publisher.publish(build(header, answer))


def grasp_poses_message(header: Header, answer: Answer | None) -> PoseArray:
    poses = [grasp_pose(grasp) for grasp in answer.grasps] if answer else []
    return PoseArray(header=header, poses=poses)


def link_poses_message(header: Header, answer: Answer | None) -> PoseArray:
    poses = [link_pose(grasp, answer.hand) for grasp in answer.grasps] if answer else []
    return PoseArray(header=header, poses=poses)


def cloud_message(header: Header, answer: Answer | None) -> PointCloud2:
    """The objects' points, each object in its colour on the overlay."""
    message = PointCloud2(header=header, height=1, point_step=CLOUD_POINT.itemsize, is_dense=True)
    message.fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(("x", "y", "z", "rgb"))
    ]
    for item in answer.finished.objects if answer else ():
        points = np.empty(len(item.segment.points), CLOUD_POINT)
        points["xyz"], points["bgra"] = item.segment.points, (*object_color(item.id)[::-1], 255)
        message.data.frombytes(points.tobytes())
    message.row_step, message.width = len(message.data), len(message.data) // message.point_step
    return message
