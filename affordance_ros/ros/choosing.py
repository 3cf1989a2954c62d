"""Which objects a request for grasps means."""

from collections.abc import Sequence
from typing import TypeAlias

from affordance_ros.errors import AffordanceError
from affordance_ros.io.headers import Message
from affordance_ros.types.result import ObjectResult, RememberedObject, Result
from affordance_ros.yaml_file import as_name

Known: TypeAlias = ObjectResult | RememberedObject

ANY = "any"


class NoMatchError(AffordanceError):
    pass


def check_names_an_object(request: Message) -> None:
    if not (request.object_id or any(map(as_name, (request.label, request.affordance)))):
        raise AffordanceError(
            "the request names no object; give a query, an id, a label or an affordance, or the "
            f"label {ANY!r} for whichever object has the best grasp"
        )


def choose(result: Result, request: Message) -> list[Known]:
    """The objects, in view or remembered, that fit every field of the request that is given."""
    label, use = (_unless_any(word) for word in (request.label, request.affordance))
    known: list[Known] = [*result.objects, *result.remembered]
    fitting = [
        item
        for item in known
        if request.object_id in (0, item.id) and label in ("", as_name(item.identity.name.label))
    ]
    if use:
        fitting = _usable(fitting, use)
    if not fitting:
        raise NoMatchError(f"no object fits the request; in view: {_listed(result.objects)}")
    return fitting


def name_of(item: Known) -> str:
    return f"{item.identity.name.label} {item.id}"


def _unless_any(word: str) -> str:
    return "" if (name := str(as_name(word))) == ANY else name


def _usable(objects: Sequence[Known], label: str) -> list[Known]:
    uses = {item: use for item in objects if (use := item.identity.affordance.use(label))}
    if uses and not any(use.active for use in uses.values()):
        item, use = next(iter(uses.items()))
        raise NoMatchError(f"the {item.identity.name.label} cannot serve now: {use.explanation}")
    return [item for item, use in uses.items() if use.active]


def _listed(objects: Sequence[Known]) -> str:
    def uses(item: Known) -> str:
        return ", ".join(use.label for use in item.identity.affordance.uses) or "no known use"

    return "; ".join(f"{name_of(item)} ({uses(item)})" for item in objects) or "nothing"
