"""Holding a still camera's image, so that its noise changes no result."""

from copy import deepcopy
from dataclasses import replace

import cv2
import numpy as np

from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.world.change import shows_the_same
from affordance_ros.world.small_frame import SmallFrame, shrink

SPECKS_FOR_NS = 3 * SECOND_NS
"""So long specks pass for noise. After that they count, since they may be a wire or a pin."""
SAME_POSE = 5e-4
"""In metres and radians: the encoders of an arm at rest still flicker."""


class StillImage:
    """The first of a run of frames that show the same stands in for the later ones."""

    def __init__(self) -> None:
        self._first: Frame | None = None
        self._image: SmallFrame | None = None
        self._masks: tuple[Array | None, Array | None] = None, None
        self._copy: Frame | None = None
        """A driver may write the next frame into the same arrays."""
        self._changes = 0
        """How many frames in a row have differed from the one before."""

    def shrink(self, frame: Frame, may_hold: bool) -> SmallFrame | None:
        """The very same object for as long as the image is held."""
        if (image := shrink(frame)) is None:
            self._first = None
            return None
        masks = image.cells_or_none(frame.excluded), image.cells_or_none(frame.robot)
        if may_hold and self._is_same(frame, image) and all(map(are_alike, masks, self._masks)):
            self._copy, self._changes = self._copy or deepcopy(frame), 0
        else:
            # While the scene keeps changing, a copy would seldom be used.
            wanted = not self._changes or frame.instances is not None
            self._copy = deepcopy(frame) if wanted else None
            self._first, self._image, self._masks = self._copy or frame, image, masks
            self._changes += 1
        return self._image

    def stand_in(self, frame: Frame) -> Frame:
        """The frame to process in place of the last one that was shrunk."""
        held = self._first and not self._changes and self._copy
        return replace(held, stamp_ns=frame.stamp_ns) if held else frame

    def _is_same(self, frame: Frame, image: SmallFrame) -> bool:
        if not (first := self._first) or not self._image:
            return False
        age_ns = frame.stamp_ns - first.stamp_ns
        return (
            age_ns > 0
            and (frame.intrinsics, frame.instance_names) == (first.intrinsics, first.instance_names)
            and are_near(frame.fixed_from_camera, first.fixed_from_camera)
            and are_near(frame.up, first.up)
            and np.array_equal(frame.instances, first.instances)
            and shows_the_same(self._image, image, but_for_specks=age_ns < SPECKS_FOR_NS)
        )


def are_near(one: object, other: object, tolerance: float = SAME_POSE) -> bool:
    """Two poses or directions, either of which may be None."""
    if one is None or other is None:
        return one is other
    return bool(np.abs(np.asarray(one) - np.asarray(other)).max() < tolerance)


def are_alike(one: Array | None, other: Array | None, cells: int = 2) -> bool:
    """Two masks differ nowhere by this many cells across. Depth noise moves their edges."""
    if one is None or other is None:
        return one is other
    return not cv2.erode((one != other).view(np.uint8), np.ones((cells, cells), np.uint8)).any()
