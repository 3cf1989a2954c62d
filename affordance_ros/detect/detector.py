"""The detect stage."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.boxes import as_boxes
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection, Detections

if TYPE_CHECKING:
    from torch import nn

DEFAULT_MODEL = Config.detector
INT8_RANGES = HEADS / "detector_int8.safetensors"
INPUT_PIXELS = 768 * 576  # half of what stock DETR sees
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
        return without_doubles(self.queries(color))

    def queries(self, color: Array) -> Detections:
        """The best class and the box of each of DETR's queries, however faint."""
        probabilities, boxes, tokens, scene_feature = self._network(network_input(color))
        height, width = color.shape[:2]
        scores, classes = probabilities[:, :-1].max(1), probabilities[:, :-1].argmax(1)
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        corners = corners.clip(0, 1).astype(np.float64) * (width, height, width, height)
        names = (self._names[index] for index in classes.tolist())
        items = map(Detection, names, scores.tolist(), map(tuple, corners.tolist()))
        return Detections(tuple(items), tokens, scene_feature)


def without_doubles(queries: Detections) -> Detections:
    """The boxes that score at least MIN_SCORE, after NMS within each class, best first."""
    items = queries.items
    xywh = as_boxes([item.box for item in items])
    xywh[:, 2:] -= xywh[:, :2]
    scores = np.where(xywh[:, 2:].min(1) >= 1, [item.score for item in items], 0)
    classes = np.unique([item.label for item in items], return_inverse=True)[1]
    survivors = cv2.dnn.NMSBoxesBatched(
        xywh.tolist(), scores.tolist(), classes.tolist(), MIN_SCORE, NMS_IOU
    )
    kept = sorted(map(int, survivors), key=lambda query: (-scores[query], query))
    return replace(queries, items=tuple(items[i] for i in kept), tokens=queries.tokens[kept])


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
