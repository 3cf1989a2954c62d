"""Free, held, in use or unknown, judged from one frame. Doubt never gives `free`."""

import math
from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.boxes import box_gaps, share_inside
from affordance_ros.geometry.planes import height_above
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import PERSON, Detections
from affordance_ros.types.people import Pairs, State
from affordance_ros.types.scene import Segment, Segmentation

LIKELY = 0.5
POSSIBLE = 0.25
UNLIKELY = 0.03  # without depth, an object at a person is free only below this score
RESTING_M = 0.03
FINGER_M = 0.05  # nearer than this, depth cannot rule out a finger on the object
HIDDEN_HAND_M = 0.3
FAINT_PERSON_SCORE = 0.3  # an arm alone often gets no more
BOX_MARGIN = 0.25  # of the object's size


def judge_states(
    detections: Detections, segmentation: Segmentation, pairs: Pairs, scores: Array
) -> tuple[State, ...]:
    """`scores` is (len(pairs.items), 2): Gibsonian, then telic."""
    people = [person.box for person in pairs.people]
    unscored = [
        item.box
        for item in detections.items
        if item.label == PERSON
        and item.score >= FAINT_PERSON_SCORE
        and not (share_inside(item.box, people) > 0.8).any()
    ]
    owners = [pairs.objects[pair.object_index].segment_index for pair in pairs.items]
    states: list[State] = []
    for index, segment in enumerate(segmentation.segments):
        rows = [row for row, owner in enumerate(owners) if owner == index]
        gibsonian, telic = max(scores[rows].tolist(), key=sum, default=(0.0, 0.0))
        handled = gibsonian + telic
        gap_m = min((_gap_m(segment, pairs, row) for row in rows), default=math.inf)
        doing: State = "in_use" if telic > max(gibsonian, POSSIBLE) else "held"
        if segment.touched_by_body:
            states.append(doing)
            continue
        if not len(segment.points):
            sure = handled >= LIKELY
            doubt = _is_at(segment, unscored) or handled >= POSSIBLE
            doubt |= _is_at(segment, people) and (handled >= UNLIKELY or not rows)
        elif _rests(segmentation, index):
            sure = False
            doubt = handled >= (POSSIBLE if gap_m < FINGER_M else LIKELY)
        else:
            sure = handled >= LIKELY
            # Black clothes give no depth, and the gap is then measured to the wall behind.
            doubt = gap_m < HIDDEN_HAND_M or _is_at(segment, people + unscored)
            doubt |= any(segmentation.segments[i].touched_by_body for i in segment.touching)
        states.append(doing if sure else "unknown" if doubt else "free")
    return tuple(states)


def _gap_m(segment: Segment, pairs: Pairs, row: int) -> float:
    """Where depth does not show the person, boxes that meet count as contact."""
    pair = pairs.items[row]
    if pair.gap_m is not None:
        return pair.gap_m
    return 0.0 if _is_at(segment, [pairs.people[pair.person_index].box]) else math.inf


def _is_at(segment: Segment, people: Sequence[BoxXyxy]) -> bool:
    x1, y1, x2, y2 = segment.box
    margin = BOX_MARGIN * max(x2 - x1, y2 - y1)
    return bool(people) and bool((box_gaps(segment.box, people) <= margin).any())


def _rests(segmentation: Segmentation, index: int) -> bool:
    """Whether it stands on its support, or on untouched things that do."""
    pile, waiting = {index}, [index]
    while waiting:
        segment = segmentation.segments[waiting.pop()]
        if segment.touched_by_body:
            continue
        if _foot_m(segment) < RESTING_M:
            return True
        waiting += set(segment.touching) - pile
        pile.update(segment.touching)
    return False


def _foot_m(segment: Segment) -> float:
    if segment.support is None or not len(segment.points):
        return math.inf
    heights, stray = height_above(segment.support, segment.points), len(segment.points) // 50
    return float(np.partition(heights, stray)[stray])
