"""The nodes' topics. All but a node's main one are built only while someone listens."""

import json
import math
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from affordance_ros.camera.headers import Message
from affordance_ros.files.jsonl import result_record
from affordance_ros.files.messages import details_message, result_message, world_message
from affordance_ros.files.overlay import draw_overlay, object_color
from affordance_ros.files.overlay_labels import Color
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.geometry.voxels import occupied_points
from affordance_ros.msg import ObjectAffordanceArray, ObjectDetailsArray, World
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.frames import image_message
from affordance_ros.ros.layout import ALL, NAME, PARTS
from affordance_ros.ros.lifecycle import DELIVERY_WAIT
from affordance_ros.ros.markers import markers_message, world_markers_message
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import grasp_pose, link_pose
from affordance_ros.ros.recorder import Recorder
from affordance_ros.ros.stage_messages import PART_TOPICS, optical
from affordance_ros.types.basic import Array

Builder = Callable[[Message, Answer], Message]
"""From the joined result's message, and the answer that it was made of."""
CLOUD_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4")])
GRASP_NUMBERS = ("x", "y", "z", "qx", "qy", "qz", "qw", "score", "width", "opening")
GRASP_POINT = np.dtype([*((name, "<f4") for name in GRASP_NUMBERS), ("object_id", "<u4")])
FIELD_TYPES = {"f": PointField.FLOAT32, "u": PointField.UINT32}
RECORDED = ("details", "world")
"""With the main topic, these hold the whole result."""
MAP_PERIOD_S = 1.0
MAP_COLOR = (130, 130, 130)
MAX_MAP_POINTS = 200_000
"""Of occupied voxels. A larger map is thinned."""


class Outputs:
    def __init__(self, node: Node, job: str = ALL, separate: bool = False) -> None:
        """With `separate`, the joining node leaves the other jobs' topics to their own nodes."""
        if job in PARTS:
            (kind, self._build), views = PART_TOPICS[job], {}
        else:
            kind, self._build = ObjectAffordanceArray, lambda joined, answer: joined
            views = _views() | (PART_TOPICS if job == ALL and not separate else {})
        self.main = node.create_publisher(kind, f"{NAME}/{job if job in PARTS else 'objects'}", 1)
        self._views = {
            topic: (node.create_publisher(kind, f"{NAME}/{topic}", 1), build)
            for topic, (kind, build) in views.items()
        }
        self._map_due_s = -math.inf

    def publish(self, answer: Answer, age_s: float, recorder: Recorder | None = None) -> None:
        joined = result_message(answer.finished, answer.view.frame_id, message_type)
        joined.age_ms = 1000 * age_s
        self.main.publish(message := self._build(joined, answer))
        if recorder:
            recorder.add(self.main.topic_name, message)
        for topic, (publisher, build) in self._views.items():
            recording = recorder if topic in RECORDED else None
            if (recording or publisher.get_subscription_count()) and self._is_due(topic, answer):
                publisher.publish(message := build(joined, answer))
                if recording:
                    recording.add(publisher.topic_name, message)

    def wait_for_delivery(self) -> None:
        """A process that ends at once would take its last messages with it."""
        self.main.wait_for_all_acked(DELIVERY_WAIT)

    def _is_due(self, topic: str, answer: Answer) -> bool:
        if topic != "map" or not answer.valid:
            return True
        if due := time.monotonic() >= self._map_due_s:
            self._map_due_s = time.monotonic() + MAP_PERIOD_S
        return due


def _views() -> dict[str, tuple[Any, Builder]]:
    views: dict[str, tuple[Any, Builder]] = {
        "details": (ObjectDetailsArray, _details_message),
        "world": (World, _world_message),
        "json": (String, json_message),
        "grasp_poses": (PoseArray, grasp_poses_message),
        "link_poses": (PoseArray, link_poses_message),
        "grasp_cloud": (PointCloud2, grasp_cloud_message),
        "markers": (MarkerArray, markers_message),
        "world_markers": (MarkerArray, world_markers_message),
        "cloud": (PointCloud2, cloud_message),
        "bodies": (Image, bodies_message),
        "overlay": (Image, overlay_message),
        "map": (PointCloud2, map_message),
    }
    if find_spec("vision_msgs"):
        from affordance_ros.ros import vision

        views["detections_3d"] = vision.Detection3DArray, vision.detections_message
    return views


