"""How well objects fit a name, listed or not."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from affordance_ros.attributes.taught import TaughtNames
from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.find.bank import load_bank
from affordance_ros.find.candidates import Candidate
from affordance_ros.find.grammar import plain
from affordance_ros.find.lexicon import (
    PACKAGES,
    canonical,
    names_of,
    things_called,
    things_it_may_be,
)
from affordance_ros.geometry.vectors import softmax, unit
from affordance_ros.knowledge.store import Knowledge, load_knowledge
from affordance_ros.types.basic import Array

TEXT_SCALE = 100.0
# Some words are like every photograph. This much of that likeness is taken off.
HUB_SHARE = 0.5
# Logistic regression on the `tune` scenes. About 95 % of absent names get no answer there.
LISTED_WEIGHTS, LISTED_BIAS, HEAD_WEIGHT = np.array([0.32, 0.48]), -1.2, 0.43
KIND_WEIGHT, KIND_BIAS = 0.8, 1.5
# An unlisted name may be another word for a listed thing, which is then no rival.
UNLISTED_WEIGHTS, UNLISTED_BIAS = np.array([0.35, 0.8, 0.25]), 3.6
MEANING_SCALE = 20.0
HEAD_FLOOR, HEAD_NEUTRAL = 0.01, 0.1
# A lemon is much like an apple, so what is plainly another listed thing is ruled out.
LEAST_ODDS, VETO_WEIGHT = -2.8, 2.0
RIVAL_WEIGHT = 0.25
# A detail fits if it brings the words nearer to the picture by this many logits.
DETAIL_GAIN, DETAIL_WEIGHT = 0.3, 2.0


def sigmoid(logits: Array) -> Array:
    return 0.5 + np.tanh(np.asarray(logits, float) / 2) / 2


class Names:
    """What a knowledge base calls things."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, objects = knowledge, knowledge.vocabulary.objects
        self._limit_taught = TaughtNames(knowledge)
        self.labels = {plain(name) for name in objects}
        self.by_photographs = {
            plain(name)
            for name, entry in objects.items()
            if entry.photos and not things_called(name)
        }
        self.usual_embedding = load_knowledge().tensors["memory.name_embeddings"].mean(0)

    def posteriors(self, embeddings: Array) -> Array:
        return softmax(self._limit_taught(embeddings, self._knowledge.logits("name", embeddings)))

    @cached_property
    def rows(self) -> dict[str, list[int]]:
        """For each way to call them, the rows of the name head."""
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self._knowledge.vocabulary.objects):
            for called in names_of(name):
                rows.setdefault(called, []).append(row)
        return rows


