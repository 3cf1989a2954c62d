"""The frozen networks' outputs, cached because they are the slow part of training.

An entry is named after its pixels and after the network's answer to a probe image. So no change to
a file, an augmentation, the weights or the way they are run can leave one stale.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from affordance_ros.detect import Detector
from affordance_ros.encode import CROP_PX, ENCODER_MODEL, Encoder
from affordance_ros.encode.crops import MAX_STRETCH, fit
from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.encode.text import TextEncoder
from affordance_ros.geometry.vectors import unit
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.semantics import Embeddings

Change = Callable[[Array, np.random.Generator], Array]

PROMPTS = ("a photo of a {}.", "a blurry photo of a {} on a table.")
IMAGES_AN_ENTRY = 64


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
    random = np.random.default_rng(view)
    images = map(read_rgb, tqdm(paths, "Encoding", leave=False, disable=None))
    return embed_images(change(image, random) if view else image for image in images)


def embed_images(images: Iterable[Array], merge: bool = True) -> Array:
    """(images, 768) unit vectors."""
    encoder, probed = _encoder()

    def embed(crops: list[Array]) -> Array:
        key = _digest(probed, np.array(merge), *crops)
        return _cached(f"crops-{key}", lambda: {"vectors": encoder.embed(crops, (), merge)[0]})[
            "vectors"
        ]

    parts, crops = [np.empty((0, CHANNELS), np.float32)], map(fit, images)
    while chunk := list(islice(crops, IMAGES_AN_ENTRY)):
        parts.append(embed(chunk))
    return np.concatenate(parts)


def detect(color: Array) -> Detections:
    detector, probed = _detector()
    saved = _cached(f"boxes-{_digest(probed, color)}", lambda: _as_arrays(detector(color)))
    rows = zip(*(saved[key].tolist() for key in ("labels", "scores", "boxes")), strict=True)
    items = tuple(Detection(label, score, tuple(box)) for label, score, box in rows)
    return Detections(items, saved["tokens"], saved["scene"])


def embed_words(phrases: Sequence[str], prompts: Sequence[str] = PROMPTS) -> Array:
    """(len(phrases), 768): each phrase's mean over the prompts."""
    texts = [prompt.format(phrase) for phrase in phrases for prompt in prompts]
    key = _digest(np.array([ENCODER_MODEL, *texts]))
    vectors = _cached(f"words-{key}", lambda: {"vectors": _text_encoder()(texts)})["vectors"]
    return unit(vectors.reshape(len(phrases), len(prompts), -1).mean(1))


def as_embeddings(vectors: Array) -> Embeddings:
    """Photographs in the form that the attributes stage takes."""
    return Embeddings(vectors, np.empty(0), np.empty(0), None)


@cache
def _encoder() -> tuple[Encoder, Array]:
    encoder = Encoder(Runtime())
    probe = np.random.default_rng(0).integers(0, 256, (CROP_PX, CROP_PX, 3), np.uint8)
    return encoder, encoder.embed([probe])[0]


@cache
def _text_encoder() -> TextEncoder:
    return TextEncoder(Runtime())


@cache
def _detector() -> tuple[Detector, Array]:
    from affordance_ros.simulation.render import look_at, render  # slow, and `teach` needs none
    from affordance_ros.simulation.scene import builtin_scene

    detector = Detector(Runtime())
    probe = render(builtin_scene(), look_at(width=400, height=270)).frame.color
    return detector, np.array(_digest(*_as_arrays(detector(probe)).values()))


def _as_arrays(found: Detections) -> dict[str, Array]:
    return {
        "labels": np.array([item.label for item in found.items], str),
        "scores": np.array([item.score for item in found.items]),
        "boxes": np.array([item.box for item in found.items]),
        "tokens": found.tokens,
        "scene": found.scene_feature,
    }


def _digest(*arrays: Array) -> str:
    content = b"".join(repr(array.shape).encode() + array.tobytes() for array in arrays)
    return hashlib.sha256(content).hexdigest()[:24]


def _cached(name: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    def fill(folder: Path) -> None:
        np.savez(folder / "arrays.npz", **compute())

    with np.load(cached_folder(f"features/{name}", fill) / "arrays.npz") as saved:
        return dict(saved)
