"""Merge patches into objects, the surest pairs first, as two small networks score them."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.segment.features import border_features
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array

WEIGHTS = Path(__file__).parents[1] / "data" / "heads" / "segment.safetensors"
# The least logit that merges in each round. Doubtful pairs wait until both sides have grown.
SCHEDULE = (3.0, 3.0, 3.0, 2.5, 2.5, 2.0, 2.0, 1.5, 1.5, 1.0, 1.0, 0.5, 0.5, *[0.0] * 8)
LAST_ROUNDS = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)

SCRAP_CELLS = 60
SCRAP_LOGIT = 2.5
SCRAP_GAP_M = 0.1
NEVER_LOGIT = 100.0
NECK_M = (0.027, 0.045)
"""The greatest height and length of a gap within a thin object."""

BorderScorer = Callable[[Graph, Array], Array]
"""Gives each border's logit of lying within one object, from the graph and each patch's region."""


def score_borders(graph: Graph, distinct: Perceptron, alike: Perceptron) -> Array:
    """Fill in the graph's missing logits, and return them all. One network learnt from scenes of
    `distinct` objects, and the other also from scenes of objects that look `alike`."""
    new = np.flatnonzero(np.isnan(graph.logits))
    if len(new):
        features = border_features(graph, new)
        _combine(graph, new, distinct(features).ravel(), alike(features).ravel())
    return graph.logits


@kernel
def _combine(graph: Graph, chosen: Array, distinct: Array, alike: Array) -> None:
    _, ends, pairs, borders, logits = graph
    for row, index in enumerate(chosen):
        a, b, border = ends[pairs[index, 0]], ends[pairs[index, 1]], borders[index]
        logit, span_m = (distinct[row] + alike[row]) / 2, 0.0
        # Two things that each reach down to a support, with a gap between, may be twins.
        both_stand = min(a["minus_clearance"], b["minus_clearance"]) > -0.025
        if both_stand and border["touching"] < 0.5 * border["links"]:
            logit = min(logit, alike[row])
        for k in range(4):
            one_way = max(a["reach"][k], b["reach"][k])
            span_m = max(span_m, one_way + max(a["reach"][k + 4], b["reach"][k + 4]))
        logits[index] = logit - NEVER_LOGIT * (border["touching"] == 0 and span_m > MAX_OBJECT_M)


def scrap_evidence(graph: Graph) -> Array:
    """A logit for each border: a small leftover is likely to be a part of its neighbour."""
    ends, links, gap = graph.extremes, graph.borders["links"], graph.borders["gap"]
    height_m = ends["top"] + ends["minus_bottom"] - ends["minus_clearance"]
    # A thin neck, as on a toothbrush, may show in neither depth nor colour.
    neck = (height_m[graph.pairs].max(axis=1) < NECK_M[0]) & (gap < math.sqrt(NECK_M[1]) * links)
    near = (gap < math.sqrt(SCRAP_GAP_M) * links) & (links > graph.borders["over_surface"])
    smaller = graph.sums["count"][graph.pairs].min(axis=1)
    return SCRAP_LOGIT * np.minimum(np.sqrt(SCRAP_CELLS / smaller), 1.5) * (neck | near)


def merge_patches(
    graph: Graph, score: BorderScorer, schedule: tuple[float, ...] = SCHEDULE
) -> tuple[Graph, Array]:
    """The graph of objects, and each patch's place in it."""
    region = np.arange(len(graph.sums))
    logits = score(graph, region)
    for least in schedule:
        ready = (logits > least).nonzero()[0]
        if len(ready):
            order = ready[(-logits[ready]).argsort(kind="stable")]
            group = _pair_up(graph.pairs, order, graph.sums["count"].copy())
            graph, region = graph.merged(group), group[region]
            logits = score(graph, region)
    return graph, region


@kernel
def _pair_up(pairs: Array, order: Array, counts: Array) -> Array:
    """Merge along borders in order, but score a region anew before it more than doubles."""
    host = np.arange(len(counts))
    gained = np.zeros(len(counts))
    for border in order:
        a, b = pairs[border, 0], pairs[border, 1]
        if counts[a] < counts[b]:
            a, b = b, a
        fresh = host[a] == a and host[b] == b and gained[b] == 0
        if fresh and gained[a] + counts[b] <= counts[a]:
            host[b] = a
            gained[a] += counts[b]
    group, count = np.empty_like(host), 0
    for region in range(len(host)):
        group[region] = count
        count += host[region] == region
    for region in range(len(host)):
        group[region] = group[host[region]]
    return group
