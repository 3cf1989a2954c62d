"""The semantic lane: what the networks make of one key frame. It keeps no state."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.interact import encode_pairs, phantoms, pick_detections, propose_pairs
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.orient import relate_to_people
from affordance_ros.people.outline import without_people
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.pipeline.stages import Stages
from affordance_ros.pipeline.user_masks import as_named
from affordance_ros.reason import with_seen_opening
from affordance_ros.segment import depth_fault
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import NO_DETECTIONS
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Description, Findings, KeyFrame, Question, Sighting
from affordance_ros.types.people import Pairs
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Outlines, Segmentation
from affordance_ros.types.semantics import Attributes
from affordance_ros.world.appearance import length_m
from affordance_ros.world.matching import cheapest_first

NEW_WEIGHT = 0.4
SAME_SEGMENT_IOU = 0.5


def sight(
    frame: Frame, stages: Stages, config: Config, earlier: Outlines | None = None
) -> Sighting:
    """The detector runs only with someone in view, or where depth cannot find the objects."""
    bodies = stages.people(frame.color)
    needed = bodies.people.max() > 0.5 or depth_fault(frame)
    detections = stages.detect(frame.color) if needed else NO_DETECTIONS
    boxes = pick_detections(frame, detections, config.detection_threshold)
    found = whole = stages.segment(frame, boxes, config, bodies)
    if frame.excluded is not None:
        # What the workspace leaves out would look like something that depth has missed.
        whole = stages.segment(replace(frame, excluded=None), boxes, config, bodies)
    if outlines := stages.outline(frame, whole, bodies, config, earlier):
        found = stages.segment(frame, boxes, config, bodies, outlines)
    return Sighting(replace(bodies, features=None), detections, boxes, outlines, found)


def understand(key: KeyFrame, stages: Stages, config: Config, vocabulary: Vocabulary) -> Findings:
    frame, ms = key.frame, dict[str, float]()
    scores_pairs, stages = stages.interact is not IDLE["interact"], stages.timed(ms)
    sighting = key.sighting or sight(frame, stages, config, key.outlines)
    segmentation = key.segmentation
    if key.sighting is None:  # the other lane had an older body mask and older outlines
        segmentation = sighting.segmentation or segmentation
    detections = sighting.detections
    questions = _questions_by_segment(key, segmentation)

    # People come first: a faint box is worth describing only if someone handles it.
    pairs = propose_pairs(frame, detections, segmentation) if scores_pairs else Pairs()
    people = encode_pairs(frame, pairs, stages.encode)
    interactions = stages.interact(frame, detections, segmentation, pairs, people)
    unreal = phantoms(segmentation.segments, interactions.pairs, config.detection_threshold)
    # A phantom that is due for a refresh gets it, or it would stay first in the queue.
    due = {i: q for i, q in questions.items() if q.describe and (q.earlier or i not in unreal)}
    described, room = _describe(key, _select(segmentation, [*due]), due, stages, config, vocabulary)

    axes = [Orientation()] * len(segmentation.segments)
    for index, question in questions.items():
        axes[index] = described.get(index, question).orientation
    real = [pair for pair in interactions.pairs if pair.object_id not in unreal]
    seen = pairs.crop_boxes[: len(people.objects)]
    related = relate_to_people(frame, real, axes, segmentation.up, seen, people, stages.orient)

    ids: dict[int | None, int] = {index: asked.track_id for index, asked in questions.items()}
    return Findings(
        sighting,
        {ids[index]: description for index, description in described.items()},
        {ids[index]: interactions.scores[index] for index in questions},
        tuple(replace(pair, object_id=ids.get(pair.object_id)) for pair in related),
        room,
        ms,
        frozenset(ids[i] for i in questions if segmentation.segments[i].contact != "clear"),
    )


def _describe(
    key: KeyFrame,
    subjects: Segmentation,
    due: dict[int, Question],
    stages: Stages,
    config: Config,
    vocabulary: Vocabulary,
) -> tuple[dict[int, Description], Array | None]:
    """What each of the `subjects` is, under its key in `due`, and the room's posterior."""
    boxes = tuple(segment.box for segment in subjects.segments)
    labels = tuple(s.detection.label if s.detection else "" for s in subjects.segments)
    lengths_m = tuple(length_m(segment.points) for segment in subjects.segments)
    earlier = [question.earlier for question in due.values()]

    embeddings = stages.encode(
        without_people(key.frame.color, subjects), boxes, (), key.look_at_room, subjects.labels
    )
    fresh = stages.attributes(embeddings, labels, lengths_m)
    steadied = map(_steadied_attributes, earlier, fresh)
    attributes = tuple(map(partial(as_named, vocabulary=vocabulary), steadied, subjects.segments))
    room = _steadied(key.room, stages.room(embeddings)) if key.look_at_room else key.room
    identities = stages.reason(attributes, room, config)
    parts = stages.parts(key.frame, subjects, embeddings, identities)
    seen = partial(with_seen_opening, threshold=config.affordance_threshold)
    identities = tuple(map(seen, identities, parts))
    orientations = stages.orient(key.frame, subjects, embeddings, identities)
    described = map(Description, attributes, identities, orientations, embeddings.objects, parts)
    return dict(zip(due, described, strict=True)), room


def _questions_by_segment(key: KeyFrame, segmentation: Segmentation) -> dict[int, Question]:
    if segmentation is key.segmentation:
        return dict(enumerate(key.questions))
    overlap = box_iou(
        *([s.box for s in side.segments] for side in (segmentation, key.segmentation))
    )
    partners = cheapest_first(np.where(overlap >= SAME_SEGMENT_IOU, -overlap, np.inf))
    return {index: key.questions[partners[index]] for index in sorted(partners)}


def _select(segmentation: Segmentation, indices: Sequence[int]) -> Segmentation:
    """Only these segments, renumbered."""
    if len(indices) == len(segmentation.segments):
        return segmentation
    numbers = np.zeros(len(segmentation.segments) + 1, np.uint16)
    numbers[[index + 1 for index in indices]] = np.arange(1, len(indices) + 1)
    segments = tuple(replace(segmentation.segments[index], touching=()) for index in indices)
    labels = None if segmentation.labels is None else numbers.take(segmentation.labels)
    return replace(segmentation, segments=segments, labels=labels)


def _steadied(earlier: Array | None, new: Array) -> Array:
    return new if earlier is None else earlier + NEW_WEIGHT * (new - earlier)


def _steadied_attributes(earlier: Attributes | None, new: Attributes) -> Attributes:
    if earlier is None:
        return new
    return Attributes(*map(_steadied, vars(earlier).values(), vars(new).values()))
