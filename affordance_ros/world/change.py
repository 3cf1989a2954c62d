"""Whether two frames show the same scene, so that the later one need not be segmented."""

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
SAME, CHANGED, DROPPED = range(3)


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
    before: SmallFrame, now: SmallFrame, now_from_before: Array, within_m: float
) -> bool:
    """Up to this depth, nothing has come, gone or changed colour."""
    for one, other, pose in (now, before, invert(now_from_before)), (before, now, now_from_before):
        darkest, brightest = cv2.erode(other.color, AROUND), cv2.dilate(other.color, AROUND)
        verdicts = _compare(one, other, darkest, brightest, pose, within_m, one is now)
        if has_blob(verdicts == CHANGED, SPECK) or has_blob(verdicts == DROPPED, DROPOUT):
            return False
    return True


@kernel
def _compare(
    one: SmallFrame,
    other: SmallFrame,
    darkest: Array,
    brightest: Array,
    other_from_one: Array,
    within_m: float,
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
            z = one.depth_m[row, column]
            if not 0 < z < within_m:
                continue
            x, y, z = transformed(other_from_one, (column - cx) / fx * z, (row - cy) / fy * z, z)
            down, across = y / z * fy + cy + 0.5, x / z * fx + cx + 0.5
            v, u = int(min(max(down, 0), rows - 1)), int(min(max(across, 0), columns - 1))
            outside_m = (abs(down - v) + abs(across - u)) * z / fx
            there_m, slack_m = other.depth_m[v, u], tolerance_m(z)
            if not (0 <= down < rows and 0 <= across < columns):
                if past_border and other.nearest_m[v, u] > z + slack_m + outside_m:
                    verdicts[row, column] = CHANGED
            elif there_m == 0:
                # Where neither has depth, it is a margin that the sensor never measures.
                verdicts[row, column] = DROPPED if one.depth_m[v, u] > 0 else SAME
            elif other.nearest_m[v, u] > z + slack_m:
                verdicts[row, column] = CHANGED
            elif there_m > z - slack_m:
                for channel in range(3):
                    level = np.int32(one.color[row, column, channel])
                    off = max(darkest[v, u, channel] - level, level - brightest[v, u, channel])
                    if off > MOVING_COLOR_NOISE:
                        verdicts[row, column] = CHANGED
    return verdicts
