"""What the detector's boxes add to depth: names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from affordance_ros.geometry.boxes import box_iou
from affordance_ros.segment.regions import Regions
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.world.matching import cheapest_first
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


def name_regions(regions: Regions, things: Sequence[Detection], skipped: Array) -> Array:
    """Each region's detection, or -1."""
    match = np.full(len(skipped), -1)
    if things:
        overlap = box_iou(regions.box, [thing.box for thing in things])
        overlap[skipped | (regions.artefact & (regions.owner == 0))] = 0
        pairs = cheapest_first(np.where(overlap > MIN_IOU, -overlap, np.inf))
        match[[*pairs]] = [*pairs.values()]
    return match
