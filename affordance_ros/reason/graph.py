"""The weighted attribute graph of Ardon et al.: shape, texture, category, room, affordance."""

from itertools import pairwise

import numpy as np

from affordance_ros.knowledge.vocabulary import ATTRIBUTES, Vocabulary, numbered
from affordance_ros.types.basic import Array

# Things turn up in any room. This share of the weight goes to all rooms alike, so none is a veto.
ANYWHERE = 0.6
UNSEEN_EDGE_COUNT = 0.1


class AttributeGraph:
    """An edge's weight is how often the vocabulary's objects of one affordance take it.

    A path weighs the product of its edges and of its nodes' posteriors.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.layers = (*ATTRIBUTES.values(), tuple(vocabulary.rooms))
        affordances = numbered(vocabulary.affordances)
        sizes = [1, *map(len, self.layers)]
        edges = [np.full((len(affordances), *pair), UNSEEN_EDGE_COUNT) for pair in pairwise(sizes)]
        for entry in vocabulary.objects.values():
            if not entry.affordances:
                continue
            use = affordances[entry.affordances[0]]
            nodes = [0, *(values.index(getattr(entry, key)) for key, values in ATTRIBUTES.items())]
            for layer, (source, target) in enumerate(pairwise(nodes)):
                edges[layer][use, source, target] += 1
            for room in entry.rooms:
                edges[-1][use, nodes[-1], self.layers[-1].index(room)] += 1 / len(entry.rooms)
        edges = [counts / counts.sum(-1, keepdims=True) for counts in edges]
        edges[-1] = (1 - ANYWHERE) * edges[-1] + ANYWHERE / sizes[-1]
        self._paths = np.einsum("aos,ast,atc,acr->astcr", *edges)

    def scores(self, shape: Array, texture: Array, category: Array, room: Array) -> Array:
        """(objects, affordances): the shares of all paths' weight. Inputs are (objects, nodes)."""
        weights = np.array(
            [self._weigh(*row) for row in zip(shape, texture, category, room, strict=True)]
        )
        totals = weights.sum((2, 3, 4, 5))
        return totals / totals.sum(1, keepdims=True)

    def heaviest_path(self, affordance: int, *posteriors: Array) -> list[tuple[str, float]]:
        """For one object, the node in each layer with its posterior."""
        weights = self._weigh(*posteriors)[affordance]
        nodes = np.unravel_index(weights.argmax(), weights.shape)
        return [
            (layer[node], float(posterior[node]))
            for layer, node, posterior in zip(self.layers, nodes, posteriors, strict=True)
        ]

    def _weigh(self, *posteriors: Array) -> Array:
        return self._paths * np.einsum("s,t,c,r->stcr", *posteriors)
