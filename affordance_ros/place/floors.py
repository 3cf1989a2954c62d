"""The level places that a request names: a surface, or the floor of a region or a container."""

from dataclasses import dataclass, replace

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import as_vector, heading_axes, height_above, level_axes
from affordance_ros.geometry.rigid import matrix_from_xyzw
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
BESIDE_M = 0.1
"""The widest gap to an object that still counts as beside it."""
SLACK_M = 0.02
"""A region's underside may be this far above the floor."""
SPECK_M = 0.012
LEAST_POINTS = 12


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

    def distance_m(self, point: Array) -> float:
        """To the rectangle round its outline."""
        outline, own = self.outline @ self.axes.T, self.axes @ point
        return float(np.linalg.norm(own - own.clip(outline.min(0), outline.max(0))))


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
