"""Subscribing to each topic with the type and the QoS that its publishers have."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from affordance_ros.camera.drivers import other_name
from affordance_ros.camera.headers import Message
from affordance_ros.ros.message_types import message_type

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO, TF = ("sensor_msgs/msg/CameraInfo",), ("tf2_msgs/msg/TFMessage",)
TYPES = {
    "color": IMAGES,
    "depth": (*IMAGES, "sensor_msgs/msg/PointCloud2"),
    "mask": IMAGES,
    "instances": (*IMAGES, "affordance_ros/msg/InstanceMasks"),
    "info": INFO,
    "depth_info": INFO,
    "tf": TF,
    "tf_static": TF,
}


@dataclass(frozen=True)
class Match:
    topic: str
    type_name: str
    reliable: bool
    latched: bool

    def __str__(self) -> str:
        quality = "reliable" if self.reliable else "best effort"
        return f"{self.type_name}, {quality}{', transient local' * self.latched}"


class Subscriptions:
    """Call `refresh` now and then, on the node's own thread: publishers come, go and change."""

    def __init__(
        self,
        node: Node,
        topics: dict[str, str],
        reliability: str,
        on_message: Callable[[str, Message], None],
        on_static_lost: Callable[[], None],
    ) -> None:
        """`on_static_lost` is called when a publisher leaves /tf_static, before the rest repeat."""
        self._on_static_lost = on_static_lost
        self._static_publishers: set[bytes] = set()
        self._node, self._topics, self._on_message = node, topics, on_message
        self._reliability = reliability
        self._open: dict[str, tuple[Match, Any]] = {}
        self.problems: dict[str, str] = {}
        """For each stream whose publishers cannot be heard, why."""

    def refresh(self) -> None:
        problems = {}
        for stream, topic in self._topics.items():
            publishers = self._node.get_publishers_info_by_topic(topic)
            if stream == "color" and not publishers and (other := other_name(topic)):
                topic, publishers = other, self._node.get_publishers_info_by_topic(other)
            if stream == "tf_static":
                self._follow_static(publishers)
            usable = [info for info in publishers if info.topic_type in TYPES[stream]]
            if usable and not find_spec(package := usable[0].topic_type.partition("/")[0]):
                problems[stream] = f"{topic} cannot be read without {package}; install it"
            elif usable:
                offered = self._match(stream, topic, usable, "auto")
                match = self._match(stream, topic, usable, self._reliability)
                self._subscribe(stream, match)
                if match.reliable and not offered.reliable:
                    problems[stream] = f"{topic} is best effort; set reliability to auto"
            elif publishers:
                problems[stream] = (
                    f"{topic} is a {publishers[0].topic_type}; use a {' or '.join(TYPES[stream])}"
                )
        self.problems = problems

    @property
    def best_effort(self) -> bool:
        return not all(match.reliable for match, _ in list(self._open.values()))

    def hears(self, stream: str) -> bool:
        return stream in self._open

    def _follow_static(self, publishers: list[Any]) -> None:
        """TF cannot withdraw a static transform, so subscribe anew when a publisher leaves."""
        before = self._static_publishers
        self._static_publishers = {bytes(info.endpoint_gid) for info in publishers}
        if before - self._static_publishers and self.hears("tf_static"):
            self._node.destroy_subscription(self._open.pop("tf_static")[1])
            self._on_static_lost()

    def _match(self, stream: str, topic: str, publishers: list[Any], reliability: str) -> Match:
        """The strongest QoS that all publishers offer, since best effort loses an image with any
        one of its packets."""
        offers = [info.qos_profile for info in publishers]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        if reliability != "auto" and TYPES[stream] != TF:
            reliable = reliability == "reliable"
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        if stream == "tf_static":  # as tf2 subscribes, so that one odd publisher hides no others
            reliable = latched = True
        # A latched calibration or mask still holds, but a latched image is stale.
        return Match(
            topic,
            publishers[0].topic_type,
            reliable,
            latched and stream not in ("color", "depth", "instances"),
        )

    def _subscribe(self, stream: str, match: Match) -> None:
        if stream in self._open:
            if self._open[stream][0] == match:
                return
            self._node.destroy_subscription(self._open.pop(stream)[1])
        qos = QoSProfile(
            depth=100 if TYPES[stream] == TF else 5,  # room to wait for a lost packet
            reliability=ReliabilityPolicy["RELIABLE" if match.reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if match.latched else "VOLATILE"],
        )
        topic, callback = match.topic, partial(self._on_message, stream)
        kind = message_type(match.type_name)
        self._open[stream] = match, self._node.create_subscription(kind, topic, callback, qos)
        self._node.get_logger().info(f"listening to {topic} ({match})")
