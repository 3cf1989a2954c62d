"""From regions to the stage's answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.jit import kernel
from affordance_ros.people.contact import is_at
from affordance_ros.segment.bodies import BodyCells, find_region_contacts
from affordance_ros.segment.boxes import name_regions
from affordance_ros.segment.cells import Cells
from affordance_ros.segment.centre import find_centre
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.masks import fill_gaps, paint_pixels
from affordance_ros.segment.outlines import GridOutlines
from affordance_ros.segment.oversegmentation import Oversegmentation
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.selection import choose_objects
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
    scene: Oversegmentation,
    regions: Regions,
    bodies: BodyCells,
    things: Sequence[Detection],
    outlines: GridOutlines | None,
    config: Config,
) -> Segmentation:
    """The nearest object comes first."""
    assert frame.depth_m is not None
    grid, owner = scene.grid, regions.owner
    outlined = outlines.is_object[owner] if outlines else owner > 0
    contacts = find_region_contacts(bodies, scene, regions, outlined)
    match = name_regions(regions, things, contacts.fringe)
    scenery = (owner > 0) & ~outlined
    # Beside a table, the floor is mostly legs and feet, whatever their outlines.
    named = (match >= 0) | (
        outlined & (~regions.footing.on_floor | bool(outlines and outlines.from_user))
    )
    is_object = ~scenery & choose_objects(
        regions, contacts.fringe, contacts.touched, named, scene.has_support
    )
    excluded = (
        np.zeros_like(grid.allowed) if frame.excluded is None else grid.cells_of(frame.excluded)
    )
    outside = regions.of_cell[excluded.take(scene.foreground.places)]
    is_object &= np.bincount(outside[outside >= 0], minlength=len(match)) <= regions.count / 2
    order = np.argsort(regions.depth_m, kind="stable")
    chosen = order[is_object[order]][: config.max_objects]

    number = np.zeros(len(match) + 1, np.uint16)
    number[chosen] = np.arange(1, len(chosen) + 1)
    places, of_cell = scene.foreground.places, number.take(regions.of_cell)
    labels = np.zeros(grid.depth_m.shape, np.uint16)
    labels.ravel()[places] = of_cell
    fill_gaps(labels, places[of_cell > 0], grid, scene.height_map, scene.foreground.usual_tone)
    if outlines and not outlines.from_user:
        of_owner = np.zeros(len(outlines.is_object), np.uint16)
        of_owner[owner[outlined]] = number[:-1][outlined]
        np.copyto(labels, of_owner.take(outlines.owner), where=(grid.depth_m == 0) & (labels == 0))
    holes = np.bincount(labels[(labels > 0) & (grid.depth_m == 0)], minlength=len(chosen) + 1)
    points, ends = _sort_points(scene.cells, of_cell, len(chosen), grid)
    touching: list[list[int]] = [[] for _ in chosen]
    for a, b in number[regions.contacts].tolist():
        if a and b:
            touching[a - 1].append(b - 1)
            touching[b - 1].append(a - 1)
    segments = []
    for index, region in enumerate(chosen):
        name = things[match[region]] if match[region] >= 0 else None
        if outlines and outlines.from_user and outlined[region]:
            name = Detection("", 1.0, tuple(regions.box[region].tolist()))
        seen = points[ends[index] : ends[index + 1]], int(holes[index + 1])
        in_contact = bool(touching[index] or contacts.touched[region])
        segment = replace(
            _describe(region, regions, scene, *seen, name, in_contact),
            touching=tuple(sorted(touching[index])),
            touched_by_body=bool(contacts.touched[region]),
            near_body=bool(contacts.near[region]),
            near_change=bool(contacts.near_change[region]),
            in_the_air=bool(regions.footing.in_the_air[region]),
        )
        if outlines and outlines.lacks_depth[owner[region]]:
            # Its distance was found as if it stood on something, which a held thing does not.
            at_body = is_at(segment.box, bodies.either, frame.color.shape[1])
            segment = replace(
                segment,
                valid_depth_share=0.0,
                near_body=segment.near_body or at_body,
                estimated=True,
                well_placed=bool(scene.well_placed[owner[region]]),
            )
        segments.append(segment)

    people = paint_pixels(bodies.people, grid, frame.depth_m) > 0 if bodies.people.any() else None
    pixels = paint_pixels(labels, grid, frame.depth_m, [False, *(s.estimated for s in segments)])
    for mask in (people, frame.robot):
        if mask is not None:
            pixels *= ~mask
    depth_m = None
    for number_px, segment in enumerate(segments, 1):
        if segment.estimated:
            depth_m = frame.depth_m.copy() if depth_m is None else depth_m
            _put_in(depth_m, pixels, number_px, segment.box, grid)
    supports = list_supports(scene)
    return Segmentation(tuple(segments), pixels, people, scene.up, "", supports, depth_m)


def _put_in(depth_m: Array, pixels: Array, number: int, box: BoxXyxy, grid: Grid) -> None:
    x1, y1, x2, y2 = map(int, box)
    surface_m = grid.depth_m[grid.window(box)].repeat(grid.stride, 0).repeat(grid.stride, 1)
    own = (pixels[y1:y2, x1:x2] == number) & (surface_m > 0)
    np.copyto(depth_m[y1:y2, x1:x2], surface_m, where=own)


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
    scene: Oversegmentation,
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
    index = regions.footing.support[region]
    support = scene.surfaces[index].plane if index >= 0 else None
    # With nothing touching it from below or holding it, its foot is merely out of sight.
    stands = regions.footing.footed[region] or not (
        in_contact or regions.footing.in_the_air[region]
    )
    position = find_centre(points, scene.cells.level_from_camera, support if stands else None)
    return Segment((x1, y1, x2, y2), points, position, support, share, detection)