class Lineup:
    """Some objects, to be compared with words. `embed` gives a phrase's unit vector."""

    def __init__(
        self, candidates: Sequence[Candidate], names: Names, embed: Callable[[str], Array]
    ) -> None:
        self.candidates, self._names, self._embed = candidates, names, embed
        seen = [own.item.embedding for own in candidates]
        self.looked_at = np.array([own is not None for own in seen])
        self._embeddings = np.array(
            [np.zeros(CHANNELS) if own is None else own for own in seen], np.float32
        )

    def called(self, name: str) -> Array:
        """The probability for each. A name must beat the everyday things that it does not mean."""
        labels = [own.item.identity.name for own in self.candidates]
        is_so_labelled = np.array([canonical(name) in names_of(own.label) for own in labels])
        by_label = is_so_labelled * np.array([own.score for own in labels])
        if name in self._names.by_photographs:  # it means that very thing, not its kind
            return by_label**0.25 * (by_label > 0)
        vector, listed = self._embed(name), things_called(name)
        words = self.likeness(vector[None])
        odds = self._log_odds(listed, words, things_it_may_be(name))
        above_usual = words[:, 0] - self._usual
        if listed:
            logits = LISTED_WEIGHTS @ np.array([odds, above_usual]) + LISTED_BIAS
            most = VETO_WEIGHT * (odds - LEAST_ODDS)
        else:
            cues = np.array([odds, self._like_its_neighbours(vector), above_usual])
            logits = UNLISTED_WEIGHTS @ cues + UNLISTED_BIAS
            most = logits + np.inf
        if rows := self._names.rows.get(canonical(name)):
            by_head = self._posteriors[:, rows].sum(1)
            logits += HEAD_WEIGHT * np.log((by_head + HEAD_FLOOR) / HEAD_NEUTRAL)
            logits -= VETO_WEIGHT * self._posteriors.max(1) * (by_head < 3 * HEAD_FLOOR)
        logits = np.minimum(logits, most)
        logits += RIVAL_WEIGHT * (logits - logits[self.looked_at].max(initial=logits.min()))
        fits = sigmoid(logits) * self.looked_at * (1 if listed else 1 - self._is_first_word(name))
        # A name that came with the user's own masks is certain.
        return np.maximum(fits, by_label == 1)

    def _is_first_word(self, name: str) -> Array | float:
        """The probability that each is the knife, where a knife block is asked for."""
        *firsts, last = canonical(name).split()
        if not (named := [word for word in firsts if things_called(word)]) or last in PACKAGES:
            return 0.0
        return self.among(named) * (1 - self.called(last))

    def among(self, names: Sequence[str]) -> Array:
        """The probability that each is one of these everyday things."""
        rows = sorted({row for name in names for row in things_called(name)})
        odds = self._log_odds(rows, np.empty((len(self.candidates), 0)))
        return sigmoid(KIND_WEIGHT * odds + KIND_BIAS) * self.looked_at

    def is_a_thing(self) -> Array:
        """Near 1, but for a patch of table or of an arm that was taken for an object."""
        scenery = softmax(self._to_things)[:, things_called("scenery")].sum(1)
        fixture = np.array([own.item.identity.trait("fixture") for own in self.candidates])
        # What has no depth while others have is most often far behind the table.
        placed = np.array([own.item.position is not None for own in self.candidates])
        return (1 - np.maximum(scenery * self.looked_at, fixture) ** 2) * (placed | ~placed.any())

    def shows(self, name: str, detail: str) -> Array:
        plain_one, detailed = self._embed(name), self._embed(f"{name} {detail}")
        gain = TEXT_SCALE * self._embeddings @ (detailed - plain_one)
        return sigmoid(DETAIL_WEIGHT * (gain - DETAIL_GAIN) + RIVAL_WEIGHT * (gain - gain.max()))

    def likeness(self, words: Array, hub_share: float = HUB_SHARE) -> Array:
        """(objects, words) logits."""
        return TEXT_SCALE * (self._embeddings - hub_share * self._names.usual_embedding) @ words.T

    def _like_its_neighbours(self, vector: Array) -> Array:
        """The log probability of the listed things that mean nearly the same as these words."""
        bank = load_bank()
        closeness = bank.meanings @ unit(vector - bank.things.mean(0))
        shares = np.exp(MEANING_SCALE * (closeness - closeness.max()))
        return np.log(softmax(self._to_things) @ shares + 1e-30)

    def _log_odds(self, rows: list[int], more: Array, no_rivals: Sequence[int] = ()) -> Array:
        top = self._to_things.max(1, keepdims=True)
        meant = np.exp(np.hstack([self._to_things[:, rows], more]) - top, dtype=float).sum(1)
        rivals = np.exp(self._to_things - top)
        rivals[:, [*rows, *no_rivals]] = 0
        return np.log(meant + 1e-30) - np.log(rivals.sum(1) + 1e-30)

    @cached_property
    def _to_things(self) -> Array:
        return self.likeness(load_bank().things)

    @cached_property
    def _usual(self) -> Array:
        return np.median(self._to_things[:, ::4], axis=1)

    @cached_property
    def _posteriors(self) -> Array:
        return self._names.posteriors(self._embeddings)
