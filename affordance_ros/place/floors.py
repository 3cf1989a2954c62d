"""What a request offers to stand on, as a map of heights."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector, heading_axes, height_above, level_axes
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.geometry.voxels import seen_free
from affordance_ros.grasp.view import IMAGE_UP
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.cloud import Points
from affordance_ros.reach.order import surrounds
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.place import PlaceRequest
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Plane

CELL_M = 0.01
MAX_SIDE_M = 2.0
BESIDE_M = 0.1
"""The widest gap to an object that still counts as beside it."""
SLACK_M = 0.02
"""A region's underside may be this far above the floor."""
SPECK_M = 0.012
LEAST_POINTS = 12
PERSON_GAP_M = 0.15
SEEN_FREE_AT_M = 0.025
HOLES = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Floor:
    plane: Plane
    axes: Array
    """3x3: its rows are two level directions and up."""
    outline: Array
    """(n, 3) points whose convex hull holds it."""
    container: OrientedBox | None = None
    neighbour: OrientedBox | None = None
    owner: int = 0
    """The id of the object whose floor it is, such as a tray."""


class FloorMap:
    """Cells by their place along the floor's two axes. What is higher than the ceiling is left to
    the test of the way in."""

    def __init__(
        self,
        floor: Floor,
        known: Points,
        result: Result,
        region: OrientedBox | None,
        ceiling_m: float,
    ) -> None:
        self.floor, flat = floor, floor.outline @ floor.axes[:2].T
        nearest = np.zeros(2).clip(flat.min(0), flat.max(0))
        low, high = np.clip([flat.min(0), flat.max(0)], nearest - MAX_SIDE_M, nearest + MAX_SIDE_M)
        self._corner_m = low - 2 * CELL_M
        self.shape = tuple(np.ceil((high - low) / CELL_M).astype(int) + 4)
        self.cells = np.moveaxis(np.indices(self.shape), 0, -1)
        self.centres = (self._corner_m + (self.cells + 0.5) * CELL_M) @ floor.axes[:2]
        self.centres -= floor.plane.offset_m * floor.axes[2]
        self.allowed = self._under(floor.outline)
        if region:
            corners = hulls.box_corners(region)
            ends_m = height_above(floor.plane, corners)
            self.allowed &= self._under(corners) & (ends_m.min() - SLACK_M < 0 < ends_m.max())
        cells = np.floor((known.points @ floor.axes[:2].T - self._corner_m) / CELL_M).astype(int)
        heights_m = height_above(floor.plane, known.points).astype(np.float32)
        counts = ((cells >= 0) & (cells < self.shape)).all(1) & (heights_m > -SLACK_M)
        counts &= heights_m < ceiling_m
        self.heights_m = np.full(self.shape, -SLACK_M, np.float32)
        """The highest thing over each cell."""
        np.maximum.at(self.heights_m, (*cells[counts].T,), heights_m[counts])
        counts[known.measured :] = False
        self.seen = np.zeros(self.shape, bool)
        self.seen[(*cells[counts].T,)] = True
        self.taken = np.zeros(self.shape, bool)
        """An object is there, however flat."""
        others = counts & (known.owners > 0) & (known.owners != floor.owner)
        self.taken[(*cells[others].T,)] = True
        self._fill_holes()
        self._add_remembered(result)
        people = (known.kinds == cloud.PERSON) & (np.abs(heights_m) < ceiling_m + PERSON_GAP_M)
        self.near_person = self._near(cells[people], math.ceil(PERSON_GAP_M / CELL_M))

    def _fill_holes(self) -> None:
        """And smooth the specks that noise leaves on a floor."""
        holes = cv2.morphologyEx(self.seen.view(np.uint8), cv2.MORPH_CLOSE, HOLES) > self.seen
        self.heights_m[holes] = cv2.dilate(self.heights_m, HOLES)[holes]
        self.seen |= holes
        low = (np.abs(self.heights_m) < SPECK_M) & (cv2.erode(self.seen.view(np.uint8), HOLES) > 0)
        self.heights_m[low] = cv2.medianBlur(self.heights_m.clip(None, SPECK_M), 3)[low]

    def _add_remembered(self, result: Result) -> None:
        """Out of sight, a known surface is bare where the camera has lately seen it so."""
        for surface in result.surfaces:
            if (
                result.space
                and abs(height_above(self.floor.plane, surface.outline).mean()) < CELL_M
            ):
                bare = self.allowed & ~self.seen & self._under(surface.outline)
                over = self.centres[bare] + SEEN_FREE_AT_M * self.floor.axes[2]
                bare[bare] = seen_free(result.space, over)
                self.heights_m[bare], self.seen[bare] = self.heights_m[bare].clip(0), True

    def _near(self, cells: Array, within: int) -> Array:
        if not len(cells):
            return np.zeros(self.shape, bool)
        clear, at = np.ones(np.add(self.shape, 2 * within), np.uint8), cells + within
        clear[(*at[((at >= 0) & (at < clear.shape)).all(1)].T,)] = 0
        return cv2.distanceTransform(clear, cv2.DIST_L2, 5)[within:-within, within:-within] < within

    def _under(self, outline: Array) -> Array:
        """The cells under the convex hull of these points."""
        level = self.floor.axes[:2].T
        corners = cv2.convexHull((outline @ level).astype(np.float32)).reshape(-1, 2)
        inward = (np.roll(corners, -1, 0) - corners)[:, ::-1] * (-1, 1)
        return (self.centres @ (level @ inward.T) >= (corners * inward).sum(1) - 1e-7).all(-1)


