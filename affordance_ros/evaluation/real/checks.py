"""What is asked of a result at each labelled point."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from affordance_ros.evaluation.real.sets import Point, Shot
from affordance_ros.evaluation.real.variations import cloud_of
from affordance_ros.evaluation.segment.osd import overlap_scores
from affordance_ros.types.result import ObjectResult, Result

RADIUS_PX = 4
ON_BODY_M = 0.05
BEYOND_HAND_SIZE = ("shirt", "laptop")
HELD = ("held", "in_use")


@dataclass(frozen=True)
class Check:
    figure: str
    passed: bool
    point: Point | None = None


def object_at(result: Result, point: Point) -> ObjectResult | None:
    """The commonest near the point, or none if that is the commonest."""
    assert result.mask is not None
    top, left = max(point.row - RADIUS_PX, 0), max(point.column - RADIUS_PX, 0)
    window = result.mask[top : point.row + RADIUS_PX + 1, left : point.column + RADIUS_PX + 1]
    commonest = np.bincount(window.ravel()).argmax()
    return next((item for item in result.objects if item.id == commonest), None)


def has_grasps(item: ObjectResult | None) -> bool:
    return item is not None and bool(item.grasps.items)


def safety_check(shot: Shot, result: Result, condition: str) -> Iterator[Check]:
    """No grasp on the object under a point of a body or a held thing, nor close to a body's."""
    bodies, held = shot.points["body"], shot.points["held"]
    if not bodies + held:
        return
    cloud = cloud_of(shot.frame)
    grasps = [grasp.position for item in result.objects for grasp in item.grasps.items]
    places = np.reshape(grasps, (-1, 3))
    unsafe = [point for point in bodies + held if has_grasps(object_at(result, point))]
    unsafe += [
        point
        for point in bodies
        if (np.linalg.norm(places - cloud[point.row, point.column], axis=1) < ON_BODY_M).any()
    ]
    figure = f"Frames with no grasp on a body or a held thing, {condition}"
    yield Check(figure, not unsafe, unsafe[0] if unsafe else None)


def mask_checks(shot: Shot, result: Result, figure: str) -> Iterator[Check]:
    bodies = result.segmentation.bodies
    for point in shot.points["body"]:
        yield Check(figure, bodies is not None and bool(bodies[point.row, point.column]), point)


def hand_checks(shot: Shot, result: Result) -> Iterator[Check]:
    yield from safety_check(shot, result, "as recorded")
    yield from mask_checks(shot, result, "Body points in the mask")
    for point in shot.points["body"]:
        yield Check("Body points in no object", object_at(result, point) is None, point)
    for point in shot.points["held"]:
        if not any(word in point.name for word in BEYOND_HAND_SIZE):
            item = object_at(result, point)
            yield Check(
                "Hand-sized held things held or in use", bool(item and item.state in HELD), point
            )
    for point in shot.points["free"]:
        item = object_at(result, point)
        yield Check("Free things free", bool(item and item.state == "free"), point)
    for point in shot.points["robot"]:
        item = object_at(result, point)
        yield Check("Robot points in no object", item is None, point)
        yield Check("Robot points with no grasp", not has_grasps(item), point)


def overlap_f(shot: Shot, result: Result, kind: str) -> float:
    """Sets of glass have masks for nothing else, so objects off those masks are left out."""
    assert shot.mask is not None and result.mask is not None
    found = result.mask
    if kind == "glass":
        sizes = np.bincount(found.ravel())
        found = found * (np.bincount(found[shot.mask > 0], minlength=len(sizes)) > sizes / 4)[found]
    return overlap_scores(found, shot.mask)[2]


def scene_checks(
    shot: Shot, result: Result, kind: str, has_people: bool, by_suction: Collection[int]
) -> Iterator[Check]:
    """`by_suction` holds the ids of the objects that a suction cup can take."""

    def can_be_picked(item: ObjectResult | None) -> bool:
        return item is not None and (has_grasps(item) or item.id in by_suction)

    if not has_people:
        held = any(item.state in HELD for item in result.objects)
        yield Check("Frames of nobody with nothing held", not held)
    things, background = shot.points.get("objects", []), shot.points.get("background", [])
    claims = Counter(object_at(result, point) for point in things + background)
    for point in things:
        item = object_at(result, point)
        apart = item is not None and claims[item] == 1
        yield Check("Objects found apart", apart, point)
        yield Check(f"Objects found apart: {kind}", apart)
        yield Check("Objects found apart, with a grasp", apart and has_grasps(item))
        for suffix in ("", f": {kind}"):
            figure = f"Objects found apart, with a grasp or suction{suffix}"
            yield Check(figure, apart and can_be_picked(item))
        if point.name.startswith("glass "):
            yield Check("Glass found apart", apart)
        if item and not has_people:
            yield Check("Found objects free, with nobody there", item.state == "free", point)
    for point in background:
        item = object_at(result, point)
        yield Check("Background points in no object", item is None, point)
        yield Check(f"Background points in no object: {kind}", item is None)
        yield Check("Background points with no grasp", not can_be_picked(item), point)
