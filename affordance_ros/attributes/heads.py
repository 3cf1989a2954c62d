"""The attributes stage: linear heads on the shared encoder."""

from collections.abc import Sequence

from affordance_ros.knowledge.store import Knowledge, softmax
from affordance_ros.knowledge.vocabulary import ATTRIBUTES
from affordance_ros.types.semantics import Attributes, Embeddings

# DETR forces every thing into one of COCO's classes, so its label only tips close calls.
DETECTOR_LOGIT = 1.5


class AttributeHeads:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    def __call__(
        self, embeddings: Embeddings, detector_labels: Sequence[str] = ()
    ) -> tuple[Attributes, ...]:
        """`detector_labels` has one for each object, empty where the detector has no box."""
        knowledge = self._knowledge
        logits = [knowledge.logits(head, embeddings.objects) for head in ("name", *ATTRIBUTES)]
        for row, label in enumerate(detector_labels):
            logits[0][row, knowledge.vocabulary.objects_called(label)] += DETECTOR_LOGIT
        return tuple(map(Attributes, *map(softmax, logits)))
