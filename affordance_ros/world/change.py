"""Whether two frames show the same scene, so that the later one need not be segmented."""

from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import Array
from affordance_ros.world.small_frame import (
    AROUND,
    SmallFrame,
    has_blob,
    tolerance_m,
    transformed,
)

SPECK, DROPOUT = np.ones((2, 2), np.uint8), np.ones((5, 5), np.uint8)
"""The smallest change that counts, and the smallest loss or gain of depth."""
COLOR_NOISE = 14
"""In levels of 255."""
MOVING_COLOR_NOISE = 24
"""Blur, glints and exposure change too when the camera moves."""
BESIDE = np.ones((25, 25), np.uint8)
CHANGED, DOUBTFUL = 1, 2
"""Without sure depth a cell is only doubtful, and it takes more such cells to count."""


def shows_the_same(before: SmallFrame, now: SmallFrame, but_for_specks: bool) -> bool:
    """For a still camera: nothing differs by more than its noise."""
    red, green, blue = cv2.split(cv2.absdiff(before.color, now.color))
    changed = cv2.max(cv2.max(red, green), blue) > COLOR_NOISE
    both = (before.depth_m > 0) & (now.depth_m > 0)
    noise_m = tolerance_m(before.depth_m) / 2
    changed |= both & (now.depth_m < before.nearest_m - noise_m)
    changed |= both & (now.nearest_m > before.depth_m + noise_m)
    dropped = (before.depth_m > 0) != (now.depth_m > 0)
    if not but_for_specks and np.count_nonzero(changed) >= SPECK.size:
        return False
    return not (has_blob(changed, SPECK) or has_blob(dropped, DROPOUT))


def only_camera_moved(
    before: SmallFrame, now: SmallFrame, now_from_before: Array, within_m: float, objects: Array
) -> bool:
    """Nothing has come, gone or changed colour, up to this depth or beside the `objects`, which is
    a bool map of the cells. A hand without depth shows only against what is behind it."""
    beside = cv2.dilate(objects.view(np.uint8), BESIDE).view(bool)
    for one, other, pose in (now, before, invert(now_from_before)), (before, now, now_from_before):
        levels = _Levels(cv2.erode(other.color, AROUND), cv2.dilate(other.color, AROUND))
        verdicts = _compare(one, other, levels, pose, within_m, beside, one is now)
        if has_blob(verdicts == CHANGED, SPECK) or has_blob(verdicts == DOUBTFUL, DROPOUT):
            return False
    return True


class _Levels(NamedTuple):
    """For each cell and colour channel, the range in and round that cell."""

    darkest: Array
    brightest: Array


@kernel
def _compare(
    one: SmallFrame,
    other: SmallFrame,
    levels: _Levels,
    other_from_one: Array,
    within_m: float,
    beside: Array,
    past_border: bool,
) -> Array:
    """For each cell of `one`, whether `other` sees through it or shows it in another colour.

    With `past_border`, what is out of the other's view has changed if it stands out from what is
    at that view's border, as a hand would that the camera has just turned to.
    """
    (rows, columns), (fx, fy, cx, cy) = one.depth_m.shape, one.pinhole
    verdicts = np.zeros((rows, columns), np.uint8)
    for row in range(rows):
        for column in range(columns):
            own_m = one.depth_m[row, column]
            is_near = 0 < own_m < within_m
            if not (is_near or beside[row, column]):
                continue
            z = own_m if own_m > 0 else within_m
            x, y, z = transformed(other_from_one, (column - cx) / fx * z, (row - cy) / fy * z, z)
            down, across = y / z * fy + cy + 0.5, x / z * fx + cx + 0.5
            v, u = int(min(max(down, 0), rows - 1)), int(min(max(across, 0), columns - 1))
            there_m, slack_m, changed = other.depth_m[v, u], tolerance_m(z), False
            if not (0 <= down < rows and 0 <= across < columns):
                slack_m += (abs(down - v) + abs(across - u)) * z / fx
                changed = past_border and is_near and other.nearest_m[v, u] > z + slack_m
            elif is_near and other.nearest_m[v, u] > z + slack_m:
                changed = True
            elif there_m == 0 and own_m > 0 and one.depth_m[v, u] > 0:
                # If neither has depth there, it is a margin that the sensor never measures.
                verdicts[row, column] = DOUBTFUL
            elif there_m > z - slack_m or not (is_near or there_m > 0):
                for channel in range(3):
                    level = np.int32(one.color[row, column, channel])
                    changed |= level < levels.darkest[v, u, channel] - MOVING_COLOR_NOISE
                    changed |= level > levels.brightest[v, u, channel] + MOVING_COLOR_NOISE
            if changed:
                verdicts[row, column] = CHANGED if is_near else DOUBTFUL
    return verdicts
