"""Scoring objects against a parsed request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from affordance_ros.find import spatial
from affordance_ros.find.colors import ColorMatcher
from affordance_ros.find.conditions import meets
from affordance_ros.find.layout import Candidate, Layout
from affordance_ros.find.names import NameMatcher
from affordance_ros.find.purposes import Serving
from affordance_ros.find.request import Query, Relation
from affordance_ros.find.spatial import Chosen
from affordance_ros.knowledge.vocabulary import spoken
from affordance_ros.types.basic import Array

FITS = 0.5
TIE_SHARE = 0.85
"""A score this near to the best ties with it."""
MAY_BE_EXCLUDED = 0.05
SURE_SHARE = 0.5
USE_FITS = 0.3
DEPTH_WEIGHT = 2.0
"""A container that is a quarter as deep as it is wide holds things in full."""
BETWEEN_SHARE = 0.4
MAX_ANCHORS = 4
# A doubtful name is likelier for an object that has the colour asked for.
COLOR_LOGIT = 1.2
# Of several that stand in a relation, the nearer to the other object is preferred.
FARTHER_SHARE, FARTHER_M = 0.6, 0.04


@dataclass
class Scores:
    """For each object, the least of its scores so far, their product, and the reasons."""

    least: Array
    product: Array
    steps: list[tuple[Sequence[str], Array]] = field(default_factory=list)
    failure: str = ""

    @property
    def overall(self) -> Array:
        """Each part must fit on its own, and then all of them rank the objects."""
        return np.where(self.least >= FITS, FITS + (1 - FITS) * self.product, self.least)

    @property
    def fitting(self) -> Array:
        return np.flatnonzero(self.least >= FITS)

    @property
    def best(self) -> Array:
        """Those that fit and tie for the first place."""
        fitting = self.product * (self.least >= FITS)
        return np.flatnonzero((fitting >= TIE_SHARE * fitting.max()) & (fitting > 0))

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
class Scorer:
    layout: Layout
    names: NameMatcher
    colors: ColorMatcher
    serving: Callable[[str], Serving | None]
    in_view: "Scorer | None" = None
    """For remembered objects: where the other object of a relation is looked for first."""

    def score(self, query: Query, among: Array | None = None) -> Scores:
        names, kind = self.names, query.name or "thing"
        start = np.ones(len(self.layout.items)) if among is None else among
        scores = Scores(start, start)
        looks = [self.colors(look, query.looks) for look in query.looks]
        if query.name:
            by_color = COLOR_LOGIT * np.prod(looks, axis=0) if looks else 0.0
            fits = names.called(query.name, by_color, several=bool(query.orders or query.relations))
            scores.require(f"looks like {kind}", fits, f"nothing looks like {kind!r}")
        elif not query.purpose:
            scores.require("an object", names.is_a_thing(), "no object is seen")
        for look, fits in zip(query.looks, looks, strict=True):
            scores.require(look, fits * names.looked_at, f"no {kind} looks {look}")
        if query.detail:
            fits = names.shows(query.name or "object", query.detail)
            scores.require(query.detail, fits, f"no {kind} is seen {query.detail}")
        if query.purpose:
            self._serve(query.purpose, scores)
        for condition in query.conditions:
            fits = meets(condition, self.layout)
            scores.require(condition, fits, f"no such {kind} is {condition}")
        for other in query.excluded:
            self._exclude(other, scores)
        for relation in sorted(query.relations, key=lambda own: own.is_extreme):
            self._relate(relation, query, scores)
        if query.orders and (fitting := scores.fitting).size:
            keys = [spatial.order_keys(order, self.layout, fitting) for order in query.orders]
            _pick(scores, " and ".join(query.orders), _joined(keys), query.rank)
        return scores

    def _serve(self, purpose: str, scores: Scores) -> None:
        items, failure = self.layout.items, f"nothing serves to {purpose}"
        if (serving := self.serving(purpose)) is None:
            fits = self.names.called(f"thing to {purpose}")
            failure += ", by its looks; the knowledge base lists no such use"
            scores.require(f"looks like a thing to {purpose}", fits, failure)
            return
        fits, reasons = np.zeros(len(items)), [f"looks like a thing to {purpose}"] * len(items)
        if looks_like := serving.things + serving.tools:
            fits = self.names.among(looks_like)
        for row, item in enumerate(items):
            for use in filter(None, map(item.identity.affordance.use, serving.uses)):
                fit = float(np.interp(use.score, (0, USE_FITS, 1), (0, FITS, 1)))
                if serving.things and not serving.tools:  # for "to drink", prefer juice to a cup
                    fit = min(fit, (fit + FITS) / 2)
                if use.label == "contain":  # and a bowl holds more than a plate
                    length_m, _, height_m = self.layout.sizes_m[row]
                    fit = min(fit, FITS + DEPTH_WEIGHT * height_m / max(length_m, 1e-3))
                if fit >= FITS and not use.active:
                    failure += f"; {_title(item)}: {use.explanation}"
                elif use.active and fit > fits[row]:
                    fits[row], reasons[row] = fit, f"{_title(item)} serves to {spoken(use.label)}"
        scores.require(reasons, fits, failure)

    def _exclude(self, other: Query, scores: Scores) -> None:
        """The likeliest one is left out even if it does not quite fit."""
        found = self.score(other, (scores.least >= FITS).astype(float))
        doubt = MAY_BE_EXCLUDED if other.name or other.purpose else FITS / 2
        out = found.least >= np.clip(found.least.max(), doubt, FITS)
        scores.require(f"not the {other}", ~out * 1.0, f"all that fits may be the {other}")
        anchors = (anchor for relation in other.relations for anchor in relation.anchors)
        if any(not self._anchors(anchor).rows.size for anchor in anchors):
            scores.require("", 0 * scores.least, found.failure)

    def _anchors(self, query: Query) -> Chosen:
        if self.in_view and (seen := self.in_view._anchors(query)).rows.size:
            return seen
        return Chosen(self.layout, self.score(query).best)

    def _relate(self, relation: Relation, query: Query, scores: Scores) -> None:
        kind, groups = relation.kind, [*map(self._anchors, relation.anchors)]
        for anchor, group in zip(relation.anchors, groups, strict=True):
            if not group.rows.size:
                failure = f"the {anchor} is not found, so nothing is {kind} it"
                scores.require(kind, 0 * scores.least, failure)
                return
        titles = ([_title(group.layout.items[row]) for row in group.rows] for group in groups)
        said = f"{kind}{' to' * (kind == 'nearest')} {' and '.join(map(' or '.join, titles))}"
        failure = f"no such {query.name or 'thing'} is {said}"
        if np.isnan(self.layout.places).all():
            failure += ", as far as can be told without depth"
        held, distances_m = np.zeros(len(scores.least)), np.full(len(scores.least), np.nan)
        if (fitting := scores.fitting).size:
            own = Chosen(self.layout, fitting)
            held[fitting], distances_m[fitting] = (
                _between(own, groups[0], groups[-1])
                if kind == "between"
                else _related(kind, own, groups[0])
            )
        scores.require(said, held, failure)
        known_m = distances_m[scores.fitting]
        if relation.is_extreme and known_m.size:
            keys = known_m / spatial.SAME_PLACE_M * (1 if kind == "nearest" else -1)
            scores.steps.pop()
            _pick(scores, said, keys, 0 if query.orders else query.rank)
        elif not (query.orders or kind in spatial.COMPARISONS) and np.isfinite(known_m).any():
            farther = np.nan_to_num(distances_m - np.nanmin(known_m)).clip(0) / FARTHER_M
            scores.product *= FARTHER_SHARE + (1 - FARTHER_SHARE) * np.exp(-farther)


def _title(item: Candidate) -> str:
    return f"{spoken(item.identity.name.label)} {item.id}"


def _related(relation: str, own: Chosen, anchors: Chosen) -> tuple[Array, Array]:
    """How well the relation holds with the best of each one's nearest anchors, and how far off."""
    centres_m = np.linalg.norm(own.places[:, None] - anchors.places, axis=2)
    nearest = centres_m.argsort(1, kind="stable")[:, :MAX_ANCHORS]
    ours = Chosen(own.layout, own.rows.repeat(nearest.shape[1]))
    theirs = Chosen(anchors.layout, anchors.rows[nearest].ravel())
    gaps_m = spatial.gaps_m(ours, theirs)
    is_itself = (ours.rows == theirs.rows) & (own.layout is anchors.layout)
    held = (spatial.holds(relation, ours, theirs, gaps_m) * ~is_itself).reshape(nearest.shape)
    # People judge distance half by the centres and half by the nearest points.
    distances_m = (np.take_along_axis(centres_m, nearest, 1) + gaps_m.reshape(nearest.shape)) / 2
    best = np.arange(len(held)), np.lexsort((distances_m, -1.0 * held))[:, 0]
    return held[best], distances_m[best]


