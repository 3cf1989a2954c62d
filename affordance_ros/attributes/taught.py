"""Keeping a name that was taught by photographs to the things that look like them.

A linear head cannot: it has seen few things that are not the taught one, so its row wins far away.
"""

import numpy as np

from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.store import Knowledge, load_knowledge
from affordance_ros.knowledge.vocabulary import numbered
from affordance_ros.types.basic import Array

NEAREST_VIEWS, NEAREST_RIVALS = 3, 5
RIVAL_SHARE = 0.4
# At this likeness a taught name may draw level with the best other. Set on the `tune` scenes.
ALIKE = 0.28
LOGITS_PER_LIKENESS = 60.0
# From here on it gains, since the head takes a small or far view for the common kind.
VERY_ALIKE, GAIN_PER_LIKENESS = 0.33, 25.0


class TaughtNames:
    def __init__(self, knowledge: Knowledge) -> None:
        objects, tensors = knowledge.vocabulary.objects, knowledge.tensors
        taught = {name: row for name, row in numbered(objects).items() if objects[name].photos}
        self._rows = list(taught.values())
        if not taught:
            return
        memory, labels = tensors["memory.name_embeddings"], tensors["memory.name_labels"]
        self._are_rivals = ~np.isin(labels, self._rows)
        self._are_views = [labels == row for row in self._rows]
        self._mean = memory[self._are_rivals].mean(0)
        self._memory = unit(memory - self._mean)
        # Away from its photographs, a shipped name goes on meaning what it did.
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
        for row, views in zip(self._rows, self._are_views, strict=True):
            likeness = _mean_of_best(cosines[:, views], NEAREST_VIEWS) - usual
            most = best + LOGITS_PER_LIKENESS * (likeness - ALIKE)
            own = logits[:, row] + GAIN_PER_LIKENESS * (likeness - VERY_ALIKE).clip(0)
            limited[:, row] = np.maximum(untaught[:, row], np.minimum(own, most))
        return limited


def _mean_of_best(cosines: Array, count: int) -> Array:
    """0 if there are none, as for `photos` that were written into a folder by hand."""
    return np.sort(cosines, axis=1)[:, -count:].sum(1) / max(min(count, cosines.shape[1]), 1)
