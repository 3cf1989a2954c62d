"""Tables, boards and floors, as far as any view has shown them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.geometry.reframe import transform_plane
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.geometry.sampling import one_per_cell
from affordance_ros.types.basic import Array
from affordance_ros.types.result import Surface
from affordance_ros.types.scene import Plane, Support
from affordance_ros.world.small_frame import SEEN_THROUGH, SmallFrame, look_for

MAX_SURFACES = 32
KEPT_WITHIN_M = 3.0
CELL_M = 0.05
LEAST_POINTS = 8
SAME_COSINE, SAME_HEIGHT_M, JOINED_M = 0.98, 0.02, 0.1


@dataclass(frozen=True, eq=False)
class _Known:
    surface: Surface
    points: Array


class Surfaces:
    """All in the map's frame."""

    def __init__(self) -> None:
        self._known: list[_Known] = []
        self._ids = count(1)

    @property
    def all(self) -> list[Surface]:
        return sorted((known.surface for known in self._known), key=lambda surface: surface.id)

    def clear(self) -> None:
        self._known = []

    def fuse(self, image: SmallFrame, map_from_camera: Array, supports: Sequence[Support]) -> None:
        known, camera_from_map = [], invert(map_from_camera)
        for old in self._known:
            stays = look_for(image, camera_from_map, old.points)[0] != SEEN_THROUGH
            stays &= np.linalg.norm(old.points - map_from_camera[:3, 3], axis=1) < KEPT_WITHIN_M
            if stays.all():
                known.append(old)
            elif stays.sum() >= LEAST_POINTS:
                known.append(_outlined(old.surface.id, old.surface.plane, old.points[stays]))
        for support in supports:
            if len(support.points) < LEAST_POINTS:
                continue
            plane = transform_plane(support.plane, map_from_camera)
            new = _outlined(0, plane, transform_points(map_from_camera, support.points))
            same = [old for old in known if _are_one(old.surface, new.surface)]
            own_id = min((old.surface.id for old in same), default=0) or next(self._ids)
            points = np.concatenate([part.points for part in (new, *same)])
            known = [old for old in known if old not in same] + [_outlined(own_id, plane, points)]
        self._known = known[-MAX_SURFACES:]


def _outlined(own_id: int, plane: Plane, points: Array) -> _Known:
    corners = cv2.convexHull(_flat(plane, points), returnPoints=False).ravel()
    outline = points[corners] - np.outer(height_above(plane, points[corners]), plane.normal)
    kept = np.union1d(corners, one_per_cell(points, CELL_M))
    return _Known(Surface(own_id, plane, outline), points[kept])


def _are_one(old: Surface, new: Surface) -> bool:
    if np.dot(old.plane.normal, new.plane.normal) < SAME_COSINE:
        return False
    if abs(height_above(old.plane, new.outline).mean()) > SAME_HEIGHT_M:
        return False
    one, other = _flat(old.plane, old.outline), _flat(old.plane, new.outline)
    return cv2.intersectConvexConvex(one, other)[0] > 0 or any(
        cv2.pointPolygonTest(one, corner, True) > -JOINED_M for corner in other.tolist()
    )


def _flat(plane: Plane, points: Array) -> Array:
    return (points @ level_axes(plane.normal)[:2].T).astype(np.float32)
