"""Whether grasps that were planned on one frame still hold on a later one."""

import math

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.ros.answer import Answer
from affordance_ros.types.basic import Array
from affordance_ros.types.result import ObjectResult

MOVED_M = 0.01
"""Up to a range of 1 m. Beyond, it grows with the square of the range, as depth noise does."""
TURNED_SHARE = 0.05
"""An object has turned if this share of its points is in a new place. A mug's handle is enough."""
NEAR_M = 0.25
SAMPLES = 200


def has_changed(object_id: int, before: Answer, after: Answer) -> bool:
    """The object has gone, moved, turned or been touched, or another has come to where it is."""
    if after is before:
        return False
    old, new = (
        next((item for item in side.result.objects if item.id == object_id), None)
        for side in (before, after)
    )
    if not (old and new) or _status(new) != _status(old):
        return True
    if old.position is None or new.position is None:
        return False
    poses = before.view.frame.fixed_from_camera, after.view.frame.fixed_from_camera
    still = poses[0] is None or poses[1] is None
    before_from_after = np.eye(4) if still else invert(poses[0]) @ poses[1]
    tolerance_m = MOVED_M * max(1.0, old.position[2] ** 2)
    moved_m = math.dist(transform_points(before_from_after, np.array(new.position)), old.position)
    if moved_m > tolerance_m or _turned(old, new, before_from_after, tolerance_m):
        return True
    now = transform_points(before_from_after, _places(after))
    near = now[np.linalg.norm(now - old.position, axis=1) < NEAR_M]
    return bool((_gaps_m(near, _places(before)) > 2 * tolerance_m).any())


def _places(answer: Answer) -> Array:
    """The segments' positions. A new thing is a segment before it is listed as an object."""
    segments = answer.result.segmentation.segments
    return np.reshape([own.position for own in segments if own.position], (-1, 3))


def _status(item: ObjectResult) -> tuple[object, ...]:
    use = item.identity.affordance
    placed = item.position is not None
    return item.state, item.identity.name.label, use.label, use.active, placed


def _turned(old: ObjectResult, new: ObjectResult, old_from_new: Array, tolerance_m: float) -> bool:
    """A turn about its own centre leaves the position as it was, but not the surface."""
    points = old.segment.points, transform_points(old_from_new, new.segment.points)
    if not (len(points[0]) and len(points[1])):
        return False
    gaps_m = (_gaps_m(one, other) for one, other in (points, points[::-1]))
    return any(np.mean(gap_m > 1.5 * tolerance_m) > TURNED_SHARE for gap_m in gaps_m)


def _gaps_m(points: Array, surface: Array) -> Array:
    """From some of the points to the nearest of the surface's."""
    return KDTree(surface).query(points[:: len(points) // SAMPLES + 1])[0]
