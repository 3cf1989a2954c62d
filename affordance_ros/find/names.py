"""How well objects fit a name, whether or not the knowledge base lists it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from affordance_ros.attributes.taught import TaughtNames
from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.find.layout import Layout
from affordance_ros.geometry.vectors import softmax, unit
from affordance_ros.knowledge.everyday_things import (
    PACKAGES,
    canonical,
    names_of,
    things,
    things_called,
    things_it_may_be,
)
from affordance_ros.knowledge.plain_text import plain
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.zero_shot import TEXT_SCALE, zero_shot
from affordance_ros.types.basic import Array

CACHED = 1024
MEANING_SCALE = 20.0
HEAD_FLOOR, HEAD_NEUTRAL = 0.01, 0.05
SIZE_PEERS = 3
NOVEL_LOGIT = 4.0
UNSEEN_LOGIT = -50.0
# An object loses this share of the logits by which another fits better.
RIVAL_WEIGHT = 0.25
# "The leftmost can" says that there are several, and they often look like the surest one.
TWIN_WEIGHT, TWIN_COSINE = 5.0, 0.2
# More words fit any picture a little worse. A detail is there if it costs less than this many
# logits, which on the `tune` scenes accepts 88 % of true details and 22 % of false ones.
DETAIL_COST, DETAIL_WEIGHT = 1.0, 0.8


class Cues(NamedTuple):
    """The evidence that a name applies to an object, or the weight of each piece."""

    log_odds: Array | float
    """Of the name and the things that it applies to, against all other everyday things."""
    above_median: Array | float
    """How far the name's logit lies above that of a usual thing."""
    above_median_if_novel: Array | float
    """The same again for a word unlike every listed thing, which the other cues cannot judge."""
    log_count: Array | float
    """Of the things that it applies to. `food` collects more by chance than `lemon` does."""
    near_meanings: Array | float
    """The log probability of the things that mean nearly the same."""
    head: Array | float
    """What the name head says, or 0 if it does not know the name."""
    scenery: Array | float
    """The probability that it is a patch of table or of an arm."""
    size_error: Array | float
    """The squared log ratio of its length to the nearest usual one, or 0 if either is unknown."""


# Logistic regression on the `tune` scenes. At this bias, 95 % of absent names get no answer there.
WEIGHTS = Cues(
    log_odds=0.71,
    above_median=0.1,
    above_median_if_novel=0.39,
    log_count=-0.31,
    near_meanings=0.21,
    head=0.44,
    scenery=-3.6,
    size_error=-2.4,
)
BIAS, GROUP_BIAS = 2.65, -0.8


def sigmoid(logits: Array) -> Array:
    return 0.5 + np.tanh(np.asarray(logits, float) / 2) / 2


@dataclass(frozen=True, eq=False)
class Meaning:
    """What is known of a name before any object is looked at."""

    words: Array
    """(1, 768), or (0, 768) for a group of listed names."""
    words_bias: Array
    by_thing: Array
    """(everyday things, 3): whether it is meant, whether it is a rival, and how near it is."""
    novelty: float
    """1 less the cosine to the nearest listed thing."""
    head_rows: list[int]
    log_lengths: Array
    """The usual lengths in metres of what it may be."""


class Meanings:
    """Looks names up in a knowledge base. `embed` gives a phrase's unit vector."""

    def __init__(self, knowledge: Knowledge, embed: Callable[[str], Array]) -> None:
        self._knowledge, self.embed, objects = knowledge, embed, knowledge.vocabulary.objects
        self._limit_taught = TaughtNames(knowledge)
        self.labels = {plain(name) for name in objects}
        self.by_photographs = {
            plain(name)
            for name, entry in objects.items()
            if entry.photos and not things_called(name)
        }
        self._head_rows: dict[str, list[int]] = {}
        for row, name in enumerate(objects):
            for called in names_of(name):
                self._head_rows.setdefault(called, []).append(row)
        self._log_lengths = np.log([entry.length_m or np.nan for entry in objects.values()])
        self._head_words = zero_shot().centred(knowledge.tensors["memory.word_embeddings"])
        self.of_name = lru_cache(CACHED)(self._of_name)
        self.of_group = lru_cache(CACHED)(self._of_group)

    def posteriors(self, embeddings: Array) -> Array:
        return softmax(self._limit_taught(embeddings, self._knowledge.logits("name", embeddings)))

    def _of_name(self, name: str) -> Meaning:
        words, rows = self.embed(name)[None], self._head_rows.get(canonical(name), [])
        cosines = zero_shot().cosines_to_things(words)[0]
        meant = _thing_mask(things_called(name))
        rivals = ~(meant | _thing_mask(things_it_may_be(name)))
        by_thing = np.c_[meant, rivals, np.exp(MEANING_SCALE * (cosines - cosines.max()))]
        peers = rows or np.argsort(self._head_words @ zero_shot().centred(words[0]))[-SIZE_PEERS:]
        bias, novelty = zero_shot().hub_bias(words), 1 - cosines.max()
        return Meaning(words, bias, by_thing, novelty, rows, self._log_lengths[peers])

    def _of_group(self, names: tuple[str, ...]) -> Meaning:
        meant = _thing_mask([thing for name in names for thing in things_called(name)])
        rows = sorted({row for name in names for row in self._head_rows.get(canonical(name), ())})
        by_thing = np.c_[meant, ~meant, meant].astype(float)
        return Meaning(np.empty((0, CHANNELS)), np.empty(0), by_thing, 0.0, rows, np.empty(0))


