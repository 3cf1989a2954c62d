"""Where a result's objects are and how large, as arrays along the viewer's axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.geometry.vectors import unit
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.result import ObjectResult, RememberedObject

Candidate: TypeAlias = ObjectResult | RememberedObject

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
SAMPLES = np.arange(64) / 64
STRAY_SHARE = 0.02
STEEP = 0.8
LEVEL_COSINE = 0.999


def view_axes(up: Vector | None) -> Array:
    """Rows: right, ahead and up, level with the table and as the camera has them.

    For a camera that looks straight down, ahead is towards the top of the image.
    """
    top = np.array(up or (0.0, -1.0, 0.0))
    right = np.array([1.0, 0, 0] if abs(top[2]) > STEEP else [-top[1], top[0], 0])
    right = unit(right - (right @ top) * top)
    return np.array([right, np.cross(top, right), top])


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array has a row for each item. What cannot be measured is NaN."""

    items: Sequence[Candidate]
    axes: Array
    """From `view_axes`."""

    @cached_property
    def places(self) -> Array:
        return np.array([own.position or (np.nan,) * 3 for own in self.items]) @ self.axes.T

    @cached_property
    def in_image(self) -> Array:
        """The centres of their boxes."""
        boxes = [own.box if isinstance(own, ObjectResult) else (np.nan,) * 4 for own in self.items]
        return np.reshape(boxes, (-1, 2, 2)).mean(1)

    @cached_property
    def points(self) -> Array:
        """(items, samples, 3) of their surfaces."""
        return np.array([_samples(own) for own in self.items]) @ self.axes.T

    @cached_property
    def bounds(self) -> Array:
        """(2, items, 3) lows and highs."""
        return trimmed_extent(self.points.swapaxes(0, 1), STRAY_SHARE)

    @cached_property
    def lengths_m(self) -> Array:
        return _principal_extents(self.points)[:, -1]

    @cached_property
    def sizes_m(self) -> Array:
        """The longer level side, the shorter, and the height."""
        # From above only the top is seen, so the height counts from the support.
        bottoms = np.fmin(self.bounds[0, :, 2], [*map(self._support_height_m, self.items)])
        level = np.sort(_principal_extents(self.points[..., :2]), axis=1)[:, ::-1]
        return np.c_[level, self.bounds[1, :, 2] - bottoms]

    def _support_height_m(self, item: Candidate) -> float:
        support = item.segment.support if isinstance(item, ObjectResult) else None
        is_level = support and self.axes[2].dot(support.normal) > LEVEL_COSINE
        return -support.offset_m if support and is_level else np.nan


def _samples(item: Candidate) -> Array:
    if isinstance(item, RememberedObject):
        box = item.bounds
        points = box.center + CORNERS * box.size_m @ matrix_from_xyzw(box.orientation_xyzw).T
    else:
        points = item.segment.points
    if len(points) < len(CORNERS):
        return np.full((len(SAMPLES), 3), np.nan)
    return points.take((SAMPLES * len(points)).astype(int), axis=0)


def _principal_extents(points: Array) -> Array:
    """Along the principal axes of each set of points, the main one last."""
    centred = points - points.mean(1, keepdims=True)
    axes = np.linalg.eigh(np.nan_to_num(centred.swapaxes(1, 2) @ centred))[1]
    low, high = trimmed_extent((centred @ axes).swapaxes(0, 1), STRAY_SHARE)
    return high - low
