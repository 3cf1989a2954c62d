"""Proposing the pairs to score, and the few crops to encode for them."""

from dataclasses import replace

import numpy as np

from affordance_ros.geometry.boxes import box_areas, box_iou
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.candidates import CONFIDENT_SCORE, nearness, pick_doubtful, pick_people
from affordance_ros.interact.reach import body_points, gap_m
from affordance_ros.types.basic import BoxXyxy
from affordance_ros.types.detection import PERSON, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Pair, Pairs, Party
from affordance_ros.types.scene import Segmentation

REACH_M = 0.7  # an arm's length, for an arm that is hidden
MAX_OBJECTS = 16
MAX_PERSON_CROPS = 5
MAX_OBJECT_CROPS = 3
SAME_OBJECT_IOU = 0.4


def propose_pairs(frame: Frame, detections: Detections, segmentation: Segmentation) -> Pairs:
    people = [Party(detections.items[i].box, i) for i in pick_people(detections.items)]
    if not people:
        return Pairs()
    objects = _objects(detections, segmentation)
    bodies = [body_points(frame, segmentation, person.box) for person in people]
    gaps = [
        [
            None if (at := thing.segment_index) is None else gap_m(segmentation.segments[at], body)
            for thing in objects
        ]
        for body in bodies
    ]
    return arrange_pairs(detections, people, objects, gaps)


def arrange_pairs(
    detections: Detections,
    people: list[Party],
    objects: list[Party],
    gaps_m: list[list[float | None]],
) -> Pairs:
    """Keep the objects nearest to people, and spend the crops on the likeliest of them."""
    gaps = np.array([[gap or 0.0 for gap in row] for row in gaps_m]).reshape(len(people), -1)
    near = nearness([p.box for p in people], [o.box for o in objects]) * (gaps <= REACH_M)
    found = [
        None if o.detection_index is None else detections.items[o.detection_index] for o in objects
    ]
    scores = [item.score if item else 0.5 for item in found]
    promise = (near * np.exp(-gaps / 0.15)).max(0) * np.sqrt(scores)
    in_reach = gaps.min(0) <= REACH_M
    kept = [int(i) for i in np.argsort(-promise, kind="stable") if in_reach[i]][:MAX_OBJECTS]
    crops = [person.box for person in people[:MAX_PERSON_CROPS]]
    people = [replace(p, crop_index=i if i < len(crops) else None) for i, p in enumerate(people)]
    most = len(crops) + MAX_OBJECT_CROPS
    chosen = []
    for index in kept:
        thing = objects[index]
        item = found[index]
        if len(crops) < most and promise[index] > 0.2 and in_hand(item.label if item else None):
            thing = replace(thing, crop_index=len(crops))
            crops.append(object_crop(thing.box, people[near[:, index].argmax()].box))
        chosen.append(thing)
    items = tuple(
        Pair(person, rank, gaps_m[person][index])
        for person in range(len(people))
        for rank, index in enumerate(kept)
        if gaps[person, index] <= REACH_M
    )
    return Pairs(tuple(crops), tuple(people), tuple(chosen), items)


def object_crop(thing: BoxXyxy, person: BoxXyxy) -> BoxXyxy:
    """The object with enough round it to show a hand on it or a mouth at it."""
    x1, y1, x2, y2 = thing
    margin = 0.2 * float(np.sqrt(box_areas(person)[0]))
    return x1 - margin, y1 - margin, x2 + margin, y2 + margin


def _objects(detections: Detections, segmentation: Segmentation) -> list[Party]:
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
        objects.append(Party(segment.box if match is None else items[match].box, match, index))
    return objects + [
        Party(items[i].box, i)
        for i in unclaimed
        if (items[i].score >= CONFIDENT_SCORE or i in doubtful)
        and not (overlap[:, i] >= SAME_OBJECT_IOU).any()
    ]
