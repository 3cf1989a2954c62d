"""Where each merged region is: on what it stands, what it touches, and what shape it has."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.segment import graph as g
from affordance_ros.segment.cells import AT_RANGE, BLENDS, RIM, RISE
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.standing import find_supports
from affordance_ros.types.basic import Array

MIN_CONTACT_LINKS = 3
STEP_M = 0.08


@dataclass(frozen=True, eq=False)
class Regions:
    """Arrays have a row for each region, unless they say otherwise."""

    graph: Graph
    owner: Array
    """Its outline, or 0."""
    of_cell: Array
    """Each cell's region, or -1."""
    box: Array
    """In pixels."""
    count: Array
    area_m2: Array
    depth_m: Array
    size_m: Array
    """Length, width and thickness along the principal axes, were it filled evenly."""
    at_edge: Array
    """Whether the edge of the view cuts it."""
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


def owners(of_part: Array, region: Array, count: int) -> Array:
    """Each region's outline, from those of its parts."""
    owner = np.zeros(count, np.int32)
    owner[region[of_part > 0]] = of_part[of_part > 0]
    return owner


def survey_regions(layout: Layout, graph: Graph, of_patch: Array, blemish_logit: Array) -> Regions:
    cells, sums, box = layout.cells, graph.sums, graph.boxes
    of_cell, count = np.append(of_patch, -1).take(layout.patch), sums[:, g.COUNT]
    products = sums[:, g.ROUND + np.array([[2, 4, 7], [4, 5, 8], [7, 8, 9]])] / count[:, None, None]
    centre = sums[:, g.ROUND + np.array([1, 3, 6])] / count[:, None]
    variance = np.linalg.eigvalsh(products - centre[:, :, None] * centre[:, None])
    size_m = np.sqrt(12 * variance[:, ::-1].clip(0))
    touching = graph.borders[:, g.TOUCHING] >= MIN_CONTACT_LINKS
    contacts = graph.pairs[touching]
    return Regions(
        graph=graph,
        owner=owners(layout.owner, of_patch, len(count)),
        of_cell=of_cell,
        box=box,
        count=count,
        area_m2=sums[:, g.AREA],
        depth_m=centre @ cells.level_from_camera[:, 2],
        size_m=size_m,
        at_edge=np.isfinite(graph.extremes[:, g.EDGE_BOTTOM]),
        blemish=_is_blemish(graph, blemish_logit),
        at_range=graph.share(AT_RANGE) * count >= 3,
        contacts=contacts,
        neighbours=graph.pairs[touching | _meet(graph, STEP_M)],
        **find_supports(layout, of_cell, graph, contacts),
    )


def _is_blemish(graph: Graph, logit: Array) -> Array:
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
    shadow = (rise < -0.2) & (graph.share(BLENDS) > 0.5)
    return fringe | shadow | (logit > 0)
