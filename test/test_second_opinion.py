"""The name head is checked against the everyday things."""

import numpy as np

from affordance_ros.attributes.second_opinion import SecondOpinion
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.word_embeddings import load_words

NAMES = list(load_knowledge().vocabulary.objects)


def checked(looks_like, **by_head):
    """The posterior for an embedding about as near to the words as a photograph would be."""
    words = load_words()
    usual = load_knowledge().tensors["memory.name_embeddings"].mean(0)
    embedding = unit(usual + 0.4 * (words.by_word[looks_like] - words.things.mean(0)))
    posterior = np.array([by_head.get(name, 0.0) for name in NAMES])
    result = SecondOpinion(load_knowledge())(embedding[None], posterior[None])[0]
    return dict(zip(NAMES, result, strict=True))


def test_a_name_that_the_words_contradict_loses():
    result = checked("banana", zucchini=0.85, banana=0.15)
    assert result["banana"] > result["zucchini"]
    assert np.isclose(sum(result.values()), 1)


def test_a_hand_stays_as_likely_as_the_head_says():
    assert checked("work glove", hand=0.7, glove=0.3)["hand"] == 0.7
    assert checked("work glove", hand=1.0)["hand"] == 1
