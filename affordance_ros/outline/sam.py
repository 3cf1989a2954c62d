"""Masks for points of an image, from SAM 2.1."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import cv2
import numpy as np
from safetensors import safe_open

from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.types.basic import Array

if TYPE_CHECKING:
    from torch import nn

SAM_MODEL = "facebook/sam2.1-hiera-tiny"
INT8_RANGES = HEADS / "sam_int8.safetensors"
SIDE_PX = 448
"""The encoder's attention windows tile this size exactly; at 512 nearly half is padding."""
MASK_PX = SIDE_PX // 4
BATCH = 8


class Sam:
    def __init__(self, runtime: Runtime) -> None:
        self._encode, self._decode = map(runtime.load, sam_specs())
        with safe_open(model_folder(SAM_MODEL) / "model.safetensors", "np") as weights:
            name = "prompt_encoder.shared_embedding.positional_embedding"
            self._frequencies = 2 * np.pi * weights.get_tensor(name)

    def __call__(self, color: Array) -> Callable[[Array], tuple[Array, Array]]:
        """Encode an image. The result takes `BATCH` points (x, y) from 0 to 1, and gives three
        maps of logits for each and the IoU that SAM expects of them."""
        features = self._encode(network_input(color))

        def prompt(points: Array) -> tuple[Array, Array]:
            # Outside the network, since bf16 would round a point by several pixels.
            phases = (2 * points - 1) @ self._frequencies
            codes = np.hstack([np.sin(phases), np.cos(phases)]).astype(np.float32)
            logits, quality = self._decode(*features, np.resize(codes, (BATCH, codes.shape[1])))
            return logits[: 3 * len(points)], quality[: len(points)].ravel()

        return prompt


def network_input(color: Array) -> Array:
    how = cv2.INTER_AREA if min(color.shape[:2]) >= 2 * SIDE_PX else cv2.INTER_LINEAR
    return cv2.resize(color, (SIDE_PX, SIDE_PX), interpolation=how)[None]


def sam_specs() -> tuple[NetworkSpec, NetworkSpec]:
    folder = model_folder(SAM_MODEL)
    source = f"{weights_identity(folder / 'model.safetensors')} {SIDE_PX} {BATCH}"

    def encoder() -> "nn.Module":
        from affordance_ros.outline.sam_network import ImageEncoder, load_sam

        return ImageEncoder(load_sam(folder, SIDE_PX))

    def decoder() -> "nn.Module":
        from affordance_ros.outline.sam_network import MaskDecoder, load_sam

        return MaskDecoder(load_sam(folder, SIDE_PX))

    maps = (32, MASK_PX), (64, MASK_PX // 2), (256, MASK_PX // 4)
    features = [np.zeros((1, channels, side, side), np.float32) for channels, side in maps]
    image, codes = np.zeros((1, SIDE_PX, SIDE_PX, 3), np.uint8), np.zeros((BATCH, 256), np.float32)
    return (
        NetworkSpec("sam_encoder", source, encoder, (image,), int8_ranges=INT8_RANGES, fused=False),
        NetworkSpec("sam_decoder", source, decoder, (*features, codes), fused=False),
    )
