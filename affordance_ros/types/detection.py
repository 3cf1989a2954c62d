"""What the detector finds."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.types.basic import Array, BoxXyxy

PERSON = "person"


@dataclass(frozen=True)
class Detection:
    label: str
    """The detector's class name; COCO's for the default model."""
    score: float
    box: BoxXyxy


@dataclass(frozen=True, eq=False)
class Detections:
    """Boxes, with the features that AffordanceUPT reuses."""

    items: tuple[Detection, ...]
    tokens: Array
    """(len(items), 256) decoder outputs."""
    scene_feature: Array
    """(2048,) mean of the backbone's last map."""


NO_DETECTIONS = Detections((), np.zeros((0, 256), np.float32), np.zeros(2048, np.float32))
