"""The people stage."""

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.people.patches import PATCH_PX
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.types.basic import Array
from affordance_ros.types.people import Bodies

if TYPE_CHECKING:
    from torch import nn

BACKBONE_MODEL = "facebook/dinov2-small"
HEAD = HEADS / "people.safetensors"
INT8_RANGES = HEADS / "people_int8.safetensors"
PATCHES = 28 * 21


class BodyFinder:
    """Finds people and robots by colour alone, so it needs no depth on a sleeve."""

    def __init__(self, runtime: Runtime) -> None:
        self._network = runtime.load(body_spec())

    def __call__(self, color: Array) -> Bodies:
        ((people, robots),), (features,) = self._network(network_input(color)[None])
        if not np.isfinite(people).all():  # which would otherwise read as nobody
            raise AffordanceError("the body network gave no numbers; use --precision fp32")
        return Bodies(people, robots, features=features)


def network_input(color: Array) -> Array:
    """Scale to a fixed number of patches, so that the cost is the same for every camera."""
    height, width = color.shape[:2]
    scale = math.sqrt(PATCHES / (width * height))
    size = [max(1, round(side * scale)) * PATCH_PX for side in (width, height)]
    return cv2.resize(color, size, interpolation=cv2.INTER_AREA)


def body_spec() -> NetworkSpec:
    backbone = model_folder(BACKBONE_MODEL) / "model.safetensors"

    def build() -> "nn.Module":
        from affordance_ros.people.network import load_network

        return load_network(backbone, HEAD)

    return NetworkSpec(
        name="people",
        source=f"{weights_identity(backbone)} {weights_identity(HEAD)} with patches",
        build=build,
        example=(np.zeros((1, 6 * PATCH_PX, 8 * PATCH_PX, 3), np.uint8),),
        dynamic_axes=((1, 2),),
        int8_ranges=INT8_RANGES,
    )
