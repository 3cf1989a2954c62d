"""The encode stage."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from affordance_ros.encode.crops import CROP_PX, fit, square_crop
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.runtime.hub import MODEL_FILES
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.semantics import Embeddings

if TYPE_CHECKING:
    from torch import nn

ENCODER_MODEL = "google/siglip2-base-patch16-224"
TEXT_FILES = (*MODEL_FILES, "tokenizer.json")
INT8_RANGES = HEADS / "encoder_int8.safetensors"
CHANNELS = 768
GRID_SIDE = CROP_PX // 16
GRID_DEPTH = 8  # the grid is taken after this block; later ones trade layout for meaning
BATCH = 8  # bounds memory, and the number of shapes that a backend prepares


class Encoder:
    def __init__(self, runtime: Runtime) -> None:
        self._network = runtime.load(encoder_spec(model_folder(ENCODER_MODEL)))

    def __call__(
        self,
        color: Array,
        object_boxes: Sequence[BoxXyxy],
        pair_boxes: Sequence[BoxXyxy] = (),
        with_scene: bool = True,
    ) -> Embeddings:
        crops = [square_crop(color, box) for box in (*object_boxes, *pair_boxes)]
        vectors, grids = self.embed([*crops, color] if with_scene else crops)
        count = len(object_boxes)
        scene = vectors[-1] if with_scene else None
        return Embeddings(vectors[:count], grids[:count], vectors[count : len(crops)], scene)

    def embed(self, images: Sequence[Array]) -> tuple[Array, Array]:
        """Unit vectors and patch grids for RGB images of any size."""
        vectors = np.empty((len(images), CHANNELS), np.float32)
        grids = np.empty((len(images), GRID_SIDE, GRID_SIDE, CHANNELS), np.float32)
        for start in range(0, len(images), BATCH):
            part = slice(start, start + BATCH)
            vectors[part], grids[part] = self._network(np.stack([fit(i) for i in images[part]]))
        return vectors, grids


def encoder_spec(folder: Path) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.encode.network import EncoderNetwork, load_tower

        return EncoderNetwork(load_tower(folder))

    return NetworkSpec(
        name="encoder",
        source=f"{weights_identity(folder / 'model.safetensors')} {CROP_PX} {GRID_DEPTH}",
        build=build,
        example=(np.zeros((2, CROP_PX, CROP_PX, 3), np.uint8),),
        dynamic_axes=((0,),),
        int8_ranges=INT8_RANGES,
    )
