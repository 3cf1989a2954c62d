"""What the detector's boxes add to depth: names, and objects that depth cannot see."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.boxes import as_boxes, box_iou, share_inside
from affordance_ros.segment.layout import Layout
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection

MIN_IOU = 0.45
BOX_LOGIT = 3.0
"""What a box round two regions adds to the evidence that they are one object."""


def match_boxes(region_boxes: Array, things: Sequence[Detection]) -> Array:
    """Each region's detection, or -1. The best overlaps go first, and each box is used once."""
    overlap = box_iou(region_boxes, as_boxes([thing.box for thing in things]))
    match = np.full(len(region_boxes), -1)
    while overlap.size and overlap.max() > MIN_IOU:
        region, thing = np.unravel_index(overlap.argmax(), overlap.shape)
        match[region], overlap[region], overlap[:, thing] = thing, 0, 0
    return match


def box_evidence(region_boxes: Array, pairs: Array, things: Sequence[Detection]) -> Array:
    """A logit for each border: for two regions that fill a box better than either does alone."""
    boxes = as_boxes([thing.box for thing in things])
    ends = region_boxes[pairs]
    union = np.hstack([ends[..., :2].min(axis=1), ends[..., 2:].max(axis=1)])
    alone = box_iou(region_boxes, boxes)
    together = box_iou(union, boxes)
    fills = (together > alone[pairs].max(axis=1) + 0.05) & (together > 0.65)
    fills &= share_inside(union, boxes) > 0.8
    both_named = (match_boxes(region_boxes, things)[pairs] >= 0).all(axis=1)
    return BOX_LOGIT * (fills.any(axis=1) & ~both_named)


def unseen_object(
    thing: Detection, layout: Layout, taken: Array, body: Array, range_m: float
) -> Array | None:
    """The cells, within its box, of a clear, shiny or black thing that gave no region.

    `taken` and `body` are maps of cells. None if the box is on something else, or out of bounds.
    """
    window = layout.grid.window(thing.box)
    depth_m, relief = layout.grid.depth_m[window], layout.relief
    if depth_m.size < 16 or layout.allowed[window].mean() < 0.6 or taken[window].mean() > 0.35:
        return None
    hole = depth_m == 0
    # Its foot is about as far away as whatever is measured along the bottom of the box.
    foot = layout.grid.depth_m[max(window[0].stop - 3, 0) : window[0].stop + 3, window[1]]
    known = np.sort(foot[foot > 0] if foot.any() else depth_m[~hole])
    distance_m = known[len(known) // 4] if len(known) else 0.0
    if distance_m > range_m or max(depth_m.shape) * distance_m / layout.grid.focal > MAX_OBJECT_M:
        return None
    level = [np.dot(s.plane.normal, layout.up) > 0.9 for s in layout.surfaces if layout.up]
    through = np.array([*level, False])[relief.surface[window]] & ~hole
    through &= relief.height_m[window] < 2 * relief.margin_m[window]
    own = (hole | (through & ~layout.foreground.plain[window])) & layout.allowed[window]
    # A box that is out of date shows bare table, with nothing of its own.
    on_table = (hole | through).mean() > 0.6 and own.mean() > 0.1
    return (
        own & ~taken[window] if on_table or hole.mean() > 0.4 or body[window].mean() > 0.3 else None
    )
