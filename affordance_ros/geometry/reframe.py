"""Expressing a result in another frame."""

import math
from dataclasses import replace

import cv2

from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import (
    invert,
    transform_points,
    xyzw_from_matrix,
)
from affordance_ros.types.basic import Array, QuaternionXyzw, Vector
from affordance_ros.types.grasp import GraspRequest, Grasps, OrientedBox
from affordance_ros.types.result import ObjectResult, RememberedObject, Result, Surface
from affordance_ros.types.scene import Plane, Segment
from affordance_ros.types.semantics import Parts


def transform_result(result: Result, target_from_camera: Array) -> Result:
    space = result.space
    return replace(
        result,
        objects=tuple(_object(item, target_from_camera) for item in result.objects),
        up=result.up and _direction(result.up, target_from_camera),
        remembered=tuple(_remembered(item, target_from_camera) for item in result.remembered),
        surfaces=tuple(transform_surface(item, target_from_camera) for item in result.surfaces),
        space=space
        and replace(space, map_from_camera=space.map_from_camera @ invert(target_from_camera)),
        request=result.request and _request(result.request, target_from_camera),
    )


def transform_grasps(grasps: Grasps, target_from_camera: Array) -> Grasps:
    rows, turn = target_from_camera.tolist(), xyzw_from_matrix(target_from_camera[:3, :3])
    items = tuple(
        replace(
            grasp,
            position=_point(grasp.position, rows),
            orientation_xyzw=_product(turn, grasp.orientation_xyzw),
            presented_xyzw=grasp.presented_xyzw and _product(turn, grasp.presented_xyzw),
        )
        for grasp in grasps.items
    )
    return replace(grasps, items=items, bounds=grasps.bounds and _box(grasps.bounds, rows, turn))


def transform_box(box: OrientedBox, pose: Array) -> OrientedBox:
    return _box(box, pose.tolist(), xyzw_from_matrix(pose[:3, :3]))


def transform_parts(parts: Parts, pose: Array) -> Parts:
    return replace(parts, points=transform_cloud(pose, parts.points))


def transform_surface(surface: Surface, pose: Array) -> Surface:
    return Surface(
        surface.id, transform_plane(surface.plane, pose), transform_points(pose, surface.outline)
    )


def _remembered(item: RememberedObject, pose: Array) -> RememberedObject:
    position, bounds = _point(item.position, pose.tolist()), transform_box(item.bounds, pose)
    return replace(item, position=position, bounds=bounds)


def _request(request: GraspRequest, pose: Array) -> GraspRequest:
    return replace(
        request,
        approach=request.approach and _direction(request.approach, pose),
        receiver=request.receiver and _point(request.receiver, pose.tolist()),
    )


def _object(item: ObjectResult, pose: Array) -> ObjectResult:
    return replace(
        item,
        position=item.position and _point(item.position, pose.tolist()),
        orientation=rotate_orientation(item.orientation, pose[:3, :3]),
        grasps=transform_grasps(item.grasps, pose),
        segment=transform_segment(item.segment, pose),
        shape=None if item.shape is None else transform_cloud(pose, item.shape),
        parts=item.parts and transform_parts(item.parts, pose),
    )


def transform_segment(segment: Segment, pose: Array) -> Segment:
    return replace(
        segment,
        points=transform_cloud(pose, segment.points),
        position=segment.position and _point(segment.position, pose.tolist()),
        support=segment.support and transform_plane(segment.support, pose),
    )


def transform_plane(plane: Plane, pose: Array) -> Plane:
    normal = _direction(plane.normal, pose)
    return Plane(normal, plane.offset_m - float(pose[:3, 3] @ normal))


def transform_cloud(pose: Array, points: Array) -> Array:
    """As `transform_points` for (n, 3) floats, in their own precision and several times as fast."""
    return cv2.transform(points[None], pose[:3])[0] if len(points) else points


# For single points and rotations, plain floats are several times as fast as NumPy.
def _point(point: Vector, rows: list[list[float]]) -> Vector:
    x, y, z = point
    (xx, xy, xz, dx), (yx, yy, yz, dy), (zx, zy, zz, dz) = rows[:3]
    return (
        xx * x + xy * y + xz * z + dx,
        yx * x + yy * y + yz * z + dy,
        zx * x + zy * y + zz * z + dz,
    )


def _direction(direction: Vector, pose: Array) -> Vector:
    return as_vector(pose[:3, :3] @ direction)


def _box(box: OrientedBox, rows: list[list[float]], turn: QuaternionXyzw) -> OrientedBox:
    return OrientedBox(_point(box.center, rows), _product(turn, box.orientation_xyzw), box.size_m)


def _product(first: QuaternionXyzw, second: QuaternionXyzw) -> QuaternionXyzw:
    """Of unit length, with w >= 0."""
    (a, b, c, d), (x, y, z, w) = first, second
    x, y, z, w = (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )
    length = math.copysign(math.hypot(x, y, z, w), w)
    return x / length, y / length, z / length, w / length
