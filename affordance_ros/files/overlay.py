"""One picture of a result, for a person to read at a glance."""

import colorsys
import math
from collections.abc import Sequence

import cv2
import numpy as np

from affordance_ros.files.overlay_labels import BACKGROUND, Color, Labels, Line
from affordance_ros.geometry.boxes import box_areas
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.types.basic import UNKNOWN, Array, BoxXyxy
from affordance_ros.types.found import Found
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.people import Interaction
from affordance_ros.types.result import ObjectResult, Result

WHITE, GREY, AMBER, RED = (255, 255, 255), (190, 190, 190), (255, 196, 60), (255, 105, 95)
UP, FRONT, REGION = (90, 160, 255), (255, 70, 70), (120, 255, 120)
BODY = (255, 40, 200)
PART_COLORS = {"handle": (255, 230, 0), "working_end": (255, 120, 0), "opening": (0, 230, 255)}
GOLDEN_TURN = 0.618034
MASK_OPACITY = 0.22
CROWD = 8
SHOWN_USES, SHOWN_QUERIES = 2, 6
SHOWN_PAIR_SCORE = 0.5
FINGER_M, WRIST_M, AXIS_M = 0.05, 0.03, 0.07
NEAR_M = 0.02
CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 33)).view(float).reshape(-1, 2)


def object_color(object_id: int) -> Color:
    """RGB. Neighbouring ids get distant hues."""
    red, green, blue = colorsys.hsv_to_rgb((0.5 + object_id * GOLDEN_TURN) % 1, 0.55, 1.0)
    return round(255 * red), round(255 * green), round(255 * blue)


def draw_overlay(frame: Frame, result: Result, found: Sequence[Found] = ()) -> Array:
    """An RGB image of the frame's size. The result must still be in the optical frame."""
    image = frame.color.copy()
    scale = math.sqrt(image.shape[0] * image.shape[1] / (640 * 480))
    text_px = max(round(scale * (11 if len(result.objects) > CROWD else 13)), 10)
    pen = _Pen(image, max(round(scale * 1.3), 1))
    if frame.excluded is not None:
        cv2.copyTo(image // 2, frame.excluded.view(np.uint8), image)
    if result.segmentation.bodies is not None:
        _shade(pen, image, result.segmentation.bodies.view(np.uint8), BODY)
    busy = np.zeros(image.shape[:2], np.uint8)
    tips = {item.id: _draw_region(pen, busy, item, result.mask) for item in result.objects}
    parts = _draw_parts(pen, result, frame.intrinsics) if frame.intrinsics else set()
    pairs = [p for p in result.interactions if max(p.gibsonian, p.telic) >= SHOWN_PAIR_SCORE]
    for person_box in dict.fromkeys(pair.person_box for pair in result.interactions):
        pen.box(person_box, GREY)
    links = [_draw_pair(pen, pair, result) for pair in pairs]
    for item in result.objects:
        _draw_axes(pen, item, frame.intrinsics)
        if item.grasps.items and frame.intrinsics:
            _draw_grasp(pen, item.grasps.items[0], frame.intrinsics)
    busy = np.maximum(cv2.dilate(busy, np.ones((5, 5), np.uint8)), pen.touched)
    labels = Labels(image, busy, text_px)
    labels.add(
        [*_heading(result), *map(_describe_found, found[:SHOWN_QUERIES])], WHITE, (0, 0, 0, 0)
    )
    for item in sorted(result.objects, key=lambda item: -box_areas(item.box)[0]):
        lines, color = _describe(item, frame.depth_m is not None), object_color(item.id)
        # In a crowd, the id alone still leads to the object's line in the results.
        for text in (lines, lines[:1], [(str(item.id), color)]):
            if labels.add(text, color, item.box, tips[item.id]):
                break
    for pair, link in zip(pairs, links, strict=True):
        labels.add([_describe_pair(pair)], GREY, link, link)
    if legend := _legend(result, parts):
        labels.add(legend, WHITE, (0, image.shape[0], 0, image.shape[0]))
    labels.draw()
    return image


class _Pen:
    """Lines with a dark edge, which show on any background."""

    def __init__(self, image: Array, width_px: int) -> None:
        self.image, self.width_px = image, width_px
        self.touched = np.zeros(image.shape[:2], np.uint8)

    def lines(self, paths: list[Array], color: Color) -> None:
        points = [path.clip(-30_000, 30_000).round().astype(np.int32) for path in paths]
        width_px = self.width_px + 1
        cv2.polylines(self.image, points, False, BACKGROUND, width_px + 1, cv2.LINE_AA)
        cv2.polylines(self.image, points, False, color, width_px, cv2.LINE_AA)
        cv2.polylines(self.touched, points, False, (255,), 8 * self.width_px)

    def box(self, box: BoxXyxy, color: Color) -> None:
        x1, y1, x2, y2 = box
        self.lines([np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2], [x1, y1]])], color)

    def arrow(self, start: Array, end: Array, color: Color) -> None:
        back = (start - end) / max(math.dist(start, end), 1) * 5 * self.width_px
        side = back[::-1] * (0.5, -0.5)
        head = np.array([end + back + side, end, end + back - side])
        self.lines([np.array([start, end]), head], color)


