"""The labelled pictures that the body mask learns from, and the archive that holds them."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
from PIL import Image

from affordance_ros.saving import save_file
from affordance_ros.types.basic import Array

# Skin is labelled so that it can be recoloured, and things so that they can be cut out.
BACKGROUND, CLOTHES, SKIN, ROBOT, THING, UNLABELLED = range(6)
LONG_SIDE_PX = 448
AVIF_QUALITY = 42


@dataclass(frozen=True, eq=False)
class Picture:
    source: str
    color: Array
    labels: Array
    """(height, width) uint8: one of the six labels above."""


def label_people(color: Array, labels: Array, people: Array) -> Array:
    """Label these pixels as skin or clothes. A guess will do: it only steers the recolouring."""
    _, red, blue = cv2.split(cv2.cvtColor(cv2.blur(color, (3, 3)), cv2.COLOR_RGB2YCrCb))
    warm = (red > 134) & (red < 175) & (blue > 80) & (blue < 128)
    skin = cv2.medianBlur(warm.astype(np.uint8), 7) > 0
    return np.where(people, np.where(skin, SKIN, CLOTHES), labels).astype(np.uint8)


def write_pictures(path: Path, pictures: Iterable[Picture]) -> None:
    """Small enough to carry to a machine with a GPU."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for number, picture in enumerate(pictures):
            color = Image.fromarray(picture.color)
            color.thumbnail((LONG_SIDE_PX, LONG_SIDE_PX), Image.Resampling.LANCZOS)
            labels = Image.fromarray(picture.labels).resize(color.size, Image.Resampling.NEAREST)
            with archive.open(f"{picture.source}/{number}.avif", "w") as file:
                color.save(file, "AVIF", quality=AVIF_QUALITY, speed=8, max_threads=1)
            with archive.open(f"{picture.source}/{number}.webp", "w") as file:
                labels.save(file, "WEBP", lossless=True)
    save_file(path, packed.getvalue())


def read_pictures(path: Path) -> list[Picture]:
    with ZipFile(path) as archive:

        def image(name: str, mode: str) -> Array:
            return np.array(Image.open(io.BytesIO(archive.read(name))).convert(mode))

        stems = [name.removesuffix(".avif") for name in archive.namelist() if ".avif" in name]
        return [
            Picture(stem.split("/")[0], image(f"{stem}.avif", "RGB"), image(f"{stem}.webp", "L"))
            for stem in stems
        ]
