"""The camera's topics, led into the synchronizer."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, replace

from rclpy.node import Node

from affordance_ros.camera.capture import Capture
from affordance_ros.camera.drivers import Topics, base_topic, info_beside, topics_for
from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.camera.instances import MaskPairing
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.synchronizer import Synchronizer
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.lifecycle import STEADY, Spinner, helper_node
from affordance_ros.ros.subscriptions import TYPES, Subscriptions
from affordance_ros.ros.transport import full_reassembly, small_buffers

REFRESH_S = 0.2
PATIENCE_S = 1.0
"""After colour has come, for its depth or its mask."""
REMEMBERED_ARRIVALS = 128
CALIBRATES = {"info": "color", "depth_info": "depth"}


class Camera:
    """Listens on a node and a thread of its own, so that no service call holds up an image."""

    def __init__(
        self,
        owner: Node,
        settings: InputConfig,
        reliability: str,
        tap: Callable[[str, Message], None] | None = None,
        depth_optional: bool = False,
        instances_topic: str = "",
    ) -> None:
        """`tap` gets every message with its topic.

        With `depth_optional`, frames come without depth for as long as nobody offers any.
        """
        self.topics = resolve_topics(owner, settings)
        self.synchronizer = self._full_synchronizer = Synchronizer(settings, self.topics, live=True)
        self._color_synchronizer = None
        if depth_optional and self.topics.depth:
            self._color_synchronizer = Synchronizer(
                settings, replace(self.topics, depth=""), live=True
            )
            self._color_synchronizer.transforms = self.synchronizer.transforms
        self._first_color_s = math.inf
        self._streams = {stream: topic for stream, topic in asdict(self.topics).items() if topic}
        self._streams |= {
            name: owner.resolve_topic_name(f"/{name}") for name in ("tf", "tf_static")
        }
        self._masks, self._masked_s = None, 0.0
        if instances_topic:
            topic = self._streams["instances"] = resolved_topic(owner, "instances", instances_topic)
            self._masks = MaskPairing(topic)
        self._tap, self._news = tap, threading.Event()
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=REMEMBERED_ARRIVALS)
        node = self._node = helper_node(owner, "camera")
        self._subscriptions = Subscriptions(
            node,
            self._streams,
            reliability,
            self._on_message,
            self.synchronizer.transforms.forget_disputes,
        )
        self._refresh()
        node.create_timer(REFRESH_S, self._refresh, clock=STEADY)
        self._spinner = Spinner(node)
        self._spinner.start()

    def newest(self, timeout_s: float) -> tuple[Capture, float] | None:
        """The newest capture not yet taken, and when its image arrived by time.monotonic."""
        self._news.wait(timeout_s)
        self._news.clear()
        capture = self.synchronizer.take()
        if capture is None:
            return None
        return capture, dict(self._arrivals.copy()).get(capture.stamp_ns, 0.0)

    def decode(self, capture: Capture) -> View:
        view = capture.decode()
        return self._masks.attach(view) if self._masks else view

    def diagnose(self) -> str:
        """Why no frame has come lately."""
        heard = self._subscriptions
        if problem := next(iter(heard.problems.values()), "") or full_reassembly():
            return problem
        if self._masks and self._masks.waiting and time.monotonic() - self._masked_s > PATIENCE_S:
            return self._masks.diagnose()
        hint = small_buffers() if heard.best_effort else ""
        return self.synchronizer.diagnose() + self._other_depth() + (f"; or {hint}" if hint else "")

    def close(self) -> None:
        self._spinner.stop()

    def _refresh(self) -> None:
        self._subscriptions.refresh()
        self._full_synchronizer.depth_info_expected = self._subscriptions.hears("depth_info")
        if self._color_synchronizer and time.monotonic() - self._first_color_s > PATIENCE_S:
            synchronizer = (
                self._full_synchronizer
                if self._subscriptions.hears("depth")
                else self._color_synchronizer
            )
            if synchronizer is not self.synchronizer:
                how = "with" if synchronizer is self._full_synchronizer else "without"
                self._node.get_logger().info(f"working {how} depth, on {self.topics.depth}")
            self.synchronizer = synchronizer

    def _other_depth(self) -> str:
        if not self.topics.depth or self.synchronizer.counts()["depth"]:
            return ""
        others = [
            topic
            for topic, kinds in self._node.get_topic_names_and_types()
            if "depth" in base_topic(topic).lower()
            and kinds[0] in TYPES["depth"]
            and topic not in self._streams.values()
        ]
        names = ", ".join(sorted(others)[:6])
        return f"; passed over because depth_topic does not name them: {names}" if names else ""

    def _on_message(self, stream: str, message: Message) -> None:
        now_s = time.monotonic()
        if self._tap:
            self._tap(self._streams[stream], message)
        if stream == "color":
            self._arrivals.append((stamp_of(message), now_s))
            self._first_color_s = min(self._first_color_s, now_s)
        if self._masks and stream in ("color", "instances"):
            if (message := self._masks.add(stream, message)) is None:
                return
            stream, self._masked_s = "color", now_s
        self.synchronizer.add(stream, message)
        if self.synchronizer is not self._full_synchronizer and stream in ("info", "depth_info"):
            self._full_synchronizer.add(stream, message)  # it may be sent only once
        self._news.set()


def resolve_topics(node: Node, settings: InputConfig) -> Topics:
    """Presets lie in the node's namespace, and a remapped image takes its CameraInfo along."""
    names: dict[str, str] = {}
    resolved: dict[str, str] = {}
    for stream, topic in asdict(topics_for(settings)).items():
        if not topic:
            continue
        given, image = getattr(settings, f"{stream}_topic"), CALIBRATES.get(stream)
        name = names[stream] = given or (info_beside(names[image]) if image else topic.lstrip("/"))
        resolved[stream] = resolved_topic(node, stream, name)
        remapped = resolved[stream] != node.resolve_topic_name(name, only_expand=True)
        if image and not (given or remapped):
            resolved[stream] = info_beside(resolved[image])
    topics = Topics(**resolved)
    return replace(topics, depth_info="") if topics.depth_info == topics.info else topics


def resolved_topic(node: Node, stream: str, name: str) -> str:
    try:
        return node.resolve_topic_name(name)
    except RuntimeError:
        raise AffordanceError(
            f"{stream}_topic is {name!r}; use letters, digits, underscores and single slashes"
        ) from None
