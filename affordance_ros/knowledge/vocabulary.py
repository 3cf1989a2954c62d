"""The knowledge base's YAML: objects, their attributes, affordances and rooms."""

from collections.abc import Iterable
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


def _as_list(value: object) -> object:
    """`kitchen, office` without brackets is still a list."""
    return [part for part in value.split(",") if part] if isinstance(value, str) else value


Tidied = BeforeValidator(as_name)
OneOrMore = BeforeValidator(_as_list)
OneText = BeforeValidator(
    lambda value: [value] if value and isinstance(value, str) else value or []
)
MayBeBlank = BeforeValidator(lambda value: value or {})
Name = Annotated[str, Field(min_length=1, max_length=64), Tidied, AfterValidator(_not_reserved)]
Names = Annotated[tuple[Name, ...], Field(max_length=64), OneOrMore]
Texts = Annotated[tuple[str, ...], Field(max_length=200), OneText]


class Entry(Schema):
    words: Texts = ()
    """Descriptions for the text encoder, besides the name."""
    photos: Texts = ()
    """Files or folders, relative to the YAML file."""


class ObjectEntry(Entry):
    affordances: Names
    """The main one first. Empty for what is not to be grasped."""
    shape: Annotated[Shape, Tidied] | None = None
    texture: Annotated[Texture, Tidied] | None = None
    category: Annotated[Category, Tidied] | None = None
    length_m: Annotated[float, Field(gt=0, le=5)] | None = None
    """Its usual longest side, which tells a battery from a can where there is depth."""
    rooms: Names = ()
    traits: Annotated[tuple[Annotated[Trait, Tidied], ...], OneOrMore] = ()
    labels: Names = ()
    """What detectors and data sets call it."""


class Vocabulary(Schema):
    version: Literal["1"] = "1"
    affordances: Names = ()
    rooms: Annotated[dict[Name, Annotated[Entry, MayBeBlank]], MayBeBlank] = Field(
        {}, max_length=64
    )
    objects: Annotated[dict[Name, ObjectEntry], MayBeBlank] = Field({}, max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _check_references(self, info: ValidationInfo) -> "Vocabulary":
        """The context, if any, is the vocabulary that this one adds to."""
        for key in ("affordances", "rooms"):
            known = dict.fromkeys([*getattr(info.context, key, ()), *getattr(self, key)])
            for name, entry in self.objects.items():
                for value in getattr(entry, key):
                    if value not in known:
                        raise invalid_at(
                            ("objects", name, key),
                            f"{value!r} is new; use one of {', '.join(known)}, or declare it "
                            f"under {key}: at the top of the file",
                        )
        for key in ("rooms", "objects"):
            for name, known_entry in getattr(info.context, key, {}).items():
                if (words := getattr(self, key).get(name, Entry()).words) not in (
                    (),
                    known_entry.words,
                ):
                    raise invalid_at(
                        (key, name, "words"),
                        f"{name} is known already, so {words[0]!r} would have no effect; give "
                        "photos, or put the words under a new name",
                    )
        return self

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
