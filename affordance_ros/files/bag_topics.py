"""Finding a camera's topics in a bag."""

import logging
import re
from collections.abc import Callable
from itertools import islice, takewhile

from affordance_ros.camera.drivers import (
    D405_COLOR,
    PRESETS,
    Topics,
    base_topic,
    info_beside,
    named_aligned,
    other_name,
)
from affordance_ros.camera.headers import Message, frame_of
from affordance_ros.camera.images import is_compressed
from affordance_ros.camera.settings import OFF, InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag_reader import BagReader

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CLOUD, INFO = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo"
DEPTH_ENCODINGS = ("16UC1", "32FC1", "64FC1")
"""mono16 is as often infrared, so it counts as depth only on a topic named so."""
NOT_DEPTH = re.compile(r"(?i)confidence|(^|[/_])(ir|infra\w*|thermal|mask|label\w*)($|[/_])")
COLORED = ("rgb", "bgr", "yu", "bayer")
log = logging.getLogger(__name__)


def discover(bag: BagReader, settings: InputConfig) -> Topics:
    """Topics that the settings name are checked; the rest are found, or their candidates listed."""
    firsts = dict(
        first for t in bag.topics(*IMAGES, CLOUD, INFO) for first in islice(bag.messages([t]), 1)
    )
    images, clouds, infos = (
        [topic for topic in bag.topics(*kinds) if topic in firsts]
        for kinds in (IMAGES, [CLOUD], [INFO])
    )
    # `ros2 bag record -a` also takes the copy that image_transport's zstd plugin makes.
    images = [topic for topic in images if _encoding(firsts[topic]) != "zstd"]
    mask = _named(settings.mask_topic, images, "mask")
    color = _named(settings.color_topic, images, "color") or _find_color(
        bag, {topic: firsts[topic] for topic in images if topic != mask}, settings
    )
    if settings.depth_topic == OFF:
        return Topics(color, mask=mask)

    def say_what_is_passed_over(used: str) -> None:
        for topic, kind in sorted(bag.counts):
            why = _why_not_depth(topic, kind, firsts.get(topic), used)
            if why and topic not in (color, mask, used):
                level = logging.INFO if used else logging.WARNING
                log.log(level, "passed over %s: %s", topic, why)

    def in_frame_of(topic: str) -> Callable[[str], bool]:
        return lambda other: frame_of(firsts[other]) == frame_of(firsts[topic])

    depth = _named(settings.depth_topic, images + clouds, "depth")
    if not depth:
        found = [t for t in images if t not in (color, mask) and _is_depth(t, firsts[t])]
        # A lidar's cloud can be organised too, so a cloud must be this camera's.
        found = found or [
            cloud
            for cloud in clouds
            if firsts[cloud].height > 1
            and (_shared_prefix(cloud, color) or in_frame_of(color)(cloud))
        ]
        if not found:
            say_what_is_passed_over("")
            log.warning("found no depth, so no positions or grasps; --depth-topic names it")
            return Topics(color, mask=mask)
        found = _best(found, in_frame_of(color), lambda t: _shared_prefix(t, color), named_aligned)
        depth = _only(_one_transport(found, settings), "depth")
        say_what_is_passed_over(depth)
    info = _named(settings.info_topic, infos, "info")
    if not infos:
        raise AffordanceError(
            f"{bag.path} has depth but no CameraInfo; record {info_beside(color)} too, "
            "or use --depth-topic none"
        )
    if not info:
        beside = info_beside(color)
        found = _best(
            infos, lambda t: t == beside, in_frame_of(color), lambda t: _shared_prefix(t, color)
        )
        info = _only(found, "info")
        if info == info_beside(depth) != beside and not in_frame_of(color)(info):
            raise AffordanceError(
                f"{info} is the depth camera's; record {beside}, or name it with --info-topic"
            )
    own = [t for t in infos if t != info and t == info_beside(depth)]
    if not (own or in_frame_of(color)(depth)):
        own = list(filter(in_frame_of(depth), infos))
    depth_info = _named(settings.depth_info_topic, infos, "depth-info") or "".join(own[:1])
    return Topics(color, depth, info, depth_info, mask)


