"""Each figure for a head's scores, beside its trivial baseline."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from sklearn.metrics import recall_score

from affordance_ros.config import Config
from affordance_ros.evaluation.interact.precision import Answer, average_precisions
from affordance_ros.geometry.boxes import box_gaps, box_iou
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.candidates import CONFIDENT_SCORE, nearness
from affordance_ros.interact.graph import pair_certainty
from affordance_ros.interact.heads import Scores
from affordance_ros.interact.scorer import join_scores
from affordance_ros.interact.without_depth import phantoms
from affordance_ros.people import Evidence, decide_state
from affordance_ros.people.contact import is_at
from affordance_ros.table import print_table
from affordance_ros.training.interact.photos import GIBSONIAN, MATCH_IOU, NEITHER, TELIC, Photo
from affordance_ros.training.interact.scenes import Scene, labelled
from affordance_ros.training.interact.targets import LOOSE_IOU
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import PERSON
from affordance_ros.types.people import Contact, Interaction, Interactions

# V-COCO's classes that are both held and used often enough for the class not to tell.
MIXED = (
    *("banana", "bicycle", "book", "bottle", "cake", "cell phone", "cup", "pizza", "spoon"),
    *("surfboard", "tennis racket", "wine glass"),
)
KITCHEN_ACTIONS = ("drinking", "cutting_vegetables", "pouring_liquid", "washing_dishes")
DRINKWARE = ("cup", "bottle", "wine glass")
SMALL = (
    *DRINKWARE,
    *("cell phone", "knife", "fork", "spoon", "toothbrush", "remote", "scissors", "book"),
)
STATES = ("free", "unknown", "held", "in_use")

Scored = Sequence[tuple[Scene, Scores]]


@dataclass(frozen=True)
class Figure:
    name: str
    count: int
    value: float
    baseline: float | None = None


class ClassPrior:
    """How often each object class is Gibsonian and telic in the training photographs."""

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._counts = Counter(
            (photo.source, _class(pair.classes), pair.role)
            for photo in photos
            for pair in labelled(photo)
        )

    def __call__(self, source: str, label: str) -> tuple[float, float]:
        gibsonian, telic = (self._counts[source, label, role] for role in (GIBSONIAN, TELIC))
        return (gibsonian + 0.5) / (gibsonian + telic + 1), (telic + 0.5) / (gibsonian + telic + 1)


def print_figures(title: str, figures: Iterable[Figure]) -> None:
    rows = [
        (f.name, f.count, f"{f.value:.1%}", "" if f.baseline is None else f"{f.baseline:.1%}")
        for f in figures
    ]
    print_table((title, "count", "ours", "baseline"), rows)
    print()


def all_figures(given: Scored, found: Scored, prior: ClassPrior) -> Iterator[Figure]:
    """For one source's photographs, scored with true boxes (`given`) and from the bare image."""
    yield from true_box_figures(given, prior)
    if found[0][0].photo.has_object_boxes:
        yield from precision_figures(
            [listed_answer(*each) for each in found], [_answer(*each) for each in found], prior
        )
        yield from small_object_figures(found)
    else:
        yield from bare_image_figures(found)


def _answer(scene: Scene, scores: Scores) -> Answer:
    return Answer(scene.photo, scene.detections, scene.pairs, scores.pairs)


def listed_answer(scene: Scene, scores: Scores) -> Answer:
    """The pairs and scores that the pipeline publishes."""
    unreal, pairs = _phantoms(scene, scores), scene.pairs
    listed = [pairs.objects[pair.object_index].segment_index not in unreal for pair in pairs.items]
    pairs = replace(pairs, items=tuple(compress(pairs.items, listed)))
    return Answer(scene.photo, scene.detections, pairs, (scores.pairs * scores.accuracy)[listed])


def true_box_figures(scored: Scored, prior: ClassPrior) -> Iterator[Figure]:
    rows = [
        (
            _class(pair.classes),
            pair.role,
            _role(score),
            _role(prior(s.photo.source, _class(pair.classes))),
        )
        for s, scores in scored
        for pair, score in zip(labelled(s.photo), scores.pairs, strict=True)
    ]
    labels, truth, ours, guess = map(np.array, zip(*rows, strict=True))
    yield Figure(
        "Gibsonian or telic, true boxes", len(rows), *((truth == x).mean() for x in (ours, guess))
    )
    if scored[0][0].photo.source == "vcoco" and (mixed := np.isin(labels, MIXED)).any():
        balanced = (_balanced(truth[mixed], answer[mixed]) for answer in (ours, guess))
        yield Figure("  mixed classes, balanced", int(mixed.sum()), *balanced)


def bare_image_figures(scored: Scored) -> Iterator[Figure]:
    """For sets with one labelled person: that person's strongest pair decides; none is wrong."""
    truth = np.array([scene.photo.pairs[0].role for scene, _ in scored])
    best = [_strongest(*item) for item in scored]
    ours = np.array([_role((b.gibsonian, b.telic)) if b else NEITHER for b in best])
    yield Figure("Gibsonian or telic, bare image, balanced", len(ours), _balanced(truth, ours), 0.5)
    if (kitchen := np.isin([s.photo.action for s, _ in scored], KITCHEN_ACTIONS)).any():
        name = "  drinking and cutting against pouring and washing"
        yield Figure(name, int(kitchen.sum()), _balanced(truth[kitchen], ours[kitchen]), 0.5)
        without = [b is not None and b.object_id is None for b in best]
        name = "    decided by the person's crop, with no object box"
        yield Figure(name, int(kitchen.sum()), float(np.mean(without, where=kitchen)))


