"""The encode stage."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.encode.crops import CROP_PX, crop_window, fit, square_crop
from affordance_ros.encode.dimensions import (
    CHANNELS,
    GRID_DEPTH,
    GRID_SIDE,
    OUTSIDE_LOGIT,
    TOKENS_FROM,
)
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.runtime.hub import MODEL_FILES
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.semantics import Embeddings

if TYPE_CHECKING:
    from torch import nn

ENCODER_MODEL = "google/siglip2-base-patch16-224"
TEXT_FILES = (*MODEL_FILES, "tokenizer.json")
INT8_RANGES = HEADS / "encoder_int8.safetensors"
BATCH = 6  # a backend keeps kernels for each size of batch, about 20 MB of them


class Encoder:
    def __init__(self, runtime: Runtime) -> None:
        self._network = runtime.load(encoder_spec(model_folder(ENCODER_MODEL)))

    def __call__(
        self,
        color: Array,
        object_boxes: Sequence[BoxXyxy],
        pair_boxes: Sequence[BoxXyxy] = (),
        with_scene: bool = True,
        labels: Array | None = None,
    ) -> Embeddings:
        """In `labels`, the pixels of each of the objects hold its index plus one."""
        crops = [square_crop(color, box) for box in (*object_boxes, *pair_boxes)]
        masks = [] if labels is None else _patch_masks(labels, object_boxes)
        masked, scenes = len(masks), [color] * with_scene
        merged = self.embed([*crops[:masked], *scenes], masks)
        # A person, or a hand on a thing, is told by small details that merging would lose.
        whole = self.embed(crops[masked:], merge=False)
        vectors, grids = (
            np.concatenate([ours[:masked], others, ours[masked:]])
            for ours, others in zip(merged, whole, strict=True)
        )
        count = len(object_boxes)
        scene = vectors[-1] if with_scene else None
        return Embeddings(vectors[:count], grids[:count], vectors[count : len(crops)], scene)

    def embed(
        self, images: Sequence[Array], masks: Sequence[Array] = (), merge: bool = True
    ) -> tuple[Array, Array]:
        """Unit vectors and patch grids for RGB images of any size. The first may have masks."""
        on_object = np.ones((len(images), GRID_SIDE, GRID_SIDE), np.float32)
        on_object[: len(masks)] = np.reshape(masks, (-1, GRID_SIDE, GRID_SIDE))
        vectors = np.empty((len(images), CHANNELS), np.float32)
        grids = np.empty((len(images), GRID_SIDE, GRID_SIDE, CHANNELS), np.float32)
        for start in range(0, len(images), BATCH):
            part = slice(start, start + BATCH)
            pixels = np.stack([fit(image) for image in images[part]])
            vectors[part], grids[part] = self._network(pixels, on_object[part], *token_slots(merge))
        return vectors, grids


def token_slots(merge: bool = True) -> list[Array]:
    """The network's last inputs. Their lengths say how many tokens it keeps."""
    return [np.arange(count if merge else GRID_SIDE**2) for count in TOKENS_FROM.values()]


def _patch_masks(labels: Array, boxes: Sequence[BoxXyxy]) -> list[Array]:
    """A patch counts in full once a third of it shows the object."""
    masks = []
    for number, box in enumerate(boxes, 1):
        x1, y1, x2, y2 = crop_window(labels.shape, box)
        own = (labels[y1:y2, x1:x2] == number).astype(np.float32)
        shares = cv2.resize(own, (GRID_SIDE, GRID_SIDE), interpolation=cv2.INTER_AREA)
        masks.append(np.minimum(3 * shares, 1))
    return masks


def encoder_spec(folder: Path) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.encode.network import EncoderNetwork, load_tower

        return EncoderNetwork(load_tower(folder))

    design = CROP_PX, GRID_DEPTH, [*TOKENS_FROM], OUTSIDE_LOGIT
    return NetworkSpec(
        name="encoder",
        source=f"{weights_identity(folder / 'model.safetensors')} {design}",
        build=build,
        example=(
            np.zeros((2, CROP_PX, CROP_PX, 3), np.uint8),
            np.ones((2, GRID_SIDE, GRID_SIDE), np.float32),
            *token_slots(),
        ),
        dynamic_axes=((0,),) * (2 + len(TOKENS_FROM)),
        int8_ranges=INT8_RANGES,
    )