def _find_color(bag: BagReader, images: dict[str, Message], settings: InputConfig) -> str:
    found = [t for t in images if not _is_depth(t, images[t]) and "affordance/" not in t]
    found = [t for t in found if not _encoding(images[t]).startswith(DEPTH_ENCODINGS)]
    if not found:
        held = ", ".join(sorted({topic for topic, _ in bag.counts})[:12])
        raise AffordanceError(f"{bag.path} has no colour images; its topics are {held}")
    presets = [PRESETS[settings.camera]] if settings.camera in PRESETS else list(PRESETS.values())

    def is_preset(topic: str) -> bool:
        names = (name for preset in presets for name in (preset.color, other_name(preset.color)))
        return any(name and f"/{base_topic(topic)}".endswith("/" + name) for name in names)

    def is_colored(topic: str) -> bool:
        return not _encoding(images[topic]).startswith(("mono", "8UC1"))

    if settings.camera in PRESETS and not any(map(is_preset, found)):
        raise AffordanceError(
            f"no topic ends in {settings.camera}'s {presets[0].color}; "
            f"leave out --camera, or give --color-topic one of {', '.join(found)}"
        )
    best = _best(found, is_preset, is_colored, lambda topic: D405_COLOR not in topic)
    return _only(_one_transport(best, settings), "color")


def _encoding(image: Message) -> str:
    return image.format if is_compressed(image) else image.encoding


def _is_depth(topic: str, image: Message) -> bool:
    """8-bit depth counts too, so that decoding it can name the right topic."""
    encoding = _encoding(image)
    if encoding.startswith(DEPTH_ENCODINGS) or "compressedDepth" in encoding:
        return _named_depth(topic) or not NOT_DEPTH.search(topic)
    return _named_depth(topic) and not any(word in encoding for word in COLORED)


def _named_depth(topic: str) -> bool:
    """`/depth_camera/ir/image` is not, but `/ir_rig/depth/image` is."""
    _, named, rest = topic.lower().rpartition("depth")
    return bool(named) and not NOT_DEPTH.search(rest)


def _why_not_depth(topic: str, kind: str, first: Message | None, used: str) -> str:
    """Why a topic that might be taken for depth is not; empty if nobody would take it so."""
    named = _named_depth(topic) or "disparity" in topic.lower()
    if kind not in (*IMAGES, CLOUD):
        is_image = named and re.search("Image|Packet|PointCloud", kind)
        return f"a {kind} cannot be read as depth" if is_image else ""
    if first is None:
        return "it holds no readable message" * (named or kind == CLOUD)
    if kind == CLOUD:
        other = "the cloud is not organised" if first.height <= 1 else "it is another sensor's"
        return f"{used} is used instead" if used else other
    encoding = _encoding(first)[:40]
    if encoding == "zstd":
        return "the zstd transport cannot be read" * named
    if _is_depth(topic, first):
        return f"{used} is used instead"
    if encoding.startswith((*DEPTH_ENCODINGS, "mono16")):
        return "" if used else f"it is {encoding}, but its name does not suggest depth"
    return f"it is {encoding}, a picture and no measurement" * named


def _shared_prefix(topic: str, other: str) -> int:
    """How many leading parts of their names two topics share."""
    parts = zip(topic.strip("/").split("/"), other.strip("/").split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))


def _best(topics: list[str], *ranks: Callable[[str], int]) -> list[str]:
    """Those that do best on the first rank, and among them on the next."""
    scores = {topic: [rank(topic) for rank in ranks] for topic in topics}
    return [topic for topic in topics if scores[topic] == max(scores.values())]


def _one_transport(topics: list[str], settings: InputConfig) -> list[str]:
    """Of one image recorded in several ways, keep the best."""
    if len({base_topic(topic) for topic in topics}) > 1:
        return topics
    return _best(
        topics,
        lambda topic: (topic != base_topic(topic)) == settings.compressed,
        lambda topic: topic.endswith("Depth"),
    )


def _only(topics: list[str], stream: str) -> str:
    if len(topics) > 1:
        raise AffordanceError(
            f"several topics fit; give --{stream}-topic one of {', '.join(topics)}"
        )
    return topics[0]


def _named(wanted: str, topics: list[str], stream: str) -> str:
    found = [topic for topic in topics if topic.lstrip("/") == wanted.lstrip("/")]
    if wanted and not found:
        choices = f"use one of {', '.join(topics)}" if topics else "the bag has none of that type"
        raise AffordanceError(f"--{stream}-topic {wanted} is not in the bag; {choices}")
    return found[0] if wanted else ""