def floors_for(request: PlaceRequest, result: Result, known: Points) -> list[Floor]:
    if request.inside_id:
        box = _box_of(result, request.inside_id, "inside_id")
        return [replace(own, owner=request.inside_id) for own in _found_in(box, result, known, box)]
    if request.beside_id:
        box = _box_of(result, request.beside_id, "beside_id")
        foot = box.center - matrix_from_xyzw(box.orientation_xyzw)[:, 2] * box.size_m[2] / 2
        more_m = 2 * (BESIDE_M + max(request.load.box.size_m[:2]))
        around = replace(box, size_m=as_vector(np.add(box.size_m, (more_m, more_m, 0))))
        planes = [own.plane for own in result.surfaces]
        planes += [own.plane for own in result.segmentation.supports]
        plane = min(planes, key=lambda own: abs(height_above(own, foot)), default=None)
        return (
            [Floor(plane, _axes(plane, box), hulls.box_corners(around), None, box)] if plane else []
        )
    if request.region and not request.surface_id:
        return _found_in(request.region, result, known)
    surfaces = [own for own in result.surfaces if request.surface_id in (0, own.id)]
    if request.surface_id and not surfaces:
        ids = [surface.id for surface in result.surfaces]
        raise AffordanceError(f"surface_id is {request.surface_id}; use one of {ids}")
    return [Floor(own.plane, level_axes(own.plane.normal), own.outline) for own in surfaces]


def is_hollow(floor: Floor, known: Points, depth_m: float) -> bool:
    """Whether the container is seen to rise this far on all sides of its floor."""
    assert floor.container
    own = (known.kinds == cloud.OBSTACLE) & np.isin(known.owners, (cloud.NOBODY, floor.owner))
    own &= hulls.depth_in(hulls.box_hull(floor.container), known.points) > -CELL_M
    points = known.points[own]
    level, heights_m = points @ floor.axes[:2].T, height_above(floor.plane, points)
    middle = floor.axes[:2] @ floor.container.center
    walls = level[heights_m > depth_m]
    if not surrounds(walls, middle):
        return False
    # A dome or an upturned bowl is highest in its middle.
    radii_m = np.linalg.norm(level - middle, axis=1)
    inner = radii_m < np.median(radii_m[heights_m > depth_m])
    return bool((inner & (np.abs(heights_m) < SPECK_M / 2)).any())


def _box_of(result: Result, object_id: int, field: str) -> OrientedBox:
    boxes = {item.id: item.grasps.bounds for item in result.objects}
    boxes |= {item.id: item.bounds for item in result.remembered}
    if (box := boxes.get(object_id)) is None:
        known = [own for own, box in boxes.items() if box]
        raise AffordanceError(f"{field} is {object_id}; use an object that has depth: {known}")
    return box


def _axes(plane: Plane, box: OrientedBox) -> Array:
    return heading_axes(np.array(plane.normal), matrix_from_xyzw(box.orientation_xyzw)[:, 0])


def _found_in(
    box: OrientedBox, result: Result, known: Points, container: OrientedBox | None = None
) -> list[Floor]:
    """The lowest level that much of a box shows, since a tray's floor may be no known surface."""
    up, hull = np.array(result.up or IMAGE_UP), hulls.box_hull(box)
    depths_m = (hulls.depth_in(hull, known.points + by * up) for by in (0, SLACK_M))
    within = (known.kinds == cloud.OBSTACLE) & (np.maximum(*depths_m) > 0)
    if container:  # The table shows at the corners of its box.
        local = (known.points - box.center) @ matrix_from_xyzw(box.orientation_xyzw) / box.size_m
        within &= np.hypot(*local[:, :2].T) < 0.35
    if len(points := known.points[within]) < LEAST_POINTS:
        return []
    heights_m = points @ up
    lowest = np.abs(heights_m - np.percentile(heights_m, 15, method="lower")) < SPECK_M / 2
    plane = Plane(as_vector(up), -float(np.median(heights_m[lowest])))
    for support in result.segmentation.supports:  # It is more exact than TF's idea of level.
        if np.mean(np.abs(height_above(support.plane, points)) < 0.004) > 0.4 and not container:
            plane = support.plane
    owner = np.bincount(known.owners[within][height_above(plane, points) < CELL_M / 2]).argmax()
    return [Floor(plane, _axes(plane, box), hulls.box_corners(box), container, None, int(owner))]
