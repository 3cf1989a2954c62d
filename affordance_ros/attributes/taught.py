"""Keeping a name that was taught by photographs to the things that look like them.

A linear head cannot do that. It has seen few counter-examples, so a taught name would also win on
things that are quite unlike its photographs.
"""

import numpy as np

from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.store import Knowledge, load_knowledge
from affordance_ros.knowledge.vocabulary import numbered
from affordance_ros.types.basic import Array

NEAREST_VIEWS, NEAREST_RIVALS = 3, 5
# Likeness is the cosine to the nearest taught views, less this share of that to other things.
RIVAL_SHARE = 0.4
# Below this likeness a taught name cannot win. Set on the `tune` scenes.
ALIKE = 0.33
# Above it the name gains logits, since the head often prefers `can` for a far view of a taught can.
LOGITS_PER_LIKENESS = 60.0
FAR_FROM_ALIKE = 0.1


class TaughtNames:
    def __init__(self, knowledge: Knowledge) -> None:
        objects, tensors = knowledge.vocabulary.objects, knowledge.tensors
        taught = {name: row for name, row in numbered(objects).items() if objects[name].photos}
        self._rows = list(taught.values())
        if not taught:
            return
        memory, labels = tensors["memory.name_embeddings"], tensors["memory.name_labels"]
        self._are_rivals = ~np.isin(labels, self._rows)
        self._labels, self._views = labels, [np.flatnonzero(labels == row) for row in self._rows]
        self._mean = memory[self._are_rivals].mean(0)
        self._memory = unit(memory - self._mean)
        # A shipped name that was given photographs keeps its old logit on things unlike them.
        shipped = load_knowledge()
        rows = numbered(shipped.vocabulary.objects)
        self._undo = {
            row: shipped.tensors["head.name"][rows[name]] - tensors["head.name"][row]
            for name, row in taught.items()
            if name in rows
        }

    def __call__(self, embeddings: Array, logits: Array) -> Array:
        """The name logits, with each taught one limited by its likeness."""
        if not (self._rows and len(logits)):
            return logits
        cosines = unit(embeddings - self._mean) @ self._memory.T
        usual = RIVAL_SHARE * _mean_of_best(cosines[:, self._are_rivals], NEAREST_RIVALS)
        untaught = logits.copy()
        untaught[:, self._rows] = -np.inf
        for row, change in self._undo.items():
            untaught[:, row] = logits[:, row] + embeddings @ change[:-1] + change[-1]
        limited, best = untaught.copy(), untaught.max(1)
        near = set(self._labels[(cosines - usual[:, None] > FAR_FROM_ALIKE).any(0)].tolist())
        for row, views in zip(self._rows, self._views, strict=True):
            if row not in near:  # saves time where hundreds of names were taught
                continue
            likeness = _mean_of_best(cosines[:, views], NEAREST_VIEWS) - usual
            gain = LOGITS_PER_LIKENESS * (likeness - ALIKE)
            own = np.minimum(logits[:, row] + gain.clip(0), best + gain)
            limited[:, row] = np.maximum(untaught[:, row], own)
        return limited


def _mean_of_best(cosines: Array, count: int) -> Array:
    return np.sort(cosines, axis=1)[:, -count:].mean(1)
