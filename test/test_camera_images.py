"""Image messages of every usual kind give the same arrays; broken ones give one-line errors."""

import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_messages import COLOR, DEPTH_MM, compressed, encoded, image, rvl, view_of

from affordance_ros.camera.images import decode_color, decode_depth
from affordance_ros.camera.rvl import decode_rvl
from affordance_ros.errors import AffordanceError

DEPTH_M = np.where(DEPTH_MM > 0, DEPTH_MM / 1000, np.nan).astype(np.float32)
NO_ALPHA = np.zeros_like(COLOR[..., :1])
UNSET_HEADER = struct.pack("<iff", 0, np.nan, 1e30)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("big_endian", [False, True])
def test_encodings_padded_rows_and_byte_orders_agree(padding, big_endian):
    colors = {
        "rgb8": COLOR,
        "bgr8": COLOR[..., ::-1],
        "8UC3": COLOR[..., ::-1],
        "rgba8": np.dstack([COLOR, NO_ALPHA]),
        "bgra8": np.dstack([COLOR[..., ::-1], NO_ALPHA]),
        "rgb16": COLOR.astype(np.uint16) << 8,
        "bgra16": np.dstack([COLOR[..., ::-1], NO_ALPHA]).astype(np.uint16) << 4,
    }
    for encoding, pixels in colors.items():
        color = decode_color(image(pixels, encoding, padding=padding, big_endian=big_endian))
        assert np.array_equal(color, COLOR) and color.flags.c_contiguous, encoding
    depths = {"16UC1": DEPTH_MM, "mono16": DEPTH_MM, "32FC1": DEPTH_M, "64FC1": DEPTH_MM / 1000}
    for encoding, pixels in depths.items():
        depth_m = decode_depth(image(pixels, encoding, padding=padding, big_endian=big_endian))
        np.testing.assert_array_equal(depth_m, DEPTH_M, encoding)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_are_named_by_their_first_row(pattern):
    cell = np.uint8([{"r": 200, "g": 100, "b": 30}[letter] for letter in pattern]).reshape(2, 2)
    mosaic, encoding = np.tile(cell, (8, 8)), f"bayer_{pattern}8"
    for message in (
        image(mosaic, encoding),
        compressed(encoded(mosaic), f"{encoding}; png compressed"),
    ):
        assert decode_color(message)[8, 8].tolist() == [200, 100, 30]


@pytest.mark.parametrize(
    ("encoding", "red"), [("yuv422", (90, 81, 240, 81)), ("yuv422_yuy2", (81, 90, 81, 240))]
)
def test_yuv(encoding, red):
    pixels = np.tile(np.uint8(red), (16, 8)).reshape(16, 16, 2)
    np.testing.assert_allclose(decode_color(image(pixels, encoding))[3, 3], (255, 0, 0), atol=2)


def test_compressed_colour_keeps_its_channel_order():
    stored_bgr = encoded(COLOR[..., ::-1])
    for text in "png", "rgb8; png compressed bgr8", "bgra8; png compressed bgr8":
        assert np.array_equal(decode_color(compressed(stored_bgr, text)), COLOR)
    stored_rgb = compressed(encoded(COLOR), "rgb8; png compressed rgb8")
    assert np.array_equal(decode_color(stored_rgb), COLOR)
    for text, pixels in ("rgb8", COLOR), ("bgr8", COLOR[..., ::-1]):
        unconverted = compressed(encoded(pixels, ".tiff"), f"{text}; tiff compressed ")
        assert np.array_equal(decode_color(unconverted), COLOR)
    grey = compressed(encoded(COLOR[..., 0]), "bayer_rggb8; png compressed mono8")
    assert np.array_equal(decode_color(grey)[..., 2], COLOR[..., 0])
    orange = encoded(np.full((16, 16, 3), (20, 120, 240), np.uint8), ".jpg")
    color = decode_color(compressed(orange, "rgb8; jpeg compressed bgr8"))
    np.testing.assert_allclose(color[8, 8], (240, 120, 20), atol=3)


@pytest.mark.parametrize(("codec", "pack"), [("png", encoded), ("", encoded), ("rvl", rvl)])
def test_compressed_depth(codec, pack):
    message = compressed(UNSET_HEADER + pack(DEPTH_MM), f"16UC1; compressedDepth {codec}")
    np.testing.assert_array_equal(decode_depth(message), DEPTH_M)
    inverse = np.nan_to_num(10100 / DEPTH_M - 1009).astype(np.uint16)
    data = struct.pack("<iff", 0, 10100, -1009) + pack(inverse)
    depth_m = decode_depth(compressed(data, f"32FC1; compressedDepth {codec}"))
    np.testing.assert_allclose(depth_m, DEPTH_M, atol=1e-3)


