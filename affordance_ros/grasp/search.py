"""Fit the hand to the candidates, best first, and keep a few that are clear and differ."""

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.grasp import clearance
from affordance_ros.grasp.clearance import CLEAR, FINGER_GAPS_M, HandShape, Surroundings
from affordance_ros.grasp.contacts import WIDTH
from affordance_ros.types.basic import Array

MAX_GRASPS = 5
WORST_SHARE = 0.4
"""A candidate with less than this share of the best grasp's score is not tried."""
MAX_FITS = 400
ENOUGH_FITS = 30
"""Once there is a grasp, the search for better and different ones ends after this many more."""


@inner
def _alike(pose: Array, kept: Array, other: int) -> bool:
    apart = closing = approach = 0.0
    for axis in range(3):
        offset = pose[3, axis] - kept[other, 3, axis]
        apart += offset * offset
        closing += pose[1, axis] * kept[other, 1, axis]
        approach += pose[2, axis] * kept[other, 2, axis]
    return apart < 0.02**2 and abs(closing) > 0.87 and approach > 0.87


@inner
def _outdone(pose: Array, score: float, kept: Array, facts: Array, count: int) -> bool:
    outdone = False
    for other in range(count):
        outdone = outdone or (facts[other, 0] >= 0.95 * score and _alike(pose, kept, other))
    return outdone


@inner
def _place(pose: Array, contacts: Array, row: int, approach: Array, n: int) -> None:
    for axis in range(3):
        pose[1, axis], pose[2, axis] = contacts[row, 3 + axis], approach[n, axis]
        pose[3, axis] = contacts[row, axis]
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        pose[0, axis] = pose[1, after] * pose[2, last] - pose[1, last] * pose[2, after]


@kernel
def search(
    contacts: Array,
    candidates: tuple[Array, Array, Array],
    order: Array,
    shell: Array,
    hand: HandShape,
    samples: Array,
    around: Surroundings,
    removed: Array,
) -> tuple[Array, Array]:
    """Poses, and their rows of (score, width, opening). `removed` counts for each of the FILTERS.

    A fit can only lower a candidate's `promise`. A pose that a later one replaced has score 0.
    """
    contact, approach, promise = candidates
    kept, facts = np.empty((ENOUGH_FITS, 4, 3)), np.empty((ENOUGH_FITS, 3))
    pose = np.empty((4, 3))
    count, standing, best, fits_left = 0, 0, 0.0, MAX_FITS
    for rank in range(len(order)):
        n = order[rank]
        if not fits_left or promise[n] < best * (1.05 if standing >= MAX_GRASPS else WORST_SHARE):
            break
        _place(pose, contacts, contact[n], approach, n)
        width = contacts[contact[n], WIDTH]
        widest = min(width / 2 + FINGER_GAPS_M[0], hand.opening)
        if around.supported and not clearance.clear_support(pose, widest, hand):
            removed[clearance.SUPPORT] += 1
            continue
        if _outdone(pose, promise[n], kept, facts, count):
            continue
        narrowest = min(width / 2 + FINGER_GAPS_M[-1], hand.opening)
        if clearance.blocked(pose, narrowest, samples, around, clearance.ROUGH_SAMPLES, True):
            removed[clearance.COLLISION] += 1
            continue
        fits_left -= 1
        verdict, width, room, firmness = clearance.fit(pose, width, shell, hand)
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
            if facts[other, 0] > 0 and _alike(pose, kept, other):
                facts[other, 0] = 0.0
                standing -= 1
        # Half a turn about z is the same grasp. Always give the one with x up or away.
        turn = -1.0 if pose[0, 0] + 0.1 * pose[0, 1] + 2 * pose[0, 2] < 0 else 1.0
        for row in range(4):
            for axis in range(3):
                kept[count, row, axis] = pose[row, axis] * (turn if row < 2 else 1.0)
        facts[count, 0], facts[count, 1], facts[count, 2] = score, width, opening
        count, standing, best = count + 1, standing + 1, max(best, score)
        fits_left = min(fits_left, ENOUGH_FITS - 1)
    return kept[:count], facts[:count]


@kernel
def search_cups(
    contacts: Array,
    candidates: tuple[Array, Array, Array],
    order: Array,
    shell: Array,
    hand: HandShape,
    samples: Array,
    around: Surroundings,
    removed: Array,
) -> tuple[Array, Array]:
    """As `search`, for a suction cup. Its scores are final, so the first clear poses are kept."""
    contact, approach, score = candidates
    kept, facts, count = np.empty((MAX_GRASPS, 4, 3)), np.zeros((MAX_GRASPS, 3)), 0
    for rank in range(len(order)):
        n = order[rank]
        if count == MAX_GRASPS or score[n] < facts[0, 0] * WORST_SHARE:
            break
        pose = kept[count]
        _place(pose, contacts, contact[n], approach, n)
        if _outdone(pose, score[n], kept, facts, count):
            continue
        verdict = clearance.clear_cup(pose, shell, hand, samples, around)
        if verdict != CLEAR:
            removed[verdict] += 1
            continue
        facts[count, 0], facts[count, 1] = score[n], contacts[contact[n], WIDTH]
        count += 1
    return kept[:count], facts[:count]
