"""What objects are good for: the shipped uses, with those that a vocabulary adds."""

from functools import cache

from affordance_ros.knowledge.vocabulary import (
    SHIPPED,
    USES_FILE,
    Habitat,
    Name,
    ObjectEntry,
    UseEntry,
    Vocabulary,
)
from affordance_ros.yaml_file import Schema, read_untyped, read_yaml

PEER_SHARE = 0.7


class UsesFile(Schema):
    version: int
    habitats: dict[Name, Habitat]
    uses: dict[Name, UseEntry]


@cache
def shipped_uses() -> UsesFile:
    return read_yaml(USES_FILE, UsesFile)


def all_uses(vocabulary: Vocabulary) -> dict[str, UseEntry]:
    """Every use, each with the full list of the vocabulary's objects that have it.

    An affordance that no use is named after is a use too.
    """
    uses = merged_uses(shipped_uses().uses, vocabulary.uses)
    uses |= {a: UseEntry() for a in vocabulary.affordances if a not in uses}
    objects = vocabulary.objects
    has = {
        name: {label for label, use in uses.items() if name in use.objects} | {*entry.uses}
        for name, entry in objects.items()
    }
    for name in objects.keys() - _shipped_objects():
        has[name] = has[name] or _uses_of_peers(objects[name], objects, has)

    def applies(label: str, use: UseEntry, name: str) -> bool:
        entry = objects[name]
        return label in (*has[name], *entry.affordances) and use.trait in (None, *entry.traits)

    return {
        label: use.model_copy(
            update={"objects": tuple(name for name in objects if applies(label, use, name))}
        )
        for label, use in uses.items()
    }


def merged_uses(known: dict[str, UseEntry], new: dict[str, UseEntry]) -> dict[str, UseEntry]:
    """A new entry for a known use adds to its lists, and replaces only the fields that it sets."""
    uses = dict(known)
    for label, entry in new.items():
        old, fields = uses.get(label, entry), entry.model_dump(exclude_unset=True)
        for key in ("asked_by", "objects"):
            fields[key] = tuple(dict.fromkeys((*getattr(old, key), *getattr(entry, key))))
        uses[label] = old.model_copy(update=fields)
    return uses


def _uses_of_peers(
    entry: ObjectEntry, objects: dict[str, ObjectEntry], has: dict[str, set[str]]
) -> set[str]:
    """A taught object without uses has those of most shipped objects that are described alike."""

    def kind(own: ObjectEntry) -> tuple[object, ...]:
        return own.affordances[:1], own.shape, {*own.traits}

    peers = [has[n] for n in objects.keys() & _shipped_objects() if kind(objects[n]) == kind(entry)]
    return {
        use
        for use in set().union(*peers)
        if sum(use in own for own in peers) > max(PEER_SHARE * len(peers), 1)
    }


@cache
def _shipped_objects() -> frozenset[str]:
    return frozenset(read_untyped(SHIPPED)["objects"])
