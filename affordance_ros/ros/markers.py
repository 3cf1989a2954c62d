"""RViz markers: labels with state, grasp ellipses, hands, axes, pairs, and what is remembered."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from builtin_interfaces.msg import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from affordance_ros.camera.headers import Message
from affordance_ros.files.messages import geometry_message
from affordance_ros.files.overlay import SHOWN_PAIR_SCORE, object_color
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.grasp import Hand
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.message_types import message_type
from affordance_ros.ros.poses import bounds_pose, grasp_matrix, grasp_pose
from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.grasp import Grasp, OrientedBox
from affordance_ros.types.result import ObjectResult, RememberedObject

Rgb = tuple[int, int, int]
STATE_COLORS = {
    "free": (255, 255, 255),
    "held": (255, 170, 40),
    "in_use": (255, 70, 70),
    "unknown": (170, 170, 170),
}
UP_COLOR, FRONT_COLOR = (70, 120, 255), (255, 70, 70)
SURFACE_COLOR = (90, 200, 200)
LIFETIME = Duration(sec=3)
"""So that they go even if this process is killed."""
AXIS_M, TEXT_M, LINE_M, LABEL_GAP_M = 0.09, 0.015, 0.0015, 0.09
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
EDGES = [index for a in range(8) for bit in (1, 2, 4) if not a & bit for index in (a, a | bit)]


def markers_message(joined: Message, answer: Answer) -> MarkerArray:
    markers = [marker for item in answer.finished.objects for marker in _object(item, answer)]
    return _replacing_all(joined, [*markers, *_pairs(answer)])


def world_markers_message(joined: Message, answer: Answer) -> MarkerArray:
    """The surfaces' outlines, and a box with its age for each remembered object."""
    result = answer.finished
    markers = [marker for item in result.remembered for marker in _remembered(item, result.up)]
    for surface in result.surfaces:
        ring, width = [*surface.outline, surface.outline[0]], (2 * LINE_M, 0, 0)
        markers.append(
            _marker("surfaces", surface.id, Marker.LINE_STRIP, width, SURFACE_COLOR, ring)
        )
    return _replacing_all(joined, markers)


def _replacing_all(joined: Message, drawn: list[Marker]) -> MarkerArray:
    markers = [Marker(action=Marker.DELETEALL), *drawn]
    for marker in markers:
        marker.header, marker.lifetime = joined.header, LIFETIME
    return MarkerArray(markers=markers)


def _remembered(item: RememberedObject, up: Vector | None) -> Iterator[Marker]:
    bounds, color = item.bounds, object_color(item.id)
    box = _marker("remembered", item.id, Marker.CUBE, bounds.size_m, color)
    box.pose, box.color.a = bounds_pose(bounds), 0.3
    yield box
    lines = [f"{item.id}:{item.identity.name.label}", f"seen {item.age_s:.0f}s ago"]
    above = _above(bounds.center, bounds, up)
    yield _text("remembered_labels", item.id, lines, above, STATE_COLORS["unknown"])


def _above(centre: Vector, bounds: OrientedBox | None, up: Vector | None) -> Array:
    """Where an object's label goes."""
    clearance_m = (bounds.size_m[2] / 2 if bounds else 0.05) + LABEL_GAP_M
    return np.add(centre, clearance_m * np.array(up or (0, 0, 0)))


def _object(item: ObjectResult, answer: Answer) -> Iterator[Marker]:
    if item.position is None:
        return
    centre, use, bounds = np.array(item.position), item.identity.affordance, item.grasps.bounds
    lines = [
        f"{item.id}:{item.identity.name.label}:{use.label}{'' if use.active else '(inactive)'}",
        item.state + (f"({item.grasps.reason})" if item.grasps.reason else ""),
    ]
    lines += ["depth estimated"] * item.segment.estimated
    above = _above(item.position, bounds, answer.finished.up)
    yield _text("labels", item.id, lines, above, STATE_COLORS[item.state])

    axes = ("up", item.orientation.up, UP_COLOR), ("front", item.orientation.front, FRONT_COLOR)
    for name, axis, color in axes:
        if axis:
            ends = centre, centre + AXIS_M * np.array(axis)
            yield _marker(name, item.id, Marker.ARROW, (0.004, 0.01, 0.015), color, ends)

    if item.grasps.items:
        best, color = item.grasps.items[0], object_color(item.id)
        diameters = 2 * np.array(best.semi_axes_m)
        kind = Marker.CYLINDER if best.suction else Marker.SPHERE
        ellipse = _marker("ellipses", item.id, kind, diameters, color)
        ellipse.pose, ellipse.color.a = grasp_pose(best), 0.35
        yield ellipse
        outline = _hand_outline(best, answer.hand)
        yield _marker("hands", item.id, Marker.LINE_LIST, (LINE_M, 0, 0), color, outline)


def _hand_outline(grasp: Grasp, hand: Hand) -> Array:
    """The edges of the hand's boxes, as pairs of points."""
    edges = [centre + CORNERS[EDGES] * size for centre, size in hand.boxes(grasp.opening_m)]
    return transform_points(grasp_matrix(grasp), np.concatenate(edges))


def _pairs(answer: Answer) -> Iterator[Marker]:
    positions = {item.id: item.position for item in answer.finished.objects}
    for number, pair in enumerate(answer.result.interactions):
        score = max(pair.telic, pair.gibsonian)
        person = _person_position(pair.person_box, answer) if score >= SHOWN_PAIR_SCORE else None
        if person is None:
            continue
        kind, state = ("telic", "in_use") if pair.telic == score else ("gibsonian", "held")
        target = np.array(positions.get(pair.object_id or 0) or person)
        color = STATE_COLORS[state]
        yield _text("pair_labels", number, [kind, f"{score:.2f}"], (person + target) / 2, color)
        yield _marker("pairs", number, Marker.LINE_LIST, (0.004, 0, 0), color, (person, target))


def _person_position(box: BoxXyxy, answer: Answer) -> Array | None:
    """The median of the person's own points, in the frame of the results."""
    frame, bodies = answer.view.frame, answer.result.segmentation.bodies
    if frame.depth_m is None or frame.intrinsics is None or bodies is None:
        return None
    x1, y1, x2, y2 = (max(round(edge), 0) for edge in box)
    depth_m, camera = frame.depth_m[y1:y2, x1:x2], frame.intrinsics
    rows, columns = np.nonzero(bodies[y1:y2, x1:x2] & np.isfinite(depth_m))
    if not len(rows):
        return None
    ray = (
        (np.median(columns) + x1 - camera.cx) / camera.fx,
        (np.median(rows) + y1 - camera.cy) / camera.fy,
        1,
    )
    point, pose = np.median(depth_m[rows, columns]) * np.array(ray), answer.view.target_from_camera
    return point if pose is None else transform_points(pose, point)


def _text(namespace: str, number: int, lines: list[str], position: Array, color: Rgb) -> Marker:
    marker = _marker(namespace, number, Marker.TEXT_VIEW_FACING, (0, 0, TEXT_M), color)
    marker.pose.position = geometry_message("Point", position, message_type)
    marker.text = "\n".join(lines).replace(" ", "_")  # rviz2 draws small text's spaces far too wide
    return marker


def _marker(
    namespace: str,
    number: int,
    kind: int,
    scale: Vector | Array,
    color: Rgb,
    points: Iterable[Array] = (),
) -> Marker:
    red, green, blue = (part / 255 for part in color)
    return Marker(
        ns=namespace,
        id=int(number),
        type=kind,
        scale=geometry_message("Vector3", scale, message_type),
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        points=[geometry_message("Point", point, message_type) for point in points],
    )