def _between(own: Chosen, ones: Chosen, others: Chosen) -> tuple[Array, Array]:
    off = spatial.off_the_line(own.places, ones.places[:MAX_ANCHORS], others.places[:MAX_ANCHORS])
    return off < BETWEEN_SHARE, off.clip(max=1) * FARTHER_M / 0.1


def _joined(keys: list[Array]) -> Array:
    """`the top left one` is the nearest to that corner."""
    if len(keys) == 1:
        return keys[0]
    return 20 * np.sum([own / max(np.ptp(own), 1) for own in keys], axis=0)


def _pick(scores: Scores, said: str, keys: Array, rank: int) -> None:
    """Keep, of those that fit, the one of this rank by its key and those that tie with it."""
    fitting, chosen = scores.fitting, np.zeros(len(scores.least))
    if len(fitting) == 1 and not rank:
        chosen[fitting] = 1
    elif rank < (known := np.isfinite(keys)).sum():
        # The extreme is taken among the sure ones, so a doubtful can is not `the leftmost`.
        sure = scores.product[fitting] >= SURE_SHARE * scores.product[fitting][known].max()
        ranked = np.sort(keys[known & sure] if (known & sure).sum() > rank else keys[known])
        chosen[fitting] = np.abs(keys - ranked[rank]) <= 1
    failure = (
        f"only {len(fitting)} fit" if rank else f"which is {said} cannot be told without depth"
    )
    scores.require(f"{said} (of {len(fitting)} that fit)", chosen, failure)
