"""The answer to a request in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Match:
    object_id: int
    score: float
    """About the probability that the object fits the request."""
    explanation: str
    in_view: bool = True
    """False for one of `Result.remembered`."""


@dataclass(frozen=True)
class Found:
    query: str
    matches: tuple[Match, ...]
    """All that fit, best first, but those in view before the others. Empty if nothing fits."""
    tied: tuple[int, ...]
    """The ids of the best and of those that fit as well. Empty if the best stands alone."""
    explanation: str
    """Why the best fits and which tie with it, or why nothing fits."""

    @property
    def best(self) -> Match | None:
        return self.matches[0] if self.matches else None

    @property
    def ambiguous(self) -> bool:
        return bool(self.tied)
