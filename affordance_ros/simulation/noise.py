"""The errors of a structured-light or stereo depth camera."""

from functools import partial

import cv2
import numpy as np

from affordance_ros.simulation.textures import grain
from affordance_ros.types.basic import Array

DISPARITY_STEP_PER_M = 0.00285
"""One step of a Kinect's inverse depth: 2.85 mm at one metre."""


def sensor_depth(depth_m: Array, facing: Array, rng: np.random.Generator) -> Array:
    """Spoil exact depth: ragged edges, noise that grows with range, steps, and holes.

    `facing` is the cosine between each surface and its ray. The result is whole millimetres, in
    metres, with NaN for missing.
    """
    field = partial(grain, rng, depth_m.shape)
    rows, columns = np.indices(depth_m.shape, np.float32)
    lookup = np.dstack([columns + 0.6 * field(3), rows + 0.6 * field(3)])
    inverse = cv2.remap(1 / depth_m, lookup, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    edges = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.05 * inverse
    missing = (inverse < 0.1) | (edges & (field(4) > 0)) | (facing < 0.15 + 0.06 * field(4))
    steps = inverse / DISPARITY_STEP_PER_M + 0.5 * field(4) + 0.25 * field(40)
    measured_m = 1 / (np.rint(steps).clip(1) * DISPARITY_STEP_PER_M)
    return np.where(missing | (field(5) > 2.7), np.nan, measured_m.round(3)).astype(np.float32)
