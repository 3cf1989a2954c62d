"""Cutting the encoder's inputs out of an image."""

import cv2

from affordance_ros.types.basic import Array, BoxXyxy

# Ten patches a side: as accurate as the encoder's native fourteen, at half the cost.
CROP_PX = 160
MARGIN = 0.1
# A thin box is widened to this ratio and then stretched; a full square would be mostly neighbours.
MAX_STRETCH = 1.5


def square_crop(color: Array, box: BoxXyxy) -> Array:
    """The box's window, scaled to the encoder's square."""
    x1, y1, x2, y2 = crop_window(color.shape, box)
    return fit(color[y1:y2, x1:x2])


def crop_window(shape: tuple[int, ...], box: BoxXyxy) -> tuple[int, int, int, int]:
    """The box with a margin, cut at the image's border."""
    x1, y1, x2, y2 = box
    least = max(x2 - x1, y2 - y1, 4) / MAX_STRETCH
    spans = []
    for low, high, limit in ((x1, x2, shape[1]), (y1, y2, shape[0])):
        centre, half = (low + high) / 2, max(high - low, least) * (0.5 + MARGIN)
        start = min(max(round(centre - half), 0), limit - 1)
        spans.append((start, min(max(round(centre + half), start + 1), limit)))
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def fit(image: Array) -> Array:
    method = cv2.INTER_AREA if min(image.shape[:2]) > CROP_PX else cv2.INTER_CUBIC
    return cv2.resize(image, (CROP_PX, CROP_PX), interpolation=method)
