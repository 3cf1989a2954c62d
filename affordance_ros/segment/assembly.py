"""From regions to the stage's answer."""

from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import share_inside
from affordance_ros.geometry.jit import kernel
from affordance_ros.people.contact import is_at
from affordance_ros.segment.bodies import BodyCells, find_region_contacts
from affordance_ros.segment.boxes import (
    Boxes,
    is_furniture,
    name_regions,
    unseen_object,
)
from affordance_ros.segment.cells import Cells
from affordance_ros.segment.centre import find_centre
from affordance_ros.segment.choice import choose_objects
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.masks import fill_gaps, paint_pixels
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.support import list_supports
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation

MAX_POINTS = 2048
MIN_DEPTH_SHARE = 0.2


def flat_segment(box: BoxXyxy, detection: Detection | None, near_body: bool = False) -> Segment:
    """An object with no usable depth."""
    none = np.empty((0, 3), np.float32)
    return Segment(box, none, None, None, 0.0, detection, near_body=near_body)


def assemble(
    frame: Frame,
    layout: Layout,
    regions: Regions,
    bodies: BodyCells,
    boxes: Boxes,
    config: Config,
) -> Segmentation:
    """Objects with depth come first, the nearest leading; then those that only have a box."""
    assert frame.depth_m is not None
    grid, things = layout.grid, boxes.things
    contacts = find_region_contacts(bodies, layout, regions)
    match = name_regions(regions, things, contacts.fringe)
    is_object = choose_objects(
        regions, contacts.fringe, contacts.touched, match >= 0, layout.has_support
    )
    excluded = (
        np.zeros_like(grid.allowed) if frame.excluded is None else grid.cells_of(frame.excluded)
    )
    outside = regions.of_cell[excluded.take(layout.foreground.places)]
    is_object &= np.bincount(outside[outside >= 0], minlength=len(match)) <= regions.count / 2
    # A chair's back that shows just behind a table is like a box on its edge, but for its name.
    is_object &= (match >= 0) | ~is_furniture(regions, boxes.furniture)
    unmatched = [thing for index, thing in enumerate(things) if index not in match]
    for thing in unmatched:  # What little depth a clear thing gives is not an object of its own.
        depth_m = grid.depth_m[grid.window(thing.box)]
        if np.count_nonzero(depth_m) < 0.55 * depth_m.size:
            is_object &= (match >= 0) | (share_inside(regions.box, thing.box)[:, 0] < 0.85)
    order = np.argsort(regions.depth_m, kind="stable")
    chosen = order[is_object[order]][: config.max_objects]

    number = np.zeros(len(match) + 1, np.uint16)
    number[chosen] = np.arange(1, len(chosen) + 1)
    places, of_cell = layout.foreground.places, number.take(regions.of_cell)
    labels = np.zeros(grid.depth_m.shape, np.uint16)
    labels.ravel()[places] = of_cell
    fill_gaps(labels, places[of_cell > 0], grid, layout.relief, layout.foreground.usual_tone)
    holes = np.bincount(labels[(labels > 0) & (grid.depth_m == 0)], minlength=len(chosen) + 1)
    points, ends = _sort_points(layout.cells, of_cell, len(chosen), grid)
    touching: list[list[int]] = [[] for _ in chosen]
    for a, b in number[regions.contacts].tolist():
        if a and b:
            touching[a - 1].append(b - 1)
            touching[b - 1].append(a - 1)
    segments = []
    for index, region in enumerate(chosen):
        name = things[match[region]] if match[region] >= 0 else None
        seen = points[ends[index] : ends[index + 1]], int(holes[index + 1])
        in_contact = bool(touching[index] or contacts.touched[region])
        segment = replace(
            _describe(region, regions, layout, *seen, name, in_contact),
            touching=tuple(sorted(touching[index])),
            touched_by_body=bool(contacts.touched[region]),
            near_body=bool(contacts.near[region]),
            near_change=bool(contacts.near_change[region]),
            in_the_air=bool(regions.in_the_air[region]),
        )
        segments.append(segment)
    for thing in unmatched:
        own = unseen_object(thing, layout, labels > 0, bodies.people)
        window = grid.window(thing.box)
        if own is not None and excluded[window].mean() < 0.4 and len(segments) < config.max_objects:
            near_body = is_at(thing.box, bodies.either | bodies.changed, frame.color.shape[1])
            segments.append(flat_segment(thing.box, thing, near_body))
            labels[window][own] = len(segments)

    people = paint_pixels(bodies.people, grid, frame.depth_m) > 0 if bodies.people.any() else None
    pixels = paint_pixels(labels, grid, frame.depth_m)
    for mask in (people, frame.robot):
        if mask is not None:
            pixels *= ~mask
    return Segmentation(tuple(segments), pixels, people, layout.up, supports=list_supports(layout))


@kernel
def _sort_points(cells: Cells, labels: Array, count: int, grid: Grid) -> tuple[Array, Array]:
    """The measured points of labels 1 to `count` in turn, and where each label's end."""
    rows, columns = cells.row, cells.column
    ray_x, ray_y, depth_m = grid.ray_x, grid.ray_y, grid.depth_m
    ends = np.zeros(count + 2, np.int64)
    for cell, label in enumerate(labels):
        ends[label + 1] += label > 0 and depth_m[rows[cell], columns[cell]] > 0
    for label in range(count + 1):
        ends[label + 1] += ends[label]
    points = np.empty((ends[-1], 3), np.float32)
    for cell, label in enumerate(labels):
        z, at = depth_m[rows[cell], columns[cell]], ends[label]
        if label > 0 and z > 0:
            points[at, 0], points[at, 1] = ray_x[columns[cell]] * z, ray_y[rows[cell]] * z
            points[at, 2], ends[label] = z, at + 1
    return points, ends


def _describe(
    region: int,
    regions: Regions,
    layout: Layout,
    points: Array,
    holes: int,
    detection: Detection | None,
    in_contact: bool,
) -> Segment:
    """`holes` counts the cells of its mask that have no depth."""
    share = len(points) / max(len(points) + holes, 1)
    x1, y1, x2, y2 = regions.box[region].tolist()
    if share < MIN_DEPTH_SHARE:
        none = np.empty((0, 3), np.float32)
        return Segment((x1, y1, x2, y2), none, None, None, share, detection)
    points = np.ascontiguousarray(points[:: len(points) // MAX_POINTS + 1])
    index = regions.support[region]
    support = layout.surfaces[index].plane if index >= 0 else None
    # With nothing touching it from below or holding it, its foot is merely out of sight.
    stands = regions.footed[region] or not (in_contact or regions.in_the_air[region])
    position = find_centre(points, layout.cells.level_from_camera, support if stands else None)
    return Segment((x1, y1, x2, y2), points, position, support, share, detection)
