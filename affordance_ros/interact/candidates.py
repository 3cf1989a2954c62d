"""Choosing, among the detector's boxes, the people and the things that they may be handling."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.boxes import as_boxes, box_areas, box_gaps, box_iou
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import PERSON, Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Participant

PERSON_SCORE = 0.7
MAX_PEOPLE = 8
CONFIDENT_SCORE = 0.8
UNBOXED_SCORE = 0.5  # for what only depth has found
# A hand hides much of what it holds, so boxes at a person count from a much lower score.
DOUBTFUL_SCORE = 0.2
DOUBTFUL_NEARNESS = 0.5
DOUBTFUL_FOR_EACH_PERSON = 3
MAX_DOUBTFUL = 4
SAME_THING_IOU = 0.6
NEARNESS_SCALE = 0.15  # of a person's size


def pick_detections(
    frame: Frame, detections: Detections, threshold: float
) -> tuple[Detection, ...]:
    """The boxes to segment with. Without depth, doubtful ones at a person become objects too."""
    items = detections.items
    paired = pick_people(items) + pick_doubtful(items) if frame.depth_m is None else []
    return tuple(item for at, item in enumerate(items) if item.score >= threshold or at in paired)


def pick_people(items: Sequence[Detection]) -> list[int]:
    """Indices of the people, most prominent first."""
    people = [i for i, it in enumerate(items) if it.label == PERSON and it.score >= PERSON_SCORE]
    people.sort(key=lambda index: -box_areas(items[index].box)[0] * items[index].score ** 4)
    return people[:MAX_PEOPLE]


def pick_doubtful(items: Sequence[Detection]) -> list[int]:
    """Indices of the best low-score boxes at a person that no better box explains."""
    people = [items[index].box for index in pick_people(items)]
    if not people:
        return []
    boxes = [item.box for item in items]
    near, overlap = nearness(people, boxes).max(0), box_iou(boxes, boxes)
    known = [i for i, item in enumerate(items) if item.score >= CONFIDENT_SCORE]
    picked: list[int] = []
    for index, item in enumerate(items):
        if (
            item.label != PERSON
            and DOUBTFUL_SCORE <= item.score < CONFIDENT_SCORE
            and near[index] >= DOUBTFUL_NEARNESS
            and not (overlap[index, known + picked] > SAME_THING_IOU).any()
        ):
            picked.append(index)
    return picked[: min(DOUBTFUL_FOR_EACH_PERSON * len(people), MAX_DOUBTFUL)]


def label_of(party: Participant, detections: Detections) -> str | None:
    at = party.detection_index
    return None if at is None else detections.items[at].label


def score_of(party: Participant, detections: Detections) -> float:
    at = party.detection_index
    return UNBOXED_SCORE if at is None else detections.items[at].score


def nearness(people: Sequence[BoxXyxy], objects: Sequence[BoxXyxy]) -> Array:
    """(people, objects): 1 where the boxes meet, falling with the gap for the person's size."""
    sizes = np.sqrt(box_areas(people))[:, None]
    return np.exp(-box_gaps(people, as_boxes(objects)) / (NEARNESS_SCALE * sizes))
