"""A cheap description of a segment, to recognise it in the next frame and notice change."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

SAMPLES_PER_SIDE = 24
BINS = 6
THUMBNAIL_SIDE = 4
DARK_LEVEL = 20  # keeps the noise of a black object from looking like a pattern
MIN_POINTS = 8
PIXELS = 64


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
    pixels: Array
    """Up to PIXELS of its mask, evenly spread."""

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
    x1, x2 = (min(max(int(x), 0), width - 1) for x in segment.box[::2])
    y1, y2 = (min(max(int(y), 0), height - 1) for y in segment.box[1::2])
    step = max(1, math.isqrt((x2 - x1) * (y2 - y1)) // SAMPLES_PER_SIDE)
    window = np.s_[y1 : y2 + 1 : step, x1 : x2 + 1 : step]
    patch, labels = frame.color[window].copy(), segmentation.labels
    own = None if labels is None else labels[window] == index + 1
    if own is None or not own.any():
        own = np.ones(patch.shape[:2], bool)
    pixels = patch.reshape(-1, 3).compress(own.ravel(), 0)
    look = _histogram(patch, own), _thumbnail(patch, own), pixels[:: len(pixels) // PIXELS + 1]
    if segment.position is None or not len(segment.points):
        return Appearance(segment.box, None, 0.0, *look)
    position = map_from_camera[:3] @ (*segment.position, 1)
    return Appearance(segment.box, position, length_m(segment.points), *look)


@kernel
def _thumbnail(patch: Array, own: Array) -> Array:
    """Each pixel is shared among the cells that it overlaps."""
    (rows, columns), side = own.shape, THUMBNAIL_SIDE
    sums, brightness, count = np.zeros((side, side, 4), np.float32), 0.0, 0
    for v in range(rows):
        for u in range(columns):
            if not own[v, u]:
                continue
            brightness, count = brightness + patch[v, u].sum() / 3, count + 1
            for row in range(v * side // rows, ((v + 1) * side - 1) // rows + 1):
                for column in range(u * side // columns, ((u + 1) * side - 1) // columns + 1):
                    share = _overlap(v, rows, row) * _overlap(u, columns, column)
                    sums[row, column, 3] += share
                    for channel in range(3):
                        sums[row, column, channel] += share * patch[v, u, channel]
    for row in range(side):
        for column in range(side):
            for channel in range(3):
                sums[row, column, channel] /= brightness / count + DARK_LEVEL
    return sums


@inner
def _overlap(pixel: int, pixels: int, cell: int) -> float:
    start, end = pixel * THUMBNAIL_SIDE / pixels, (pixel + 1) * THUMBNAIL_SIDE / pixels
    return min(end, cell + 1) - max(start, cell)


@kernel
def _histogram(patch: Array, own: Array) -> Array:
    counts, spread = np.zeros((BINS, BINS, BINS)), np.zeros(BINS**3, np.float32)
    for v in range(own.shape[0]):
        for u in range(own.shape[1]):
            red, green, blue = patch[v, u, 0], patch[v, u, 1], patch[v, u, 2]
            counts[red * BINS >> 8, green * BINS >> 8, blue * BINS >> 8] += own[v, u]
    # Spreading into the neighbouring bins keeps a change of exposure from looking like a swap.
    for at in range(BINS**3):
        r, g, b = at // BINS**2, at // BINS % BINS, at % BINS
        around = counts[max(r - 1, 0) : r + 2, max(g - 1, 0) : g + 2, b]
        value = counts[r, g, b] + around.sum() / around.size
        spread[at] += value
        if b + 1 < BINS:
            spread[at + 1] += value / 2
    return np.sqrt(spread / spread.sum())


def length_m(points: Array) -> float:
    """The extent along the longest axis, without stray points. 0 if there are too few."""
    if len(points) < MIN_POINTS:
        return 0.0
    sample = points[:: len(points) // 400 + 1]
    sample = sample - sample.sum(0) / len(sample)
    low, high = trimmed_extent(sample @ cv2.eigen(sample.T @ sample)[2][0], 0.01)
    return float(high - low)
