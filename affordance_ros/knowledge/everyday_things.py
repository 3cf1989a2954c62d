"""Everyday things, and what is a kind of what."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from affordance_ros.knowledge.plain_text import plain
from affordance_ros.knowledge.vocabulary import SHIPPED
from affordance_ros.yaml_file import Schema, read_yaml

THINGS_FILE = SHIPPED.with_name("things.yaml")
PACKAGES = {"bottle", "box", "can", "jar", "tube", "bag", "carton", "pack", "roll", "tub", "bar"}


class Taxonomy(Schema):
    version: int
    kinds: dict[str, tuple[str, ...]]
    same: tuple[tuple[str, ...], ...]
    unspecific: tuple[str, ...]
    good_to: dict[str, tuple[str, ...]]


@cache
def taxonomy() -> Taxonomy:
    return read_yaml(THINGS_FILE, Taxonomy)


@cache
def things() -> tuple[str, ...]:
    """Those that have no kinds of their own."""
    kinds = taxonomy().kinds
    return tuple(dict.fromkeys(n for own in kinds.values() for n in own if n not in kinds))


def things_called(name: str) -> list[int]:
    """The indices in `things` of all that this name applies to: `fruit` gives every fruit."""
    return _index().get(canonical(name), [])


@lru_cache(4096)
def things_it_may_be(name: str) -> list[int]:
    """Things that do not rule the name out, as `plastic bottle` does not `water bottle`."""
    last_word = canonical(name).rpartition(" ")[2]
    return [things().index(own) for own in taxonomy().unspecific if own.endswith(f" {last_word}")]


@lru_cache(4096)
def names_of(thing: str) -> frozenset[str]:
    """All that it may be called: `soda can` gives `can`, `soda`, `drink` and so on."""
    own = canonical(thing)
    short = {*_shortened(own)}
    # Only a kind passes its kinds on: a soda bottle is a container, but a nut can is no hardware.
    return frozenset(short.union(*map(_kinds_of, {own} | (short & _kinds()))))


@lru_cache(4096)
def canonical(name: str) -> str:
    """Singular and in the usual words, with `bag of chips` as `chip bag`."""
    name = _singular(name).removesuffix(" object")
    name = re.sub(r"^(\w+) of (.+)", r"\2 \1", name)
    pattern, usual = _synonyms()
    return pattern.sub(lambda found: usual[found[0]], name)


def _singular(name: str) -> str:
    """One spelling for the singular and the plural. It need not be a real word."""
    name = re.sub(r"(?<=\w\w)(?:ies|ie)\b", "y", plain(name).replace("knives", "knife"))
    return re.sub(r"(?<=sh|ch|ox|to)es\b|(?<=\w\w[^s])s\b", "", name)


def _shortened(name: str) -> Iterator[str]:
    words = name.split()
    yield from (" ".join(words[start:]) for start in range(len(words)))
    if len(words) > 1 and words[-1] in PACKAGES:
        yield from _shortened(" ".join(words[:-1]))


def _kinds_of(name: str) -> set[str]:
    return {own for kind in _parents().get(name, ()) for own in (kind, *_kinds_of(kind))}


@cache
def _synonyms() -> tuple[re.Pattern[str], dict[str, str]]:
    usual = {_singular(word): _singular(row[0]) for row in taxonomy().same for word in row}
    return re.compile(rf"\b(?:{'|'.join(sorted(usual, key=len, reverse=True))})\b"), usual


@cache
def _parents() -> dict[str, list[str]]:
    parents = defaultdict(list)
    for kind, members in taxonomy().kinds.items():
        for member in {*map(canonical, members)} - {canonical(kind)}:
            parents[member].append(canonical(kind))
    return dict(parents)


@cache
def _index() -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, thing in enumerate(things()):
        for name in names_of(thing):
            index[name].append(number)
    return dict(index)


@cache
def _kinds() -> set[str]:
    return {*map(canonical, taxonomy().kinds)}
