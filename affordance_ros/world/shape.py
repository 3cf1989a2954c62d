"""An object's surface from every view so far, and where the object now is."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.geometry.sampling import one_per_cell
from affordance_ros.types.basic import Array, Vector
from affordance_ros.world.registration import displacement_m, fit_of, register
from affordance_ros.world.small_frame import HIDDEN, SEEN_THROUGH, UNTESTED, SmallFrame, look_for

CELL_M = 0.003
AREA_CELL_M = 0.008
MAX_POINTS = 6000
SAMPLES = 128
STRAY_SHARE = 0.04
"""If the camera sees through more of its points, the object has changed. A mug's handle is more."""
STRAYS = 4
NUDGE_M = 0.003
BETTER, FOUND_AGAIN = 0.05, 0.55
"""Levels of `Fit.agreement`."""
NEW_VIEW = 0.2
"""A view is fused if the camera has moved by this share of its distance, or sees this much more."""


@dataclass(frozen=True, eq=False)
class Sight:
    """One object in one frame."""

    image: SmallFrame
    map_from_camera: Array
    camera_from_map: Array
    points: Array
    """In the camera's frame."""
    area_m2: float
    estimated: bool
    """Its depth is a guess from its outline."""


@dataclass(frozen=True, eq=False)
class Shape:
    """Points are in the object's own frame, to which its grasps and parts are fixed too."""

    points: Array
    colors: Array
    newest: int
    """How many of the first points are from the last view that was fused."""
    image: SmallFrame
    camera_from_object: Array
    area_m2: float
    """The last three fields are those of that view."""
    map_from_object: Array
    estimated: bool

    @classmethod
    def first(cls, sight: Sight, surface: Array) -> "Shape":
        """`surface` is the sight's, without the sensor's strays."""
        colors = _colors(sight.image, surface)
        view = sight.image, np.eye(4), sight.area_m2
        return cls(
            surface, colors, len(surface), *view, sight.map_from_camera.copy(), sight.estimated
        )

    @cached_property
    def obstacle(self) -> Array:
        """Points in the map, close enough together that no finger fits between them."""
        return transform_points(self.map_from_object, self.points[self._thinned])

    @cached_property
    def samples(self) -> tuple[Array, Array]:
        """SAMPLES points in the map, from all sides, and their colours."""
        some = _spread(len(self.points))
        return transform_points(self.map_from_object, self.points[some]), self.colors[some]

    @property
    def extent(self) -> int:
        """A measure of how much of its surface is known."""
        return len(self._thinned)

    @cached_property
    def _thinned(self) -> Array:
        return one_per_cell(self.points, AREA_CELL_M)

    @cached_property
    def _newest_samples(self) -> tuple[Array, Array]:
        some = _spread(self.newest)
        return self.points[some], (self.colors[some] @ (0.299, 0.587, 0.114)).astype(np.uint8)

    def agreement(self, sight: Sight) -> float:
        """How well it fits this sight where it is, from 0 to 1."""
        pose = sight.camera_from_map @ self.map_from_object
        return fit_of(sight.image, *self._newest_samples, pose).agreement

    def followed(self, sight: Sight, shift_m: Array) -> "Shape | None":
        """Moved to where the object is in this sight; None if it no longer fits. `shift_m` is how
        far the centre of its segment has moved in the map."""
        (points, greys), image = self._newest_samples, sight.image
        guess = sight.camera_from_map @ self.map_from_object
        as_it_was = self.agreement(sight)
        fit = register(image, points, greys, guess, 2 * NUDGE_M)
        nudged = displacement_m(guess, fit.camera_from_points, points) > NUDGE_M
        if not (nudged and fit.agreement > max(as_it_was + BETTER, FOUND_AGAIN)):
            if self._fits(sight, guess):
                return self
            guess[:3, 3] += sight.camera_from_map[:3, :3] @ shift_m
            fit = register(image, points, greys, guess, 5 * NUDGE_M)
        if fit.agreement > FOUND_AGAIN and self._fits(sight, fit.camera_from_points):
            return replace(self, map_from_object=sight.map_from_camera @ fit.camera_from_points)
        return None

    def moved_m(self, before: "Shape") -> float:
        return displacement_m(before.map_from_object, self.map_from_object, self._newest_samples[0])

    def _fits(self, sight: Sight, camera_from_object: Array) -> bool:
        """Neither view sees through what the other shows."""
        some = sight.points[_spread(len(sight.points))].astype(float)
        all_sides = self.points[_spread(len(self.points))]
        then_from_now = self.camera_from_object @ invert(camera_from_object)
        return all(
            np.count_nonzero(look_for(*question)[0] == SEEN_THROUGH) <= STRAY_SHARE * SAMPLES
            for question in (
                (sight.image, camera_from_object, all_sides),
                (self.image, then_from_now, some),
            )
        )

    def has_grown_at(self, sight: Sight, place: Vector, radius_m: float) -> bool:
        """Near this place of its own frame, its segment fills space that was seen to be empty.
        Something small that is laid on an object joins its segment."""
        object_from_now = invert(self.map_from_object) @ sight.map_from_camera
        offsets = sight.points - transform_points(invert(object_from_now), np.array(place))
        near = sight.points[np.einsum("ij,ij->i", offsets, offsets) < radius_m**2].astype(float)
        verdicts, _ = look_for(self.image, self.camera_from_object @ object_from_now, near)
        return np.count_nonzero(verdicts == SEEN_THROUGH) > max(STRAY_SHARE * len(near), STRAYS)

    def would_gain_from(self, sight: Sight) -> bool:
        then_from_now = self.camera_from_object @ invert(self.map_from_object)
        travelled_m = math.hypot(*(then_from_now @ sight.map_from_camera)[:3, 3])
        wider = sight.area_m2 > (1 + NEW_VIEW) * self.area_m2
        is_new = wider or travelled_m > NEW_VIEW * sight.points[0, 2]
        return is_new and sight.estimated == self.estimated

    def fused(self, sight: Sight, surface: Array) -> "Shape":
        """The newest view stands for all that it shows, so errors of pose do not pile up."""
        camera_from_object = sight.camera_from_map @ self.map_from_object
        verdicts, _ = look_for(sight.image, camera_from_object, self.points)
        unseen = (verdicts == HIDDEN) | (verdicts == UNTESTED)
        fresh = transform_points(invert(camera_from_object), surface)
        points = np.concatenate([fresh, self.points[unseen]])
        colors = np.concatenate([_colors(sight.image, surface), self.colors[unseen]])
        cell_m = CELL_M
        while len(kept := one_per_cell(points, cell_m)) > MAX_POINTS:
            cell_m *= 1.25
        newest = int(np.searchsorted(kept, len(fresh)))
        view = sight.image, camera_from_object, sight.area_m2
        return Shape(
            points[kept], colors[kept], newest, *view, self.map_from_object, self.estimated
        )


def _colors(image: SmallFrame, points: Array) -> Array:
    fx, fy, cx, cy = image.pinhole
    last = np.subtract(image.grey.shape[::-1], 1)
    cells = points[:, :2] / points[:, 2:] * (fx, fy) + (cx, cy)
    columns, rows = np.rint(cells).clip(0, last).astype(int).T
    return image.color[rows, columns]


_GOLDEN = np.arange(SAMPLES) * 0.618034 % 1


def _spread(count: int) -> Array:
    """SAMPLES indices that do not fall in step with an image's rows."""
    return (_GOLDEN * count).astype(np.int64)
