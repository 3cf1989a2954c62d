"""The masks of a user's own segmenter, and their pairing with colour images."""

from collections import OrderedDict
from dataclasses import replace

import numpy as np
from PIL import Image

from affordance_ros.camera.headers import Message, stamp_of
from affordance_ros.camera.images import MASK_ENCODINGS, is_compressed, strided
from affordance_ros.camera.pictures import DEEP_MODES, open_picture
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array

MAX_HELD = 120
LOSSLESS = "give a PNG with one channel, of 8 or 16 bits"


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
        return with_instances(view, _decode(message), names)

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


def with_instances(view: View, values: Array, names: dict[int, str]) -> View:
    frame = replace(view.frame, instances=values, instance_names=names)
    if view.undistortion:
        assert frame.instances is not None
        frame = replace(frame, instances=view.undistortion.values(frame.instances, 0))
    return replace(view, frame=frame)


def _decode(message: Message) -> Array:
    if is_compressed(message):
        return instance_values(open_picture(memoryview(message.data)))
    if (sample := MASK_ENCODINGS.get(message.encoding)) is None:
        raise AffordanceError(
            f"the instance mask's encoding is {message.encoding!r:.40}; use mono8, mono16 or 32SC1"
        )
    return strided(message, sample, 0, int(message.step), np.dtype(sample).itemsize)


def instance_values(picture: Image.Image) -> Array:
    if picture.format == "JPEG":
        raise AffordanceError(f"JPEG alters a mask's values; {LOSSLESS}")
    if picture.mode not in ("1", "L", "P", *DEEP_MODES):
        raise AffordanceError(f"the instance mask is in colour (mode {picture.mode}); {LOSSLESS}")
    return np.asarray(picture)
