"""Painted surfaces for the generated meshes."""

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from affordance_ros.types.basic import Array

Rgb = tuple[int, int, int]

DARK_WOOD = (160, 116, 74)


def noise(rng: np.random.Generator, cells: tuple[int, int], size: tuple[int, int]) -> Array:
    """Smooth noise of about unit spread. Both sizes are (rows, columns)."""
    coarse = rng.standard_normal(cells).astype(np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def grain(rng: np.random.Generator, size: tuple[int, int], grain_px: int) -> Array:
    """`noise` whose blots are about `grain_px` across."""
    return noise(rng, (size[0] // grain_px + 2, size[1] // grain_px + 2), size)


def blend(first: ArrayLike, second: ArrayLike, share: Array) -> Array:
    weight = share.clip(0, 1)[..., None]
    return (np.asarray(first) * (1 - weight) + np.asarray(second) * weight).astype(np.uint8)


def wood() -> Array:
    rng, size = np.random.default_rng(0), (768, 768)
    streaks = 0.10 * noise(rng, (6, 300), size) + 0.10 * noise(rng, (3, 40), size)
    return blend((205, 168, 122), DARK_WOOD, 0.4 + streaks + 0.04 * noise(rng, (60, 700), size))


def tiles() -> Array:
    image = np.full((384, 1536, 3), (228, 233, 232), np.uint8)
    for row in range(0, 384, 32):
        image[row] = image[row : row + 32, row % 64 :: 64] = (178, 184, 186)
    return image


def apple_skin() -> Array:
    rng, size = np.random.default_rng(1), (128, 256)
    towards_stem = np.linspace(1, 0, size[0])[:, None] ** 9
    streaks = 0.07 * noise(rng, (5, 90), size) + 0.10 * noise(rng, (3, 6), size)
    freckles = 0.3 * (noise(rng, size, size) > 2.6)
    return blend((178, 22, 28), (222, 190, 70), 0.08 + streaks + 0.8 * towards_stem + freckles)


def steel() -> Array:
    sheen = 0.5 + 0.25 * noise(np.random.default_rng(2), (5, 3), (64, 64))
    return blend((140, 146, 156), (228, 232, 238), sheen)


def write(draw: ImageDraw.ImageDraw, text: str, xy: tuple[int, int], size: int, rgb: Rgb) -> None:
    font = ImageFont.load_default(size)
    draw.text(xy, text, rgb, font, anchor="mm", stroke_width=size // 28, stroke_fill=rgb)


def bottle_label() -> Array:
    image = Image.new("RGB", (640, 200), (246, 248, 250))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 640, 22), (20, 90, 180))
    draw.rectangle((0, 178, 640, 200), (20, 90, 180))
    for x in (0, 320, 640):
        draw.polygon([(x - 70, 95), (x - 25, 38), (x, 68), (x + 22, 48), (x + 70, 95)], "#58a6dc")
        write(draw, "WATER", (x, 124), 48, (20, 70, 160))
        write(draw, "still mineral 500 ml", (x, 162), 16, (60, 80, 110))
    return np.asarray(image)


def box_front() -> Array:
    image = Image.new("RGB", (384, 512), (248, 196, 40))
    draw, rng = ImageDraw.Draw(image), np.random.default_rng(3)
    draw.rectangle((0, 0, 384, 200), (200, 32, 36))
    write(draw, "CORN", (192, 62), 92, (255, 255, 255))
    write(draw, "FLAKES", (192, 148), 84, (255, 255, 255))
    write(draw, "breakfast cereal", (192, 232), 36, (120, 30, 20))
    draw.pieslice((52, 220, 332, 470), 0, 180, (36, 92, 170))
    draw.ellipse((52, 300, 332, 390), (250, 250, 245))
    for x, y, tone in rng.normal((192, 334, 0), (50, 14, 14), (110, 3)).astype(int).tolist():
        draw.ellipse((x - 13, y - 9, x + 13, y + 9), (214 + tone, 144 + tone, 44), (150, 90, 20))
    write(draw, "375 g", (330, 488), 26, (120, 30, 20))
    return np.asarray(image)


def box_side() -> Array:
    image = Image.new("RGB", (144, 512), (200, 32, 36))
    draw = ImageDraw.Draw(image)
    draw.rectangle((12, 150, 132, 490), (250, 248, 240))
    write(draw, "CORN", (72, 55), 36, (255, 255, 255))
    write(draw, "FLAKES", (72, 95), 32, (255, 255, 255))
    for row, text in enumerate(["Nutrition", "Energy 378", "Fat 0.9", "Fibre 3", "Protein 7"]):
        write(draw, text, (72, 180 + 40 * row), 19, (30, 30, 30))
    for x in np.random.default_rng(4).integers(26, 118, 40).tolist():
        draw.line((x, 410, x, 470), (0, 0, 0))
    return np.asarray(image)
