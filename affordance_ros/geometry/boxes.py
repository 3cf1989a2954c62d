"""Image boxes as [x1, y1, x2, y2]. Each function compares every `first` with every `second`.

These are in NumPy because a warm start on a CPU does not load PyTorch.
"""

import numpy as np
import numpy.typing as npt

from affordance_ros.types.basic import Array


def as_boxes(boxes: npt.ArrayLike) -> Array:
    """(n, 4) float64, also for one box or none."""
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def box_areas(boxes: npt.ArrayLike) -> Array:
    x1, y1, x2, y2 = as_boxes(boxes).T
    return (x2 - x1) * (y2 - y1)


def box_iou(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    shared = _shared_areas(first, second)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-9)


def share_inside(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """How much of each `first` lies in each `second`, from 0 to 1."""
    return _shared_areas(first, second) / np.maximum(box_areas(first)[:, None], 1e-9)


def box_gaps(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """The shortest distance between the boxes; 0 where they overlap."""
    return np.hypot(*np.minimum(_overlaps(first, second), 0))


def _shared_areas(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    width, height = np.maximum(_overlaps(first, second), 0)
    return width * height


def _overlaps(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """(2, n, m) shared width and height, negative where there is a gap."""
    a, b = as_boxes(first).T[:, :, None], as_boxes(second).T[:, None]
    return np.minimum(a[2:], b[2:], order="C") - np.maximum(a[:2], b[:2], order="C")
