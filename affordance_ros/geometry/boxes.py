"""Image boxes as [x1, y1, x2, y2]. Each function compares every `first` with every `second`."""

import numpy as np
import numpy.typing as npt

from affordance_ros.types.basic import Array


def as_boxes(boxes: npt.ArrayLike) -> Array:
    """(n, 4) float64, also for one box or none."""
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def box_areas(boxes: npt.ArrayLike) -> Array:
    corners = as_boxes(boxes)
    return (corners[:, 2:] - corners[:, :2]).prod(1)


def box_iou(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    shared = _overlaps(first, second).clip(0).prod(2)
    return shared / (box_areas(first)[:, None] + box_areas(second) - shared).clip(1e-9)


def share_inside(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """How much of each `first` lies in each `second`, from 0 to 1."""
    return _overlaps(first, second).clip(0).prod(2) / box_areas(first)[:, None].clip(1e-9)


def box_gaps(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """The shortest distance between the boxes; 0 where they overlap."""
    return np.linalg.norm(_overlaps(first, second).clip(None, 0), axis=2)


def _overlaps(first: npt.ArrayLike, second: npt.ArrayLike) -> Array:
    """(n, m, 2) shared width and height, negative where there is a gap."""
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    return np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
