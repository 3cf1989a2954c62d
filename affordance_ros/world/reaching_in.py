"""Things that have come in over the image's border and still run out of the view.

The body network may miss a hand whose wrist is out of view. Whatever came in like that may be one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.world.small_frame import SEEN_THROUGH, SmallFrame, look_for

BORDER_CELLS = 3
LEAST_CELLS, LEAST_SHARE = 12, 0.1
"""So much of a segment must fill space that was seen empty."""
RENEW_NS = SECOND_NS


class _Earlier(NamedTuple):
    image: SmallFrame
    camera_from_map: Array
    stamp_ns: int


class ReachingIn:
    """Compares each frame with an earlier one, which is kept for as long as anything reaches in.
    So the answer does not depend on ids, which change when a hand and an object join."""

    def __init__(self) -> None:
        self._earlier: _Earlier | None = None

    def __call__(
        self,
        image: SmallFrame,
        map_from_camera: Array,
        labels: Array,
        robot: Array,
        known: Sequence[bool],
        stamp_ns: int,
    ) -> list[int]:
        """The indices of those segments. `labels` and `robot` are maps of the image's cells.
        `known` says for each segment whether it still has the shape of a free object."""
        earlier, count, found = self._earlier, len(known) + 1, []
        suspects = np.bincount(labels[_border(image)], minlength=count) > 0
        suspects &= np.logical_not([True, *known])
        if earlier and suspects.any():
            cells = suspects.take(labels) & (image.depth_m > 0)
            pose = earlier.camera_from_map @ map_from_camera
            is_new = look_for(earlier.image, pose, image.points(cells))[0] == SEEN_THROUGH
            new, whole = (np.bincount(labels[cells], own, count) for own in (is_new, None))
            arrived = (new >= LEAST_CELLS) & (new > LEAST_SHARE * whole)
            if arrived.take(labels[robot]).any():  # The robot has put it there.
                earlier = None
            else:
                found = np.flatnonzero(arrived[1:]).tolist()
        if not found and (earlier is None or stamp_ns - earlier.stamp_ns >= RENEW_NS):
            self._earlier = _Earlier(image, invert(map_from_camera), stamp_ns)
        return found


def _border(image: SmallFrame) -> Array:
    """The outermost cells that have depth. Many sensors leave a margin without any."""
    measured, border = image.depth_m > 0, np.ones(image.depth_m.shape, bool)
    rows, columns = (np.flatnonzero(measured.any(axis)) for axis in (1, 0))
    if len(rows):
        top, bottom = rows[0] + BORDER_CELLS, rows[-1] + 1 - BORDER_CELLS
        border[top:bottom, columns[0] + BORDER_CELLS : columns[-1] + 1 - BORDER_CELLS] = False
    return border
