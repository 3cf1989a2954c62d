"""The knowledge base's rules on where to hold an object for a task."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, model_validator

from affordance_ros.knowledge.vocabulary import Grip
from affordance_ros.types.people import State
from affordance_ros.yaml_file import Schema, read_yaml

TASKS_FILE = Path(__file__).parents[1] / "data" / "knowledge" / "tasks.yaml"

HandleKind: TypeAlias = Literal["thick_end", "narrow_end", "wide_end", "side", "waist"]
Probability = Annotated[float, Field(ge=0, le=1)]


class Rule(Grip):
    spills: bool
    """Whether the rule is for objects that may spill, or for the rest."""
    handle: Literal[HandleKind, "any", "none"] = "any"
    """The kind of handle that the object must have."""

    def fits(self, spills: bool, kind: HandleKind | None) -> bool:
        return self.spills == spills and self.handle in ("any", kind or "none")

    @classmethod
    def of_grip(cls, grip: Grip, spills: bool) -> "Rule":
        """Whatever a taught grip says, the hand stays off an opening that may spill."""
        from_side = grip.from_side or (spills and grip.part != "wall")
        return cls.model_validate({**grip.model_dump(), "spills": spills, "from_side": from_side})


class Task(Schema):
    states: tuple[State, ...]
    rules: tuple[str, ...]


class Rulebook(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    open_above: Probability
    handle_above: Probability
    never: dict[str, Probability]
    handles: dict[str, HandleKind]
    rules: dict[str, Rule]
    tasks: dict[str, Task]

    @model_validator(mode="after")
    def _rules_exist(self) -> "Rulebook":
        missing = {name for task in self.tasks.values() for name in task.rules} - set(self.rules)
        if missing:
            raise ValueError(f"a task names {', '.join(sorted(missing))}; add that under rules")
        return self


@cache
def load_rules() -> Rulebook:
    return read_yaml(TASKS_FILE, Rulebook)
