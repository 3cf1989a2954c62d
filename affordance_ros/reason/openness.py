"""Whether a container is open, from its name and from the opening that is seen or missing."""

from dataclasses import replace

from affordance_ros.types.semantics import Identity, Parts, Scored, Use

CONTAIN = "contain"
OPENING_SHARE, WORKING_END_SHARE = 0.1, 0.3
SEEN_ODDS, UNSEEN_ODDS = 10.0, 0.2
"""Likelihood ratios. In real scenes four open things in five show an opening, and few others do."""
LID_OFF = 0.1
"""The chance that a jar, a box or another container that is usually closed is open."""


def with_seen_opening(identity: Identity, parts: Parts | None, threshold: float) -> Identity:
    """Rescore the uses that need an opening by whether one is seen.

    The trait `open` makes the hand keep an object level, so it is lowered only for a clear tool.
    """
    affordance = identity.affordance
    listed = affordance.use(CONTAIN)
    if parts is None or not (listed or affordance.label == CONTAIN):
        return identity
    by_name = identity.trait("open")
    seen = len(parts.points_of("opening")) >= OPENING_SHARE * len(parts.points)
    prior = max(by_name, LID_OFF * affordance.score * seen)
    weight = prior * (SEEN_ODDS if seen else UNSEEN_ODDS)
    score = weight / (weight + 1 - prior)

    lost = max(by_name - score, 0)
    uses = [
        replace(use, score=use.score - lost) if use.part == "opening" else use
        for use in affordance.uses
        if use is not listed
    ]
    uses = [use for use in uses if use.part != "opening" or use.score >= threshold]
    if score > 0 and score >= threshold:
        names = listed.explanation.rpartition(" > ")[0] if listed else "a container"
        why = f"{names} > {'an' if seen else 'no'} opening is seen > contain {score:.2f}"
        uses.append(Use(CONTAIN, score, False, "opening", why))
    is_tool = len(parts.points_of("working_end")) >= WORKING_END_SHARE * len(parts.points)
    is_open = Scored("open", score if is_tool else max(by_name, score))
    traits = tuple(is_open if own.label == "open" else own for own in identity.traits)
    affordance = replace(affordance, uses=tuple(sorted(uses, key=lambda use: -use.score)))
    return replace(identity, affordance=affordance, traits=traits)
