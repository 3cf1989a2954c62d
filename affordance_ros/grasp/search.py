"""Fit the hand to the candidates, best first, and keep a few that are clear and differ."""

import numpy as np
from numba import njit

from affordance_ros.grasp import clearance
from affordance_ros.grasp.clearance import CLEAR, FINGER_GAPS_M, HandShape, Surroundings
from affordance_ros.types.basic import Array

MAX_GRASPS = 5
WORST_SHARE = 0.4
"""A candidate with less than this share of the best grasp's score is not tried."""
ROUGH_SAMPLES = 250
MAX_FITS = 400
ENOUGH_FITS = 30
"""Once there is a grasp, the search for better and different ones ends after this many more."""


@njit(cache=True, nogil=True)
def _alike(first: Array, second: Array) -> bool:
    apart = closing = approach = 0.0
    for axis in range(3):
        apart += (first[3, axis] - second[3, axis]) ** 2
        closing += first[1, axis] * second[1, axis]
        approach += first[2, axis] * second[2, axis]
    return apart < 0.02**2 and abs(closing) > 0.87 and approach > 0.87


@njit(cache=True, nogil=True)
def _outdone(pose: Array, score: float, kept: Array, facts: Array, count: np.int64) -> bool:
    outdone = False
    for other in range(count):
        outdone = outdone or (facts[other, 0] >= 0.95 * score and _alike(pose, kept[other]))
    return outdone


@njit(cache=True, nogil=True)
def search(
    contacts: tuple[Array, Array, Array],
    candidates: tuple[Array, Array, Array],
    shell: Array,
    hand: HandShape,
    samples: Array,
    around: Surroundings,
) -> tuple[Array, Array, Array]:
    """Poses, their rows of (score, width, opening), and the count for each of the FILTERS.

    A fit can only lower a candidate's `promise`. A pose that a later one replaced has score 0.
    """
    (position, closing, width_m), (contact, approach, promise) = contacts, candidates
    kept, facts = np.empty((ENOUGH_FITS + 1, 4, 3)), np.empty((ENOUGH_FITS + 1, 3))
    removed = np.zeros(len(clearance.FILTERS), np.int64)
    count, standing, best, fits_left = np.int64(0), 0, 0.0, MAX_FITS
    for n in range(len(contact)):
        if not fits_left or promise[n] < best * (1.05 if standing >= MAX_GRASPS else WORST_SHARE):
            break
        pose, row = kept[count], contact[n]
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            pose[0, axis] = closing[row, after] * approach[n, last]
            pose[0, axis] -= closing[row, last] * approach[n, after]
            pose[1, axis], pose[2, axis] = closing[row, axis], approach[n, axis]
            pose[3, axis] = position[row, axis]
        widest = min(width_m[row] / 2 + FINGER_GAPS_M[0], hand.opening)
        if around.supported and not clearance.clear_support(pose, widest, hand):
            removed[clearance.SUPPORT] += 1
            continue
        if _outdone(pose, promise[n], kept, facts, count):
            continue
        narrowest = min(width_m[row] / 2 + FINGER_GAPS_M[-1], hand.opening)
        if clearance.blocked(pose, narrowest, samples[:ROUGH_SAMPLES], around, np.bool_(True)):
            removed[clearance.COLLISION] += 1
            continue
        fits_left -= 1
        verdict, width, room, firmness = clearance.fit(pose, width_m[row], shell, hand)
        score = promise[n] * firmness
        if verdict == CLEAR and _outdone(pose, score, kept, facts, count):
            continue
        opening = 0.0
        if verdict == CLEAR:
            verdict, opening = clearance.clear_opening(pose, width, room, hand, samples, around)
        if verdict != CLEAR:
            removed[verdict] += 1
            continue
        score *= min(0.7 + 0.3 * (opening - width) / 0.016, 1.0)
        if _outdone(pose, score, kept, facts, count):
            continue
        for other in range(count):
            if facts[other, 0] > 0 and _alike(pose, kept[other]):
                facts[other, 0] = 0.0
                standing -= 1
        facts[count, 0], facts[count, 1], facts[count, 2] = score, width, opening
        count, standing, best = count + 1, standing + 1, max(best, score)
        fits_left = min(fits_left, ENOUGH_FITS - 1)
    return kept[:count], facts[:count], removed
