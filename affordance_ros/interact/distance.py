"""The distance from an object to a person, by depth."""

import math

import numpy as np

from affordance_ros.geometry.pinhole import back_project
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation

BODY_SAMPLES = 1500
OBJECT_SAMPLES = 150
MIN_BODY_SAMPLES = 20
# Depth at an edge has flying pixels, so this many of the nearest samples are ignored.
STRAY_SAMPLES = 2


def body_points(frame: Frame, segmentation: Segmentation, box: BoxXyxy) -> Array | None:
    """Samples of the person in `box`, or None if depth does not show them."""
    if frame.depth_m is None or frame.intrinsics is None or segmentation.bodies is None:
        return None
    height, width = frame.depth_m.shape
    x1, y1, x2, y2 = np.clip(box, 0, (width, height) * 2).astype(int)
    step = max(1, int(math.sqrt((x2 - x1) * (y2 - y1) / BODY_SAMPLES)))
    rows, columns = np.mgrid[y1:y2:step, x1:x2:step]
    depth_m = frame.depth_m[rows, columns]
    usable = np.isfinite(depth_m) & segmentation.bodies[rows, columns]
    if usable.sum() < MIN_BODY_SAMPLES:
        return None
    return back_project(columns[usable], rows[usable], depth_m[usable], frame.intrinsics)


def gap_m(segment: Segment, body: Array) -> float:
    """NaN for an object without depth."""
    if not len(segment.points):
        return math.nan
    points = segment.points[:: len(segment.points) // OBJECT_SAMPLES + 1]
    squares = (body**2).sum(1)[:, None] + (points**2).sum(1) - 2 * body @ points.T
    return math.sqrt(max(0.0, np.partition(squares.min(1), STRAY_SAMPLES)[STRAY_SAMPLES]))
