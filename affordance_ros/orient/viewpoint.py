"""Pascal3D+ viewpoints, as PoseContrast stores them.

Angles are degrees: azimuth, elevation + 90, in-plane + 180. Axes are in the viewer's frame
(x right, y up, z towards the viewer), where R = Rz(in-plane) Rx(elevation - 90) Rz(-azimuth) takes
an object's -y to its front and its z to its up. An azimuth of 90 faces the image's left.
"""

from collections.abc import Sequence

import numpy as np

from affordance_ros.types.basic import Array

BIN_DEG = 15
BIN_COUNTS = (24, 12, 24)
STORED_SHIFT_DEG = np.array([0, 90, 180])


def axes_from_angles(angles_deg: Array) -> tuple[Array, Array]:
    """(..., 3) front and up."""
    azimuth, elevation, roll = np.moveaxis(np.radians(angles_deg - STORED_SHIFT_DEG), -1, 0)
    right, ahead, up = _level_frame(elevation, roll)
    return np.cos(azimuth)[..., None] * ahead - np.sin(azimuth)[..., None] * right, up


def angles_from_axes(front: Array, up: Array) -> Array:
    """The inverse. An angle that depends on a NaN axis is NaN."""
    elevation, roll = np.arcsin(up[..., 2].clip(-1, 1)), np.arctan2(-up[..., 0], up[..., 1])
    right, ahead, _ = _level_frame(elevation, roll)
    azimuth = np.arctan2(-(front * right).sum(-1), (front * ahead).sum(-1))
    return (np.degrees(np.stack([azimuth, elevation, roll], axis=-1)) + STORED_SHIFT_DEG) % 360


def best_angles(logits: Sequence[Array], offsets: Sequence[Array]) -> Array:
    """(..., 3): each angle's best bin plus that bin's offset."""
    bins = [scores.argmax(axis=-1)[..., None] for scores in logits]
    angles = [b + np.take_along_axis(shift, b, -1) for b, shift in zip(bins, offsets, strict=True)]
    return (np.concatenate(angles, axis=-1) * BIN_DEG).clip(0, 360)


def _level_frame(elevation: Array, roll: Array) -> tuple[Array, Array, Array]:
    """The image's right, the front at azimuth 0, and up."""
    cos, sin, lean, rise = np.cos(roll), np.sin(roll), np.cos(elevation), np.sin(elevation)
    axes = [[cos, sin, 0 * cos], [sin * rise, -cos * rise, lean], [-lean * sin, lean * cos, rise]]
    right, ahead, up = np.moveaxis(np.array(axes), 1, -1)
    return right, ahead, up