def _details_message(joined: Message, answer: Answer) -> ObjectDetailsArray:
    return details_message(answer.finished, joined.header, message_type)


def _world_message(joined: Message, answer: Answer) -> World:
    pose = answer.view.fixed_from_results
    return world_message(answer.finished, joined.header, pose, message_type, answer.valid)


def json_message(joined: Message, answer: Answer) -> String:
    """A line of results.jsonl."""
    result, view = answer.finished, answer.view
    record = result_record(str(result.stamp_ns), result, view.frame_id, view.fixed_from_results)
    return String(data=json.dumps(record))


def grasp_poses_message(joined: Message, answer: Answer) -> PoseArray:
    return PoseArray(header=joined.header, poses=[grasp_pose(grasp) for grasp in answer.grasps])


def link_poses_message(joined: Message, answer: Answer) -> PoseArray:
    return PoseArray(header=joined.header, poses=[link_pose(g, answer.hand) for g in answer.grasps])


def grasp_cloud_message(joined: Message, answer: Answer) -> PointCloud2:
    """A point for each grasp."""
    rows = [
        (*grasp.position, *grasp.orientation_xyzw, grasp.score, grasp.width_m, grasp.opening_m, id_)
        for id_, grasps in ((item.id, item.grasps.items) for item in answer.finished.objects)
        for grasp in grasps
    ]
    return _cloud(joined.header, GRASP_POINT, [np.array(rows, GRASP_POINT)])


def cloud_message(joined: Message, answer: Answer) -> PointCloud2:
    """The objects' points, each object in its colour on the overlay."""
    objects = answer.finished.objects
    parts = [_colored(item.segment.points, object_color(item.id)) for item in objects]
    return _cloud(joined.header, CLOUD_POINT, parts)


def map_message(joined: Message, answer: Answer) -> PointCloud2:
    """Occupied space in grey, and each object's shape from all views in its colour."""
    result, parts = answer.finished, []
    shapes = {item.id: item.shape for item in result.objects if item.shape is not None}
    if space := result.space:
        occupied, from_map = occupied_points(space), invert(space.map_from_camera)
        parts.append(_colored(occupied[:: len(occupied) // MAX_MAP_POINTS + 1], MAP_COLOR))
        shapes |= {id_: transform_points(from_map, shape) for id_, shape in space.shapes.items()}
    parts += [_colored(points, object_color(id_)) for id_, points in shapes.items()]
    return _cloud(joined.header, CLOUD_POINT, parts)


def bodies_message(joined: Message, answer: Answer) -> Image:
    """255 on people. With no fresh frame, somebody may be anywhere."""
    view, bodies = answer.view, answer.result.segmentation.bodies
    if bodies is None:
        bodies = np.full(view.frame.color.shape[:2], not answer.valid)
    elif view.undistortion:
        bodies = view.undistortion.source_mask(bodies.view(np.uint8)) > 0
    return image_message(optical(joined, answer), bodies * np.uint8(255), "mono8")


def overlay_message(joined: Message, answer: Answer) -> Image:
    overlay = draw_overlay(answer.view.frame, answer.result)
    return image_message(optical(joined, answer), overlay, "rgb8")


def _colored(xyz: Array, color: Color) -> Array:
    points = np.empty((len(xyz), 4), "<f4")
    points[:, :3] = xyz
    points.view(np.uint8)[:, 12:] = (*color[::-1], 255)
    return points


def _cloud(header: Header, point: Any, parts: Sequence[Array]) -> PointCloud2:
    message = PointCloud2(header=header, height=1, point_step=point.itemsize, is_dense=True)
    message.fields = [
        PointField(name=name, offset=offset, datatype=FIELD_TYPES[kind.kind], count=1)
        for name, (kind, offset) in point.fields.items()
    ]
    for part in parts:
        message.data.frombytes(part.tobytes())
    message.row_step, message.width = len(message.data), len(message.data) // message.point_step
    return message
