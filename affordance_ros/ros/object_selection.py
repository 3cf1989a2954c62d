"""Which objects a request for grasps means."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.find import NotUnderstood
from affordance_ros.types.found import Found, Match
from affordance_ros.types.result import ObjectResult, RememberedObject, Result
from affordance_ros.yaml_file import as_name

Known: TypeAlias = ObjectResult | RememberedObject
Matches: TypeAlias = tuple[tuple[Known, Match], ...]
"""The objects that fit a query, best first."""
Find: TypeAlias = Callable[[Result, str], Found]

ANY = "any"


class NoMatchError(AffordanceError):
    pass


class AmbiguousError(AffordanceError):
    def __init__(self, text: str, matches: Matches) -> None:
        super().__init__(text)
        self.matches = matches


class Choice(NamedTuple):
    objects: list[Known]
    """Any of these will do."""
    matches: Matches = ()


def check_names_an_object(request: Message) -> None:
    words = request.query.strip(), as_name(request.label), as_name(request.affordance)
    if not (request.object_id or any(words)):
        raise AffordanceError(
            "the request names no object; give a query, an id, a label or an affordance, or the "
            f"label {ANY!r} for the object to take first"
        )


def choose(result: Result, request: Message, find: Find) -> Choice:
    """Among the objects in view and remembered. Every field of the request that is given counts."""
    known: list[Known] = [*result.objects, *result.remembered]
    found = find(result, request.query) if request.query.strip() else None
    if found and not found.matches:
        raise NoMatchError(f"{found.explanation}; in view: {_listed(result.objects)}")
    ids = {item.id for item in known if request.object_id in (0, item.id)}
    if found:
        ids &= {match.object_id for match in found.matches}
    if label := _unless_any(request.label):
        published = {item.id for item in known if as_name(item.identity.name.label) == label}
        ids &= published or _called(result, label, find)
    fitting = [item for item in known if item.id in ids]
    if use := _unless_any(request.affordance):
        fitting = _usable(fitting, use)
    if not fitting:
        raise NoMatchError(f"no object fits the request; in view: {_listed(result.objects)}")
    if not found:
        return Choice(fitting)
    by_id = {item.id: item for item in fitting}
    matches = tuple((by_id[m.object_id], m) for m in found.matches if m.object_id in by_id)
    if len(by_id.keys() & set(found.tied)) > 1:
        raise AmbiguousError(f"{found.explanation}; say more, or give an object_id", matches)
    return Choice([matches[0][0]], matches)


def name_of(item: Known) -> str:
    return f"{item.identity.name.label} {item.id}"


def _unless_any(word: str) -> str:
    return "" if (name := str(as_name(word))) == ANY else name


def _called(result: Result, label: str, find: Find) -> set[int]:
    try:
        return {match.object_id for match in find(result, label.replace("_", " ")).matches}
    except NotUnderstood:
        return set()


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
