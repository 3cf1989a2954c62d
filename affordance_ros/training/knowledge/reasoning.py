"""Training the decision tree and calibrating the pooled scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from sklearn.tree import DecisionTreeClassifier

from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, Vocabulary, numbered
from affordance_ros.types.basic import Array

ROWS_FOR_EACH_NAME = 6
PEAK = 0.8


def sample_rooms(
    vocabulary: Vocabulary, names: Sequence[int] | Array, kinds: Sequence[str], seed: int = 0
) -> Array:
    """A room posterior for each name, of a kind drawn from `right`, `wrong` and `none`."""
    random, entries = np.random.default_rng(seed), list(vocabulary.objects.values())
    rooms = np.full((len(names), len(vocabulary.rooms)), 1 / len(vocabulary.rooms))
    for row, name in enumerate(names):
        kind = kinds[int(random.integers(len(kinds)))]
        usual = np.array([room in entries[name].rooms for room in vocabulary.rooms])
        choices = np.flatnonzero(usual if kind == "right" else ~usual)
        if kind != "none" and len(choices):
            rooms[row] = np.eye(rooms.shape[1])[random.choice(choices)]
    return rooms


def main_affordances(vocabulary: Vocabulary) -> Array:
    """Each object's main affordance by index, or -1."""
    index = numbered(vocabulary.affordances)
    entries = vocabulary.objects.values()
    return np.array([index[e.affordances[0]] if e.affordances else -1 for e in entries])


def fit_tree(vocabulary: Vocabulary, posteriors: Array, names: Array) -> dict[str, Array]:
    """From held-out attribute posteriors, and from the vocabulary for the names that have none."""
    listed = np.hstack(
        [
            [
                [getattr(entry, key) == value for value in values]
                for entry in vocabulary.objects.values()
            ]
            for key, values in ATTRIBUTES.items()
        ]
    )
    extra = np.arange(len(listed)).repeat(ROWS_FOR_EACH_NAME)
    noise = np.random.default_rng(0).uniform(0, 1 - PEAK, (len(extra), listed.shape[1]))
    names = np.concatenate([names, extra])
    # Rooms are often wrong or unknown in training too, so the tree cannot learn to lean on them.
    rooms = sample_rooms(vocabulary, names, ("right", "right", "wrong", "none"))
    rows = np.hstack([np.vstack([posteriors, PEAK * listed[extra] + noise / 2]), rooms])
    uses = main_affordances(vocabulary)[names]
    rows, uses = rows[uses >= 0], uses[uses >= 0]
    model = DecisionTreeClassifier(max_depth=9, min_samples_leaf=ROWS_FOR_EACH_NAME, random_state=0)
    tree = model.fit(rows, uses).tree_
    counts = np.full((tree.node_count, len(vocabulary.affordances)), 0.5)
    counts[:, model.classes_] += tree.value[:, 0] * tree.n_node_samples[:, None]
    return {
        "tree.left": tree.children_left,
        "tree.right": tree.children_right,
        "tree.feature": tree.feature,
        "tree.threshold": tree.threshold,
        "tree.scores": counts / counts.sum(1, keepdims=True),
    }


def fit_pooling(opinions: Array, truth: Array) -> Array:
    """The opinions' weights that make held-out answers likeliest, which calibrates the scores."""

    def loss(weights: Array) -> float:
        return float(-np.log(softmax(opinions @ weights)[np.arange(len(truth)), truth]).mean())

    count = opinions.shape[-1]
    return minimize(loss, np.full(count, 1 / count), bounds=[(0.05, 2)] * count).x
