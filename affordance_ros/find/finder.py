"""The find stage."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from affordance_ros.encode.text import TextEncoder
from affordance_ros.errors import AffordanceError
from affordance_ros.find.colors import ColorMatcher
from affordance_ros.find.grammar import parse
from affordance_ros.find.layout import Candidate, Layout, view_axes
from affordance_ros.find.names import CACHED, Meanings, NameMatcher
from affordance_ros.find.purposes import Purposes, Serving
from affordance_ros.find.request import NotUnderstood, Query
from affordance_ros.find.scoring import FITS, TIE_SHARE, Scorer
from affordance_ros.knowledge.plain_text import plain
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.word_embeddings import PROMPT, load_words
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.found import Found, Match
from affordance_ros.types.result import RememberedObject, Result


class Finder:
    """Answers depend on the result and the text alone. Any thread may call.

    The text encoder is loaded by the first request that needs it, in that request's thread.
    """

    def __init__(self, knowledge: Knowledge, runtime: Runtime) -> None:
        self._knowledge, self._runtime = knowledge, runtime
        self._encoder: TextEncoder | None = None
        self._loading = threading.Lock()
        self._embed = lru_cache(CACHED)(self._embed_anew)
        self._parse = lru_cache(CACHED)(self._parse_anew)

    def check(self, text: str) -> None:
        """Raise `NotUnderstood` if no result could make sense of `text`."""
        self._options(text, set())

    def __call__(self, result: Result, text: str) -> Found:
        """`result` is in the camera's frame, as `Pipeline.process` gives it."""
        in_camera = result.segmentation.up
        if result.up and in_camera and math.dist(result.up, in_camera) > 1e-3:
            raise AffordanceError("left and right are the camera's; find before changing the frame")
        # Names that came with the user's own masks have a score of 1.
        given = {own.identity.name.label for own in result.objects if own.identity.name.score == 1}
        options = self._options(text, given)
        axes = view_axes(result.up)
        seen = self._scorer(result.objects, axes, None)
        matches, tied, failure = _answer(seen, options, in_view=True)
        if result.remembered:
            earlier = self._scorer(result.remembered, axes, seen)
            more, also_tied, _ = _answer(earlier, options, in_view=False)
            matches, tied = matches + more, tied if matches else also_tied
        if not matches:
            return Found(text, (), (), f"nothing fits: {failure}")
        remark = f"; objects {', '.join(map(str, tied))} fit equally" * bool(tied)
        return Found(text, matches, tied, matches[0].explanation + remark)

    def _scorer(
        self, items: Sequence[Candidate], axes: Array, seen: Scorer | None
    ) -> Scorer | None:
        if not items:
            return None
        layout = Layout(items, axes)
        names = NameMatcher(layout, self._meanings)
        return Scorer(layout, names, ColorMatcher(items, names.embeddings), self._serving, seen)

    def _options(self, text: str, given: set[str]) -> tuple[Query, ...]:
        if not isinstance(text, str):
            raise NotUnderstood(f"the request is {type(text).__name__}; give a str")
        return self._parse(text, frozenset(given))

    def _parse_anew(self, text: str, given: frozenset[str]) -> tuple[Query, ...]:
        return parse(text, self._meanings.labels | {plain(name) for name in given - {UNKNOWN}})

    def _embed_anew(self, phrase: str) -> Array:
        if (listed := load_words().by_word.get(phrase)) is not None:
            return listed
        with self._loading:
            self._encoder = self._encoder or TextEncoder(self._runtime)
        return self._encoder([PROMPT.format(phrase)])[0]

    @cached_property
    def _meanings(self) -> Meanings:
        return Meanings(self._knowledge, self._embed)

    @cached_property
    def _serving(self) -> Callable[[str], Serving | None]:
        return lru_cache(CACHED)(Purposes(self._knowledge.vocabulary))


def _answer(
    scorer: Scorer | None, options: Sequence[Query], in_view: bool
) -> tuple[tuple[Match, ...], tuple[int, ...], str]:
    """The matches, the ids that tie, and why there is no match."""
    if scorer is None:
        return (), (), "no object is in view"
    by_option = [scorer.score(option) for option in options]
    overall = np.array([scores.overall for scores in by_option])
    matches, best = [], zip(overall.argmax(0).tolist(), overall.max(0).tolist(), strict=True)
    for index, (option, score) in enumerate(best):
        if score >= FITS:
            item, why = scorer.layout.items[index], by_option[option].explain(index)
            if isinstance(item, RememberedObject):
                why += f"; last seen {item.age_s:.0f} s ago"
            matches.append(Match(item.id, score, why, in_view))
    matches.sort(key=lambda match: (-match.score, match.object_id))
    margins = [match.score - FITS for match in matches]
    tied = tuple(
        match.object_id
        for match, margin in zip(matches, margins, strict=True)
        if margin >= TIE_SHARE * margins[0]
    )
    failure = ", and ".join(scores.failure for scores in by_option)
    if waiting := int((~scorer.names.looked_at).sum()):
        failure += f" ({waiting} not looked at yet)"
    return tuple(matches), tied if len(tied) > 1 else (), failure
