"""The body mask on the grid, and what it means for each region."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.people.contact import CLEAR, TOUCHED, find_contacts
from affordance_ros.people.outline import sharp_mask, without_pictures
from affordance_ros.segment.cells import EDGE_CELLS
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.oversegmentation import Oversegmentation
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import LEVEL_COSINE, MAX_OBJECT_M
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies

FRINGE = np.ones((7, 7), np.uint8)
FRINGE_SHARE = 0.7
ARM_AREA_M2 = 0.04
REACH_M = 0.7
PIECE_M = 0.06
"""Outlines may cut a tool into pieces, which are at most this wide."""


@dataclass(frozen=True, eq=False)
class BodyCells:
    """bool maps of the grid's shape."""

    people: Array
    robots: Array
    """Those that the network sees outside the self-filter."""
    changed: Array
    taken: Array
    """People and all robots."""

    @property
    def either(self) -> Array:
        return self.people | self.robots


@dataclass(frozen=True, eq=False)
class Contacts:
    """bool, for each region."""

    touched: Array
    near: Array
    near_change: Array
    fringe: Array
    """It is a sliver of a body that the mask left out, or the sensor's halo round one."""


def body_cells(frame: Frame, bodies: Bodies | None, grid: Grid) -> BodyCells:
    nothing = np.zeros(grid.depth_m.shape, bool)
    own_robot = nothing if frame.robot is None else grid.cells_of(frame.robot)
    if bodies is None:
        return BodyCells(nothing, nothing, nothing, own_robot)
    people, robots = (
        without_pictures(sharp_mask(own, grid.depth_m), grid.depth_m)
        for own in (bodies.people, bodies.robots)
    )
    # A drill looks like a robot's wrist. A real robot shows in pieces, some of which are attached.
    robots = robots if robots.any() and _is_attached(robots, grid) else nothing
    changed = nothing if bodies.changed is None else grid.cells_of(bodies.changed)
    # The network's mask is coarser than the self-filter, and leaves a rim round it.
    foreign = cv2.dilate(own_robot.view(np.uint8), FRINGE) == 0
    return BodyCells(people, robots & foreign, changed & foreign, people | robots | own_robot)


def find_region_contacts(
    cells: BodyCells, scene: Oversegmentation, regions: Regions, outlined: Array
) -> Contacts:
    grid, count = scene.grid, len(regions.count)
    if not (cells.either.any() or cells.changed.any()):
        return Contacts(*np.zeros((4, count), bool))
    owner = np.full(grid.depth_m.shape, -1, np.int32)
    owner.ravel()[scene.foreground.places] = regions.of_cell

    def contacts(body: Array) -> Array:
        return find_contacts(body, grid.depth_m, owner, scene.foreground.depth_m, count, grid.focal)

    # A reflection that runs on from its owner lies in the table, and touches nothing.
    height_map, level = scene.height_map, np.append(scene.slopes > LEVEL_COSINE, False)
    in_table = level[height_map.surface] & (np.abs(height_map.height_m) < height_map.margin_m)
    of_people = contacts(cells.people & ~(in_table & (grid.depth_m > 0)))
    touched = (of_people == TOUCHED) & _is_attached(cells.people, grid)
    # What looks like a robot may be a glove or a sleeve.
    near = (of_people != CLEAR) | (contacts(cells.robots) != CLEAR)
    near |= regions.at_edge & _within_reach_of_border(cells.either, scene, regions)
    rim = owner[cv2.dilate(cells.either.view(np.uint8), FRINGE).view(bool)]
    fringe = np.bincount(rim[rim >= 0], minlength=count) > FRINGE_SHARE * regions.count
    # A held thing moves what touches it, and may be the rest of the same thing.
    movable = touched & ~regions.artefact & (regions.size_m[:, 0] < MAX_OBJECT_M)
    near |= regions.touch(movable)
    near |= regions.spread(movable, outlined & (regions.size_m[:, 1] < PIECE_M))
    return Contacts(touched, near, contacts(cells.changed) != CLEAR, fringe)


def _at_border(mask: Array) -> Array:
    outer = mask.copy()
    outer[EDGE_CELLS:-EDGE_CELLS, EDGE_CELLS:-EDGE_CELLS] = False
    return outer


def _is_attached(body: Array, grid: Grid) -> bool:
    """Whether it runs out of the view or is larger than a hand. A loose glove holds nothing."""
    area_m2 = (grid.depth_m[body] ** 2).sum() / grid.focal**2
    return bool(area_m2 > ARM_AREA_M2 or _at_border(body).any())


def _within_reach_of_border(bodies: Array, scene: Oversegmentation, regions: Regions) -> Array:
    """Where a body runs out of the view, its hand may be on what does so too."""
    grid = scene.grid
    rows, columns = np.nonzero(_at_border(bodies))
    rows, columns = (own[:: len(own) // 50 + 1, None] for own in (rows, columns))
    depth_m = np.where(
        grid.depth_m[rows, columns] > 0, grid.depth_m[rows, columns], regions.depth_m
    )
    x, y = (regions.box[:, :2] + regions.box[:, 2:]).T / (2 * grid.stride)
    aside_m = np.hypot(columns - x, rows - y) * np.minimum(depth_m, regions.depth_m) / grid.focal
    return (np.hypot(aside_m, depth_m - regions.depth_m) < REACH_M).any(axis=0)
