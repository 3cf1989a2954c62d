"""Fit the hand to the candidates, the most promising first, and keep some that are clear."""

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.grasp import clearance, features
from affordance_ros.grasp.clearance import CLEAR, FINGER_GAPS_M, HandShape, Surroundings
from affordance_ros.grasp.contacts import QUALITY, WIDTH
from affordance_ros.types.basic import Array

MAX_CUPS = 5
MAX_CLEAR = 14
MAX_FITS = 300
ENOUGH_FITS = 30
"""Once there is a grasp, the search for better and different ones ends after this many more."""
BACK_OFF_M = 0.005
REPEAT = -2
ALIKE = (0.02, 0.87)
"""Grasps within this distance, and this cosine in both axes, are offered only once."""
SAME = (0.012, 0.93)
"""The same for the poses that are scored."""


def best_first(scores: Array) -> Array:
    """Rounded, so that ties do not hang on the last bit, and NumPy can sort by radix."""
    return np.argsort((scores * -30_000).astype(np.int16), kind="stable")


@inner
def _repeats(pose: Array, kept: Array, count: int, limits: tuple[float, float]) -> bool:
    for other in range(count):
        apart = closing = approach = 0.0
        for axis in range(3):
            offset = pose[3, axis] - kept[other, 3, axis]
            apart += offset * offset
            closing += pose[1, axis] * kept[other, 1, axis]
            approach += pose[2, axis] * kept[other, 2, axis]
        if apart < limits[0] * limits[0] and abs(closing) > limits[1] and approach > limits[1]:
            return True
    return False


@kernel
def distinct(poses: Array, order: Array, most: int) -> Array:
    """The first few of `order` that differ."""
    kept, rows, count = np.empty((most, 4, 3)), np.empty(most, np.int64), 0
    for n in order:
        if count < most and not _repeats(poses[n], kept, count, ALIKE):
            for row in range(4):
                for axis in range(3):
                    kept[count, row, axis] = poses[n, row, axis]
            rows[count], count = n, count + 1
    return rows[:count]


@kernel
def fit_fingers(
    found: Array,
    order: Array,
    back_offs: int,
    shells: tuple[Array, Array],
    where: Array,
    hand: HandShape,
    samples: tuple[Array, Array],
    around: Surroundings,
    removed: Array,
) -> tuple[Array, Array, Array, Array]:
    """Clear poses, their rows in `found`, their widths and openings, and their features.

    A hand that is blocked may back off so many times, to grip with its fingertips. `shells` are
    the target's and a sparse copy. `samples` are on the hand and on a larger one, and `removed`
    counts for each of the FILTERS.
    """
    kept, rows = np.empty((MAX_CLEAR, 4, 3)), np.empty(MAX_CLEAR, np.int64)
    sizes, told = np.empty((MAX_CLEAR, 2)), np.empty((MAX_CLEAR, features.FIT_FEATURES), np.float32)
    count, fits_left, (exact, roomy), (shell, sparse) = 0, MAX_FITS, samples, shells
    for n in order:
        if not fits_left or count == MAX_CLEAR:
            break
        pose, width = kept[count], found[n, WIDTH]
        features.place(pose, found, n)
        narrowest = min(width / 2 + FINGER_GAPS_M[-1], hand.opening)
        if around.supported and not clearance.clear_support(pose, narrowest, hand):
            removed[clearance.SUPPORT] += 1
            continue
        if _repeats(pose, kept, count, SAME):
            continue
        if clearance.retreat_from_target(pose, sparse, hand) > clearance.MAX_RETREAT_M:
            removed[clearance.NO_ROOM] += 1
            continue
        verdict, span, opening = clearance.COLLISION, 0.0, 0.0
        for attempt in range(back_offs + 1):
            clearance.move(pose, 2, -BACK_OFF_M * min(attempt, 1))
            if clearance.blocked(pose, narrowest, exact, around, clearance.ROUGH_SAMPLES, True):
                continue
            fits_left = max(fits_left - 1, 0)
            fitted, span, room = clearance.fit(pose, width, shell, hand)
            if fitted != CLEAR:
                verdict = verdict if attempt else fitted
                break
            if _repeats(pose, kept, count, SAME):
                verdict = REPEAT
                break
            verdict, opening = clearance.clear_opening(pose, span, room, hand, exact, around)
            if verdict != clearance.COLLISION:
                break
        if verdict == REPEAT:
            continue
        if verdict != CLEAR:
            removed[verdict] += 1
            continue
        sx, sy = features.describe_pose(told, count, pose, span, found[n, QUALITY], where, hand)
        features.describe_pads(told, count, pose, span, sx, sy, shell, hand)
        backed = 0.0
        for axis in range(3):
            backed += (found[n, axis] - pose[3, axis]) * pose[2, axis]
        told[count, -6], told[count, -5] = 30 * (opening - span), 100 * backed
        told[count, -4] = min(max(100 * (span - width), -1.0), 2.0)
        told[count, -3] = features.hidden_by(pose, sy * span / 2, around)
        told[count, -2] = features.hidden_by(pose, -sy * span / 2, around)
        told[count, -1] = clearance.blocked(pose, opening / 2, roomy, around, 400, True)
        rows[count], sizes[count, 0], sizes[count, 1] = n, span, opening
        count, fits_left = count + 1, min(fits_left, ENOUGH_FITS)
    return kept[:count], rows[:count], sizes[:count], told[:count]


@kernel
def fit_cups(
    found: Array,
    order: Array,
    shell: Array,
    hand: HandShape,
    samples: Array,
    around: Surroundings,
    removed: Array,
) -> tuple[Array, Array]:
    """The first clear poses that differ, and their rows in `found`."""
    kept, rows, count = np.empty((MAX_CUPS, 4, 3)), np.empty(MAX_CUPS, np.int64), 0
    for n in order:
        if count == MAX_CUPS:
            break
        features.place(kept[count], found, n)
        if _repeats(kept[count], kept, count, ALIKE):
            continue
        verdict = clearance.clear_cup(kept[count], shell, hand, samples, around)
        if verdict == CLEAR:
            rows[count], count = n, count + 1
        else:
            removed[verdict] += 1
    return kept[:count], rows[:count]