class NameMatcher:
    """Compares some objects with names. Each method gives a probability for each object."""

    def __init__(self, layout: Layout, meanings: Meanings) -> None:
        self._layout, self._meanings = layout, meanings
        seen = [own.embedding for own in layout.items]
        self.looked_at = np.array([own is not None for own in seen])
        self.embeddings = np.array(
            [np.zeros(CHANNELS) if own is None else own for own in seen], np.float32
        )

    def called(self, name: str, prior_logits: Array | float = 0.0, several: bool = False) -> Array:
        """`prior_logits` is what the rest of the request says for each object.

        `several` says that the request goes on to choose among those that fit.
        """
        labels, usual = [own.identity.name for own in self._layout.items], canonical(name)
        by_label = np.array([own.score * (usual in names_of(own.label)) for own in labels])
        if name in self._meanings.by_photographs:  # it means that very thing, not its kind
            return by_label**0.25
        logits = self._logits(self._meanings.of_name(name)) + prior_logits
        logits[~self.looked_at] = UNSEEN_LOGIT
        best = logits.argmax()
        if several and logits[best] > 0:
            centred = unit(self.embeddings - zero_shot().mean_photograph)
            twins = TWIN_WEIGHT * (centred @ centred[best] - TWIN_COSINE)
            logits = np.minimum(logits + twins, logits[best])
        logits += RIVAL_WEIGHT * (logits - logits[best])
        fits = sigmoid(logits) * (1 - self._is_only_the_modifier(name))
        # A name that came with the user's own masks is certain.
        return np.maximum(fits, by_label == 1)

    def among(self, names: tuple[str, ...]) -> Array:
        """That it is one of these listed things. The text encoder is not needed."""
        return sigmoid(self._logits(self._meanings.of_group(names)) + GROUP_BIAS) * self.looked_at

    def is_a_thing(self) -> Array:
        """Near 1, but for a patch of table or of an arm that was taken for an object."""
        fixture = np.array([own.identity.trait("fixture") for own in self._layout.items])
        # What has no depth while others have is most often far behind the table.
        placed = np.array([own.position is not None for own in self._layout.items])
        return (1 - np.maximum(self._scenery, fixture) ** 2) * (placed | ~placed.any())

    def shows(self, name: str, detail: str) -> Array:
        without, detailed = map(self._meanings.embed, (name, f"{name} {detail}"))
        gain = TEXT_SCALE * (self.embeddings @ (detailed - without))
        return sigmoid(DETAIL_WEIGHT * (gain + DETAIL_COST)) * self.looked_at

    def _logits(self, meaning: Meaning) -> Array:
        return np.array(WEIGHTS) @ np.array(self._cues(meaning)) + BIAS

    def _cues(self, meaning: Meaning) -> Cues:
        meant, rivals, near = (self._thing_shares @ meaning.by_thing).T + 1e-30
        words = TEXT_SCALE * (self.embeddings @ meaning.words.T) + meaning.words_bias
        own = words if words.size else self._thing_logits[:, meaning.by_thing[:, 0] > 0]
        meant += np.exp(words - self._log_total[:, None], dtype=float).sum(1)
        above_median = own.max(1, initial=-TEXT_SCALE) - self._median_logit
        head = np.zeros(len(meant))
        if meaning.head_rows:
            by_head = self._posteriors[:, meaning.head_rows].sum(1)
            head = np.log((by_head + HEAD_FLOOR) / HEAD_NEUTRAL)
        return Cues(
            np.log(meant / rivals).clip(-15, 8),
            above_median,
            meaning.novelty * (above_median - NOVEL_LOGIT),
            np.full(len(meant), np.log1p(meaning.by_thing[:, 0].sum())),
            np.log(near + 1e-6),
            head,
            self._scenery,
            self._size_errors(meaning.log_lengths),
        )

    def _size_errors(self, log_lengths: Array) -> Array:
        if not log_lengths.size:
            return np.zeros(len(self.embeddings))
        errors = np.abs(np.log(self._layout.lengths_m + 1e-6)[:, None] - log_lengths).min(1)
        return np.nan_to_num(errors).clip(max=2) ** 2

    def _is_only_the_modifier(self, name: str) -> Array | float:
        """That it is a knife, where a knife block is asked for."""
        *modifiers, noun = canonical(name).split()
        listed = tuple(word for word in modifiers if things_called(word))
        if things_called(name) or not listed or noun in PACKAGES:
            return 0.0
        return self.among(listed) * (1 - self.called(noun))

    @cached_property
    def _thing_logits(self) -> Array:
        return zero_shot().thing_logits(self.embeddings)

    @cached_property
    def _thing_shares(self) -> Array:
        return softmax(self._thing_logits)

    @cached_property
    def _log_total(self) -> Array:
        """The logarithm of the softmax's denominator."""
        return self._thing_logits.max(1) - np.log(self._thing_shares.max(1))

    @cached_property
    def _median_logit(self) -> Array:
        sample = np.sort(self._thing_logits[:, ::4], axis=1)
        return sample[:, sample.shape[1] // 2]

    @cached_property
    def _scenery(self) -> Array:
        return self._thing_shares[:, things_called("scenery")].sum(1) * self.looked_at

    @cached_property
    def _posteriors(self) -> Array:
        return self._meanings.posteriors(self.embeddings)


def _thing_mask(indices: Sequence[int]) -> Array:
    return np.isin(np.arange(len(things())), indices)
