"""A cheap description of a segment, to recognise it in the next frame and notice change."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

SAMPLES_PER_SIDE = 24
BINS = 6
THUMBNAIL_SIDE = 4
DARK_LEVEL = 20  # keeps the noise of a black object from looking like a pattern
MIN_POINTS = 8


@dataclass(frozen=True, eq=False)
class Appearance:
    box: BoxXyxy
    position_map: Array | None
    size_m: float
    """About the object's length; 0 without depth."""
    colors: Array
    """Square roots of a colour histogram, so that a dot product compares two."""
    thumbnail: Array
    """Its colours and outline on a coarse grid over its box, whatever the exposure."""

    def color_change(self, other: "Appearance") -> float:
        """Hellinger distance: 0 for the same colours, 1 for none in common."""
        return float(np.sqrt(max(0.0, 1 - self.colors @ other.colors)))

    def layout_change(self, other: "Appearance") -> float:
        """About 0.05 from noise alone, from 0.2 once it is turned over, from 0.3 for another."""
        return cv2.norm(self.thumbnail, other.thumbnail) / self.thumbnail.size**0.5


def describe(
    frame: Frame, segmentation: Segmentation, index: int, map_from_camera: Array
) -> Appearance:
    segment = segmentation.segments[index]
    height, width = frame.color.shape[:2]
    x1, y1, x2, y2 = np.clip(segment.box, 0, (width - 1, height - 1) * 2).astype(int).tolist()
    step = max(1, int(np.sqrt((x2 - x1) * (y2 - y1))) // SAMPLES_PER_SIDE)
    window = np.s_[y1 : y2 + 1 : step, x1 : x2 + 1 : step]
    patch = frame.color[window]
    own = np.ones(patch.shape[:2], bool)
    if segmentation.labels is not None and (mask := segmentation.labels[window] == index + 1).any():
        own = mask
    pixels = patch[own]
    colors, thumbnail = _histogram(pixels), _thumbnail(patch, own, float(pixels.mean()))
    if segment.position is None or not len(segment.points):
        return Appearance(segment.box, None, 0.0, colors, thumbnail)
    position = map_from_camera[:3] @ (*segment.position, 1)
    return Appearance(segment.box, position, length_m(segment.points), colors, thumbnail)


def _thumbnail(patch: Array, own: Array, brightness: float) -> Array:
    layers = np.ones((*own.shape, 4), np.float32)
    layers[..., :3] = patch / np.float32(brightness + DARK_LEVEL)
    layers *= own[..., None]
    return cv2.resize(layers, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)


def _histogram(pixels: Array) -> Array:
    cells = (pixels.astype(np.int32) * BINS >> 8) @ (BINS**2, BINS, 1)
    counts = np.bincount(cells, minlength=BINS**3).astype(np.float32).reshape(BINS, BINS, BINS)
    # Spreading into the neighbouring bins keeps a change of exposure from looking like a swap.
    counts = cv2.blur(counts, (3, 3)) + counts
    counts[..., 1:] += 0.5 * counts[..., :-1]
    return np.sqrt(counts.ravel() / counts.sum())


def length_m(points: Array) -> float:
    """The extent along the longest axis, without stray points. 0 if there are too few."""
    if len(points) < MIN_POINTS:
        return 0.0
    sample = points[:: len(points) // 400 + 1]
    sample = sample - sample.mean(0)
    along = np.sort(sample @ np.linalg.eigh(sample.T @ sample)[1][:, -1])
    strays = len(along) // 100
    return float(along[-1 - strays] - along[strays])
