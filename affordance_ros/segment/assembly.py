"""From regions to the stage's answer."""

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import share_inside
from affordance_ros.geometry.planes import as_vector, height_above
from affordance_ros.segment.bodies import touched_by
from affordance_ros.segment.boxes import Boxes, is_furniture, name_regions, unseen_object
from affordance_ros.segment.choice import choose_objects
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.masks import fill_gaps, paint_pixels
from affordance_ros.segment.regions import Regions
from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Plane, Segment, Segmentation

MAX_POINTS = 2048
CENTRE_POINTS = 700
MIN_DEPTH_SHARE = 0.2


def flat_segment(box: BoxXyxy, detection: Detection | None, touched: bool = False) -> Segment:
    """An object with no usable depth."""
    return Segment(box, np.empty((0, 3), np.float32), None, None, 0.0, detection, (), touched)


def assemble(
    frame: Frame,
    layout: Layout,
    regions: Regions,
    body: Array,
    boxes: Boxes,
    config: Config,
) -> Segmentation:
    """Objects with depth come first, the nearest leading; then those that only have a box."""
    assert frame.depth_m is not None
    grid, things = layout.grid, boxes.things
    touched = touched_by(body, regions, layout.cells)
    match = name_regions(regions, things, body)
    is_object = choose_objects(regions, body, touched, match >= 0, layout.has_support)
    # A chair's back that shows just behind a table is like a box on its edge, but for its name.
    is_object &= (match >= 0) | ~is_furniture(regions, boxes.furniture)
    unmatched = [thing for index, thing in enumerate(things) if index not in match]
    for thing in unmatched:  # What little depth a clear thing gives is not an object of its own.
        depth_m = grid.depth_m[grid.window(thing.box)]
        if np.count_nonzero(depth_m) < 0.55 * depth_m.size:
            is_object &= (match >= 0) | (share_inside(regions.box, thing.box)[:, 0] < 0.85)
    order = np.argsort(regions.depth_m, kind="stable")
    chosen = order[is_object[order]][: config.max_objects]

    number = np.zeros(len(body) + 1, np.uint16)
    number[chosen] = np.arange(1, len(chosen) + 1)
    labels = _cell_map(number[regions.of_cell], layout)
    on_body = _cell_map(np.append(body, False)[regions.of_cell], layout)
    on_body |= _flat_bodies(layout, boxes.people)
    fill_gaps(labels, grid, layout.relief, layout.foreground.usual_tone)
    holes = np.bincount(labels[(labels > 0) & (grid.depth_m == 0)], minlength=len(chosen) + 1)
    contacts = number[np.vstack([regions.contacts, regions.contacts[:, ::-1]])].astype(int) - 1
    segments = []
    for index, region in enumerate(chosen):
        others = contacts[(contacts[:, 0] == index) & (contacts[:, 1] >= 0), 1]
        name = things[match[region]] if match[region] >= 0 else None
        links = tuple(sorted(others.tolist())), bool(touched[region])
        segments.append(_describe(region, regions, layout, holes[index + 1], name, *links))
    for thing in unmatched:
        own = unseen_object(thing, layout, labels > 0, on_body)
        if own is not None and len(segments) < config.max_objects:
            window = grid.window(thing.box)
            segments.append(flat_segment(thing.box, thing, bool(on_body[window].any())))
            labels[window][own] = len(segments)

    bodies = paint_pixels(on_body, grid, frame.depth_m) > 0 if on_body.any() else None
    pixels = paint_pixels(labels, grid, frame.depth_m)
    for mask in (bodies, frame.excluded):
        if mask is not None:
            pixels[mask] = 0
    return Segmentation(tuple(segments), pixels, bodies, layout.up)


def _cell_map(values: Array, layout: Layout) -> Array:
    image = np.zeros(layout.grid.depth_m.shape, values.dtype)
    image[layout.cells.row, layout.cells.column] = values
    return image


def _flat_bodies(layout: Layout, people: Array) -> Array:
    """A chest can pass for a wall, but a wall does not end where a person's box does."""
    relief, found = layout.relief, np.zeros(layout.grid.depth_m.shape, bool)
    for index, surface in enumerate(layout.surfaces if len(people) else ()):
        if layout.up is None or np.dot(surface.plane.normal, layout.up) < 0.9:
            on = (relief.surface == index) & (layout.grid.depth_m > 0) & (layout.cells.index < 0)
            on &= np.abs(relief.height_m) < 3 * relief.margin_m
            if any(on[layout.grid.window(box)].sum() > 0.97 * on.sum() for box in people):
                found |= on
    return found


def _describe(
    region: int,
    regions: Regions,
    layout: Layout,
    holes: int,
    detection: Detection | None,
    touching: tuple[int, ...],
    touched: bool,
) -> Segment:
    """`holes` counts the cells of its mask that have no depth."""
    cells, members = layout.cells, np.flatnonzero(regions.of_cell == region)
    measured = members[layout.grid.depth_m[cells.row[members], cells.column[members]] > 0]
    share = len(measured) / (len(measured) + int(holes))
    x1, y1, x2, y2 = regions.box[region].tolist()
    if share < MIN_DEPTH_SHARE:
        none = np.empty((0, 3), np.float32)
        return Segment((x1, y1, x2, y2), none, None, None, share, detection, touching, touched)
    chosen = measured[:: len(measured) // MAX_POINTS + 1]
    points = layout.grid.points(cells.row[chosen], cells.column[chosen])
    index = regions.support[region]
    support = layout.surfaces[index].plane if index >= 0 else None
    # With nothing touching it from below or holding it, its foot is merely out of sight.
    stands = regions.footed[region] or not (touching or touched or regions.airborne[region] > 0.5)
    position = _centre(points, cells.level_from_camera, support if stands else None)
    return Segment((x1, y1, x2, y2), points, position, support, share, detection, touching, touched)


def _centre(points: Array, level_from_camera: Array, ground: Plane | None) -> Vector:
    """The middle of the object's extent, taking it to reach down to `ground`."""
    level = points[:: len(points) // CENTRE_POINTS + 1] @ level_from_camera.T
    stray = len(level) // 200
    heights = np.sort(level[:, 2])
    centre = np.array([*_footprint_centre(level), heights[stray]]) @ level_from_camera
    below_m = 0.0 if ground is None else float(height_above(ground, centre))
    rise_m = (heights[-1 - stray] - heights[stray] - below_m) / 2
    return as_vector(centre + rise_m * level_from_camera[2])


def _footprint_centre(level: Array) -> Array:
    outline_mm = cv2.convexHull(1000 * level[:, :2])
    middle_mm, sides_mm, _ = cv2.minAreaRect(outline_mm)
    if max(sides_mm) > 4 * min(sides_mm):
        return np.divide(middle_mm, 1000)
    # The smallest circle round half of a symmetric footprint has the centre of the whole.
    middle_mm, radius_mm = cv2.minEnclosingCircle(outline_mm)
    # Something round shows less than half, but its curve gives its axis.
    x, y, z = (1000.0 * level - (*middle_mm, 1000 * level[0, 2])).T / (radius_mm + 1)
    terms, squares = np.array([2 * x, 2 * y, z, z * z, np.ones_like(z)]), x * x + y * y
    fit = np.linalg.solve(terms @ terms.T + 1e-3 * np.eye(5), terms @ squares)
    is_round = np.std(fit @ terms - squares) < 0.13 and np.hypot(*fit[:2]) < 0.5
    return (middle_mm + is_round * fit[:2] * (radius_mm + 1)) / 1000
