"""sensor_msgs/Image and CompressedImage to arrays."""

import struct

import cv2
import numpy as np

from affordance_ros.camera.headers import Message
from affordance_ros.camera.pictures import open_picture, to_eight_bits, to_rgb, to_sixteen_bits
from affordance_ros.camera.rvl import decode_rvl
from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import MILLIMETRE_M, check_size, depth_to_metres

# OpenCV names a Bayer pattern by its second row, ROS by its first.
BAYER = {
    "bayer_rggb8": cv2.COLOR_BayerBG2RGB,
    "bayer_bggr8": cv2.COLOR_BayerRG2RGB,
    "bayer_gbrg8": cv2.COLOR_BayerGR2RGB,
    "bayer_grbg8": cv2.COLOR_BayerGB2RGB,
}
# Encoding: sample type, channels, and OpenCV's conversion to RGB.
COLOR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    "rgb8": ("u1", 3, None),
    "bgr8": ("u1", 3, cv2.COLOR_BGR2RGB),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2RGB),
    "bgra8": ("u1", 4, cv2.COLOR_BGRA2RGB),
    "mono8": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "rgb16": ("u2", 3, None),
    "bgr16": ("u2", 3, cv2.COLOR_BGR2RGB),
    "rgba16": ("u2", 4, cv2.COLOR_RGBA2RGB),
    "bgra16": ("u2", 4, cv2.COLOR_BGRA2RGB),
    "mono16": ("u2", 1, cv2.COLOR_GRAY2RGB),
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),
    "8UC4": ("u1", 4, cv2.COLOR_BGRA2RGB),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    **{name: ("u1", 1, conversion) for name, conversion in BAYER.items()},
}
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
MASK_ENCODINGS = {"mono8": "u1", "8UC1": "u1", "32SC1": "i4", **DEPTH_ENCODINGS}
DEPTH_HEADER = struct.Struct("<iff")
USE_COMPRESSED_DEPTH = "use the compressedDepth topic, not compressed"


def is_compressed(message: Message) -> bool:
    return hasattr(message, "format")


def decode_color(message: Message) -> Array:
    """(height, width, 3) uint8 RGB."""
    if is_compressed(message):
        return _decompress_color(message)
    _check_encoding("colour", message, COLOR_ENCODINGS)
    sample, channels, conversion = COLOR_ENCODINGS[message.encoding]
    pixels = _pixels(message, sample, channels)
    if channels == 2 and message.width % 2:
        raise AffordanceError(f"{message.encoding} needs an even width, not {message.width}")
    if sample == "u2":
        pixels = to_eight_bits(pixels[..., :3])
    return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(message: Message, unit_m: float = MILLIMETRE_M) -> Array:
    """(height, width) float32 metres, NaN for missing. Floats are metres already (REP 118)."""
    if is_compressed(message):
        return depth_to_metres(_decompress_depth(message), unit_m)
    _check_encoding("depth", message, DEPTH_ENCODINGS)
    return depth_to_metres(_pixels(message, DEPTH_ENCODINGS[message.encoding], 1)[..., 0], unit_m)


def decode_mask(message: Message) -> Array:
    """(height, width) uint8, 1 where the image is not zero."""
    if is_compressed(message):
        picture = open_picture(memoryview(message.data))
        return (np.asarray(picture.convert("L")) > 0).view(np.uint8)
    _check_encoding("mask", message, MASK_ENCODINGS)
    return (_pixels(message, MASK_ENCODINGS[message.encoding], 1)[..., 0] != 0).view(np.uint8)


def strided(message: Message, dtype: str, offset: int, row_step: int, step: int) -> Array:
    """One value of each pixel or point, after checking that the buffer holds them all."""
    width, height = int(message.width), int(message.height)
    check_size(width, height)
    kind = np.dtype((">" if message.is_bigendian else "<") + dtype)
    data = memoryview(message.data)
    if offset + kind.itemsize > step or row_step < width * step or len(data) != height * row_step:
        raise AffordanceError(
            f"a {width}x{height} message has {len(data)} bytes, {row_step} a row and {step} a "
            "pixel, which do not agree; check the publisher's step, size and encoding"
        )
    return np.ndarray((height, width), kind, data, offset, (row_step, step))


def _pixels(message: Message, sample: str, channels: int) -> Array:
    """(height, width, channels) in this machine's byte order."""
    step = channels * np.dtype(sample).itemsize
    pixels = strided(message, f"({channels},){sample}", 0, int(message.step), step)
    return pixels.astype(sample, copy=False)


def _check_encoding(what: str, message: Message, known: dict) -> None:
    if message.encoding not in known:
        raise AffordanceError(
            f"the {what} encoding is {message.encoding[:40]!r}; use one of {', '.join(known)}"
        )


def _decompress_color(message: Message) -> Array:
    """The format reads `ENCODING; CODEC compressed [STORED]`, or else means plain BGR or grey."""
    picture = open_picture(memoryview(message.data))
    encoding, _, codec = message.format.partition(";")
    _, is_standard, stored = codec.partition("compressed")
    # The channel order that the publisher gave to OpenCV's encoder, which takes any for BGR.
    # TIFF names none, because it gets the image in its own encoding.
    stored = (stored.strip() or encoding.strip()) if is_standard else ""
    if stored in BAYER and picture.mode == "L":
        return cv2.cvtColor(np.asarray(picture), BAYER[stored])
    color = to_rgb(picture)
    return color[..., ::-1].copy() if stored.startswith("rgb") else color


def _decompress_depth(message: Message) -> Array:
    data = memoryview(message.data)
    encoding, _, codec = message.format.partition(";")
    if "compressedDepth" not in message.format:
        return to_sixteen_bits(open_picture(data), USE_COMPRESSED_DEPTH)
    body = data[DEPTH_HEADER.size :]
    if "rvl" in codec:
        values = decode_rvl(body)
    else:
        values = to_sixteen_bits(open_picture(body), "compress 16UC1 or 32FC1 depth")
    if encoding.strip() in ("16UC1", "mono16"):
        return values
    if encoding.strip() != "32FC1":
        raise AffordanceError(
            f"the depth format is {message.format[:60]!r}; it must begin with 16UC1 or 32FC1"
        )
    _, scale, shift = DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(scale) / (values - np.float32(shift)), np.float32(0))
