"""The frozen networks' outputs for labelled photographs, computed once."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from affordance_ros import __version__
from affordance_ros.config import Config
from affordance_ros.detect import Detector
from affordance_ros.detect.detector import INT8_RANGES as DETECTOR_RANGES
from affordance_ros.encode import Encoder
from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.encode.encoder import INT8_RANGES as ENCODER_RANGES
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.cache import cache_root
from affordance_ros.segment import Segmenter
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import Detection, Detections


class Features:
    """Keeps one small file for each image and network, so a stopped run resumes."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.runtime = Runtime(config.device, config.precision)
        self.segmenter = Segmenter()
        ranges = DETECTOR_RANGES.read_bytes() + ENCODER_RANGES.read_bytes()
        self._folder = cache_root() / f"pairs-{_digest(__version__.encode() + ranges)}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def detections(self, image: Path) -> Detections:
        path = self._path(image, self.config.detector)
        if not path.exists():
            found = self._detector(read_rgb(image))
            _save(
                path,
                labels=np.array([item.label for item in found.items], str),
                scores=np.array([item.score for item in found.items]),
                boxes=np.array([item.box for item in found.items]),
                tokens=found.tokens.astype(np.float16),
                scene=found.scene_feature.astype(np.float16),
            )
        with np.load(path) as saved:
            rows = zip(*(saved[key].tolist() for key in ("labels", "scores", "boxes")), strict=True)
            items = tuple(Detection(label, score, tuple(box)) for label, score, box in rows)
            return Detections(items, *(saved[k].astype(np.float32) for k in ("tokens", "scene")))

    def crops(self, image: Path, boxes: Sequence[BoxXyxy]) -> Array:
        """(len(boxes), 768) embeddings."""
        path = self._path(image, "crops")
        known: dict[BoxXyxy, Array] = {}
        if path.exists():
            with np.load(path) as saved:
                known = dict(zip(map(tuple, saved["boxes"]), saved["vectors"], strict=True))
        if missing := [box for box in dict.fromkeys(boxes) if box not in known]:
            vectors = self._encoder(read_rgb(image), (), missing, False).pairs
            known.update(zip(missing, vectors.astype(np.float16), strict=True))
            _save(path, boxes=np.array(list(known)), vectors=np.array(list(known.values())))
        return np.array([known[box] for box in boxes], np.float32).reshape(-1, CHANNELS)

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self.runtime, self.config.detector)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.runtime)

    def _path(self, image: Path, kind: str) -> Path:
        key = f"{kind} {self.config.precision}".encode() + image.read_bytes()
        return self._folder / f"{_digest(key)}.npz"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _save(path: Path, **arrays: Array) -> None:
    unfinished = path.with_suffix(".part.npz")
    np.savez(unfinished, allow_pickle=False, **arrays)
    unfinished.replace(path)
