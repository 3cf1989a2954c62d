"""The knowledge base's YAML: objects, their attributes, rooms, and affordances with their needs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from affordance_ros.types.basic import UNKNOWN
from affordance_ros.yaml_file import Schema, as_name, invalid_at

SHIPPED = Path(__file__).parents[1] / "data" / "knowledge" / "objects.yaml"
MAX_ENTRIES = 2000

Shape = Literal["box", "cylinder", "irregular", "long", "round"]
Texture = Literal[
    "aluminium", "cardboard", "coarse", "fabric", "glass", "plastic", "rubber", "smooth"
]
Category = Literal["container", "food", "personal", "miscellaneous", "utensils"]
Trait = Literal[
    "open", "handle_thick", "handle_thin", "handle_loop", "handle_side", "handle_pistol",
    "has_up", "has_front", "body_part", "fixture",
]  # fmt: skip
TASKS = ("move", "use", "handover", "receive")
ATTRIBUTES: dict[str, tuple[str, ...]] = {
    "shape": get_args(Shape),
    "texture": get_args(Texture),
    "category": get_args(Category),
}
TRAITS: tuple[str, ...] = get_args(Trait)


def _not_reserved(name: str) -> str:
    if name == UNKNOWN:
        raise ValueError(f"{UNKNOWN!r} is reserved; choose another name")
    return name


def _a_task(name: str) -> str:
    if name not in TASKS:
        raise ValueError(f"use one of the tasks {', '.join(TASKS)}")
    return name


def _as_list(value: object) -> object:
    """`kitchen, office` without brackets is still a list."""
    return [part for part in value.split(",") if part] if isinstance(value, str) else value


Tidied = BeforeValidator(as_name)
OneOrMore = BeforeValidator(_as_list)
OneOrList = BeforeValidator(
    lambda value: value if isinstance(value, list | tuple) else [value] * bool(value)
)
MayBeBlank = BeforeValidator(lambda value: value or {})
Name = Annotated[str, Field(min_length=1, max_length=64), Tidied, AfterValidator(_not_reserved)]
Names = Annotated[tuple[Name, ...], Field(max_length=64), OneOrMore]
Texts = Annotated[tuple[str, ...], Field(max_length=200), OneOrList]


class Entry(Schema):
    words: Texts = ()
    """Descriptions for the text encoder, besides the name."""
    photos: Texts = ()
    """Files or folders, relative to the YAML file."""


class ObjectEntry(Entry):
    affordances: Names
    """The main one first."""
    shape: Annotated[Shape, Tidied] | None = None
    texture: Annotated[Texture, Tidied] | None = None
    category: Annotated[Category, Tidied] | None = None
    length_m: Annotated[float, Field(gt=0, le=5)] | None = None
    """Its usual longest side, which tells a battery from a can where there is depth."""
    rooms: Names = ()
    traits: Annotated[tuple[Annotated[Trait, Tidied], ...], OneOrMore] = ()
    labels: Names = ()
    """What detectors and data sets call it."""


class Habitat(Schema):
    """The pose in which an affordance is active."""

    max_tilt_deg: float = Field(gt=0, le=180)
    """Between the object's up and straight up."""
    needs: str = Field("it must be upright", max_length=200)
    """For the explanation."""
    trait: Annotated[Trait, Tidied] | None = None
    """Limits it to objects that may have this trait."""


class Grip(Schema):
    """Where on an object the hand goes."""

    part: Annotated[Literal["any", "body", "handle", "working_end", "wall"], Tidied] = "any"
    slices: Annotated[Literal["any", "central", "dense"], Tidied] = "any"
    from_side: bool = False
    """Keeps the hand off the top."""
    leave_handle: bool = False


GripsByTask = dict[
    Annotated[str, Tidied, AfterValidator(_a_task)],
    Annotated[tuple[Grip, ...], Field(min_length=1, max_length=8), OneOrList],
]


class Vocabulary(Schema):
    version: Literal["1"] = "1"
    affordances: Names = ()
    habitats: Annotated[dict[Name, Habitat], MayBeBlank] = Field({})
    """By affordance. One without a habitat is always active."""
    grips: Annotated[dict[Name, GripsByTask], MayBeBlank] = Field({})
    """By affordance and task, best first. They take the place of the task's general rules."""
    rooms: Annotated[dict[Name, Annotated[Entry, MayBeBlank]], MayBeBlank] = Field(
        {}, max_length=64
    )
    objects: Annotated[dict[Name, ObjectEntry], MayBeBlank] = Field({}, max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _check_references(self, info: ValidationInfo) -> "Vocabulary":
        """The context, if any, is the vocabulary that this one adds to."""
        for location, key, value in self._references():
            known = [*getattr(info.context, key, ()), *getattr(self, key)]
            if value not in known:
                raise invalid_at(
                    location,
                    f"{value!r} is new; use one of {', '.join(dict.fromkeys(known))}, or declare "
                    f"it under {key}: at the top of the file",
                )
        for key in ("rooms", "objects"):
            for name, known_entry in getattr(info.context, key, {}).items():
                words = getattr(self, key).get(name, known_entry).words
                if words not in ((), known_entry.words):
                    raise invalid_at(
                        (key, name, "words"),
                        f"{name} is known already, so {words[0]!r} would have no effect; give "
                        "photos, or put the words under a new name",
                    )
        return self

    def _references(self) -> Iterator[tuple[tuple[str, ...], str, str]]:
        """Each use of an affordance or a room: where it stands, which it is, and its name."""
        for key in ("affordances", "rooms"):
            for name, entry in self.objects.items():
                yield from ((("objects", name, key), key, value) for value in getattr(entry, key))
        for section in ("habitats", "grips"):
            yield from (((section, name), "affordances", name) for name in getattr(self, section))

    def objects_called(self, label: str) -> list[int]:
        """Indices of the objects that a detector's or data set's label may mean, best first."""
        label = str(as_name(label))
        exact = [index for index, name in enumerate(self.objects) if name == label]
        loose = [i for i, entry in enumerate(self.objects.values()) if label in entry.labels]
        return list(dict.fromkeys(exact + loose))


def phrases(name: str, entry: Entry) -> tuple[str, ...]:
    return (spoken(name), *entry.words)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}
