"""Proposing the pairs to score, and the few crops to encode for them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np

from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.geometry.boxes import box_areas, box_iou, share_inside
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.candidates import (
    CONFIDENT_SCORE,
    MAX_PEOPLE,
    label_of,
    nearness,
    pick_doubtful,
    pick_people,
    score_of,
)
from affordance_ros.interact.distance import body_points, gap_m
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import PERSON, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Pair, Pairs, Participant
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings

Encode: TypeAlias = Callable[[Array, Sequence[BoxXyxy], Sequence[BoxXyxy], bool], Embeddings]

REACH_M = 0.7  # from the nearest visible part of a person, whose arm may be hidden
MAX_OBJECTS = 16
MAX_PERSON_CROPS = 5
# Fewer, since depth shows who is near an object, and the geometry needs the processor too.
MAX_PERSON_CROPS_WITH_DEPTH = 3
MAX_OBJECT_CROPS = 3
LIKELIHOOD_FADE_M = 0.15
MIN_LIKELIHOOD = 0.2  # about 20 cm, where scores have faded too far to change a state
SAME_OBJECT_IOU = 0.4
MASK_STEP_PX = 4
NO_CROPS = Embeddings(
    np.empty((0, CHANNELS), np.float32), np.empty(0), np.empty((0, CHANNELS), np.float32), None
)


def propose_pairs(frame: Frame, detections: Detections, segmentation: Segmentation) -> Pairs:
    """Keep the objects nearest to people, and spend the crops on the likeliest pairs."""
    people = [Participant(detections.items[i].box, i) for i in pick_people(detections.items)]
    people += _unboxed_people(frame, detections, segmentation, people)
    if not people:
        return Pairs()
    objects = _objects(detections, segmentation)
    measured_m = _gaps_m(frame, segmentation, people, objects)
    gaps_m = np.nan_to_num(measured_m)
    in_reach = gaps_m <= REACH_M
    near = nearness([p.box for p in people], [o.box for o in objects]) * in_reach
    certainty = np.sqrt([score_of(thing, detections) for thing in objects])
    likelihood = near * np.exp(-gaps_m / LIKELIHOOD_FADE_M) * certainty
    # Pairs decide the states of segments, so those come first, and touched ones before the others.
    urgency = np.array([_urgency(thing, segmentation) for thing in objects])
    priority = (likelihood > MIN_LIKELIHOOD) * urgency + likelihood

    if frame.depth_m is None:
        shown = list(range(len(people)))[:MAX_PERSON_CROPS]
    else:
        shown = sorted(_best_first(priority.max(1, initial=0))[:MAX_PERSON_CROPS_WITH_DEPTH])
    kept = [i for i in _best_first(priority.max(0)) if in_reach[:, i].any()][:MAX_OBJECTS]
    close_ups = [
        index
        for index in kept
        if likelihood[:, index].max() > MIN_LIKELIHOOD
        and in_hand(label_of(objects[index], detections))
    ][:MAX_OBJECT_CROPS]

    crops: list[BoxXyxy] = []
    for index in shown:
        people[index] = replace(people[index], crop_index=len(crops))
        crops.append(people[index].box)
    for index in close_ups:
        objects[index] = replace(objects[index], crop_index=len(crops))
        crops.append(object_crop(objects[index].box, people[near[:, index].argmax()].box))
    items = tuple(
        Pair(person, rank, None if np.isnan(gap := measured_m[person, index]) else float(gap))
        for person in range(len(people))
        for rank, index in enumerate(kept)
        if in_reach[person, index]
    )
    return Pairs(tuple(crops), tuple(people), tuple(objects[i] for i in kept), items)


def encode_pairs(frame: Frame, pairs: Pairs, encode: Encode) -> Embeddings:
    """The people go in as `objects`, so that their grids can also tell which way they face."""
    if not pairs.crop_boxes:
        return NO_CROPS
    count = sum(person.crop_index is not None for person in pairs.people)
    return encode(frame.color, pairs.crop_boxes[:count], pairs.crop_boxes[count:], False)


def object_crop(thing: BoxXyxy, person: BoxXyxy) -> BoxXyxy:
    """The object with enough round it to show a hand on it or a mouth at it."""
    x1, y1, x2, y2 = thing
    margin = 0.2 * float(np.sqrt(box_areas(person)[0]))
    return x1 - margin, y1 - margin, x2 + margin, y2 + margin


def _unboxed_people(
    frame: Frame, detections: Detections, segmentation: Segmentation, boxed: list[Participant]
) -> list[Participant]:
    """The parts of the body mask that are at an object and in nobody's box: DETR often misses an
    arm that reaches in. Each takes the token of a low-score box on it, if there is one."""
    at_body = [s.box for s in segmentation.segments if s.touched_by_body or s.near_body]
    if frame.depth_m is None or segmentation.bodies is None or not at_body:
        return []
    small = segmentation.bodies[::MASK_STEP_PX, ::MASK_STEP_PX].astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(small)[2][1:]
    stats = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")] * float(MASK_STEP_PX)
    any_score = [at for at, item in enumerate(detections.items) if item.label == PERSON]
    found: list[Participant] = []
    for x, y, width, height in stats[:MAX_PEOPLE, :4].tolist():
        box, known = (x, y, x + width, y + height), [party.box for party in boxed + found]
        if (share_inside(box, known) > 0.7).any() or nearness([box], at_body).max() < 0.5:
            continue
        overlap = box_iou(box, [detections.items[at].box for at in any_score])[0]
        alike = overlap.max(initial=0) >= SAME_OBJECT_IOU
        found.append(Participant(box, any_score[overlap.argmax()] if alike else None))
    return found[: MAX_PEOPLE - len(boxed)]


def _gaps_m(
    frame: Frame, segmentation: Segmentation, people: list[Participant], objects: list[Participant]
) -> Array:
    """(people, objects), NaN where depth does not tell."""
    gaps_m = np.full((len(people), len(objects)), np.nan)
    for row, person in enumerate(people):
        if (body := body_points(frame, segmentation, person.box)) is not None:
            # The segments come first among the objects.
            gaps_m[row, : len(segmentation.segments)] = [
                gap_m(s, body) for s in segmentation.segments
            ]
    return gaps_m


def _urgency(thing: Participant, segmentation: Segmentation) -> int:
    at = thing.segment_index
    return 0 if at is None else 1 + segmentation.segments[at].touched_by_body


def _best_first(values: Array) -> list[int]:
    return np.argsort(-values, kind="stable").tolist()


def _objects(detections: Detections, segmentation: Segmentation) -> list[Participant]:
    """Every segment, named or not, and the boxes that depth gave no segment."""
    items, segments = detections.items, segmentation.segments
    doubtful = pick_doubtful(items)
    unclaimed = [i for i, item in enumerate(items) if item.label != PERSON]
    overlap = box_iou([(s.detection or s).box for s in segments], [item.box for item in items])
    overlap_and_score = (overlap >= SAME_OBJECT_IOU) * (overlap + [0.3 * d.score for d in items])
    objects = []
    for index, segment in enumerate(segments):
        own = [i for i in unclaimed if items[i] == segment.detection]
        alike = [i for i in unclaimed if overlap_and_score[index, i] > 0]
        match = max(own or alike, key=overlap_and_score[index].__getitem__, default=None)
        if match is not None:
            unclaimed.remove(match)
        objects.append(
            Participant(segment.box if match is None else items[match].box, match, index)
        )
    return objects + [
        Participant(items[i].box, i)
        for i in unclaimed
        if (items[i].score >= CONFIDENT_SCORE or i in doubtful)
        and not (overlap[:, i] >= SAME_OBJECT_IOU).any()
    ]
