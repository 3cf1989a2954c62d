"""Merge patches into objects, the surest pairs first, as a small network judges them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numba import njit

from affordance_ros.segment.cells import BLENDS, FIRM
from affordance_ros.segment.graph import (
    BOTTOM,
    BRIDGES,
    CLEARANCE,
    COUNT,
    GAP,
    LINKS,
    OVER_SURFACE,
    TOP,
    TOUCHING,
    Graph,
)
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

WEIGHTS = Path(__file__).parents[1] / "data" / "heads" / "segment.safetensors"
# The least logit that merges in each round. Doubtful pairs wait until both sides have grown.
SCHEDULE = (3.0, 3.0, 3.0, 2.5, 2.5, 2.0, 2.0, 1.5, 1.5, 1.0, 1.0, 0.5, 0.5, *[0.0] * 8)
LAST_ROUNDS = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)

SCRAP_CELLS = 60
SCRAP_LOGIT = 2.5
SCRAP_GAP_M = 0.1
FAINT_LOGIT = 4.0
BRIDGE_LOGIT = 0.5
NECK_M = (0.027, 0.045)
"""The greatest height and length of a gap within a thin object."""

Judge = Callable[[Graph, Array], Array]
"""Gives each border's logit of lying within one object, from the graph and each patch's region."""


class Perceptron:
    """Too small to gain from the runtime layer."""

    def __init__(self, weights: dict[str, Array], name: str) -> None:
        self._layers = [
            (weights[f"{name}.{n}.weight"].T.copy(), weights[f"{name}.{n}.bias"]) for n in range(3)
        ]

    def __call__(self, values: Array) -> Array:
        """A logit for each row."""
        for weight, bias in self._layers[:-1]:
            values = values @ weight
            values += bias
            np.maximum(values, 0, out=values)
        weight, bias = self._layers[-1]
        return (values @ weight + bias)[:, 0]


def parted_by_surface(graph: Graph) -> Array:
    """Which borders show bare table nearly all along, between two regions that stand tall."""
    ends, links = graph.extremes, graph.borders[:, LINKS]
    tall = ends[:, TOP] + ends[:, BOTTOM] - ends[:, CLEARANCE] > NECK_M[0]
    tall &= graph.sums[:, COUNT] > 0.7 * SCRAP_CELLS
    bare = (links > 4) & (graph.borders[:, OVER_SURFACE] > 0.9 * links)
    return bare & (graph.borders[:, BRIDGES] < links) & tall[graph.pairs].all(axis=1)


def stand_apart(graph: Graph) -> Array:
    """Which borders are mostly gaps, between regions that both reach down to a support."""
    standing = graph.extremes[:, CLEARANCE] > -0.025
    gapped = graph.borders[:, TOUCHING] < 0.5 * graph.borders[:, LINKS]
    return gapped & standing[graph.pairs].all(axis=1)


def too_far_apart(graph: Graph) -> Array:
    """Which borders, with no contact, would make something wider than any object."""
    reach = graph.extremes[graph.pairs, :8].max(axis=1)
    wide = (reach[:, :4] + reach[:, 4:]).max(axis=1) > MAX_OBJECT_M
    return wide & (graph.borders[:, TOUCHING] == 0)


def scrap_evidence(graph: Graph, blemish: Array) -> Array:
    """A logit for each border: a small or faint leftover is likely a part of its neighbour, and
    what shows on both sides of something is more often one object than two alike."""
    count = graph.sums[:, COUNT]
    smaller = graph.pairs[np.arange(len(graph.pairs)), np.argmin(count[graph.pairs], axis=1)]
    small = np.sqrt(SCRAP_CELLS / count).clip(max=1.5)
    faint = (1 - 1.5 * graph.share(FIRM)).clip(0)
    links, ends = graph.borders[:, LINKS], graph.extremes
    # A thin neck, as on a toothbrush, may show in neither depth nor colour.
    low = ends[:, TOP] + ends[:, BOTTOM] - ends[:, CLEARANCE] < NECK_M[0]
    neck = low[graph.pairs].all(axis=1) & (graph.borders[:, GAP] < np.sqrt(NECK_M[1]) * links)
    close = graph.borders[:, GAP] < np.sqrt(SCRAP_GAP_M) * links
    adjoins = neck | (close & (links > graph.borders[:, OVER_SURFACE]))
    evidence = (SCRAP_LOGIT * small + FAINT_LOGIT * faint)[smaller] * adjoins
    evidence += BRIDGE_LOGIT * ((links == 0) & (graph.borders[:, BRIDGES] > 10))
    doubtful = blemish & (graph.share(BLENDS) > 0.15)
    return np.where(doubtful[graph.pairs].any(axis=1), 0, evidence)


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
