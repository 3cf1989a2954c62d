"""Frames from a bag, through the same door as live topics."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import asdict
from itertools import islice

from affordance_ros.errors import AffordanceError
from affordance_ros.io.bag_reader import TF_TYPE, BagReader
from affordance_ros.io.cameras import Topics
from affordance_ros.io.capture import Capture
from affordance_ros.io.discovery import discover
from affordance_ros.io.door import Door
from affordance_ros.io.settings import InputConfig
from affordance_ros.io.source import Item, Source, StampNames

MAX_STATIC_AHEAD = 1000
log = logging.getLogger(__name__)


def open_bag(bag: BagReader, settings: InputConfig) -> Source:
    topics = discover(bag, settings)
    door = Door(settings, topics, live=False)
    expected = sum(count for (topic, _), count in bag.counts.items() if topic == topics.color)
    used = {stream: topic for stream, topic in asdict(topics).items() if topic}
    return Source(_items(bag, topics, door), expected, {"topics": used})


def _items(bag: BagReader, topics: Topics, door: Door) -> Generator[Item, None, None]:
    names = StampNames()
    for capture in _captures(bag, topics, door):
        yield Item(
            names.take(capture.stamp_ns), capture.stamp_ns, capture.decode, capture.restarted
        )
    if not door.counts()["paired"]:
        raise AffordanceError(f"{bag.path} gives no frames: {door.diagnose()}")
    if unpaired := door.counts()["unpaired"]:
        log.warning(
            "passed over %d colour images with no depth within --pair-tolerance-s", unpaired
        )


def _captures(bag: BagReader, topics: Topics, door: Door) -> Iterator[Capture]:
    streams = {topic: stream for stream, topic in asdict(topics).items() if topic}
    for topic in bag.topics(TF_TYPE, "tf/msg/tfMessage"):
        if (stream := topic.rpartition("/")[2]) in ("tf", "tf_static"):
            streams[topic] = stream
    # What is published once may have been recorded after the first images.
    for topic, stream in streams.items():
        ahead = {"info": 1, "depth_info": 1, "tf_static": MAX_STATIC_AHEAD}.get(stream, 0)
        for _, message in reversed(list(islice(bag.messages([topic]), ahead))):
            door.add(stream, message)
    for topic, message in bag.messages(streams):
        door.add(streams[topic], message)
        yield from iter(door.take, None)
    door.end()
    yield from iter(door.take, None)
