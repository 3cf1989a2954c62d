"""The attributes stage: linear heads on the shared encoder."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.attributes.second_opinion import SecondOpinion
from affordance_ros.attributes.taught import TaughtNames
from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import Attributes, Embeddings

# DETR forces every thing into one of COCO's classes, so its label only tips close calls.
DETECTOR_LOGIT = 1.5
# Spreads of log length. Things look shorter more easily than longer: parts hide or have no depth.
LONGER_SPREAD, SHORTER_SPREAD = 0.3, 0.5
MAX_SIZE_PENALTY = 5.0


class AttributeHeads:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._limit_taught = knowledge, TaughtNames(knowledge)
        self._second_opinion = SecondOpinion(knowledge)
        entries = knowledge.vocabulary.objects.values()
        self._usual_lengths_m = np.array([entry.length_m or np.nan for entry in entries])

    def __call__(
        self,
        embeddings: Embeddings,
        detector_labels: Sequence[str] = (),
        lengths_m: Sequence[float] = (),
    ) -> tuple[Attributes, ...]:
        """A label is empty where the detector has no box, and a length 0 without depth."""
        knowledge = self._knowledge
        logits = [knowledge.logits(head, embeddings.objects) for head in ("name", *ATTRIBUTES)]
        for row, label in enumerate(detector_labels):
            logits[0][row, knowledge.vocabulary.objects_called(label)] += DETECTOR_LOGIT
        for row, length_m in enumerate(lengths_m):
            if length_m > 0:
                logits[0][row] -= _size_penalty(np.log(length_m / self._usual_lengths_m))
        names = softmax(self._limit_taught(embeddings.objects, logits[0]))
        names = self._second_opinion(embeddings.objects, names)
        return tuple(map(Attributes, names, *map(softmax, logits[1:])))


def _size_penalty(log_ratios: Array) -> Array:
    spreads = np.where(log_ratios > 0, LONGER_SPREAD, SHORTER_SPREAD)
    return np.nan_to_num(np.minimum((log_ratios / spreads) ** 2 / 2, MAX_SIZE_PENALTY))
