"""The find stage."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from affordance_ros.encode.text import TextEncoder
from affordance_ros.errors import AffordanceError
from affordance_ros.find.bank import PROMPT, load_bank
from affordance_ros.find.candidates import Candidate, view_axes
from affordance_ros.find.grammar import parse, plain
from affordance_ros.find.names import Lineup, Names
from affordance_ros.find.purposes import Means, Purposes
from affordance_ros.find.request import NotUnderstood, Wanted
from affordance_ros.find.weigh import FITS, TIE_SHARE, Scales
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.found import Found, Match
from affordance_ros.types.result import ObjectResult, RememberedObject, Result

CACHED = 1024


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
        given = {own.identity.name.label for own in result.objects if own.identity.name.score == 1}
        options = self._options(text, given)
        axes = view_axes(result.up)
        seen = self._scales(result.objects, axes, None)
        matches, tied, failure = _answer(seen, options, in_view=True)
        if result.remembered:
            earlier = self._scales(result.remembered, axes, seen)
            more, also_tied, _ = _answer(earlier, options, in_view=False)
            matches, tied = matches + more, tied if matches else also_tied
        if not matches:
            return Found(text, (), (), f"nothing fits: {failure}")
        remark = f"; objects {', '.join(map(str, tied))} fit equally" * bool(tied)
        return Found(text, matches, tied, matches[0].explanation + remark)

    def _scales(
        self, items: Sequence[ObjectResult | RememberedObject], axes: Array, seen: Scales | None
    ) -> Scales | None:
        if not items:
            return None
        lineup = Lineup([Candidate(item, axes) for item in items], self._names, self._embed)
        return Scales(lineup, lambda purpose: self._means(purpose), seen)

    def _options(self, text: str, given: set[str]) -> tuple[Wanted, ...]:
        if not isinstance(text, str):
            raise NotUnderstood(f"the request is {type(text).__name__}; give a str")
        return self._parse(text, frozenset(given))

    def _parse_anew(self, text: str, given: frozenset[str]) -> tuple[Wanted, ...]:
        return parse(text, self._names.labels | {plain(name) for name in given - {UNKNOWN}})

    def _embed_anew(self, phrase: str) -> Array:
        if (listed := load_bank().words.get(phrase)) is not None:
            return listed
        with self._loading:
            self._encoder = self._encoder or TextEncoder(self._runtime)
        return self._encoder([PROMPT.format(phrase)])[0]

    @cached_property
    def _names(self) -> Names:
        return Names(self._knowledge)

    @cached_property
    def _means(self) -> Callable[[str], Means | None]:
        return lru_cache(CACHED)(Purposes(self._knowledge.vocabulary))


def _answer(
    scales: Scales | None, options: Sequence[Wanted], in_view: bool
) -> tuple[tuple[Match, ...], tuple[int, ...], str]:
    """The matches, the ids that tie, and why there is no match."""
    if scales is None:
        return (), (), "no object is in view"
    verdicts = [scales.weigh(option) for option in options]
    scores = np.array([verdict.scores for verdict in verdicts])
    matches = []
    for index, own in enumerate(scales.lineup.candidates):
        if (score := float(scores[:, index].max())) >= FITS:
            why = verdicts[scores[:, index].argmax()].explain(index)
            if isinstance(own.item, RememberedObject):
                why += f"; last seen {own.item.age_s:.0f} s ago"
            matches.append(Match(own.item.id, score, why, in_view))
    matches.sort(key=lambda match: (-match.score, match.object_id))
    leads = [match.score - FITS for match in matches]
    tied = tuple(
        m.object_id for m, lead in zip(matches, leads, strict=True) if lead >= TIE_SHARE * leads[0]
    )
    failure = ", and ".join(verdict.failure for verdict in verdicts)
    if waiting := int((~scales.lineup.looked_at).sum()):
        failure += f" ({waiting} not looked at yet)"
    return tuple(matches), tied if len(tied) > 1 else (), failure
