"""Merge patches into objects, the surest pairs first, as a small network judges them."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.cells import BLENDS, FIRM
from affordance_ros.segment.features import border_features
from affordance_ros.segment.graph import (
    BOTTOM,
    BRIDGES,
    CLEARANCE,
    COUNT,
    GAP,
    LINKS,
    MARKED,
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
PARTED_LOGIT = 5.0
NEVER_LOGIT = 100.0
NECK_M = (0.027, 0.045)
"""The greatest height and length of a gap within a thin object."""

Judge = Callable[[Graph, Array], Array]
"""Gives each border's logit of lying within one object, from the graph and each patch's region."""


class Perceptron:
    """Networks of one shape, run together. Too small to gain from the runtime layer."""

    def __init__(self, weights: dict[str, Array], *names: str) -> None:
        self._layers = [
            (
                np.array([weights[f"{name}.{layer}.weight"].T for name in names], order="C"),
                np.array([weights[f"{name}.{layer}.bias"][None] for name in names]),
            )
            for layer in range(3)
        ]

    def __call__(self, values: Array) -> Array:
        """(networks, rows) logits."""
        for weight, bias in self._layers[:-1]:
            values = values @ weight
            _rectify(values, bias)
        weight, bias = self._layers[-1]
        return (values @ weight + bias)[..., 0]


@kernel
def _rectify(values: Array, bias: Array) -> None:
    for network in range(values.shape[0]):
        for row in range(values.shape[1]):
            for unit in range(values.shape[2]):
                biased = values[network, row, unit] + bias[network, 0, unit]
                values[network, row, unit] = max(biased, np.float32(0))


def judge_borders(graph: Graph, networks: Perceptron) -> Array:
    """Fill in the graph's missing logits, and return them all."""
    unjudged = np.flatnonzero(np.isnan(graph.logits))
    if len(unjudged):
        _decide(graph, unjudged, networks(border_features(graph, unjudged)))
    return graph.logits


@kernel
def _decide(graph: Graph, chosen: Array, opinions: Array) -> None:
    """One network learnt that objects differ in colour, and one that they need not."""
    sums, ends, pairs, borders, logits = graph
    for row, e in enumerate(chosen):
        a, b, links, touching = pairs[e, 0], pairs[e, 1], borders[e, LINKS], borders[e, TOUCHING]
        logit = (opinions[0, row] + opinions[1, row]) / 2
        # For two that reach down to a support with a gap between, the second has the last word.
        if touching < 0.5 * links and min(ends[a, CLEARANCE], ends[b, CLEARANCE]) > -0.025:
            logit = min(logit, opinions[1, row])
        span_m = 0.0
        for k in range(4):
            span_m = max(span_m, max(ends[a, k], ends[b, k]) + max(ends[a, k + 4], ends[b, k + 4]))
        too_wide = touching == 0 and span_m > MAX_OBJECT_M
        # Bare table shows nearly all along, between two that stand tall.
        parted = links > max(4, borders[e, BRIDGES]) and borders[e, OVER_SURFACE] > 0.9 * links
        parted &= min(_top_m(ends, a), _top_m(ends, b)) > NECK_M[0]
        parted &= min(sums[a, COUNT], sums[b, COUNT]) > 0.7 * SCRAP_CELLS
        logits[e] = logit - NEVER_LOGIT * too_wide - PARTED_LOGIT * parted


@kernel
def _top_m(ends: Array, region: int) -> float:
    """Above its support."""
    return ends[region, TOP] + ends[region, BOTTOM] - ends[region, CLEARANCE]


@kernel
def scrap_evidence(graph: Graph, blemish: Array) -> Array:
    """A logit for each border: a small or faint leftover is likely a part of its neighbour, and
    what shows on both sides of something is more often one object than two alike."""
    sums, ends, pairs, borders, _ = graph
    evidence = np.zeros(len(pairs))
    for e in range(len(pairs)):
        a, b, links, gap = pairs[e, 0], pairs[e, 1], borders[e, LINKS], borders[e, GAP]
        blends_a = sums[a, MARKED + BLENDS] > 0.15 * sums[a, COUNT]
        blends_b = sums[b, MARKED + BLENDS] > 0.15 * sums[b, COUNT]
        if (blemish[a] and blends_a) or (blemish[b] and blends_b):
            continue
        # A thin neck, as on a toothbrush, may show in neither depth nor colour.
        low = max(_top_m(ends, a), _top_m(ends, b)) < NECK_M[0]
        neck = low and gap < math.sqrt(NECK_M[1]) * links
        if neck or (gap < math.sqrt(SCRAP_GAP_M) * links and links > borders[e, OVER_SURFACE]):
            scrap = b if sums[b, COUNT] < sums[a, COUNT] else a
            small = min(math.sqrt(SCRAP_CELLS / sums[scrap, COUNT]), 1.5)
            faint = max(1 - 1.5 * sums[scrap, MARKED + FIRM] / sums[scrap, COUNT], 0)
            evidence[e] = SCRAP_LOGIT * small + FAINT_LOGIT * faint
        elif links == 0 and borders[e, BRIDGES] > 10:
            evidence[e] = BRIDGE_LOGIT
    return evidence


def merge_patches(
    graph: Graph, judge: Judge, schedule: tuple[float, ...] = SCHEDULE
) -> tuple[Graph, Array]:
    """The graph of objects, and each patch's place in it."""
    region = np.arange(len(graph.sums))
    logits = judge(graph, region)
    for least in schedule:
        ready = (logits > least).nonzero()[0]
        if len(ready):
            order = ready[(-logits[ready]).argsort(kind="stable")]
            group = _pair_up(graph.pairs, order, graph.sums)
            graph, region = graph.merged(group), group[region]
            logits = judge(graph, region)
    return graph, region


@kernel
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
