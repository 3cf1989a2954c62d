"""A result as messages, for the nodes and for results bags alike.

Every number is cast, because rclpy silently corrupts an int or a NumPy scalar in a float field.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from affordance_ros.camera.headers import Message
from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.grasp import Grasp, OrientedBox
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.result import ObjectResult, RememberedObject, Result, Surface
from affordance_ros.types.semantics import Affordance, Scored, Use

Types: TypeAlias = Callable[[str], Any]
"""Gives rclpy's or rosbags' class for a name such as `geometry_msgs/msg/Point`."""

OURS = "affordance_ros/msg/"
RESULT_TYPE = OURS + "ObjectAffordanceArray"
DETAILS_TYPE, WORLD_TYPE = OURS + "ObjectDetailsArray", OURS + "World"
ORIGIN, UNTURNED = (0, 0, 0), (0, 0, 0, 1)


def result_message(result: Result, frame_id: str, types: Types) -> Message:
    """`result` must already be in `frame_id`, as View.finish leaves it."""
    return types(RESULT_TYPE)(
        header=header_message(result.stamp_ns, frame_id, types),
        objects=[object_message(item, types) for item in result.objects],
        interactions=[_interaction(pair, types) for pair in result.interactions],
        room=_scored(result.room, types),
        processing_ms=float(result.timing_ms["total"]),
        age_ms=0.0,
        note=result.note,
    )


def details_message(result: Result, header: Message, types: Types) -> Message:
    objects = [object_details_message(item, types) for item in result.objects]
    return types(DETAILS_TYPE)(header=header, objects=objects)


def world_message(
    result: Result, header: Message, fixed_pose: Array | None, types: Types, valid: bool = True
) -> Message:
    return types(WORLD_TYPE)(
        header=header,
        valid=valid,
        remembered=[remembered_message(item, types) for item in result.remembered],
        surfaces=[_surface(surface, types) for surface in result.surfaces],
        has_fixed_pose=fixed_pose is not None,
        fixed_pose=matrix_message(np.eye(4) if fixed_pose is None else fixed_pose, types),
    )


def header_message(stamp_ns: int, frame_id: str, types: Types) -> Message:
    sec, nanosec = divmod(int(stamp_ns), SECOND_NS)
    stamp = types("builtin_interfaces/msg/Time")(sec=sec, nanosec=nanosec)
    return types("std_msgs/msg/Header")(stamp=stamp, frame_id=frame_id)


def object_message(item: ObjectResult, types: Types) -> Message:
    identity, axes = item.identity, item.orientation
    bounds = item.grasps.bounds or OrientedBox(ORIGIN, UNTURNED, ORIGIN)
    return types(OURS + "ObjectAffordance")(
        id=int(item.id),
        label=identity.name.label,
        label_score=float(identity.name.score),
        box=_box(item.box, types),
        has_position=item.position is not None,
        position=geometry_message("Point", item.position or ORIGIN, types),
        valid_depth_share=float(item.segment.valid_depth_share),
        bounds_pose=pose_message(bounds.center, bounds.orientation_xyzw, types),
        bounds_size=geometry_message("Vector3", bounds.size_m, types),
        affordance=_affordance(identity.affordance, types),
        shape=_scored(identity.shape, types),
        texture=_scored(identity.texture, types),
        category=_scored(identity.category, types),
        knowledge_age=-1.0 if item.knowledge_age_s is None else float(item.knowledge_age_s),
        state=item.state,
        seconds_in_use=float(item.seconds_in_use),
        has_up=axes.up is not None,
        up=geometry_message("Vector3", axes.up or ORIGIN, types),
        has_front=axes.front is not None,
        front=geometry_message("Vector3", axes.front or ORIGIN, types),
        has_orientation=axes.orientation_xyzw is not None,
        orientation=geometry_message("Quaternion", axes.orientation_xyzw or UNTURNED, types),
        orientation_confidence=float(axes.confidence),
        grasps=[grasp_message(grasp, types) for grasp in item.grasps.items],
        no_grasp_reason=item.grasps.reason or "",
        removed=removed_messages(item.grasps.removed, types),
    )


def removed_messages(removed: Iterable[tuple[str, int]], types: Types) -> list[Message]:
    return [types(OURS + "FilterCount")(name=name, count=int(count)) for name, count in removed]


def object_details_message(item: ObjectResult, types: Types) -> Message:
    grasps = item.grasps.items
    return types(OURS + "ObjectDetails")(
        id=int(item.id),
        uses=[_use(use, types) for use in item.identity.affordance.uses],
        estimated=bool(item.segment.estimated) or any(grasp.estimated for grasp in grasps),
        suction=any(grasp.suction for grasp in grasps),
    )


def remembered_message(item: RememberedObject, types: Types) -> Message:
    identity, bounds = item.identity, item.bounds
    return types(OURS + "RememberedObject")(
        id=int(item.id),
        label=identity.name.label,
        label_score=float(identity.name.score),
        age=float(item.age_s),
        position=geometry_message("Point", item.position, types),
        bounds_pose=pose_message(bounds.center, bounds.orientation_xyzw, types),
        bounds_size=geometry_message("Vector3", bounds.size_m, types),
        affordance=_affordance(identity.affordance, types),
        uses=[_use(use, types) for use in identity.affordance.uses],
    )


def grasp_message(grasp: Grasp, types: Types) -> Message:
    return types(OURS + "GraspRegion")(
        pose=pose_message(grasp.position, grasp.orientation_xyzw, types),
        width=float(grasp.width_m),
        opening=float(grasp.opening_m),
        score=float(grasp.score),
        semi_axes=geometry_message("Vector3", grasp.semi_axes_m, types),
        rule=grasp.rule,
        wall_grasp=bool(grasp.wall_grasp),
    )


def pose_message(position: Iterable[float], xyzw: Iterable[float], types: Types) -> Message:
    return types("geometry_msgs/msg/Pose")(
        position=geometry_message("Point", position, types),
        orientation=geometry_message("Quaternion", xyzw, types),
    )


def matrix_message(pose: Array, types: Types) -> Message:
    """The Pose of a 4x4."""
    return pose_message(pose[:3, 3], xyzw_from_matrix(pose[:3, :3]), types)


def geometry_message(name: str, values: Iterable[float], types: Types) -> Message:
    """A Point, Vector3 or Quaternion."""
    return types("geometry_msgs/msg/" + name)(**dict(zip("xyzw", map(float, values), strict=False)))


def _affordance(use: Affordance, types: Types) -> Message:
    return types(OURS + "Affordance")(
        label=use.label,
        score=float(use.score),
        active=bool(use.active),
        explanation=use.explanation,
        scores=[_scored(scored, types) for scored in use.scores],
    )


def _use(use: Use, types: Types) -> Message:
    return types(OURS + "Use")(
        label=use.label,
        score=float(use.score),
        active=bool(use.active),
        part=use.part,
        explanation=use.explanation,
    )


def _surface(surface: Surface, types: Types) -> Message:
    return types(OURS + "Surface")(
        id=int(surface.id),
        normal=geometry_message("Vector3", surface.plane.normal, types),
        outline=[geometry_message("Point", corner, types) for corner in surface.outline],
    )


def _interaction(pair: Interaction, types: Types) -> Message:
    relative = pair.relative or Orientation()
    return types(OURS + "Interaction")(
        person_box=_box(pair.person_box, types),
        object_id=int(pair.object_id or 0),
        gibsonian=float(pair.gibsonian),
        telic=float(pair.telic),
        relative_up=geometry_message("Vector3", relative.up or ORIGIN, types),
        relative_front=geometry_message("Vector3", relative.front or ORIGIN, types),
        relative_confidence=float(relative.confidence),
    )


def _scored(scored: Scored, types: Types) -> Message:
    return types(OURS + "Scored")(label=scored.label, score=float(scored.score))


def _box(box: Iterable[float], types: Types) -> Message:
    x1, y1, x2, y2 = map(float, box)
    return types(OURS + "Box")(x1=x1, y1=y1, x2=x2, y2=y2)
