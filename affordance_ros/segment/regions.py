"""Where each merged region is: on what it stands, what it touches, and what shape it has."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.segment.footing import Footing, find_footing
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.oversegmentation import Oversegmentation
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
    """Of its cells."""
    depth_m: Array
    size_m: Array
    """Length, width and thickness along the principal axes, were it filled evenly."""
    at_edge: Array
    """Whether the edge of the view cuts it."""
    artefact: Array
    """Whether it is a bump in the depth, a halo round an edge or a pattern, and not a thing."""
    contacts: Array
    """(n, 2) the pairs of regions that touch."""
    neighbours: Array
    """(n, 2) those, and the pairs with a small step between them, as at a cuff."""
    footing: Footing

    def touch(self, chosen: Array) -> Array:
        """Which regions touch a chosen one."""
        return _linked(self.contacts, chosen)

    def spread(self, chosen: Array, through: Array) -> Array:
        """The chosen regions, and those joined to them by neighbours among `through`."""
        while (more := _linked(self.neighbours, chosen) & through & ~chosen).any():
            chosen = chosen | more
        return chosen


def _linked(pairs: Array, chosen: Array) -> Array:
    linked = np.zeros(len(chosen), bool)
    linked[pairs[:, ::-1][chosen[pairs]]] = True
    return linked


def owners(of_part: Array, region: Array, count: int) -> Array:
    """Each region's outline, from those of its parts."""
    owner = np.zeros(count, np.int32)
    owner[region[of_part > 0]] = of_part[of_part > 0]
    return owner


def measure_regions(
    scene: Oversegmentation, graph: Graph, of_patch: Array, artefact: Array
) -> Regions:
    of_cell, count = np.append(of_patch, -1).take(scene.patch), graph.sums["count"]
    means = graph.sums["moments"] / count[:, None, None]
    centre = means[:, 1:4, 0]
    variance = np.linalg.eigvalsh(means[:, 1:4, 1:4] - centre[:, :, None] * centre[:, None], "L")
    links, touching = graph.borders["links"], graph.borders["touching"] >= MIN_CONTACT_LINKS
    close = (links > 5) & (graph.borders["gap"] < np.sqrt(STEP_M) * links)
    return Regions(
        graph=graph,
        owner=owners(scene.owner, of_patch, len(count)),
        of_cell=of_cell,
        box=graph.boxes,
        count=count,
        depth_m=centre @ scene.cells.level_from_camera[:, 2],
        size_m=np.sqrt(12 * variance[:, ::-1].clip(0)),
        at_edge=np.isfinite(graph.extremes["minus_edge_bottom"]),
        artefact=artefact,
        contacts=graph.pairs[touching],
        neighbours=graph.pairs[touching | close],
        footing=find_footing(scene, of_cell, graph, graph.pairs[touching]),
    )
