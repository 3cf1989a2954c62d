"""What the encoder and the knowledge base say."""

from dataclasses import dataclass

from affordance_ros.types.basic import UNKNOWN, Array

POSSIBLE_TRAIT = 0.2
"""From this probability on, a trait that calls for care, such as `open`, is taken to hold."""


@dataclass(frozen=True, eq=False)
class Embeddings:
    """One encoder pass over a key frame."""

    objects: Array
    """(objects, 768) unit vectors."""
    object_grids: Array
    """(objects, rows, columns, 768) patch tokens, which keep the layout that pooling loses."""
    pairs: Array
    """(pair crops, 768) unit vectors."""
    scene: Array | None
    """(768,) for the whole image; None when the room is not due for another look."""


@dataclass(frozen=True)
class Scored:
    label: str = UNKNOWN
    score: float = 0.0


@dataclass(frozen=True, eq=False)
class Attributes:
    """One object's posteriors, each in the order of the knowledge base's list."""

    name: Array
    shape: Array
    texture: Array
    category: Array


@dataclass(frozen=True)
class Affordance:
    label: str = UNKNOWN
    score: float = 0.0
    active: bool = False
    """Whether the object's pose allows this use now."""
    explanation: str = "not looked at yet"
    scores: tuple[Scored, ...] = ()
    """Every affordance's probability, best first."""


@dataclass(frozen=True)
class Identity:
    """What an object is and what it is for. It changes slowly, so tracks carry it."""

    name: Scored = Scored()
    affordance: Affordance = Affordance()
    shape: Scored = Scored()
    texture: Scored = Scored()
    category: Scored = Scored()
    traits: tuple[Scored, ...] = ()
    """Probabilities of the traits that objects.yaml lists, such as `open` or `handle_thick`."""

    def trait(self, label: str) -> float:
        return next((trait.score for trait in self.traits if trait.label == label), 0.0)
