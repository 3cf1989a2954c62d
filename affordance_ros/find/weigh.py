"""Weighing objects against a parsed request."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from affordance_ros.find import places
from affordance_ros.find.candidates import Candidate
from affordance_ros.find.looks import has_look
from affordance_ros.find.names import Lineup
from affordance_ros.find.purposes import Means
from affordance_ros.find.request import Wanted
from affordance_ros.knowledge.vocabulary import spoken
from affordance_ros.types.basic import Array

FITS = 0.5
TIE_SHARE = 0.85
"""A score this near to the best ties with it."""
MAY_BE_EXCLUDED = 0.05
SURE_SHARE = 0.6
USE_FITS = 0.3
BETWEEN_SHARE = 0.4
MAX_ANCHORS = 6
# Of several that stand in a relation, the nearer to the other object is preferred.
FARTHER_SHARE, FARTHER_M = 0.6, 0.04


@dataclass
class Verdict:
    """For each candidate, the least of its scores so far, their product, and the reasons."""

    least: Array
    product: Array
    steps: list[tuple[Sequence[str], Array]] = field(default_factory=list)
    failure: str = ""

    @property
    def scores(self) -> Array:
        """Each part must fit on its own, and then all of them rank the objects."""
        return np.where(self.least >= FITS, FITS + (1 - FITS) * self.product, self.least)

    @property
    def best(self) -> list[int]:
        """Those that fit and tie for the first place."""
        fitting = self.product * (self.least >= FITS)
        return np.flatnonzero((fitting >= TIE_SHARE * fitting.max()) & (fitting > 0)).tolist()

    def require(self, reasons: str | Sequence[str], scores: Array, failure: str) -> None:
        self.least, self.product = np.minimum(self.least, scores), self.product * scores
        self.steps.append(
            ([reasons] * len(scores) if isinstance(reasons, str) else reasons, scores)
        )
        if not self.failure and self.least.max() < FITS:
            self.failure = failure

    def explain(self, index: int) -> str:
        return "; ".join(f"{why[index]} {scores[index]:.2f}" for why, scores in self.steps)


@dataclass(frozen=True)
class Scales:
    lineup: Lineup
    means: Callable[[str], Means | None]
    landmarks: "Scales | None" = None
    """Where the other object of a relation is looked for first."""

    def weigh(self, wanted: Wanted, among: Array | None = None) -> Verdict:
        lineup = self.lineup
        start = np.ones(len(lineup.candidates)) if among is None else among
        verdict = Verdict(start, start)
        if wanted.name:
            failure = f"nothing looks like {wanted.name!r}"
            verdict.require(f"looks like {wanted.name}", lineup.called(wanted.name), failure)
        elif not wanted.purpose:
            verdict.require("an object", lineup.is_a_thing(), "no object is seen")
        kind = wanted.name or "thing"
        for look in wanted.looks:
            scores = has_look(lineup, look, wanted.looks) * lineup.looked_at
            verdict.require(look, scores, f"no {kind} looks {look}")
        if wanted.detail:
            scores = lineup.shows(wanted.name or "object", wanted.detail) * lineup.looked_at
            verdict.require(wanted.detail, scores, f"no {kind} is seen {wanted.detail}")
        if wanted.purpose:
            self._serve(wanted.purpose, verdict)
        for condition in wanted.conditions:
            met = np.array([own.meets(condition) for own in lineup.candidates], float)
            verdict.require(condition, met, f"no such {kind} is {condition}")
        for other in wanted.excluded:
            self._exclude(other, verdict)
        if wanted.relation:
            self._relate(wanted, verdict)
        if wanted.orders and (fitting := np.flatnonzero(verdict.least >= FITS)).size:
            rivals = [lineup.candidates[index] for index in fitting]
            keys = [places.order_keys(order, rivals) for order in wanted.orders]
            _pick(verdict, " and ".join(wanted.orders), _joined(keys), wanted.rank)
        return verdict

    def _serve(self, purpose: str, verdict: Verdict) -> None:
        lineup, failure = self.lineup, f"nothing serves to {purpose}"
        if (means := self.means(purpose)) is None:
            scores = lineup.called(f"thing to {purpose}")
            failure += ", by its looks; the knowledge base lists no such use"
            verdict.require(f"looks like a thing to {purpose}", scores, failure)
            return
        scores = lineup.among(means.things) if means.things else np.zeros(len(lineup.candidates))
        reasons = [f"looks like {' or '.join(means.things)}"] * len(scores)
        for index, own in enumerate(lineup.candidates):
            for use in filter(None, map(own.item.identity.affordance.use, means.uses)):
                score = float(np.interp(use.score, (0, USE_FITS, 1), (0, FITS, 1)))
                if score >= FITS and not use.active:
                    failure += f"; {own}: {use.explanation}"
                elif use.active and score > scores[index]:
                    scores[index], reasons[index] = score, f"{own} serves to {spoken(use.label)}"
        verdict.require(reasons, scores, failure)

    def _exclude(self, other: Wanted, verdict: Verdict) -> None:
        """The likeliest one is left out even if it does not quite fit."""
        found = self.weigh(other, (verdict.least >= FITS).astype(float))
        doubt = MAY_BE_EXCLUDED if other.name or other.purpose else FITS / 2
        out = found.least >= np.clip(found.least.max(), doubt, FITS)
        verdict.require(f"not the {other}", ~out * 1.0, f"all that fits may be the {other}")
        if any(not self._anchors(anchor) for anchor in other.anchors):
            verdict.require("", 0 * verdict.least, found.failure)

    def _anchors(self, wanted: Wanted) -> list[Candidate]:
        if self.landmarks and (seen := self.landmarks._anchors(wanted)):
            return seen
        return [self.lineup.candidates[index] for index in self.weigh(wanted).best]

    def _relate(self, wanted: Wanted, verdict: Verdict) -> None:
        relation, candidates = wanted.relation, self.lineup.candidates
        groups = [self._anchors(anchor) for anchor in wanted.anchors]
        said = f"{relation} {' and '.join(' or '.join(map(str, group)) for group in groups)}"
        for anchor, group in zip(wanted.anchors, groups, strict=True):
            if not group:
                failure = f"the {anchor} is not found, so nothing is {relation} it"
                verdict.require(relation, 0 * verdict.least, failure)
                return
        failure = f"no such {wanted.name or 'thing'} is {said}"
        if all(own.item.position is None for own in candidates):
            failure += ", as far as can be told without depth"
        held, gaps = np.zeros(len(candidates)), np.full(len(candidates), np.nan)
        for index in np.flatnonzero(verdict.least >= FITS):
            held[index], gaps[index] = _standing(relation, candidates[index], groups)
        verdict.require(said, held, failure)
        fitting = verdict.least >= FITS
        if relation in ("nearest", "farthest from") and fitting.any():
            keys = gaps[fitting] / places.SAME_PLACE_M * (1 if relation == "nearest" else -1)
            verdict.steps.pop()
            _pick(verdict, said, keys, 0 if wanted.orders else wanted.rank)
        elif (
            not wanted.orders and not relation.endswith("than") and np.isfinite(gaps[fitting]).any()
        ):
            farther = np.nan_to_num(gaps - np.nanmin(gaps[fitting])).clip(0) / FARTHER_M
            verdict.product *= FARTHER_SHARE + (1 - FARTHER_SHARE) * np.exp(-farther)


def _standing(relation: str, own: Candidate, groups: list[list[Candidate]]) -> tuple[float, float]:
    """How well the relation holds for the best choice of other objects, and how far they are."""
    options = [(0.0, np.nan)]
    if relation == "between":
        for one, other in product(groups[0][:MAX_ANCHORS], groups[-1][:MAX_ANCHORS]):
            if len({own, one, other}) == 3:
                off = places.off_the_line(own, one, other)
                options.append((float(off < BETWEEN_SHARE), min(off, 1) * FARTHER_M / 0.1))
    anchors = [anchor for anchor in groups[0] if anchor is not own and relation != "between"]
    for anchor in sorted(anchors, key=lambda one: math.dist(one.place, own.place))[:MAX_ANCHORS]:
        always = relation in ("nearest", "farthest from")
        fit = 1.0 if always else places.holds(relation, own, anchor)
        options.append((fit, places.distance_m(own, anchor)))
    return max(options, key=lambda option: (option[0], -np.nan_to_num(option[1], nan=1e9)))


def _joined(keys: list[Array]) -> Array:
    """`the top left one` is the nearest to that corner."""
    if len(keys) == 1:
        return keys[0]
    return 20 * np.sum([own / max(np.ptp(own), 1) for own in keys], axis=0)


def _pick(verdict: Verdict, said: str, keys: Array, rank: int) -> None:
    """Keep, of those that fit, the one of this rank by its key and those that tie with it."""
    fitting, chosen = np.flatnonzero(verdict.least >= FITS), np.zeros(len(verdict.least))
    if len(fitting) == 1 and not rank:
        chosen[fitting] = 1
    elif rank < (known := np.isfinite(keys)).sum():
        # A doubtful one does not take the place of a sure one.
        sure = verdict.product[fitting] >= SURE_SHARE * verdict.product[fitting][known].max()
        ranked = np.sort(keys[known & sure] if (known & sure).sum() > rank else keys[known])
        chosen[fitting] = np.abs(keys - ranked[rank]) <= 1
    failure = (
        f"only {len(fitting)} fit" if rank else f"which is {said} cannot be told without depth"
    )
    verdict.require(f"{said} of {len(fitting)}", chosen, failure)