def precision_figures(
    answers: Sequence[Answer], proposed: Sequence[Answer], prior: ClassPrior
) -> Iterator[Figure]:
    """The baseline scores all `proposed` pairs, so that it gains nothing from the head's choice."""
    guesses = [_prior_times_nearness(answer, prior) for answer in proposed]
    ours, baseline = (np.array(average_precisions(each)) for each in (answers, guesses))
    yield Figure("Pair mAP, each class and role", len(ours), ours.mean(), baseline.mean())
    found = (each.sum() / max(np.count_nonzero(each), 1) for each in (ours, baseline))
    yield Figure("  leaving out AP 0, as the authors' code does", int((ours > 0).sum()), *found)
    pooled = (float(np.mean(average_precisions(each, False))) for each in (answers, guesses))
    yield Figure("  all classes pooled, each role", 2, *pooled)


def small_object_figures(scored: Scored) -> Iterator[Figure]:
    rows = []
    for scene, scores in scored:
        things = [item for item in scene.detections.items if item.label != PERSON]
        confident = [item.box for item in things if item.score >= CONFIDENT_SCORE]
        unreal = _phantoms(scene, scores)
        picked = [party.box for party in scene.pairs.objects if party.segment_index not in unreal]
        for pair in labelled(scene.photo):
            if pair.object_box and pair.classes[0] in SMALL:
                boxed = [
                    (box_iou(pair.object_box, b) >= MATCH_IOU).any() for b in (confident, picked)
                ]
                own = _of_person(_join(scene, scores), pair.person_box)
                sensed = any(i.object_id is None and i.gibsonian + i.telic >= 0.5 for i in own)
                rows.append([*boxed, boxed[1] or sensed])
    names = (
        "Small handled objects boxed at DETR's usual score",
        "  with the low-score boxes at a person",
        "  or else reported as handled, with no box",
    )
    for name, column in zip(names, np.array(rows).T, strict=False):
        yield Figure(name, len(rows), column.mean())


def state_rows(
    scored: Scored, people: Callable[[Photo], Array], drinkware_only: bool
) -> list[tuple[object, ...]]:
    """The states of hand-sized objects whose boxes meet a person's, by what truly happens.
    `people` gives a photograph's body mask."""
    table: dict[int, Counter[str]] = defaultdict(Counter)
    for scene, scores in scored:
        assert scene.segmentation
        truths = labelled(scene.photo)
        boxes = [pair.person_box for pair in scene.photo.pairs]
        body = people(scene.photo)
        strongest, unreal = _join(scene, scores).scores, _phantoms(scene, scores)
        for index, segment in enumerate(scene.segmentation.segments):
            label = segment.detection.label if segment.detection else ""
            if index in unreal or not in_hand(label) or (drinkware_only and label not in DRINKWARE):
                continue
            overlap = box_iou(segment.box, [t.object_box or (0, 0, 0, 0) for t in truths])[0]
            roles = [
                t.role or 0 for t, iou in zip(truths, overlap, strict=True) if iou >= MATCH_IOU
            ]
            near = (box_gaps(segment.box, boxes) == 0).any() and not (overlap >= LOOSE_IOU).any()
            if roles or near:
                contact: Contact = (
                    "near" if is_at(segment.box, body, scene.photo.size[0]) else "clear"
                )
                gibsonian, telic = strongest[index]
                seen = Evidence(True, contact, None, gibsonian=gibsonian, telic=telic)
                table[max(roles, default=NEITHER)][decide_state(seen)] += 1
    truths_named = enumerate(("merely near", "Gibsonian", "telic"))
    return [(name, *(table[role][state] for state in STATES)) for role, name in truths_named]


def _prior_times_nearness(answer: Answer, prior: ClassPrior) -> Answer:
    """The baseline gets the same boxes, and the detector's scores too."""
    pairs = answer.pairs
    near = nearness([p.box for p in pairs.people], [o.box for o in pairs.objects])
    guesses = [
        np.multiply(prior(answer.photo.source, label), near[pair.person_index, pair.object_index])
        for pair, label in zip(pairs.items, answer.labels(), strict=True)
    ]
    scores = np.reshape(guesses, (-1, 2)) * pair_certainty(answer.detections, pairs)
    return Answer(answer.photo, answer.detections, pairs, scores)


def _join(scene: Scene, scores: Scores) -> Interactions:
    assert scene.segmentation
    return join_scores(scene.detections, scene.segmentation, scene.pairs, scores)


def _phantoms(scene: Scene, scores: Scores) -> set[int]:
    assert scene.segmentation
    pairs = _join(scene, scores).pairs
    return phantoms(scene.segmentation.segments, pairs, Config.detection_threshold)


def _of_person(found: Interactions, box: BoxXyxy) -> list[Interaction]:
    return [item for item in found.pairs if box_iou(item.person_box, box)[0, 0] >= MATCH_IOU]


def _strongest(scene: Scene, scores: Scores) -> Interaction | None:
    own = _of_person(_join(scene, scores), scene.photo.pairs[0].person_box)
    unreal = _phantoms(scene, scores)
    listed = (pair for pair in own if pair.object_id not in unreal)
    return max(listed, key=lambda pair: max(pair.gibsonian, pair.telic), default=None)


def _class(classes: tuple[str, ...]) -> str:
    return classes[0] if len(classes) == 1 else ""


def _role(scores: Sequence[float]) -> int:
    return TELIC if scores[1] > scores[0] else GIBSONIAN


def _balanced(truth: np.ndarray, answers: np.ndarray) -> float:
    return float(recall_score(truth, answers, labels=np.unique(truth), average="macro"))
