"""Copies Gazebo's camera to standard output: a line of JSON, then that many bytes of pixels.

It stands in for ros_gz_bridge where there is no ROS distribution. It runs under Gazebo's own
Python, and so imports nothing of this package.
"""

import json
import signal
import sys
import threading
from functools import partial
from typing import Any

ENCODINGS = {"RGB_INT8": "rgb8", "R_FLOAT32": "32FC1"}
LOCK = threading.Lock()


def send(topic: str, message: Any, fields: dict[str, Any], pixels: bytes = b"") -> None:
    header = message.header
    record = {
        "topic": topic,
        "stamp_ns": header.stamp.sec * 10**9 + header.stamp.nsec,
        "frame_id": next(entry.value[0] for entry in header.data if entry.key == "frame_id"),
        "bytes": len(pixels),
        "fields": {"width": message.width, "height": message.height, **fields},
    }
    with LOCK:
        sys.stdout.buffer.writelines([json.dumps(record).encode(), b"\n", pixels])
        sys.stdout.buffer.flush()


def main(color: str, depth: str, info: str) -> None:
    from gz.msgs.camera_info_pb2 import CameraInfo
    from gz.msgs.image_pb2 import Image, PixelFormatType
    from gz.transport import Node

    def on_image(topic: str, image: Any) -> None:
        encoding = ENCODINGS[PixelFormatType.Name(image.pixel_format_type)]
        send(topic, image, {"encoding": encoding, "step": image.step}, image.data)

    node = Node()
    for topic in (color, depth):
        node.subscribe(Image, topic, partial(on_image, topic))
    node.subscribe(CameraInfo, info, lambda got: send(info, got, {"k": list(got.intrinsics.k)}))
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
