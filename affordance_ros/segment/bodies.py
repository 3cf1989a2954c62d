"""The body mask on the grid, and what it means for each region."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.people.contact import CLEAR, TOUCHED, find_contacts
from affordance_ros.people.outline import sharp_mask, without_pictures
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import LEVEL_COSINE, MAX_OBJECT_M
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies

FRINGE = np.ones((7, 7), np.uint8)
FRINGE_SHARE = 0.7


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
    changed = nothing if bodies.changed is None else grid.cells_of(bodies.changed)
    return BodyCells(people, robots & ~own_robot, changed & ~own_robot, people | robots | own_robot)


def find_region_contacts(cells: BodyCells, layout: Layout, regions: Regions) -> Contacts:
    grid, count = layout.grid, len(regions.count)
    if not (cells.either.any() or cells.changed.any()):
        return Contacts(*np.zeros((4, count), bool))
    owner = np.full(grid.depth_m.shape, -1, np.int32)
    owner.ravel()[layout.foreground.places] = regions.of_cell

    def contacts(body: Array) -> Array:
        return find_contacts(
            body, grid.depth_m, owner, layout.foreground.depth_m, count, grid.focal
        )

    # A reflection that runs on from its owner lies in the table, and touches nothing.
    relief, level = layout.relief, np.append(layout.slopes > LEVEL_COSINE, False)
    in_table = level[relief.surface] & (np.abs(relief.height_m) < relief.margin_m)
    of_people = contacts(cells.people & ~(in_table & (grid.depth_m > 0)))
    touched = of_people == TOUCHED
    # What looks like a robot may be a glove.
    near = (of_people != CLEAR) | (contacts(cells.robots) == TOUCHED)
    rim = owner[cv2.dilate(cells.either.view(np.uint8), FRINGE).view(bool)]
    fringe = np.bincount(rim[rim >= 0], minlength=count) > FRINGE_SHARE * regions.count
    # A held thing moves what touches it, and may be the rest of the same thing.
    movable = touched & ~regions.blemish & (regions.size_m[:, 0] < MAX_OBJECT_M)
    near |= regions.touch(movable)
    return Contacts(touched, near, contacts(cells.changed) != CLEAR, fringe)