def _draw_region(pen: _Pen, busy: Array, item: ObjectResult, mask: Array | None) -> BoxXyxy:
    """Returns what the label points at: a pixel deep inside the mask, or else the box."""
    left, top = (max(math.floor(value) - 2, 0) for value in item.box[:2])
    window = np.s_[top : math.ceil(item.box[3]) + 2, left : math.ceil(item.box[2]) + 2]
    color = object_color(item.id)
    inside = None if mask is None else (mask[window] == item.mask_value).view(np.uint8)
    if inside is None or not inside.any():
        pen.box(item.box, color)
        busy[window] = np.maximum(busy[window], 160)
        return item.box
    _shade(pen, pen.image[window], inside, color)
    busy[window] |= inside * np.uint8(255)
    framed = cv2.copyMakeBorder(inside, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    x, y = cv2.minMaxLoc(cv2.distanceTransform(framed, cv2.DIST_L1, 3))[3]
    return (left + x - 1, top + y - 1) * 2


def _shade(pen: _Pen, patch: Array, inside: Array, color: Color) -> None:
    tint = np.column_stack([np.eye(3) * (1 - MASK_OPACITY), np.multiply(color, MASK_OPACITY)])
    cv2.copyTo(cv2.transform(patch, tint), inside, patch)
    outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(patch, outlines, -1, color, pen.width_px, cv2.LINE_AA)


def _draw_parts(pen: _Pen, result: Result, camera: Intrinsics) -> set[str]:
    """A dot on each point of a part. Returns the parts that were drawn."""
    drawn = set()
    for part, color in PART_COLORS.items():
        found = [item.parts.points_of(part) for item in result.objects if item.parts]
        points = np.concatenate([np.empty((0, 3)), *found])
        for x, y in project(points[points[:, 2] > NEAR_M], camera).round().astype(int).tolist():
            cv2.circle(pen.image, (x, y), pen.width_px, color, cv2.FILLED)
            drawn.add(part)
    return drawn


def _draw_grasp(pen: _Pen, grasp: Grasp, camera: Intrinsics) -> None:
    rotation, centre = matrix_from_xyzw(grasp.orientation_xyzw), np.array(grasp.position)
    half = grasp.width_m / 2
    if grasp.suction:
        holder, stem_m = np.c_[half * CIRCLE, np.zeros(len(CIRCLE))], 0.0
    else:
        fingers = [(0, -half, 0), (0, -half, -FINGER_M), (0, half, -FINGER_M), (0, half, 0)]
        holder, stem_m = np.array(fingers), FINGER_M
    hand = np.r_[holder, [(0, 0, -stem_m), (0, 0, -FINGER_M - WRIST_M)]] @ rotation.T + centre
    tips = (rotation * grasp.semi_axes_m).T + centre
    if min(hand[:, 2].min(), tips[:, 2].min()) < NEAR_M:
        return
    # The ellipsoid's outline has the principal axes of its three projected semi-axes.
    middle = project(centre, camera)
    turn, radii, _ = np.linalg.svd((project(tips, camera) - middle).T)
    pixels = project(hand, camera)
    region = pixels[:-2] if grasp.suction else (CIRCLE * radii) @ turn.T + middle
    pen.lines([region], REGION)
    pen.lines([pixels[-2:]] if grasp.suction else [pixels[:-2], pixels[-2:]], WHITE)


def _draw_axes(pen: _Pen, item: ObjectResult, camera: Intrinsics | None) -> None:
    corners = np.reshape(item.box, (2, 2))
    for axis, color in ((item.orientation.up, UP), (item.orientation.front, FRONT)):
        if axis is None:
            continue
        if camera and item.position and item.position[2] > AXIS_M + NEAR_M:
            start, end = project(np.outer((0, AXIS_M), axis) + item.position, camera)
        else:
            start = corners.mean(axis=0)
            end = start + np.multiply(axis[:2], 0.4 * np.ptp(corners, axis=0).min())
        pen.arrow(start, end, color)


def _draw_pair(pen: _Pen, pair: Interaction, result: Result) -> BoxXyxy:
    """Join the person to the object, and return the place that the pair's label points at."""
    box = next((item.box for item in result.objects if item.id == pair.object_id), None)
    if box is None:
        return pair.person_box
    ends = np.reshape([pair.person_box, box], (2, 2, 2)).mean(axis=1)
    pen.lines([ends], _describe_pair(pair)[1])
    x, y = ends.mean(axis=0)
    return x, y, x, y


def _describe_pair(pair: Interaction) -> Line:
    thing = "something" if pair.object_id is None else f"#{pair.object_id}"
    if pair.telic >= pair.gibsonian:
        return f"person uses {thing} ({pair.telic:.0%})", RED
    return f"person holds {thing} ({pair.gibsonian:.0%})", AMBER


def _describe(item: ObjectResult, has_depth: bool) -> list[Line]:
    use = item.identity.affordance
    lines = [(f"#{item.id} {_words(item.identity.name.label)}", object_color(item.id))]
    if use.label == UNKNOWN:
        lines.append(("use unknown", GREY))
    else:
        lines.append((f"{_words(use.label)} {use.score:.0%}", WHITE))
        if not use.active:
            lines.append(("not in this pose" if item.orientation.up else "pose unsure", AMBER))
    if others := [_words(u.label) for u in use.uses if u.active and u.label != use.label]:
        lines.append((", ".join(others[:SHOWN_USES]), GREY))
    if item.segment.estimated:
        lines.append(("depth estimated", AMBER))
    if item.state in ("held", "in_use"):
        lines.append((_words(item.state), RED if item.state == "in_use" else AMBER))
    if has_depth and item.grasps.reason not in (None, item.state):
        lines.append((f"no grasp: {_words(item.grasps.reason or '')}", AMBER))
    return lines


def _describe_found(found: Found) -> Line:
    if not found.best:
        return f"nothing: {found.query}", GREY
    ids = found.tied or (found.best.object_id,)
    return f"{' or '.join(f'#{id_}' for id_ in ids[:3])}: {found.query}", object_color(ids[0])


def _heading(result: Result) -> list[Line]:
    room = result.room
    lines = [
        ("room: " + _words(room.label) + f" {room.score:.0%}" * (room.label != UNKNOWN), WHITE)
    ]
    if not result.objects:
        lines.append(("no objects", GREY))
    if result.remembered:
        lines.append((f"{len(result.remembered)} remembered out of view", GREY))
    return [*lines, (result.note, AMBER)] if result.note else lines


def _legend(result: Result, parts: set[str]) -> list[Line]:
    shown = {
        ("person", BODY): result.segmentation.bodies is not None,
        ("grasp", REGION): any(item.grasps.items for item in result.objects),
        **{(_words(part), color): part in parts for part, color in PART_COLORS.items()},
        ("up", UP): any(item.orientation.up for item in result.objects),
        ("front", FRONT): any(item.orientation.front for item in result.objects),
    }
    return [line for line, drawn in shown.items() if drawn]


def _words(label: str) -> str:
    return label.replace("_", " ")
