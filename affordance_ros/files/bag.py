"""Frames from a bag, through the same synchronizer as live topics."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import asdict, replace
from itertools import islice, takewhile

from affordance_ros.camera.capture import Capture
from affordance_ros.camera.diagnosis import NO_STAMPS, STAMP_THEM
from affordance_ros.camera.drivers import Topics
from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.pairing import SHORTEST_PERIOD_NS
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.synchronizer import Synchronizer
from affordance_ros.errors import AffordanceError
from affordance_ros.files import realsense_sdk
from affordance_ros.files.bag_reader import TF_TYPE, BagReader
from affordance_ros.files.bag_topics import discover
from affordance_ros.files.source import Item, Source, StampNames

MAX_TF_AHEAD = 1000
TF_AHEAD_NS = 400_000_000
log = logging.getLogger(__name__)


def open_bag(bag: BagReader, settings: InputConfig) -> Source:
    topics = discover(bag, settings)
    usual_tolerance = settings.pair_tolerance_s == InputConfig.pair_tolerance_s
    if usual_tolerance and realsense_sdk.STREAM.match(topics.color):
        settings = replace(settings, pair_tolerance_s=realsense_sdk.PAIR_TOLERANCE_S)
    synchronizer = Synchronizer(settings, topics, live=False)
    expected = _count(bag, topics.color)
    if topics.depth and expected != _count(bag, topics.depth) and _has_no_times(bag, topics):
        raise AffordanceError(
            f"{bag.path} has {expected} colour and {_count(bag, topics.depth)} depth images, "
            f"but {NO_STAMPS}; {STAMP_THEM}"
        )
    used = {stream: topic for stream, topic in asdict(topics).items() if topic}
    return Source(_items(bag, topics, synchronizer), expected, {"topics": used})


def _count(bag: BagReader, wanted: str) -> int:
    return sum(count for (topic, _), count in bag.counts.items() if topic == wanted)


def _has_no_times(bag: BagReader, topics: Topics) -> bool:
    """Whether neither stamps nor the times of recording advance, as in a converted folder."""
    longer = max(topics.color, topics.depth, key=lambda topic: _count(bag, topic))
    firsts = [(ns, stamp_of(image)) for _, ns, image in islice(bag.timed_messages([longer]), 5)]
    recorded_ns, stamps_ns = zip(*firsts, strict=True)
    return len(set(stamps_ns)) == 1 and recorded_ns[-1] - recorded_ns[0] < SHORTEST_PERIOD_NS


def _items(
    bag: BagReader, topics: Topics, synchronizer: Synchronizer
) -> Generator[Item, None, None]:
    names = StampNames()
    for capture in _captures(bag, topics, synchronizer):
        yield Item(
            names.take(capture.stamp_ns), capture.stamp_ns, capture.decode, capture.restarted
        )
    if not synchronizer.counts()["paired"]:
        raise AffordanceError(f"{bag.path} gives no frames: {synchronizer.diagnose()}")
    if unpaired := synchronizer.counts()["unpaired"]:
        log.warning(
            "passed over %d colour images with no depth within --pair-tolerance-s", unpaired
        )


def _read_ahead(
    bag: BagReader, streams: dict[str, str], color_topic: str, synchronizer: Synchronizer
) -> None:
    """Calibration and TF, conflicting TF too, may have been recorded after the first images."""
    _, start_ns, first = next(bag.timed_messages([color_topic]))
    for topic, stream in streams.items():
        messages = islice(bag.timed_messages([topic]), MAX_TF_AHEAD)
        if stream in ("info", "depth_info"):
            for _, _, message in islice(messages, 1):
                synchronizer.add(stream, message)
        elif stream == "tf_static":
            for _, _, message in messages:
                synchronizer.transforms.add(message, static=True, ahead_of_ns=stamp_of(first))
        elif stream == "tf":
            for _, _, message in takewhile(lambda one: one[1] < start_ns + TF_AHEAD_NS, messages):
                synchronizer.transforms.add(message, static=False)


def _captures(bag: BagReader, topics: Topics, synchronizer: Synchronizer) -> Iterator[Capture]:
    streams = {topic: stream for stream, topic in asdict(topics).items() if topic}
    for topic in bag.topics(TF_TYPE, "tf/msg/tfMessage"):
        if (stream := topic.rpartition("/")[2]) in ("tf", "tf_static"):
            streams[topic] = stream
    for topic in filter(realsense_sdk.STREAM.match, bag.topics(realsense_sdk.EXTRINSICS_TYPE)):
        if "/tf/" in topic:
            streams[topic] = "tf_static"
    _read_ahead(bag, streams, topics.color, synchronizer)
    for topic, recorded_ns, message in bag.timed_messages(streams):
        synchronizer.add(streams[topic], message, recorded_ns)
        yield from iter(synchronizer.take, None)
    synchronizer.end()
    yield from iter(synchronizer.take, None)
