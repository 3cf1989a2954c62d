"""The reason stage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, TRAITS, spoken
from affordance_ros.reason.graph import AttributeGraph
from affordance_ros.reason.tree import tree_scores
from affordance_ros.reason.uses import UseFinder, likeliest
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.semantics import POSSIBLE_TRAIT, Affordance, Attributes, Identity, Scored

FLOOR = 1e-4  # no single opinion can rule an affordance out
WORTH_NAMING = 0.35  # in an explanation


class Reasoner:
    """Pools three opinions: the object's name, the attribute graph and the decision tree."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        vocabulary = self._vocabulary = knowledge.vocabulary
        entries = vocabulary.objects.values()
        self._names = tuple(vocabulary.objects)
        self._graph = AttributeGraph(vocabulary)
        self._find_uses = UseFinder(vocabulary)
        self._main_affordances = np.array(
            [[entry.affordances[:1] == (a,) for a in vocabulary.affordances] for entry in entries],
            np.float32,
        )
        self._has_affordance = self._main_affordances.sum(1)
        self._traits = np.array([[t in entry.traits for t in TRAITS] for entry in entries])
        self._open = self._traits[:, TRAITS.index("open")] * self._has_affordance

    def __call__(
        self, attributes: Sequence[Attributes], room: Array | None, config: Config
    ) -> tuple[Identity, ...]:
        if not attributes:
            return ()
        rooms = self.room_evidence(room)
        opinions = self.opinions(attributes, np.tile(rooms, (len(attributes), 1)))
        pooled = softmax(opinions @ self._knowledge.tensors["pooling"])
        return tuple(
            self._identify(own, rooms, scores, config.affordance_threshold)
            for own, scores in zip(attributes, pooled, strict=True)
        )

    def room_evidence(self, room: Array | None) -> Array:
        """The room head's posterior, with `no room shows` spread over all rooms."""
        count = len(self._vocabulary.rooms)
        return np.full(count, 1 / count) if room is None else room[1:] + room[0] / count

    def opinions(self, attributes: Sequence[Attributes], rooms: Array) -> Array:
        """(objects, affordances, 3) log probabilities by name, by graph and by tree."""
        name, *three = (
            np.array([getattr(own, key) for own in attributes]) for key in ("name", *ATTRIBUTES)
        )
        by_graph = self._graph.scores(three[0], three[1], three[2], rooms)
        by_tree = tree_scores(self._knowledge.tensors, np.hstack([*three, rooms]))
        return np.log(np.stack([name @ self._main_affordances, by_graph, by_tree], axis=-1) + FLOOR)

    def _identify(self, own: Attributes, rooms: Array, scores: Array, threshold: float) -> Identity:
        # Hands and furniture have no affordance, so their probability lowers every score.
        scores = scores * min(1.0, float(own.name @ self._has_affordance))
        traits = (own.name @ self._traits).clip(0, 1)
        use, name, remark = self._decide(own.name, scores, threshold)
        uses, nearest = self._vocabulary.affordances, int(scores.argmax()) if use is None else use
        named = Scored(self._names[name], float(own.name[name]))
        seen = [
            Scored(values[int(getattr(own, key).argmax())], float(getattr(own, key).max()))
            for key, values in ATTRIBUTES.items()
        ]
        likely_traits = tuple(map(Scored, TRAITS, traits.tolist()))
        # Hands, furniture and background keep their names, by which they are left out.
        if named.score < threshold and self._has_affordance[name]:
            named, steps = (
                Scored(UNKNOWN, named.score),
                self._unknown_steps(own, seen, likely_traits),
            )
        else:
            path = self._graph.heaviest_path(nearest, own.shape, own.texture, own.category, rooms)
            steps = [_step(*node) for node in path if node[1] >= WORTH_NAMING]
            steps.insert(0, _step(named.label, named.score))
        affordance = Affordance(
            UNKNOWN if use is None else uses[use],
            float(scores[nearest]),
            explanation=remark + " > ".join([*steps, _step(uses[nearest], scores[nearest])]),
            scores=tuple(sorted(map(Scored, uses, scores.tolist()), key=lambda one: -one.score)),
        )
        affordance = replace(affordance, uses=self._find_uses(own.name, affordance, threshold))
        shape, texture, category = seen
        return Identity(named, affordance, shape, texture, category, likely_traits)

    def _unknown_steps(
        self, own: Attributes, seen: Sequence[Scored], traits: Sequence[Scored]
    ) -> list[str]:
        """The explanation's steps for an object that no name is likely enough for."""
        telling = [trait for trait in traits if not trait.label.startswith("has_")]
        return [
            f"unknown object (perhaps {likeliest(self._names, own.name)})",
            *(_step(n.label, n.score) for n in (*seen, *telling) if n.score >= WORTH_NAMING),
        ]

    def _decide(self, names: Array, scores: Array, threshold: float) -> tuple[int | None, int, str]:
        """The affordance if there is one, the likeliest name that has it, and a remark."""
        best, open_names = int(scores.argmax()), names * self._open
        sure = scores[best] >= threshold
        # Missing an open container spills it, which costs more than the opposite mistake.
        if open_names.sum() >= POSSIBLE_TRAIT:
            name = int(open_names.argmax())
            use = int(self._main_affordances[name].argmax())
            if use != best or not sure:
                return use, name, "may be an open container: "
        if sure:
            return best, int((names * self._main_affordances[:, best]).argmax()), ""
        return None, int(names.argmax()), f"no affordance reaches {threshold:g}; nearest: "


def _step(label: str, score: float) -> str:
    return f"{spoken(label)} {score:.2f}"
