"""Where each merged region is: on what it stands, what it touches, and what shape it has."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import AT_RANGE, BLENDS, PATTERNED, RIM, RISE
from affordance_ros.segment.foreground import PLAIN_SHARE
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.standing import find_supports
from affordance_ros.types.basic import Array

STARK_LOGIT = 6.0
MIN_CONTACT_LINKS = 3
STEP_M = 0.08


@dataclass(frozen=True, eq=False)
class Regions:
    """Arrays have a row for each region, unless they say otherwise."""

    graph: Graph
    of_patch: Array
    of_cell: Array
    """Each cell's region, or -1."""
    box: Array
    """In pixels."""
    count: Array
    area_m2: Array
    depth_m: Array
    size_m: Array
    """Length, width and thickness along the principal axes, were it filled evenly."""
    hollow: Array
    """Whether it is concave on the whole, as a bowl or a bin is."""
    curved: Array
    """Whether it bulges smoothly. Those in mid-view get the benefit of the doubt."""
    at_edge: Array
    """Whether the edge of the view cuts it."""
    descent_m: Array
    """How far it comes down after entering the view."""
    blemish: Array
    """Whether it is a swell in the depth, a fringe or a pattern, and not a thing."""
    at_range: Array
    """Whether the range limit cuts it."""
    support: Array
    """The index of the surface under it, or -1."""
    on_floor: Array
    under_table: Array
    """Whether it is on the floor and a higher surface hides some of it, as with a table's leg."""
    on_slope: Array
    footed: Array
    """Whether it is seen to meet its support."""
    lowest_m: Array
    in_the_air: Array
    """Whether air is seen beneath it, and it is part of no pile that stands."""
    contacts: Array
    """(n, 2) the pairs of regions that touch."""
    neighbours: Array
    """(n, 2) those, and the pairs with a small step between them, as at a cuff."""

    def touch(self, chosen: Array) -> Array:
        """Which regions touch a chosen one."""
        return _linked(self.contacts, chosen)

    def beside(self, chosen: Array) -> Array:
        return _linked(self.neighbours, chosen)

    def border(self, chosen: Array) -> Array:
        """Which regions meet a chosen one in the image."""
        return _linked(self.graph.pairs[_meet(self.graph, np.inf)], chosen)

    def spread(self, chosen: Array, through: Array) -> Array:
        """The chosen regions, and those joined to them by neighbours among `through`."""
        while (more := self.beside(chosen) & through & ~chosen).any():
            chosen = chosen | more
        return chosen


def _meet(graph: Graph, step_m: float) -> Array:
    links = graph.borders[:, g.LINKS]
    return (links > 5) & (graph.borders[:, g.GAP] / np.maximum(links, 1) < np.sqrt(step_m))


def _linked(pairs: Array, chosen: Array) -> Array:
    linked = np.zeros(len(chosen), bool)
    linked[pairs[:, ::-1][chosen[pairs]]] = True
    return linked


def survey_regions(layout: Layout, graph: Graph, of_patch: Array, blemish_logit: Array) -> Regions:
    cells, sums, box = layout.cells, graph.sums, graph.boxes
    of_cell, count = np.append(of_patch, -1).take(layout.patch), sums[:, g.COUNT]
    products = sums[:, g.ROUND + np.array([[2, 4, 7], [4, 5, 8], [7, 8, 9]])] / count[:, None, None]
    centre = sums[:, g.ROUND + np.array([1, 3, 6])] / count[:, None]
    variance = np.linalg.eigvalsh(products - centre[:, :, None] * centre[:, None])
    normal = sums[:, g.NORMAL : g.NORMAL + 3] / count[:, None]
    bulge = sums[:, g.BULGE] / count - (centre * normal).sum(axis=1)
    size_m = np.sqrt(12 * variance[:, ::-1].clip(0))
    edge_m = -graph.extremes[:, g.EDGE_BOTTOM]
    at_edge = np.isfinite(edge_m)
    curved = (np.linalg.norm(normal, axis=1) < 0.975) & (bulge > -0.001)
    for region in np.flatnonzero(curved & (count > 100) & at_edge):
        curved[region] = not _is_faceted(layout.graph.sums[of_patch == region])
    touching = graph.borders[:, g.TOUCHING] >= MIN_CONTACT_LINKS
    contacts = graph.pairs[touching]
    return Regions(
        graph=graph,
        of_patch=of_patch,
        of_cell=of_cell,
        box=box,
        count=count,
        area_m2=sums[:, g.AREA],
        depth_m=centre @ cells.level_from_camera[:, 2],
        size_m=size_m,
        hollow=bulge < 0,
        curved=curved,
        at_edge=at_edge,
        descent_m=np.where(np.isfinite(edge_m), edge_m + graph.extremes[:, g.BOTTOM], 0),
        blemish=_is_blemish(graph, blemish_logit, size_m),
        at_range=graph.share(AT_RANGE) * count >= 3,
        contacts=contacts,
        neighbours=graph.pairs[touching | _meet(graph, STEP_M)],
        **find_supports(layout, of_cell, graph, contacts),
    )


def _is_faceted(patches: Array) -> bool:
    """Whether two directions account for nearly all of these patches' normals, as on a box."""
    patches = patches[:: len(patches) // 100 + 1]
    normals = patches[:, g.NORMAL : g.NORMAL + 3]
    normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
    alike, left = normals @ normals.T > 0.98, patches[:, g.COUNT] / patches[:, g.COUNT].sum()
    for _ in range(2):
        left = left * ~alike[np.argmax(alike @ left)]
    return bool(left.sum() < 0.17)


def _is_blemish(graph: Graph, logit: Array, size_m: Array) -> Array:
    """The network's verdict, but for the clear cases."""
    count = graph.sums[:, g.COUNT]
    rise = graph.share(RISE)
    higher = rise[graph.pairs[:, ::-1]] > rise[graph.pairs]
    shared = np.bincount(
        graph.pairs.ravel(), (graph.borders[:, g.DIRECT, None] * higher).ravel(), len(count)
    )
    rim = graph.share(RIM) * count
    clings = (shared > 0.3 * rim) & (shared + rim > 0.25 * count)
    # Low, thin and wrapped round something else: a glow, or a colour that missed its depth.
    fringe = clings & (rise < np.log(3.5)) & (logit > -5)
    # Alone on a plain table and of quite another colour: a pen, however little it rises.
    stark = ~clings & (graph.share(BLENDS) < 0.4) & (graph.share(PATTERNED) ** 2 < PLAIN_SHARE)
    stark &= (size_m[:, 0] > 0.06) & (size_m[:, 0] < 0.3) & (graph.share(RIM) < 0.8)
    shadow = (rise < -0.2) & (graph.share(BLENDS) > 0.5)
    return fringe | shadow | (logit > stark * STARK_LOGIT * (1 - 1.5 * graph.share(BLENDS)))
