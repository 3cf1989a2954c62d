"""The camera's topics, led into the door."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, replace

from rclpy.node import Node

from affordance_ros.errors import AffordanceError
from affordance_ros.io.cameras import Topics, base_topic, info_beside, topics_for
from affordance_ros.io.capture import Capture
from affordance_ros.io.door import Door
from affordance_ros.io.headers import Message, stamp_of
from affordance_ros.io.settings import InputConfig
from affordance_ros.ros.managed import STEADY, Spinner, helper_node
from affordance_ros.ros.subscriptions import TYPES, Subscriptions
from affordance_ros.ros.transport import full_reassembly, small_buffers

REFRESH_S = 0.2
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
    ) -> None:
        """`tap` gets every message with its topic."""
        self.topics = resolve_topics(owner, settings)
        self.door = Door(settings, self.topics, live=True)
        self._streams = {stream: topic for stream, topic in asdict(self.topics).items() if topic}
        self._streams |= {
            name: owner.resolve_topic_name(f"/{name}") for name in ("tf", "tf_static")
        }
        self._tap, self._news = tap, threading.Event()
        self._arrivals: deque[tuple[int, float]] = deque(maxlen=REMEMBERED_ARRIVALS)
        node = self._node = helper_node(owner, "camera")
        self._subscriptions = Subscriptions(
            node, self._streams, reliability, self._on_message, self.door.transforms.forget_disputes
        )
        self._refresh()
        node.create_timer(REFRESH_S, self._refresh, clock=STEADY)
        self._spinner = Spinner(node)
        self._spinner.start()

    def newest(self, timeout_s: float) -> tuple[Capture, float] | None:
        """The newest capture not yet taken, and when its image arrived by time.monotonic."""
        self._news.wait(timeout_s)
        self._news.clear()
        capture = self.door.take()
        if capture is None:
            return None
        return capture, dict(self._arrivals.copy()).get(capture.stamp_ns, 0.0)

    def diagnose(self) -> str:
        """Why no frame has come lately."""
        heard = self._subscriptions
        if problem := next(iter(heard.problems.values()), "") or full_reassembly():
            return problem
        hint = small_buffers() if heard.best_effort else ""
        return self.door.diagnose() + self._other_depth() + (f"; or {hint}" if hint else "")

    def close(self) -> None:
        self._spinner.stop()

    def _refresh(self) -> None:
        self._subscriptions.refresh()
        self.door.depth_info_expected = self._subscriptions.hears("depth_info")

    def _other_depth(self) -> str:
        if not self.topics.depth or self.door.counts()["depth"]:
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
        if stream == "color":
            self._arrivals.append((stamp_of(message), time.monotonic()))
        self.door.add(stream, message)
        self._news.set()
        if self._tap:
            self._tap(self._streams[stream], message)


def resolve_topics(node: Node, settings: InputConfig) -> Topics:
    """Presets lie in the node's namespace, and a remapped image takes its CameraInfo along."""
    names: dict[str, str] = {}
    resolved: dict[str, str] = {}
    for stream, topic in asdict(topics_for(settings)).items():
        if not topic:
            continue
        given, image = getattr(settings, f"{stream}_topic"), CALIBRATES.get(stream)
        name = names[stream] = given or (info_beside(names[image]) if image else topic.lstrip("/"))
        try:
            resolved[stream] = node.resolve_topic_name(name)
        except RuntimeError:
            raise AffordanceError(
                f"{stream}_topic is {name!r}; use letters, digits, underscores and single slashes"
            ) from None
        remapped = resolved[stream] != node.resolve_topic_name(name, only_expand=True)
        if image and not (given or remapped):
            resolved[stream] = info_beside(resolved[image])
    topics = Topics(**resolved)
    return replace(topics, depth_info="") if topics.depth_info == topics.info else topics
