"""What the detector's boxes add to depth: names, and objects that depth cannot see."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from affordance_ros.geometry.boxes import as_boxes, box_iou, share_inside
from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.kinds import PLAIN
from affordance_ros.segment.layout import SLOPE_COSINE, Layout
from affordance_ros.segment.regions import Regions
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.yaml_file import Schema

CLASSES = Path(__file__).parents[1] / "data" / "knowledge" / "detector_roles.yaml"
MIN_IOU = 0.45
BOX_LOGIT = 3.0
"""What a box round two regions adds to the evidence that they are one object."""


class Classes(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    furniture: tuple[str, ...]
    ignored: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Boxes:
    """The confident detections, by what they mean here."""

    things: tuple[Detection, ...]
    furniture: Array


def sort_boxes(detections: Sequence[Detection], classes: Classes, threshold: float) -> Boxes:
    sure = [item for item in detections if item.score >= threshold]
    others = {PERSON, *classes.furniture, *classes.ignored}
    return Boxes(
        tuple(item for item in sure if item.label not in others),
        as_boxes([item.box for item in sure if item.label in classes.furniture]),
    )


@kernel
def _match(overlap: Array) -> Array:
    """Each row's column, or -1. The best overlaps go first, and each column is used once."""
    match, used = np.empty(len(overlap), np.int64), np.zeros(overlap.shape[1], np.bool_)
    match[:] = -1
    while True:
        best, best_row, best_column = MIN_IOU, -1, -1
        for row in range(len(match)):
            for column in range(len(used) if match[row] < 0 else 0):
                if overlap[row, column] > best and not used[column]:
                    best, best_row, best_column = overlap[row, column], row, column
        if best_row < 0:
            return match
        match[best_row], used[best_column] = best_column, True


def name_regions(regions: Regions, things: Sequence[Detection], skipped: Array) -> Array:
    """Each region's detection, or -1. A blemish takes only a box with no sound region in it."""
    if not things:
        return np.full(len(skipped), -1)
    overlap = box_iou(regions.box, [thing.box for thing in things]) * ~skipped[:, None]
    match = _match(overlap * ~regions.blemish[:, None])
    fallback = _match(overlap * regions.blemish[:, None])
    for region in np.flatnonzero(fallback >= 0):
        covered = (box_iou(regions.box[region], regions.box[match >= 0]) > 0.3).any()
        if covered or fallback[region] in match:
            fallback[region] = -1
    return np.maximum(match, fallback)


def box_evidence(region_boxes: Array, pairs: Array, things: Sequence[Detection]) -> Array:
    """A logit for each border: for two regions that fill a box better than either does alone."""
    boxes = as_boxes([thing.box for thing in things])
    first, second = region_boxes[pairs.T]
    union = np.hstack([np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]])
    alone = box_iou(region_boxes, boxes)
    together = box_iou(union, boxes)
    fills = (together > np.maximum(*alone[pairs.T]) + 0.05) & (together > 0.65)
    fills &= share_inside(union, boxes) > 0.8
    both_named = (_match(alone)[pairs] >= 0).all(axis=1)
    return BOX_LOGIT * (fills.any(axis=1) & ~both_named)


def is_furniture(regions: Regions, furniture: Array) -> Array:
    if not len(furniture):
        return np.zeros(len(regions.box), bool)
    fills = (box_iou(regions.box, furniture) > 0.5) & (share_inside(regions.box, furniture) > 0.8)
    return fills.any(axis=1) & (regions.size_m[:, 0] > 0.14)


def _median_m(depth_m: Array) -> float:
    """0 if nothing is measured."""
    measured = np.sort(depth_m[depth_m > 0])
    return float(measured[len(measured) // 2]) if len(measured) else 0.0


def unseen_object(thing: Detection, layout: Layout, taken: Array, body: Array) -> Array | None:
    """The cells, within its box, of a clear, shiny or black thing that gave no region.

    `taken` and `body` are maps of cells. None if the box is on something else, or out of bounds.
    """
    grid, relief = layout.grid, layout.relief
    window = grid.window(thing.box)
    hole = grid.depth_m[window] == 0
    if hole.size < 16 or grid.allowed[window].mean() < 0.6 or taken[window].mean() > 0.35:
        return None
    # It is about as far away as whatever is measured along the bottom of the box.
    bottom = window[0].start + len(hole)
    base = slice(max(bottom - 3, 0), bottom + 3), window[1]
    distance_m = _median_m(grid.depth_m[base])
    if distance_m > grid.range_m or max(hole.shape) * distance_m / grid.focal > MAX_OBJECT_M:
        return None
    stands = np.append(layout.slopes > SLOPE_COSINE, False)[relief.surface[base]]
    stands &= grid.depth_m[base] > 0
    stands &= np.abs(relief.height_m[base]) < 0.03
    through = ~hole & (np.abs(relief.height_m[window]) < 2 * relief.margin_m[window])
    own = (hole | (through & (layout.foreground.kind[window] != PLAIN))) & grid.allowed[window]
    # A box that is out of date shows bare table, with nothing of its own.
    on_table = stands.mean() > 0.3 and (hole | through).mean() > 0.6 and own.mean() > 0.08
    blind = hole.mean() > 0.4 and (
        not layout.has_support or taken[base].mean() > 0.2 or body[window].any()
    )
    held = body[window].mean() > 0.1
    return own & ~taken[window] if on_table or blind or held else None
