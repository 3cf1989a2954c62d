"""From the words of a purpose to the uses that serve it."""

import re
from dataclasses import dataclass

from affordance_ros.knowledge.everyday_things import taxonomy
from affordance_ros.knowledge.plain_text import plain
from affordance_ros.knowledge.uses import all_uses, shipped_uses
from affordance_ros.knowledge.vocabulary import Vocabulary, spoken

PARTICLES = {"with": "with", "from": "from", "out of": "from", "off": "from", "in": "in"}
PARTICLES |= {"into": "in", "inside": "in", "on": "on", "onto": "on"}
PARTICLE = re.compile(rf"\b(?:{'|'.join(PARTICLES)})\b")
# These say nothing of which use is meant.
VAGUE = "a an the my your our some this that of up it thing something stuff food water together"


@dataclass(frozen=True)
class Action:
    verb: str
    particle: str
    """What the wanted thing is to the action: `drink from` is not `drink`."""
    nouns: frozenset[str]


@dataclass(frozen=True)
class Serving:
    """What serves a purpose."""

    uses: tuple[str, ...]
    things: tuple[str, ...]
    """Everyday things that serve by what they hold, or have no use in the knowledge base."""
    tools: tuple[str, ...]
    """The objects of those uses that no pose forbids. To look like one of them is enough."""


class Purposes:
    def __init__(self, vocabulary: Vocabulary) -> None:
        uses, habitats = all_uses(vocabulary), {*shipped_uses().habitats, *vocabulary.habitats}
        # What a taught object is for may differ from what the everyday things of its name are for.
        self._tools = {
            label: [spoken(name) for name in use.objects if not vocabulary.objects[name].photos]
            for label, use in uses.items()
            if label not in habitats and use.trait is None
        }
        self._known: list[tuple[Action, tuple[str, ...], tuple[str, ...]]] = [
            (_action(phrase), (label,), ())
            for label, use in uses.items()
            for phrase in (label, *use.asked_by)
        ]
        self._known += [(_action(words), (), own) for words, own in taxonomy().good_to.items()]

    def __call__(self, purpose: str) -> Serving | None:
        """None if no listed action is like it."""
        asked = _action(purpose)
        fits = [_fit(asked, action) for action, *_ in self._known]
        if not (best := max(fits)):
            return None
        chosen = [row for row, fit in zip(self._known, fits, strict=True) if fit == best]
        uses = dict.fromkeys(use for _, own, _ in chosen for use in own)
        things = tuple(thing for *_, own in chosen for thing in own)
        return Serving(tuple(uses), things, tuple(n for u in uses for n in self._tools.get(u, ())))


def _fit(asked: Action, known: Action) -> int:
    """0 if they differ. Shared nouns count most, and then the same particle."""
    shared = len(asked.nouns & known.nouns)
    if asked.verb != known.verb or (known.nouns and asked.nouns and not shared):
        return 0
    if asked.particle and asked.particle != known.particle:
        return 0
    if known.nouns and not asked.nouns:  # "to open" is any of "to open a can" and the like
        return 1
    plainness = 2 if asked.particle == known.particle else known.particle == "with"
    return 2 + 4 * shared + plainness


def _action(phrase: str) -> Action:
    verb, _, rest = plain(phrase).partition(" ")
    particles = PARTICLE.findall(rest)
    nouns = {*map(_stem, PARTICLE.sub("", rest).split())} - {*map(_stem, VAGUE.split())}
    # In "see in the dark" and "wipe crumbs off the table", it belongs to the noun after it.
    own = particles and (rest.endswith(particles[-1]) or rest.startswith("on "))
    return Action(_stem(verb), PARTICLES[particles[-1]] if own else "", frozenset(nouns))


def _stem(word: str) -> str:
    """The same for `cut`, `cuts` and `cutting`, and for `write` and `writing`."""
    stem = re.sub(r"(?<=\w\w\w)(?:ing|es|e)$|(?<=\w\w[^s])s$", "", word)
    return re.sub(r"(\w)\1$", r"\1", stem)
