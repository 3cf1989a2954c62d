"""What the encoder and the knowledge base say."""

from dataclasses import dataclass

from affordance_ros.types.basic import UNKNOWN, Array

POSSIBLE_TRAIT = 0.2
"""A trait that matters for safety, such as `open`, is assumed from this probability on."""
PART_NAMES = ("body", "handle", "working_end", "opening")
"""An opening is a container's rim and what is seen inside it."""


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


@dataclass(frozen=True, eq=False)
class Parts:
    """An object's seen surface, labelled."""

    points: Array
    """(n, 3) float32, in the frame of the object's position."""
    scores: Array
    """(n, 4) float32: each point's probabilities, in the order of `PART_NAMES`."""

    def points_of(self, part: str) -> Array:
        return self.points[self.scores.argmax(1) == PART_NAMES.index(part)]


@dataclass(frozen=True)
class Use:
    """One thing that an object is good for, such as `cut` or `pour`."""

    label: str
    score: float
    """The probability that the object has this use, whatever its pose."""
    active: bool = False
    """Whether its pose allows this use now."""
    part: str = "body"
    """The one of `PART_NAMES` that does the work."""
    explanation: str = ""


@dataclass(frozen=True)
class Affordance:
    label: str = UNKNOWN
    score: float = 0.0
    active: bool = False
    """Whether the object's pose allows this use now."""
    explanation: str = "not looked at yet"
    scores: tuple[Scored, ...] = ()
    """Every affordance's probability, best first."""
    uses: tuple[Use, ...] = ()
    """Every use that applies, best first. Here `contain` is only for what is open."""

    def use(self, label: str) -> Use | None:
        return next((use for use in self.uses if use.label == label), None)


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
