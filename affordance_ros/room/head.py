"""The room stage."""

from collections.abc import Sequence

from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.semantics import Embeddings, Scored

MIN_SCORE = 0.35


class RoomHead:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    def __call__(self, embeddings: Embeddings) -> Array:
        """The probability that no room shows, as in a close-up, and then each room's."""
        assert embeddings.scene is not None
        return softmax(self._knowledge.logits("room", embeddings.scene))


def name_room(rooms: Sequence[str], posterior: Array | None) -> Scored:
    if posterior is None:
        return Scored()
    best = int(posterior[1:].argmax())
    score = float(posterior[1 + best])
    return Scored(rooms[best] if score >= max(MIN_SCORE, posterior[0]) else UNKNOWN, score)
