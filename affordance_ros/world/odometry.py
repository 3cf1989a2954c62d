"""Where the camera is in the map: by TF if there is one, and by the images in any case."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points, xyzw_from_matrix
from affordance_ros.types.basic import Array
from affordance_ros.world.registration import Fit, displacement_m, fit_of, register
from affordance_ros.world.small_frame import SmallFrame

SAMPLES = 700
LEAST_TESTED = 60
MAX_VIEWS = 256
NEW_VIEW_M = 0.12
VIEW_CORNERS = np.array([[0, 0, 0], [0.3, 0, 0.7], [-0.3, 0, 0.7], [0, 0.25, 0.7]])
"""The distance between two poses is how far these points move, so that turning counts too."""
STEADY_M = 0.001
TF_ERROR_M = 0.025
JUMP_M = 0.015
LEAP_M = 0.08
SEARCH_M = 0.04
POOR, GOOD, CLEARLY_BETTER = 0.35, 0.6, 0.15
"""Levels of `Fit.agreement`."""
GAIN_PER_M = 0.15
"""Surfaces look different from elsewhere, so a fit to a distant view may be centimetres off. To
overrule TF, it must agree this much better for each metre between the two viewpoints."""


@dataclass(frozen=True, eq=False)
class _View:
    map_from_camera: Array
    points: Array
    """In the map."""
    greys: Array


class Odometry:
    """Each frame is aligned with the nearest of the views kept, so a camera that stays or comes
    back does not drift. A jump of TF that the images do not show moves TF's frame in the map."""

    def __init__(self) -> None:
        self.map_from_camera = np.eye(4)
        self.lost = False
        """This frame's place in the map is not known, so the map must start again."""
        self.leapt = False
        """The camera has moved so far since the last frame that it shows much that is new."""
        self._map_from_fixed: Array | None = None
        self._fixed_from_camera: Array | None = None
        self._step = np.eye(4)
        self._views: deque[_View] = deque(maxlen=MAX_VIEWS)
        self._view: _View | None = None
        self._agreement = 0.0

    def turn(self, old_from_new: Array) -> None:
        """From now on the frames are turned in their own plane, to keep them upright."""
        self.map_from_camera, self._step = self.map_from_camera @ old_from_new, np.eye(4)
        if self._fixed_from_camera is not None:
            self._fixed_from_camera = self._fixed_from_camera @ old_from_new

    def locate(self, image: SmallFrame | None, fixed_from_camera: Array | None) -> None:
        last = self.map_from_camera
        told = None if fixed_from_camera is None else orthonormalised(fixed_from_camera)
        if told is not None and self._map_from_fixed is None:
            self._map_from_fixed = last @ invert(told)
        # A TF that stands still may be that of a base without odometry.
        if told is None or np.array_equal(told, self._fixed_from_camera):
            pose = self._by_images(image, last)
            self.lost = pose is None and told is None
            self.map_from_camera = last if pose is None else pose
            if told is not None:
                self._map_from_fixed = self.map_from_camera @ invert(told)
        else:
            self.map_from_camera, self.lost = self._by_tf(image, last, told), False
        if self.lost:
            self._views.clear()
            self._view, self._map_from_fixed = None, None
        self.leapt = self.lost or apart_m(last, self.map_from_camera) > LEAP_M
        self._step = (
            np.eye(4) if self.leapt else orthonormalised(invert(last) @ self.map_from_camera)
        )
        self._fixed_from_camera = told

    def keep_view(self, image: SmallFrame, lasting: Array) -> None:
        """Call this after `locate`, with the cells that show neither a person nor the robot."""
        pose, view = self.map_from_camera, self._view
        if view and apart_m(view.map_from_camera, pose) < NEW_VIEW_M:
            if self._agreement > GOOD:
                return
            self._views.remove(view)
        chosen = lasting & (image.depth_m > 0)
        if (count := np.count_nonzero(chosen)) >= LEAST_TESTED:
            some = np.random.default_rng(0).permutation(count)[:SAMPLES]
            points = transform_points(pose, image.points(chosen)[some])
            self._views.append(_View(pose, points, image.grey[chosen][some]))

    def _by_images(self, image: SmallFrame | None, last: Array) -> Array | None:
        if image is None or not self._views or not image.depth_m.any():
            return last
        fit = self._fit(image, last @ self._step, max(apart_m(self._step, np.eye(4)) / 2, 0.01))
        if fit.agreement < GOOD:
            fit = max(fit, self._fit(image, last, SEARCH_M), key=lambda own: own.agreement)
        self._agreement = fit.agreement
        return self._steadied(fit, last) if fit.agreement > POOR else None

    def _by_tf(self, image: SmallFrame | None, last: Array, told: Array) -> Array:
        assert self._map_from_fixed is not None
        prior, self._agreement = self._map_from_fixed @ told, 0.0
        if image is None or not self._views:
            return prior
        fit, view, before = self._fit(image, prior, 0.01), self._view, self._fixed_from_camera
        assert view
        as_told = fit_of(image, view.points, view.greys, invert(prior))
        needed = max(POOR, as_told.agreement + GAIN_PER_M * apart_m(view.map_from_camera, prior))
        corrects = (
            fit.agreement > needed and apart_m(invert(fit.camera_from_points), prior) < TF_ERROR_M
        )
        best = fit if corrects else as_told
        agreement = best.agreement if best.tested >= LEAST_TESTED else 0.0
        may_have_jumped = before is None or apart_m(before, told) > JUMP_M
        if may_have_jumped and best.agreement < 1 - CLEARLY_BETTER:
            unmoved = self._fit(image, last @ self._step, 0.02)
            if unmoved.agreement > max(GOOD, agreement + CLEARLY_BETTER):
                pose, self._agreement = self._steadied(unmoved, last), unmoved.agreement
                self._map_from_fixed = pose @ invert(told)
                return pose
        self._view, self._agreement = view, agreement
        return self._steadied(best, last)

    def _fit(self, image: SmallFrame, guess: Array, reach_m: float) -> Fit:
        view = self._view = min(self._views, key=lambda own: apart_m(own.map_from_camera, guess))
        fit = register(image, view.points, view.greys, invert(guess), reach_m)
        return fit if fit.tested >= LEAST_TESTED else fit._replace(agreement=0.0)

    @staticmethod
    def _steadied(fit: Fit, last: Array) -> Array:
        pose = invert(fit.camera_from_points)
        return last if apart_m(pose, last) < STEADY_M else pose


def orthonormalised(pose: Array) -> Array:
    """Poses that were written with few digits would scale the map, step by step."""
    return pose_matrix(pose[:3, 3], xyzw_from_matrix(pose[:3, :3]))


def apart_m(one: Array, other: Array) -> float:
    return displacement_m(one, other, VIEW_CORNERS)
