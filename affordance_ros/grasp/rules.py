"""The knowledge base's rules on where to hold an object for a task."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from affordance_ros.knowledge.vocabulary import TASKS, TRAITS, Grip, Name, Names, OneOrMore, Tidied
from affordance_ros.types.people import State
from affordance_ros.yaml_file import Schema, invalid_at, read_yaml

TASKS_FILE = Path(__file__).parents[1] / "data" / "knowledge" / "tasks.yaml"


def _a_trait(name: str) -> str:
    if name not in TRAITS:
        raise ValueError(f"use one of the traits {', '.join(map(repr, TRAITS))}")
    return name


HandleKind: TypeAlias = Literal["thick_end", "narrow_end", "wide_end", "side", "waist"]
Probability = Annotated[float, Field(ge=0, le=1)]
TraitName = Annotated[str, AfterValidator(_a_trait), Tidied]


class Rule(Grip):
    spills: bool
    """Whether the rule is for objects that may spill, or for the rest."""
    handle: Annotated[Literal[HandleKind, "any", "none"], Tidied] = "any"
    """The kind of handle that the object must have."""

    def fits(self, spills: bool, kind: HandleKind | None) -> bool:
        return self.spills == spills and self.handle in ("any", kind or "none")

    @classmethod
    def of_grip(cls, grip: Grip, spills: bool) -> "Rule":
        """Whatever a taught grip says, the hand stays off an opening that may spill."""
        from_side = grip.from_side or (spills and grip.part != "wall")
        return cls.model_validate({**grip.model_dump(), "spills": spills, "from_side": from_side})


class Task(Schema):
    states: Annotated[tuple[Annotated[State, Tidied], ...], OneOrMore]
    rules: Names


class Rulebook(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    handle_above: Probability
    never: dict[TraitName, Probability]
    handles: dict[TraitName, Annotated[HandleKind, Tidied]]
    rules: dict[Name, Rule]
    tasks: dict[Name, Task]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, given: Any) -> Any:
        """Format 1 shipped `open_above: 0.3`. All stages now share one, more careful, value."""
        if isinstance(given, dict) and given.get("open_above") == "0.3":
            return {key: value for key, value in given.items() if key != "open_above"}
        return given

    @model_validator(mode="after")
    def _names_exist(self) -> "Rulebook":
        if missing := [name for name in TASKS if name not in self.tasks]:
            problem = f"{missing[0]} is missing; the tasks here are {', '.join(self.tasks)}"
            raise invalid_at(("tasks",), problem)
        for name, task in self.tasks.items():
            if unknown := [rule for rule in task.rules if rule not in self.rules]:
                problem = f"{unknown[0]!r} is no rule; use one of {', '.join(self.rules)}"
                raise invalid_at(("tasks", name, "rules"), problem)
        return self


@cache
def load_rules() -> Rulebook:
    return read_yaml(TASKS_FILE, Rulebook)
