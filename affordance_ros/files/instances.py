"""The masks of a user's own segmenter, from files and from messages."""

from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.camera.images import MASK_ENCODINGS, is_compressed, strided
from affordance_ros.camera.pictures import DEEP_MODES, open_picture
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.files.source import Item
from affordance_ros.types.basic import Array
from affordance_ros.yaml_file import MAX_BYTES, parse_json

FOLDER = "instances"
MAX_HELD = 120
LOSSLESS = "give a PNG with one channel, of 8 or 16 bits"


def with_files(item: Item, folder: Path) -> Item:
    return replace(item, load=lambda: _read_files(item.load(), folder, item.name))


def _read_files(view: View, folder: Path, name: str) -> View:
    """`NAME.png`, with the names in `NAME.json` if there is one."""
    path, names_path = folder / f"{name}.png", folder / f"{name}.json"
    try:
        if not path.is_file():
            raise AffordanceError("it is missing; give every frame a mask, all zero for no objects")
        view = _with_instances(view, _values(open_picture(path)), {})
        path = names_path
        return _with_names(view, path) if path.is_file() else view
    except AffordanceError as error:
        raise AffordanceError(f"{path}: {error}") from None


class MaskPairing:
    """Holds each colour image back until the mask with its stamp has come.

    A segmenter may be slower than the camera. The frames that it passes over are dropped.
    """

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._held: dict[str, OrderedDict[int, Message]] = {
            stream: OrderedDict() for stream in ("color", "instances", "paired")
        }
        self._heard = 0
        self.waiting = False
        """Whether colour has come since the last pair."""

    def add(self, stream: str, message: Message) -> Message | None:
        """Take a colour image or a mask, and give the colour image that now has its mask."""
        colors, masks = self._held["color"], self._held["instances"]
        self.waiting |= stream == "color"
        self._heard += stream != "color"
        self._hold(stream, stamp_ns := stamp_of(message), message)
        if not (stamp_ns and stamp_ns in colors and stamp_ns in masks):
            return None
        self._hold("paired", stamp_ns, masks.pop(stamp_ns))
        self.waiting = False
        while (oldest := colors.popitem(last=False))[0] != stamp_ns:
            pass
        return oldest[1]

    def attach(self, view: View) -> View:
        """Add the mask to a frame whose colour image `add` gave. Any thread may call."""
        if (message := self._held["paired"].get(view.frame.stamp_ns)) is None:
            raise AffordanceError("the frame's mask was overtaken by later ones")
        names = {}
        if hasattr(message, "names"):
            if len(message.values) != len(message.names):
                raise AffordanceError(
                    f"{self._topic} has {len(message.values)} values and {len(message.names)} "
                    "names; give one name for each value"
                )
            message, names = message.image, dict(zip(message.values, message.names, strict=True))
        return _with_instances(view, _decode(message), names)

    def diagnose(self) -> str:
        if not self._heard:
            return (
                f"no mask has come on {self._topic}; start your segmenter, or unset instances_topic"
            )
        return (
            f"no recent mask on {self._topic} has the stamp of a colour image; copy the image's "
            "header, whose stamp must not be zero, and check that your segmenter is running"
        )

    def _hold(self, stream: str, stamp_ns: int, message: Message) -> None:
        held = self._held[stream]
        held[stamp_ns] = message
        held.move_to_end(stamp_ns)
        if len(held) > MAX_HELD:
            held.popitem(last=False)


def _with_instances(view: View, values: Array, names: dict[int, str]) -> View:
    frame = replace(view.frame, instances=values, instance_names=names)
    if view.undistortion:
        assert frame.instances is not None
        frame = replace(frame, instances=view.undistortion.values(frame.instances, 0))
    return replace(view, frame=frame)


def _with_names(view: View, path: Path) -> View:
    try:
        names = parse_json(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except (ValueError, RecursionError):
        names = None
    if not isinstance(names, dict):
        raise AffordanceError('give JSON with a name for each value, such as {"1": "mug"}')
    return replace(view, frame=replace(view.frame, instance_names=names))


def _decode(message: Message) -> Array:
    if is_compressed(message):
        return _values(open_picture(memoryview(message.data)))
    if (sample := MASK_ENCODINGS.get(message.encoding)) is None:
        raise AffordanceError(
            f"the instance mask's encoding is {message.encoding!r:.40}; use mono8, mono16 or 32SC1"
        )
    return strided(message, sample, 0, int(message.step), np.dtype(sample).itemsize)


def _values(picture: Image.Image) -> Array:
    if picture.format == "JPEG":
        raise AffordanceError(f"JPEG alters a mask's values; {LOSSLESS}")
    if picture.mode not in ("1", "L", "P", *DEEP_MODES):
        raise AffordanceError(f"the instance mask is in colour (mode {picture.mode}); {LOSSLESS}")
    return np.asarray(picture)
