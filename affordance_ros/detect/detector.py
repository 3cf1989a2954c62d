"""The detect stage."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection, Detections

if TYPE_CHECKING:
    from torch import nn

DEFAULT_MODEL = Config.detector
INT8_RANGES = HEADS / "detector_int8.safetensors"
INPUT_PIXELS = 640 * 480
STRIDE_PX = 32
MIN_SCORE = 0.05
NMS_IOU = 0.5


class Detector:
    def __init__(self, runtime: Runtime, model: str = DEFAULT_MODEL) -> None:
        folder = model_folder(model)
        settings = json.loads((folder / "config.json").read_bytes())
        if settings.get("model_type") != "detr":
            raise AffordanceError(
                f"the detector {model!r} is a {settings.get('model_type')} model; give a DETR"
            )
        self._names = {int(index): name for index, name in settings["id2label"].items()}
        self._network = runtime.load(detector_spec(folder, calibrated=model == DEFAULT_MODEL))

    def __call__(self, color: Array) -> Detections:
        """Every box that scores at least MIN_SCORE, after NMS within each class."""
        probabilities, boxes, tokens, scene_feature = self._network(network_input(color))
        height, width = color.shape[:2]
        scores, classes = probabilities[:, :-1].max(1), probabilities[:, :-1].argmax(1)
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        corners = corners.clip(0, 1).astype(np.float64) * (width, height, width, height)
        sizes = corners[:, 2:] - corners[:, :2]
        scores = np.where(sizes.min(1) >= 1, scores, 0)
        xywh = np.hstack([corners[:, :2], sizes])
        survivors = cv2.dnn.NMSBoxesBatched(
            xywh.tolist(), scores.tolist(), classes.tolist(), MIN_SCORE, NMS_IOU
        )
        kept = sorted(map(int, survivors), key=lambda query: (-scores[query], query))
        items = tuple(
            Detection(self._names[classes[query]], float(scores[query]), (x1, y1, x2, y2))
            for query, (x1, y1, x2, y2) in zip(kept, corners[kept].tolist(), strict=True)
        )
        return Detections(items, tokens[kept], scene_feature)


def network_input(color: Array) -> Array:
    """Scale to a fixed number of pixels, so that the cost is the same for every camera."""
    height, width = color.shape[:2]
    scale = math.sqrt(INPUT_PIXELS / (width * height))
    size = [max(1, round(side * scale / STRIDE_PX)) * STRIDE_PX for side in (width, height)]
    method = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
    return cv2.resize(color, size, interpolation=method)[None]


def detector_spec(folder: Path, calibrated: bool) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.detect.network import DetectorNetwork, load_detr

        return DetectorNetwork(load_detr(folder))

    return NetworkSpec(
        name="detector",
        source=weights_identity(folder / "model.safetensors"),
        build=build,
        example=(np.zeros((1, 96, 128, 3), np.uint8),),
        dynamic_axes=((1, 2),),
        int8_ranges=INT8_RANGES if calibrated else None,
    )
