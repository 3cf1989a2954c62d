"""Expressing a result in another frame."""

from dataclasses import replace

import numpy as np

from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import (
    invert,
    matrix_from_xyzw,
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
    pose, bounds = target_from_camera, grasps.bounds
    items = tuple(
        replace(
            grasp,
            position=_point(grasp.position, pose),
            orientation_xyzw=_rotation(grasp.orientation_xyzw, pose),
            presented_xyzw=grasp.presented_xyzw and _rotation(grasp.presented_xyzw, pose),
        )
        for grasp in grasps.items
    )
    return replace(grasps, items=items, bounds=bounds and transform_box(bounds, pose))


def transform_box(box: OrientedBox, pose: Array) -> OrientedBox:
    return OrientedBox(_point(box.center, pose), _rotation(box.orientation_xyzw, pose), box.size_m)


def transform_parts(parts: Parts, pose: Array) -> Parts:
    return replace(parts, points=transform_points(pose.astype(np.float32), parts.points))


def transform_surface(surface: Surface, pose: Array) -> Surface:
    return Surface(
        surface.id, transform_plane(surface.plane, pose), transform_points(pose, surface.outline)
    )


def _remembered(item: RememberedObject, pose: Array) -> RememberedObject:
    position, bounds = _point(item.position, pose), transform_box(item.bounds, pose)
    return replace(item, position=position, bounds=bounds)


def _request(request: GraspRequest, pose: Array) -> GraspRequest:
    return replace(
        request,
        approach=request.approach and _direction(request.approach, pose),
        receiver=request.receiver and _point(request.receiver, pose),
    )


def _object(item: ObjectResult, pose: Array) -> ObjectResult:
    return replace(
        item,
        position=item.position and _point(item.position, pose),
        orientation=rotate_orientation(item.orientation, pose[:3, :3]),
        grasps=transform_grasps(item.grasps, pose),
        segment=transform_segment(item.segment, pose),
        shape=None if item.shape is None else transform_points(pose, item.shape),
        parts=item.parts and transform_parts(item.parts, pose),
    )


def transform_segment(segment: Segment, pose: Array) -> Segment:
    return replace(
        segment,
        points=transform_points(pose.astype(np.float32), segment.points),
        position=segment.position and _point(segment.position, pose),
        support=segment.support and transform_plane(segment.support, pose),
    )


def transform_plane(plane: Plane, pose: Array) -> Plane:
    normal = _direction(plane.normal, pose)
    return replace(plane, normal=normal, offset_m=plane.offset_m - float(pose[:3, 3] @ normal))


def _point(point: Vector, pose: Array) -> Vector:
    return as_vector(transform_points(pose, np.array(point)))


def _direction(direction: Vector, pose: Array) -> Vector:
    return as_vector(pose[:3, :3] @ direction)


def _rotation(xyzw: QuaternionXyzw, pose: Array) -> QuaternionXyzw:
    return xyzw_from_matrix(pose[:3, :3] @ matrix_from_xyzw(xyzw))
