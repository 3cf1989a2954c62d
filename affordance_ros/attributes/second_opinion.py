"""Checking the name head against the everyday things that the text encoder knows.

The head has learned from a few clean photographs of each name, and is too sure of itself on other
things: it takes a mustard bottle for lotion. The two are right in different cases.
"""

import numpy as np

from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.everyday_things import things_called
from affordance_ros.knowledge.store import Knowledge, load_knowledge
from affordance_ros.knowledge.vocabulary import phrases
from affordance_ros.knowledge.zero_shot import zero_shot
from affordance_ros.types.basic import Array

# Chosen on the `tune` scenes.
HEAD_POWER, ZERO_SHOT_POWER = 0.6, 0.5
MEANING_SCALE = 12.0
LEAST_SUPPORT = 1e-3


class SecondOpinion:
    """It moves probability only among shipped names of things to grasp. What the head gives to
    hands, furniture, background and taught names stays theirs."""

    def __init__(self, knowledge: Knowledge) -> None:
        shipped, objects = load_knowledge().vocabulary.objects, knowledge.vocabulary.objects
        checked = {
            row: phrases(name, entry)
            for row, (name, entry) in enumerate(objects.items())
            if name in shipped and shipped[name].affordances and not entry.photos
        }
        self._rows = list(checked)
        cosines = zero_shot().cosines_to_things(
            knowledge.tensors["memory.word_embeddings"][self._rows]
        )
        # (names, things): 1 where the name applies to the thing, else less the less alike they are.
        self._supports = np.exp(MEANING_SCALE * (cosines - 1))
        for supports, own in zip(self._supports, checked.values(), strict=True):
            supports[[thing for phrase in own for thing in things_called(phrase)]] = 1

    def __call__(self, embeddings: Array, posteriors: Array) -> Array:
        """The (objects, names) posteriors, as a weighted product of the two opinions."""
        by_head = posteriors[:, self._rows]
        by_words = softmax(zero_shot().thing_logits(embeddings)) @ self._supports.T + LEAST_SUPPORT
        joint = by_head**HEAD_POWER * by_words**ZERO_SHOT_POWER
        scale = by_head.sum(1) / np.maximum(joint.sum(1), 1e-30)
        checked = posteriors.copy()
        checked[:, self._rows] = joint * scale[:, None]
        return checked
