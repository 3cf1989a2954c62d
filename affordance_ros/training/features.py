"""Embeddings of photographs and words, cached because they are the slow part of training."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from affordance_ros.encode import CROP_PX, ENCODER_MODEL, Encoder
from affordance_ros.encode.crops import MAX_STRETCH, fit
from affordance_ros.encode.encoder import BATCH, INT8_RANGES
from affordance_ros.geometry.vectors import unit
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import Embeddings

Change = Callable[[Array, np.random.Generator], Array]

PROMPTS = ("a photo of a {}.", "a blurry photo of a {} on a table.")


def distort(image: Array, random: np.random.Generator) -> Array:
    """As a robot may see it: mirrored, turned, framed differently, farther away, in other light."""
    stretch = MAX_STRETCH ** (random.uniform(-1, 1) / 2)
    scale = random.uniform(0.95, 1.3) * np.array([stretch * random.choice([-1, 1]), 1 / stretch])
    turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 15), 1)[:, :2]
    linear, centre = scale[:, None] * turn, np.full(2, CROP_PX / 2)
    affine = np.column_stack([linear, centre - linear @ centre])
    warped = cv2.warpAffine(fit(image), affine, (CROP_PX, CROP_PX), borderMode=cv2.BORDER_REPLICATE)
    side = int(random.uniform(0.35, 1) * CROP_PX)
    small = cv2.resize(warped, (side, side), interpolation=cv2.INTER_AREA)
    gain = random.uniform(0.75, 1.15) * random.uniform(0.95, 1.05, 3)
    return (small * gain).clip(0, 255).astype(np.uint8)


def corner(image: Array, random: np.random.Generator) -> Array:
    """A small patch from one corner, where photographs have their background."""
    mirrored = image[:: random.choice([-1, 1]), :: random.choice([-1, 1])]
    side = max(4, int(min(image.shape[:2]) * random.uniform(0.1, 0.22)))
    return np.ascontiguousarray(mirrored[:side, :side])


def embed_photos(paths: Sequence[Path], view: int = 0, change: Change = distort) -> Array:
    """View 0 is the photograph itself; any other seeds a random `change` to it."""

    def compute() -> Array:
        random = np.random.default_rng(view)
        parts = []
        for start in tqdm(range(0, len(paths), BATCH), "Encoding", leave=False, disable=None):
            images = [read_rgb(path) for path in paths[start : start + BATCH]]
            changed = [change(image, random) if view else image for image in images]
            parts.append(shared_encoder().embed(changed)[0])
        return np.concatenate(parts)

    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    ranges = hashlib.sha256(INT8_RANGES.read_bytes()).hexdigest()
    return cached_array("photos", (files, view, change.__name__, CROP_PX, ranges), compute)


def embed_words(phrases: Sequence[str], prompts: Sequence[str] = PROMPTS) -> Array:
    """(len(phrases), 768): each phrase's mean over the prompts."""

    def compute() -> Array:
        from affordance_ros.encode.text import embed_texts

        texts = [prompt.format(phrase) for phrase in phrases for prompt in prompts]
        return unit(embed_texts(texts).reshape(len(phrases), len(prompts), -1).mean(1))

    return cached_array("words", (list(phrases), list(prompts)), compute)


def as_embeddings(vectors: Array) -> Embeddings:
    """Photographs in the form that the attributes stage takes."""
    return Embeddings(vectors, np.empty(0), np.empty(0), None)


@cache
def shared_encoder() -> Encoder:
    return Encoder(Runtime())


def cached_array(kind: str, key: object, compute: Callable[[], Array]) -> Array:
    digest = hashlib.sha256(repr((ENCODER_MODEL, key)).encode()).hexdigest()[:16]
    folder = cached_folder(f"{kind}-{digest}", lambda path: np.save(path / "a.npy", compute()))
    return np.load(folder / "a.npy")
