"""Comparing image embeddings with words, without any training."""

from functools import cache

import numpy as np

from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.store import load_knowledge
from affordance_ros.knowledge.word_embeddings import load_words
from affordance_ros.types.basic import Array

TEXT_SCALE = 100.0
# Some words are hubs: they are close to photographs of anything. Each word loses this share of its
# similarity to the nearest training photographs (CSLS, Conneau et al. 2018).
HUB_SHARE, HUB_NEIGHBOURS = 0.3, 10


class ZeroShot:
    def __init__(self) -> None:
        self._photographs = load_knowledge().tensors["memory.name_embeddings"]
        self.mean_photograph = self._photographs.mean(0)
        self._things = load_words().things
        self._things_bias = self.hub_bias(self._things)
        self._mean_word = self._things.mean(0)
        self._centred_things = self.centred(self._things)

    def hub_bias(self, words: Array) -> Array:
        """What to add to the logits of each of these (n, 768) words."""
        nearest = np.sort(words @ self._photographs.T, axis=1)[:, -HUB_NEIGHBOURS:]
        return -TEXT_SCALE * HUB_SHARE * nearest.mean(1)

    def thing_logits(self, embeddings: Array) -> Array:
        """(objects, everyday things)."""
        return TEXT_SCALE * (embeddings @ self._things.T) + self._things_bias

    def centred(self, words: Array) -> Array:
        """Without what all words have in common, so that cosines compare their meanings."""
        return unit(words - self._mean_word)

    def cosines_to_things(self, words: Array) -> Array:
        """(words, everyday things): how near their meanings are."""
        return self.centred(words) @ self._centred_things.T


@cache
def zero_shot() -> ZeroShot:
    return ZeroShot()
