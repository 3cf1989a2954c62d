"""The knowledge base's YAML: objects, their attributes, rooms, affordances, uses and tasks."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from affordance_ros.types.basic import UNKNOWN
from affordance_ros.yaml_file import Schema, as_name, invalid_at, read_untyped

SHIPPED = Path(__file__).parents[1] / "data" / "knowledge" / "objects.yaml"
USES_FILE, TASKS_FILE = SHIPPED.with_name("uses.yaml"), SHIPPED.with_name("tasks.yaml")
MAX_ENTRIES = 2000
MAX_CHOICES = 60  # in an error message

Shape = Literal["box", "cylinder", "irregular", "long", "round"]
Texture = Literal[
    "aluminium", "cardboard", "coarse", "fabric", "glass", "plastic", "rubber", "smooth"
]
Category = Literal["container", "food", "personal", "miscellaneous", "utensils"]
Trait = Literal[
    "open", "handle_thick", "handle_thin", "handle_loop", "handle_side", "handle_pistol",
    "has_up", "has_front", "body_part", "fixture",
]  # fmt: skip
PartName = Literal["body", "handle", "working_end", "opening"]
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
    uses: Names = ()
    """Besides its affordances, and the uses that list it."""
    shape: Annotated[Shape, Tidied] | None = None
    texture: Annotated[Texture, Tidied] | None = None
    category: Annotated[Category, Tidied] | None = None
    length_m: Annotated[float, Field(gt=0, le=5)] | None = None
    """Its usual longest side, which tells a battery from a can where there is depth."""
    rooms: Names = ()
    traits: Annotated[tuple[Annotated[Trait, Tidied], ...], OneOrMore] = ()
    labels: Names = ()
    """What detectors and data sets call it."""


class UseEntry(Schema):
    """A purpose, and the objects that serve it."""

    asked_by: Texts = ()
    """What follows "something to" in a request for it, besides its name."""
    part: Annotated[PartName, Tidied] = "body"
    """The part that does the work."""
    objects: Annotated[tuple[Name, ...], Field(max_length=MAX_ENTRIES), OneOrMore] = ()
    """Besides those that have an affordance of the use's name."""
    trait: Annotated[Trait, Tidied] | None = None
    """Limits it to objects that have this trait."""


class Habitat(Schema):
    """The pose in which an affordance or a use is active."""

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
    leave_working_end: bool = False


Grips = Annotated[tuple[Grip, ...], Field(min_length=1, max_length=8), OneOrList]
GripsByTask = dict[Name, Grips]


class Task(Schema):
    """What a grasp is for."""

    states: Annotated[
        tuple[Annotated[Literal["free", "held"], Tidied], ...], Field(min_length=1), OneOrMore
    ] = ("free",)
    use: Name | None = None
    """Limits it to objects that have this use, and whose pose allows it."""
    grips: Annotated[tuple[Grip, ...], Field(max_length=8), OneOrList] = ()
    rules: Names = ()
    """Names from tasks.yaml, which are tried after the grips."""

    @model_validator(mode="after")
    def _says_where(self) -> "Task":
        if not (self.grips or self.rules):
            raise ValueError("say where to hold the object, with grips: or rules:")
        return self


class Vocabulary(Schema):
    version: Literal["1"] = "1"
    affordances: Names = ()
    habitats: Annotated[dict[Name, Habitat], MayBeBlank] = Field({})
    """By affordance or use. One without a habitat is always active."""
    grips: Annotated[dict[Name, GripsByTask], MayBeBlank] = Field({})
    """By affordance and task, best first. They take the place of the task's general rules."""
    rooms: Annotated[dict[Name, Annotated[Entry, MayBeBlank]], MayBeBlank] = Field(
        {}, max_length=64
    )
    objects: Annotated[dict[Name, ObjectEntry], MayBeBlank] = Field({}, max_length=MAX_ENTRIES)
    uses: Annotated[dict[Name, Annotated[UseEntry, MayBeBlank]], MayBeBlank] = Field(
        default={}, max_length=200
    )
    """They add to those of uses.yaml."""
    tasks: Annotated[dict[Name, Task], MayBeBlank] = Field(default={}, max_length=64)
    """They add to those of tasks.yaml, or take their place."""

    @model_validator(mode="after")
    def _check_references(self, info: ValidationInfo) -> "Vocabulary":
        """The context, if any, is the vocabulary that this one adds to."""
        for location, keys, value in self._references():
            sources = (info.context, self)
            known = [n for key in keys for own in sources for n in getattr(own, key, ())]
            known += [name for key in keys for name in _shipped_names().get(key, ())]
            if value not in known:
                choices = ", ".join([*dict.fromkeys(known)][:MAX_CHOICES])
                declare = f", or declare it under {keys[0]}: at the top of the file"
                problem = f"{value!r} is new; use one of {choices}" + declare * (keys != ("rules",))
                raise invalid_at(location, problem)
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

    def _references(self) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], str]]:
        """Each mention of a name: where it stands, the sections that may declare it, the name."""
        for section, keys in (
            ("objects", ("affordances", "rooms", "uses")),
            ("uses", ("objects",)),
            ("tasks", ("rules",)),
        ):
            for (name, entry), key in product(getattr(self, section).items(), keys):
                yield from (((section, name, key), (key,), own) for own in getattr(entry, key))
        for name in self.habitats:
            yield ("habitats", name), ("affordances", "uses"), name
        for name, by_task in self.grips.items():
            yield ("grips", name), ("affordances",), name
            yield from ((("grips", name, task), ("tasks",), task) for task in by_task)
        for name, task in self.tasks.items():
            if task.use:
                yield ("tasks", name, "use"), ("uses", "affordances"), task.use

    def objects_called(self, label: str) -> list[int]:
        """Indices of the objects that a detector's or data set's label may mean, best first."""
        label = str(as_name(label))
        exact = [index for index, name in enumerate(self.objects) if name == label]
        loose = [i for i, entry in enumerate(self.objects.values()) if label in entry.labels]
        return list(dict.fromkeys(exact + loose))


@cache
def _shipped_names() -> dict[str, list[str]]:
    """The uses, tasks and rules that every knowledge base has, whenever it was taught."""
    files = {"uses": USES_FILE, "tasks": TASKS_FILE, "rules": TASKS_FILE}
    return {key: [str(as_name(n)) for n in read_untyped(path)[key]] for key, path in files.items()}


def phrases(name: str, entry: Entry) -> tuple[str, ...]:
    return (spoken(name), *entry.words)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}