def test_depth_on_the_plain_compressed_topic_needs_sixteen_bits():
    lossless = compressed(encoded(DEPTH_MM), "16UC1; png compressed")
    np.testing.assert_array_equal(decode_depth(lossless), DEPTH_M)
    with pytest.raises(AffordanceError, match="use the compressedDepth topic"):
        decode_depth(compressed(encoded(COLOR[..., 0], ".jpg"), "16UC1; jpeg compressed mono8"))


def test_unknown_encoding_is_named_with_those_supported():
    with pytest.raises(AffordanceError, match=r"'nv21'.*bgra8"):
        decode_color(image(COLOR, "nv21"))
    with pytest.raises(AffordanceError, match=r"'mono8'.*16UC1"):
        decode_depth(image(COLOR[..., 0], "mono8"))


def test_zero_nan_and_infinity_are_missing():
    pixels = np.ones((8, 8), np.float32)
    pixels[0, :6] = 0, np.nan, np.inf, -np.inf, -1, 3e38
    assert np.isnan(decode_depth(image(pixels, "32FC1"))).sum() == 6


def test_depth_in_the_wrong_unit_is_reported():
    assert view_of().warnings == ()
    assert "float depth in metres" in view_of(image(DEPTH_M * 1000, "32FC1")).warnings[0]
    assert "millimetres" in view_of(image(DEPTH_MM // 1000, "16UC1")).warnings[0]


@pytest.mark.parametrize(
    "change", [{"data": np.zeros(9, np.uint8)}, {"step": 160}, {"width": 0}, {"height": 2**32 - 1}]
)
def test_sizes_that_do_not_agree_are_refused(change):
    with pytest.raises(AffordanceError):
        decode_color(replace(image(COLOR, "rgb8"), **change))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 12_000, 2**31 - 1])
def test_huge_declared_sizes_are_refused_before_decoding(side):
    png = bytearray(encoded(DEPTH_MM))
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    for body, codec in (png, "png"), (struct.pack("<III", side, side, 0), "rvl"):
        with pytest.raises(AffordanceError, match=r"at most .* pixels"):
            decode_depth(compressed(UNSET_HEADER + body, f"16UC1; compressedDepth {codec}"))


def test_rvl_word_worked_out_on_paper():
    # 62 zeros (e7), 2 values (2), +5 (a1), -1 (1).
    pixels = decode_rvl(struct.pack("<III", 8, 8, 0xE72A1100))
    assert pixels.ravel().tolist() == [0] * 62 + [5, 4]


def test_rvl_round_trips_and_survives_fuzzing():
    random = np.random.default_rng(0)
    refused = 0
    for trial in range(200):
        pixels = random.integers(0, 2 ** random.integers(1, 17), (8, 9), np.uint16)
        pixels *= random.random((8, 9)) < trial / 199
        data = rvl(pixels)
        assert np.array_equal(decode_rvl(data), pixels)
        with pytest.raises(AffordanceError):
            decode_rvl(data[: random.integers(len(data))])
        for _ in range(25):
            damaged = np.frombuffer(data, np.uint8).copy()
            damaged[random.integers(8, len(data), 3)] = random.choice(
                [0, 255, random.integers(256)]
            )
            try:
                assert decode_rvl(damaged.tobytes()).shape == (8, 9)
            except AffordanceError:
                refused += 1
    assert refused > 1000


def test_damaged_pictures_raise_only_our_error_and_print_nothing(capfd):
    random = np.random.default_rng(1)
    small = cv2.resize(COLOR, (24, 16))
    for data in encoded(small), encoded(small, ".jpg"):
        with pytest.raises(AffordanceError):
            decode_color(compressed(data[: len(data) * 3 // 4], ""))
        for _ in range(300):
            damaged = np.frombuffer(data, np.uint8).copy()
            damaged[random.integers(0, len(data), 3)] = random.integers(256)
            with suppress(AffordanceError):
                assert decode_color(compressed(damaged, "")).shape[2] == 3
    assert capfd.readouterr() == ("", "")
