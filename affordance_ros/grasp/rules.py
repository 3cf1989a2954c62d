"""The knowledge base's rules on where to hold an object for a task."""

from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from affordance_ros.knowledge.vocabulary import (
    TASKS_FILE,
    TRAITS,
    Grip,
    GripsByTask,
    Name,
    Task,
    Tidied,
    Vocabulary,
)
from affordance_ros.types.grasp import GraspTarget
from affordance_ros.yaml_file import Schema, invalid_at, read_yaml

STATE_REASONS = {"unknown": "state_unknown"}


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


class Rulebook(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    handle_above: Probability
    never: dict[TraitName, Probability]
    handles: dict[TraitName, Annotated[HandleKind, Tidied]]
    rules: dict[Name, Rule]
    tasks: dict[Name, Task]
    grips: dict[Name, GripsByTask] = Field(default={})
    """By affordance and task. They take the place of the task's own grips and rules."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, given: Any) -> Any:
        """Format 1 shipped `open_above: 0.3`. All stages now share one, more careful, value."""
        if isinstance(given, dict) and given.get("open_above") == "0.3":
            return {key: value for key, value in given.items() if key != "open_above"}
        return given

    @model_validator(mode="after")
    def _names_exist(self) -> "Rulebook":
        for name, task in self.tasks.items():
            if unknown := [rule for rule in task.rules if rule not in self.rules]:
                problem = f"{unknown[0]!r} is no rule; use one of {', '.join(self.rules)}"
                raise invalid_at(("tasks", name, "rules"), problem)
        return self

    def refusal(self, task_name: str, target: GraspTarget) -> str | None:
        """Why the task is not for this object now, if it is not."""
        task = self.tasks[task_name]
        for trait, threshold in self.never.items():
            if target.identity.trait(trait) > threshold:
                return trait
        if target.state not in task.states:
            return STATE_REASONS.get(target.state, target.state)
        if task.use is None:
            return None
        use = target.identity.affordance.use(task.use)
        return "wrong_use" if use is None else None if use.active else "use_not_active"

    def rules_for(self, task_name: str, affordance: str, spills: bool) -> list[tuple[str, Rule]]:
        """Best first, each with the name that its grasps bear."""
        task = self.tasks[task_name]
        own = self.grips.get(affordance, {}).get(task_name)
        prefix, grips, names = (affordance, own, ()) if own else (task_name, task.grips, task.rules)
        taught = [(f"{prefix}_{grip.part}", Rule.of_grip(grip, spills)) for grip in grips]
        return taught + [(name, self.rules[name]) for name in names]


def load_rules(vocabulary: Vocabulary | None = None) -> Rulebook:
    """The shipped rules, with the vocabulary's tasks and grips."""
    book = _shipped()
    if vocabulary is None:
        return book
    tasks = book.tasks | vocabulary.tasks
    grips = {use: book.grips.get(use, {}) | own for use, own in vocabulary.grips.items()}
    return book.model_copy(update={"tasks": tasks, "grips": book.grips | grips})


@cache
def _shipped() -> Rulebook:
    return read_yaml(TASKS_FILE, Rulebook)
