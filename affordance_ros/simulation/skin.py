"""Giving skin another tone, or a glove's colour."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from affordance_ros.types.basic import Array

MONK_RGB = (
    (246, 237, 228),
    (243, 231, 219),
    (247, 234, 208),
    (234, 218, 186),
    (215, 189, 150),
    (160, 126, 86),
    (130, 92, 67),
    (96, 65, 52),
    (58, 49, 42),
    (41, 36, 32),
)
"""The ten swatches of the Monk Skin Tone Scale (Monk 2019), lightest first."""


def recolor(color: Array, mask: Array, rgb: ArrayLike) -> Array:
    """Make `rgb` the colour of the well-lit part of `mask`, and keep its shading."""
    if not mask.any():
        return color
    pixels = color.astype(np.float32)
    grey = pixels.mean(axis=2, keepdims=True) + 4
    shading = grey / np.percentile(grey[mask], 70)
    weight = cv2.blur(mask.astype(np.float32), (3, 3))[..., None]
    painted = shading * np.asarray(rgb, np.float32)
    return (pixels + weight * (painted - pixels)).clip(0, 255).astype(np.uint8)
