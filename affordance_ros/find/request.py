"""What a request asks for, once it is parsed."""

from dataclasses import dataclass, field

from affordance_ros.errors import AffordanceError


class NotUnderstood(AffordanceError):
    """The words are outside the grammar. It says nothing of what is in view."""


@dataclass
class Relation:
    kind: str
    """Such as `left of`."""
    anchors: list["Query"]
    """The other object, or the two of `between`."""

    @property
    def is_extreme(self) -> bool:
        """Whether it picks one object by comparing it with the others that fit."""
        return self.kind in ("nearest", "farthest from")

    def __str__(self) -> str:
        return f"{self.kind} {' and '.join(f'the {anchor}' for anchor in self.anchors)}"


@dataclass
class Query:
    """An object fits if it meets all of these."""

    name: str = ""
    """Empty for anything."""
    looks: list[str] = field(default_factory=list)
    """Colours and materials."""
    detail: str = ""
    """Such as `with a blue cap`."""
    purpose: str = ""
    """Such as `cut paper with`."""
    conditions: list[str] = field(default_factory=list)
    """States, postures and shapes."""
    relations: list[Relation] = field(default_factory=list)
    excluded: list["Query"] = field(default_factory=list)
    orders: list[str] = field(default_factory=list)
    """Such as `leftmost`. Each picks among what is left."""
    rank: int = 0
    """1 for `the second from the left`."""

    def __str__(self) -> str:
        name = self.name or "thing"
        words = [*self.orders, *self.conditions, *self.looks, name, self.detail]
        words += [f"to {self.purpose}" * bool(self.purpose), " and ".join(map(str, self.relations))]
        words += [f"other than the {other}" for other in self.excluded]
        return " ".join(filter(None, words))
