"""The RVL codec of compressedDepth (Wilson, Fast Lossless Depth Image Compression, 2017)."""

import struct

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import check_size

SIZE = struct.Struct("<II")


def decode_rvl(data: bytes | memoryview) -> Array:
    """Columns, rows and the stream, to a uint16 image."""
    if len(data) < SIZE.size:
        raise AffordanceError(f"the RVL depth has only {len(data)} bytes")
    width, height = SIZE.unpack_from(data)
    check_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - SIZE.size) // 4, SIZE.size)
    pixels = np.zeros(height * width, np.uint16)
    if not _decode(words.astype(np.uint32), pixels):
        raise AffordanceError(f"the RVL depth is damaged: it does not fill {width}x{height} pixels")
    return pixels.reshape(height, width)


@kernel
def _number(words: Array, nibble: int) -> tuple[int, int]:
    """The number that starts at a nibble, or -1, and the nibble after it."""
    value = 0
    for shift in range(0, 33, 3):
        if nibble >= 8 * len(words):
            break
        bits = (int(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))) & 15
        nibble += 1
        value |= (bits & 7) << shift
        if bits < 8:
            return value, nibble
    return -1, nibble


@kernel
def _decode(words: Array, pixels: Array) -> bool:
    nibble = filled = previous = 0
    while filled < len(pixels):
        zeros, nibble = _number(words, nibble)
        run, nibble = _number(words, nibble)
        if zeros < 0 or run < 0 or filled + zeros + run > len(pixels):
            return False
        filled += zeros
        for _ in range(run):
            zigzag, nibble = _number(words, nibble)
            if zigzag < 0:
                return False
            previous = (previous + ((zigzag >> 1) ^ -(zigzag & 1))) & 0xFFFF
            pixels[filled] = previous
            filled += 1
    return True
