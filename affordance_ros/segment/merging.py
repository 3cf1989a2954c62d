"""Merge patches into objects, the surest pairs first, as a small network judges them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numba import njit
from safetensors.numpy import load_file

from affordance_ros.errors import AffordanceError
from affordance_ros.segment.features import FEATURES, border_features
from affordance_ros.segment.graph import COUNT, LINKS, Graph
from affordance_ros.types.basic import Array

WEIGHTS = Path(__file__).parents[1] / "data" / "heads" / "segment.safetensors"
# The least logit that merges in each round. Doubtful pairs wait until both sides have grown.
SCHEDULE = (3.0, 3.0, 3.0, 2.5, 2.5, 2.0, 2.0, 1.5, 1.5, 1.0, 1.0, 0.5, 0.5, *[0.0] * 8)
LAST_ROUNDS = (1.0, *[0.0] * 5)
SCRAP_CELLS = 60
SCRAP_LOGIT = 2.0

Judge = Callable[[Graph, Array], Array]
"""Gives each border's logit of lying within one object, from the graph and each patch's region."""


class MergeNetwork:
    """A perceptron on `border_features`. It is too small to gain from the runtime layer."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self._layers = [
            (np.ascontiguousarray(weights[f"{n}.weight"].T, np.float32), weights[f"{n}.bias"])
            for n in range(len(weights) // 2)
        ]

    @classmethod
    def load(cls, path: Path) -> "MergeNetwork":
        weights = load_file(path)
        if "0.weight" not in weights or weights["0.weight"].shape[1] != FEATURES:
            raise AffordanceError(f"{path} is for other features; run `affordance train segment`")
        return cls(weights)

    def __call__(self, graph: Graph) -> Array:
        return self.logits(border_features(graph))

    def logits(self, values: Array) -> Array:
        for weight, bias in self._layers[:-1]:
            values = values @ weight
            values += bias
            np.maximum(values, 0, out=values)
        weight, bias = self._layers[-1]
        return (values @ weight + bias)[:, 0]


def scrap_evidence(graph: Graph) -> Array:
    """A logit for each border: a leftover is more likely part of its neighbour than an object."""
    scrap = graph.sums[graph.pairs, COUNT].min(axis=1) < SCRAP_CELLS
    return SCRAP_LOGIT * (scrap & (graph.borders[:, LINKS] > 0))


def merge_patches(
    graph: Graph, judge: Judge, schedule: tuple[float, ...] = SCHEDULE
) -> tuple[Graph, Array]:
    """The graph of objects, and each patch's place in it."""
    region = np.arange(len(graph.sums))
    logits = judge(graph, region)
    for least in schedule:
        ready = np.flatnonzero(logits > least)
        if len(ready):
            order = ready[np.argsort(-logits[ready], kind="stable")]
            group = _pair_up(graph.pairs, order, graph.sums)
            graph, region = graph.merged(group), group[region]
            logits = judge(graph, region)
    return graph, region


@njit(cache=True, nogil=True)
def _pair_up(pairs: Array, order: Array, sums: Array) -> Array:
    """Merge along borders in order, but judge a region anew before it more than doubles."""
    host = np.arange(len(sums))
    gained = np.zeros(len(sums))
    for border in order:
        a, b = pairs[border, 0], pairs[border, 1]
        if sums[a, COUNT] < sums[b, COUNT]:
            a, b = b, a
        fresh = host[a] == a and host[b] == b and gained[b] == 0
        if fresh and gained[a] + sums[b, COUNT] <= sums[a, COUNT]:
            host[b] = a
            gained[a] += sums[b, COUNT]
    group, count = np.empty_like(host), 0
    for region in range(len(host)):
        group[region] = count
        count += host[region] == region
    for region in range(len(host)):
        group[region] = group[host[region]]
    return group
