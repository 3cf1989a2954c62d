"""Carrying the body mask from a key frame to the frames after it."""

import math
from functools import lru_cache

import cv2
import numpy as np

from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies

CELLS = 160 * 120
STEP_M = 0.012  # plus the same for each square metre of distance, as noise grows
OTHER_GREY = 25
SLACK = np.ones((3, 3), np.uint8)  # by how much the flow, and an edge in depth, may be off
SPECK = np.ones((3, 3), np.uint8)
DROPOUT = np.ones((7, 7), np.uint8)
FAR_M = 100.0


class CarriedBodies:
    """The mask follows the optical flow. What the key frame did not show is marked as changed,
    since the network has not seen it."""

    def __init__(self, frame: Frame, bodies: Bodies) -> None:
        self._shape = frame.color.shape
        height, width = self._shape[:2]
        scale = math.sqrt(CELLS / (width * height))
        self._size = max(16, round(width * scale)), max(16, round(height * scale))
        self._grey, self._depth_m = self._shrink(frame)
        self._nearest_m = cv2.erode(self._depth_m, SLACK)
        self._missing = (self._depth_m >= FAR_M).view(np.uint8)
        self._maps = cv2.resize(cv2.merge([bodies.people, bodies.robots]), self._size)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def __call__(self, frame: Frame) -> Bodies | None:
        if frame.color.shape != self._shape:
            return None
        grey, depth_m = self._shrink(frame)
        flow, step_m = self._flow.calc(grey, self._grey, None), STEP_M * (1 + depth_m**2)
        measured = depth_m < FAR_M
        # Shadows and newcomers drag the flow along. Where depth is as it was, nothing is new.
        as_it_was = measured & (
            np.abs(depth_m - self._depth_m) < _least_m(step_m, grey, self._grey)
        )
        places = _places(*self._size) + flow

        def then(image: Array, method: int = cv2.INTER_NEAREST) -> Array:
            return cv2.remap(image, places, None, method, None, cv2.BORDER_REPLICATE)

        was_m, was_missing = then(self._depth_m), then(self._missing) > 0
        both = measured & ~was_missing
        sample_m = (was_m - depth_m)[::4, ::4][both[::4, ::4]]
        # A camera that comes closer brings everything closer.
        approach_m = max(float(np.median(sample_m)), 0) if len(sample_m) else 0
        was_grey = then(self._grey)
        least_m = _least_m(step_m, grey, was_grey)
        nearer = both & ~as_it_was & (then(self._nearest_m) - depth_m > approach_m + least_m)
        recolored = cv2.absdiff(grey, was_grey) > OTHER_GREY
        # Where depth says that nothing has come, a new colour is a shadow.
        changed = _opened(nearer | (recolored & ~both & ~as_it_was), SPECK)
        changed |= _opened(~measured & ~was_missing, DROPOUT)
        people, robots = cv2.split(then(self._maps, cv2.INTER_LINEAR))
        left = _left(people > 0.5, both & (depth_m - was_m > step_m))
        people[left] = 0
        self._last_flow, self._last_changed = flow, changed
        return Bodies(people, robots, changed | left)

    def bring(self, labels: Array) -> Array:
        """Another map of the key frame, moved to the last frame given; 0 where that is new."""
        size = labels.shape[::-1]
        flow = cv2.resize(self._last_flow, size) * np.float32(size[0] / self._size[0])
        brought = cv2.remap(labels, _places(*size) + flow, None, cv2.INTER_NEAREST)
        changed = cv2.resize(self._last_changed.view(np.uint8), size)
        return brought * (changed == 0)

    def _shrink(self, frame: Frame) -> tuple[Array, Array]:
        """Grey, and depth with FAR_M for missing."""
        twice = cv2.resize(frame.color, (2 * self._size[0], 2 * self._size[1]))
        grey = cv2.cvtColor(cv2.resize(twice, self._size), cv2.COLOR_RGB2GRAY)
        if frame.depth_m is None:
            return grey, np.full(grey.shape, FAR_M, np.float32)
        depth_m = cv2.resize(frame.depth_m, self._size, interpolation=cv2.INTER_NEAREST_EXACT)
        return grey, np.where((depth_m > 0) & (depth_m < FAR_M), depth_m, np.float32(FAR_M))


@lru_cache(maxsize=4)
def _places(columns: int, rows: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).astype(np.float32)


def _least_m(step_m: Array, grey: Array, was_grey: Array) -> Array:
    """With a new colour, a smaller rise counts: a hand that lies flat is hardly above the noise."""
    return np.where(cv2.absdiff(grey, was_grey) > OTHER_GREY, step_m / 3, step_m)


def _left(mask: Array, seen_through: Array) -> Array:
    """The parts of the mask that are mostly no longer there, or that the flow has lost."""
    if not mask.any():
        return mask
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    gone = np.bincount(parts[seen_through], minlength=count) > np.bincount(parts.ravel()) / 2
    return gone.take(parts) & mask


def _opened(mask: Array, kernel: Array) -> Array:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel).view(bool)
