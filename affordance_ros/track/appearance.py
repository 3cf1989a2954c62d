"""A cheap description of a segment, to recognise it in the next frame and notice change."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

SAMPLES_PER_SIDE = 24
BINS = 6
MIN_POINTS = 8
SAME_HUE = 0.05


@dataclass(frozen=True, eq=False)
class Appearance:
    box: BoxXyxy
    position_fixed: Array | None
    """In the fixed frame if the camera's pose is known, else in the camera's."""
    size_m: float
    """About the object's length; 0 without depth."""
    colors: Array
    """Square roots of a colour histogram, so that a dot product compares two."""

    def color_change(self, other: "Appearance") -> float:
        """Hellinger distance: 0 for the same colours, 1 for none in common."""
        return float(np.sqrt(max(0.0, 1 - self.colors @ other.colors)))


def describe(frame: Frame, segmentation: Segmentation, index: int) -> Appearance:
    segment = segmentation.segments[index]
    x1, y1, x2, y2 = (max(0, int(value)) for value in segment.box)
    step = max(1, int(np.sqrt((x2 - x1) * (y2 - y1))) // SAMPLES_PER_SIDE)
    window = np.s_[y1 : y2 + 1 : step, x1 : x2 + 1 : step]
    pixels = frame.color[window].reshape(-1, 3)
    if segmentation.labels is not None:
        own = pixels[segmentation.labels[window].ravel() == index + 1]
        pixels = own if len(own) else pixels
    cells = (pixels.astype(np.int32) * BINS >> 8) @ (BINS**2, BINS, 1)
    counts = np.bincount(cells, minlength=BINS**3).astype(np.float32).reshape(BINS, BINS, BINS)
    # Spreading into the neighbouring bins keeps a change of exposure from looking like a swap.
    counts = cv2.blur(counts, (3, 3)) + counts
    counts[..., 1:] += 0.5 * counts[..., :-1]
    colors = np.sqrt(counts.ravel() / max(counts.sum(), 1))
    if segment.position is None or not len(segment.points):
        return Appearance(segment.box, None, 0.0, colors)
    position = np.array(segment.position)
    if frame.fixed_from_camera is not None:
        position = frame.fixed_from_camera[:3] @ (*position, 1)
    return Appearance(segment.box, position, length_m(segment.points), colors)


def has_the_bodys_colors(frame: Frame, segmentation: Segmentation, index: int) -> bool:
    """Whether it may be a piece of the hand beside it, whatever the colour of skin or glove."""
    if segmentation.bodies is None or segmentation.labels is None:
        return False
    x1, y1, x2, y2 = (int(value) for value in segmentation.segments[index].box)
    pad = max(x2 - x1, y2 - y1, 60)
    window = np.s_[max(y1 - pad, 0) : y2 + pad : 2, max(x1 - pad, 0) : x2 + pad : 2]
    pixels = frame.color[window] + np.float32(1)
    hues = pixels / pixels.sum(-1, keepdims=True)  # shading leaves these alone
    own, body = hues[segmentation.labels[window] == index + 1], hues[segmentation.bodies[window]]
    if not (len(own) and len(body)):
        return False
    return bool((np.abs(own - np.median(body, 0)).sum(1) < SAME_HUE).mean() > 0.5)


def length_m(points: Array) -> float:
    """The extent along the longest axis, without stray points. 0 if there are too few."""
    if len(points) < MIN_POINTS:
        return 0.0
    sample = points[:: len(points) // 400 + 1]
    sample = sample - sample.mean(0)
    along = np.sort(sample @ np.linalg.eigh(sample.T @ sample)[1][:, -1])
    strays = len(along) // 100
    return float(along[-1 - strays] - along[strays])
