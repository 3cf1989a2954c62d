"""A result's objects, seen or remembered, in the one form that requests are weighed on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, spoken
from affordance_ros.orient.habitats import SURE_POSE, posture, tilt_deg
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.result import ObjectResult, RememberedObject

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
SAMPLES = 100
STRAYS = 2
STEEP = 0.8


def view_axes(up: Vector | None) -> Array:
    """Rows: right, ahead and up, level with the table and as the camera has them.

    For a camera that looks straight down, ahead is towards the top of the image.
    """
    top = np.array(up or (0.0, -1.0, 0.0))
    right = np.array([1.0, 0, 0]) if abs(top[2]) > STEEP else np.cross([0, 0, 1.0], top)
    right = unit(right - (right @ top) * top)
    return np.array([right, np.cross(top, right), top])


@dataclass(frozen=True, eq=False)
class Candidate:
    item: ObjectResult | RememberedObject
    axes: Array
    """From `view_axes`."""

    def __str__(self) -> str:
        return f"{spoken(self.item.identity.name.label)} {self.item.id}"

    @cached_property
    def place(self) -> Array:
        """Along the axes; NaN without depth."""
        return self.axes @ (self.item.position or (np.nan,) * 3)

    @cached_property
    def in_image(self) -> Array:
        """The box's centre; NaN out of view."""
        if isinstance(self.item, RememberedObject):
            return np.full(2, np.nan)
        x1, y1, x2, y2 = self.item.box
        return np.array([x1 + x2, y1 + y2]) / 2

    @cached_property
    def points(self) -> Array:
        """Some of its surface, along the axes."""
        if isinstance(self.item, RememberedObject):
            box = self.item.bounds
            points = box.center + CORNERS * box.size_m @ matrix_from_xyzw(box.orientation_xyzw).T
        else:
            points = self.item.segment.points
        return points[:: len(points) // SAMPLES + 1] @ self.axes.T

    @cached_property
    def bounds(self) -> Array:
        """(2, 3) lows and highs along the axes; NaN without depth."""
        return _span(self.points)

    @cached_property
    def size_m(self) -> Array:
        """The longer level side, the shorter, and the height."""
        if len(self.points) < len(CORNERS):
            return np.full(3, np.nan)
        level = self.points[:, :2] - self.points[:, :2].mean(0)
        low, high = _span(level @ np.linalg.eigh(level.T @ level)[1])
        bottom, top = self.bounds[:, 2]
        # From above, only its top is seen.
        if isinstance(self.item, ObjectResult) and (support := self.item.segment.support):
            bottom = min(bottom, -support.offset_m) if self._is_on(support.normal) else bottom
        return np.array([*sorted(high - low, reverse=True), top - bottom])

    def _is_on(self, normal: Vector) -> bool:
        return bool(self.axes[2] @ normal > 0.999)

    def meets(self, condition: str) -> bool:
        item = self.item
        if condition in ATTRIBUTES["shape"]:
            return item.identity.shape.label == condition
        if isinstance(item, RememberedObject):
            return condition == "resting"
        states = {"held": ("held", "in_use"), "in use": ("in_use",), "free": ("free",)}
        if condition == "resting":
            return not item.segment.in_the_air
        if condition in states:
            return item.state in states[condition]
        if item.orientation.up and item.orientation.confidence >= SURE_POSE:
            tilt = tilt_deg(item.orientation.up, tuple(self.axes[2]))
            return posture(tilt) == {"lying": "fallen"}.get(condition, condition.replace(" ", "_"))
        length_m, _, height_m = self.size_m
        return {"upright": height_m >= length_m, "lying": height_m < length_m}.get(condition, False)


def _span(points: Array) -> Array:
    if not len(points):
        return np.full((2, points.shape[1]), np.nan)
    strays = STRAYS * len(points) // SAMPLES
    return np.sort(points, axis=0)[[strays, -1 - strays]]
