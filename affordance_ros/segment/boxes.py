"""What the detector's boxes add to depth: names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from affordance_ros.geometry.boxes import box_iou
from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.regions import Regions
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.yaml_file import Schema

CLASSES = Path(__file__).parents[1] / "data" / "knowledge" / "detector_roles.yaml"
MIN_IOU = 0.45


class Classes(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    ignored: tuple[str, ...]


def sure_things(
    detections: Sequence[Detection], classes: Classes, threshold: float
) -> tuple[Detection, ...]:
    others = {PERSON, *classes.ignored}
    return tuple(own for own in detections if own.score >= threshold and own.label not in others)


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
