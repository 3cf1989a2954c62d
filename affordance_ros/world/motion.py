"""Which objects are moving, once the camera's own motion is taken out."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from affordance_ros.geometry.pinhole import back_project, camera_matrix, project
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.scene import Segmentation
from affordance_ros.world.track import Track

BASELINE_NS = SECOND_NS // 10
MAX_KEPT = 12
NOISE_M = 0.008
STILL_M_PER_S = 0.05
SMALL_WIDTH_PX = 320
SAMPLES = 12
LEAST_LANDMARKS = 6
LOST_GREY = 20
CAMERA_ERROR = 0.15  # of its motion, from blur, rolling shutters and late depth
GUESSES = 12
AGREES_PX = 1.0


@dataclass(frozen=True, eq=False)
class _Past:
    frame: Frame
    positions: dict[int, Array]

    @cached_property
    def grey(self) -> Array:
        height, width = self.frame.color.shape[:2]
        size = SMALL_WIDTH_PX, max(1, round(height * SMALL_WIDTH_PX / width))
        grey = cv2.cvtColor(self.frame.color, cv2.COLOR_RGB2GRAY)
        # OpenCV averages two by two quickly, and any other factor slowly.
        return cv2.resize(cv2.resize(grey, (2 * size[0], 2 * size[1])), size)


class Motion:
    """A shifted position only raises the question, since masks jitter and the camera may have
    moved. The answer comes from following the object's pixels, and the background's."""

    def __init__(self) -> None:
        self._past: deque[_Past] = deque(maxlen=MAX_KEPT)

    def hold(self, frame: Frame) -> None:
        """This frame shows what the last one did."""
        self._past.append(_Past(frame, self._past[-1].positions))

    def __call__(self, frame: Frame, found: Segmentation, tracks: Sequence[Track]) -> set[int]:
        """The ids of those that move. One that was not seen before counts as still."""
        fixed_from_camera = (
            np.eye(4) if frame.fixed_from_camera is None else frame.fixed_from_camera
        )
        places = {
            track.id: fixed_from_camera[:3] @ (*segment.position, 1)
            for track, segment in zip(tracks, found.segments, strict=True)
            if segment.position and len(segment.points)
        }
        now = _Past(frame, places)
        while len(self._past) > 1 and frame.stamp_ns - self._past[1].frame.stamp_ns >= BASELINE_NS:
            self._past.popleft()
        then = self._past[0] if self._past else now
        first = {
            own: place for past in reversed(self._past) for own, place in past.positions.items()
        }
        self._past.append(now)
        seconds = (frame.stamp_ns - then.frame.stamp_ns) / SECOND_NS
        limit_m = max(NOISE_M, STILL_M_PER_S * seconds)
        known = [i for i, t in enumerate(tracks) if t.id in now.positions and t.id in first]
        steps = [now.positions[tracks[i].id] - first[tracks[i].id] for i in known]
        shifted = [
            i for i, step in zip(known, steps, strict=True) if math.hypot(*step) > limit_m / 2
        ]

        def moved(indices: list[int], then_from_now: Array) -> set[int]:
            points = [found.segments[index].points for index in indices]
            shifts_m = _shifts_m(then, now, points, then_from_now)
            return {tracks[i].id for i, own in zip(indices, shifts_m, strict=True) if own > limit_m}

        by_tf = np.eye(4)
        if frame.fixed_from_camera is not None and then.frame.fixed_from_camera is not None:
            by_tf = invert(then.frame.fixed_from_camera) @ frame.fixed_from_camera
        if not moved(shifted, by_tf):
            return set()
        # TF's frame may itself be moving, as a base without odometry does.
        by_background = _camera_motion(then, now, found)
        return moved(known, by_tf if by_background is None else by_background)


def _follow(then: _Past, now: _Past, pixels: Array, guess: Array) -> tuple[Array, Array]:
    """Where these pixels were then, and whether each was found there."""
    scale = SMALL_WIDTH_PX / now.frame.color.shape[1]
    start, end = ((scale * (own + 0.5) - 0.5).astype(np.float32) for own in (pixels, guess))
    end, found, error = cv2.calcOpticalFlowPyrLK(
        now.grey, then.grey, start, end, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return (end + 0.5) / scale - 0.5, (found[:, 0] > 0) & (error[:, 0] < LOST_GREY)


def _camera_motion(then: _Past, now: _Past, found: Segmentation) -> Array | None:
    """4x4 then_from_now, if the background tells."""
    frame, camera = now.frame, now.frame.intrinsics
    assert camera and frame.depth_m is not None and found.labels is not None
    taken = found.labels > 0 if found.bodies is None else (found.labels > 0) | found.bodies
    taken = cv2.resize(taken.view(np.uint8), now.grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    background = 1 - cv2.dilate(taken, np.ones((21, 21), np.uint8))
    corners = cv2.goodFeaturesToTrack(now.grey, 60, 0.002, 10, mask=background)
    if corners is None:
        return None
    pixels = (corners.reshape(-1, 2) + 0.5) * camera.width / SMALL_WIDTH_PX - 0.5
    columns, rows = pixels.clip(0, (camera.width - 1, camera.height - 1)).round().astype(int).T
    points = back_project(columns, rows, frame.depth_m[rows, columns], camera)
    before, usable = _follow(then, now, pixels, pixels)
    usable &= np.isfinite(points[:, 2])
    if usable.sum() < LEAST_LANDMARKS:
        return None
    return _fit_motion(points[usable].astype(float), before[usable].astype(float), camera)


def _fit_motion(points: Array, pixels: Array, camera: Intrinsics) -> Array | None:
    """RANSAC, since shadows move too. Each fit starts from rest: OpenCV's own RANSAC may give the
    mirrored answer that points on a plane allow."""
    matrix = camera_matrix(camera)
    tolerance_px = AGREES_PX * camera.width / SMALL_WIDTH_PX

    def fit(chosen: Array) -> Array:
        pose, rest = np.eye(4), np.zeros((2, 3, 1))
        turn, step = cv2.solvePnPRefineLM(points[chosen], pixels[chosen], matrix, None, *rest)
        pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(turn)[0], step.ravel()
        return pose

    def errors_px(pose: Array) -> Array:
        return np.linalg.norm(project(transform_points(pose, points), camera) - pixels, axis=1)

    rng = np.random.default_rng(0)
    guesses = [np.eye(4), *(fit(rng.choice(len(points), 4, False)) for _ in range(GUESSES))]
    best = min(guesses, key=lambda pose: np.fmin(errors_px(pose), tolerance_px).sum())
    agrees = errors_px(best) < tolerance_px
    return fit(agrees) if agrees.sum() >= LEAST_LANDMARKS else None


def _shifts_m(then: _Past, now: _Past, objects: list[Array], then_from_now: Array) -> Array:
    """How far each object's points were from where the camera's motion alone would put them."""
    camera, depth_m = now.frame.intrinsics, then.frame.depth_m
    if not objects or camera is None or depth_m is None:
        return np.zeros(len(objects))
    points = np.vstack([own[np.linspace(0, len(own) - 1, SAMPLES).astype(int)] for own in objects])
    expected = transform_points(then_from_now, points)
    expected[:, 2] = expected[:, 2].clip(NOISE_M)
    guess = project(expected, camera)
    before, found = _follow(then, now, project(points, camera), guess)
    aside_m = np.linalg.norm(before - guess, axis=1) * expected[:, 2] / camera.fx
    columns, rows = before.clip(0, (camera.width - 1, camera.height - 1)).round().astype(int).T
    along_m = np.nan_to_num(depth_m[rows, columns] - expected[:, 2]) * found
    aside_m, along_m = (
        np.median(own.reshape(-1, SAMPLES), axis=1)
        for own in (np.where(found, aside_m, np.inf), along_m)
    )
    swept_m = np.linalg.norm(expected - points, axis=1).reshape(-1, SAMPLES).mean(axis=1)
    return np.hypot(aside_m, along_m) - CAMERA_ERROR * swept_m
