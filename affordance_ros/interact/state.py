"""Free, held, in use or unknown, judged from one frame. Doubt never gives `free`."""

import numpy as np

from affordance_ros.geometry.boxes import box_gaps
from affordance_ros.geometry.planes import height_above
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detections
from affordance_ros.types.people import Pairs, State
from affordance_ros.types.scene import Segment, Segmentation

LIKELY = 0.5
# Without depth, an object at a person is free only below this score.
UNLIKELY = 0.03
RESTING_M = 0.03
HAND_M = 0.05  # nearer than this, depth cannot rule out a finger on the object
HIDDEN_HAND_M = 0.3
FAINT_PERSON_SCORE = 0.3  # an arm alone often gets no more
BOX_MARGIN = 0.25  # of the object's size


def judge_states(
    detections: Detections, segmentation: Segmentation, pairs: Pairs, scores: Array
) -> tuple[State, ...]:
    """`scores` is (len(pairs.items), 2): Gibsonian, then telic."""
    people = [d.box for d in detections.items if d.label == PERSON and d.score >= FAINT_PERSON_SCORE]
    owners = [pairs.objects[pair.object_index].segment_index for pair in pairs.items]
    scored_people = [person.box for person in pairs.people]
    states: list[State] = []
    for index, segment in enumerate(segmentation.segments):
        rows = [row for row, owner in enumerate(owners) if owner == index]
        gibsonian, telic = max(scores[rows].tolist(), key=sum, default=(0.0, 0.0))
        handled = gibsonian + telic
        gaps = [gap for row in rows if (gap := pairs.items[row].gap_m) is not None]
        gap = min(gaps, default=np.inf)
        doing: State = "in_use" if telic > gibsonian and handled >= LIKELY / 2 else "held"
        if segment.touched_by_body:
            states.append(doing)
        elif not len(segment.points):
            at_person = _is_at(segment, people)
            judged = bool(rows) and _is_at(segment, scored_people)
            doubt = at_person and (handled >= UNLIKELY or not judged)
            states.append(doing if handled >= LIKELY else "unknown" if doubt else "free")
        elif _rests(segmentation, index):
            states.append("unknown" if gap < HAND_M and handled >= LIKELY / 2 else "free")
        elif handled >= LIKELY and gap < HIDDEN_HAND_M:
            states.append(doing)
        else:
            carried = any(segmentation.segments[i].touched_by_body for i in segment.touching)
            unmeasured = not gaps and bool(rows) and _is_at(segment, people)
            states.append("unknown" if carried or unmeasured or gap < HIDDEN_HAND_M else "free")
    return tuple(states)


def _is_at(segment: Segment, people: list) -> bool:
    x1, y1, x2, y2 = segment.box
    return bool((box_gaps(segment.box, people) <= BOX_MARGIN * max(x2 - x1, y2 - y1)).any())


def _rests(segmentation: Segmentation, index: int) -> bool:
    """Whether it stands on its support, or in a pile that does and that nobody touches."""
    pile, waiting = {index}, [index]
    while waiting:
        segment = segmentation.segments[waiting.pop()]
        if segment.touched_by_body:
            continue
        if segment.support and len(segment.points):
            if np.percentile(height_above(segment.support, segment.points), 2) < RESTING_M:
                return True
        waiting += set(segment.touching) - pile
        pile.update(segment.touching)
    return False
