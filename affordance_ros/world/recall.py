"""What is known of an object from earlier frames, as the camera has it now."""

import math
from collections.abc import Iterator

from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.geometry.reframe import transform_box, transform_cloud, transform_parts
from affordance_ros.geometry.rigid import invert
from affordance_ros.geometry.sampling import box_surface
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.pose import Orientation
from affordance_ros.types.result import RememberedObject
from affordance_ros.types.semantics import Parts
from affordance_ros.world.track import Track
from affordance_ros.world.tracks import Tracks

OBSTACLES_WITHIN_M = 3.0


def orientation_of(track: Track, camera_from_map: Array) -> Orientation:
    if track.description is None or (look := track.described) is None:
        return Orientation()
    if track.axes_given or look.stamp_ns == track.seen_ns:
        return track.description.orientation
    now_from_then = _since_described(track, camera_from_map)
    if now_from_then is None:
        now_from_then = camera_from_map @ look.map_from_camera
    return rotate_orientation(track.description.orientation, now_from_then[:3, :3])


def parts_of(track: Track, camera_from_map: Array) -> Parts | None:
    """None from when its shape starts again until it has been described again."""
    now_from_then = _since_described(track, camera_from_map)
    if now_from_then is None or not (track.description and track.description.parts):
        return None
    return transform_parts(track.description.parts, now_from_then)


def shape_of(track: Track, camera_from_map: Array) -> Array | None:
    if (shape := track.shape) is None:
        return None
    return transform_cloud(camera_from_map @ shape.map_from_object, shape.points)


def remembered_objects(tracks: Tracks, camera_from_map: Array) -> Iterator[RememberedObject]:
    for track in tracks.remembered:
        box, look = track.plans.box, track.described
        if track.listed_as and track.description and track.shape and box and look:
            box = transform_box(box, camera_from_map @ track.shape.map_from_object)
            age_s = (tracks.stamp_ns - track.seen_ns) / SECOND_NS
            looks = track.description.embedding, look.appearance.pixels
            yield RememberedObject(track.id, box.center, box, track.listed_as, age_s, *looks)


def obstacles(tracks: Tracks, map_from_camera: Array) -> dict[int, Array]:
    """By id, in the map. A remembered object is its box, which has the sides that were not seen."""
    shapes = {own.id: own.shape.obstacle for own in tracks.in_view if own.shape and own.was_free}
    for track in tracks.remembered:
        if track.shape and (box := track.plans.box):
            box = transform_box(box, track.shape.map_from_object)
            if math.dist(box.center, map_from_camera[:3, 3]) < OBSTACLES_WITHIN_M:
                shapes[track.id] = box_surface(box)
    return shapes


def _since_described(track: Track, camera_from_map: Array) -> Array | None:
    """The object's motion in the camera's frame, if its shape has been followed throughout."""
    look = track.described
    if not (track.shape and look and look.shape and look.plans is track.plans):
        return None
    object_from_then = invert(look.shape.map_from_object) @ look.map_from_camera
    return camera_from_map @ track.shape.map_from_object @ object_from_then
