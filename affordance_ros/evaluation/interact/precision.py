"""The paper's mAP: 11 points, both boxes at IoU 0.5, for each object class and role."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from affordance_ros.interact.candidates import label_of
from affordance_ros.training.interact.photos import GIBSONIAN, MATCH_IOU, TELIC, Photo
from affordance_ros.training.interact.targets import pair_overlaps
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detections
from affordance_ros.types.people import Pairs


@dataclass(frozen=True, eq=False)
class Answer:
    photo: Photo
    detections: Detections
    pairs: Pairs
    scores: Array
    """(len(pairs.items), 2): Gibsonian, then telic."""

    def labels(self) -> list[str]:
        things = (self.pairs.objects[pair.object_index] for pair in self.pairs.items)
        return [label_of(thing, self.detections) or "" for thing in things]


def average_precisions(answers: Iterable[Answer], by_class: bool = True) -> list[float]:
    """One for each class and role that has a true pair; without `by_class`, one for each role."""
    ranked: dict[tuple[str, int], list[tuple[float, bool]]] = defaultdict(list)
    counts: Counter[tuple[str, int | None]] = Counter()
    for answer in answers:
        truths = list(answer.photo.pairs)
        keys = [(truth.classes[0] * by_class, truth.role) for truth in truths]
        counts.update(key for key in keys if key[1] is not None)
        overlaps, labels = pair_overlaps(answer.pairs, truths), answer.labels()
        for role, scores in zip((GIBSONIAN, TELIC), answer.scores.T, strict=True):
            taken: set[int] = set()
            for row in np.argsort(-scores, kind="stable"):
                key = labels[row] * by_class, role
                near = np.flatnonzero(overlaps[row] >= MATCH_IOU).tolist()
                same = [index for index in near if keys[index] == key]
                if not same and any(keys[index] == (key[0], None) for index in near):
                    continue  # the labels do not say what this pair is
                best = max(same, key=overlaps[row].__getitem__, default=None)
                ranked[key].append((scores[row], best is not None and best not in taken))
                taken.update(() if best is None else (best,))
    return [eleven_point(ranked[name, role or 0], count) for (name, role), count in counts.items()]


def eleven_point(ranked: list[tuple[float, bool]], true_count: int) -> float:
    hits = np.cumsum([hit for _, hit in sorted(ranked, key=lambda item: -item[0])])
    precision = hits / np.arange(1, len(hits) + 1)
    return float(
        np.mean([precision[10 * hits >= k * true_count].max(initial=0) for k in range(11)])
    )
