"""The segment stage."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.segment.assembly import assemble, flat_segment
from affordance_ros.segment.bodies import find_bodies
from affordance_ros.segment.boxes import (
    CLASSES,
    Boxes,
    Classes,
    box_evidence,
    name_regions,
    sort_boxes,
)
from affordance_ros.segment.cells import SKIN
from affordance_ros.segment.features import region_features
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.layout import Layout, lay_out
from affordance_ros.segment.merging import (
    LAST_ROUNDS,
    NEVER_LOGIT,
    WEIGHTS,
    Perceptron,
    judge_borders,
    merge_patches,
    scrap_evidence,
)
from affordance_ros.segment.regions import Regions, survey_regions
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.yaml_file import read_yaml

PLAUSIBLE_DEPTH_M = (0.06, 20.0)
MIN_MEASURED_SHARE = 0.005
SAME_BOX_IOU = 0.85


class Segmenter:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        tensors = load_file(weights)
        self._same = Perceptron(tensors, "same", "same_alike")
        self._blemish = Perceptron(tensors, "blemish")
        self._classes = read_yaml(CLASSES, Classes)

    def __call__(
        self, frame: Frame, detections: tuple[Detection, ...], config: Config
    ) -> Segmentation:
        boxes = sort_boxes(detections, self._classes, config.detection_threshold)
        things: Sequence[Detection] = boxes.things
        if frame.depth_m is None or frame.intrinsics is None:
            if any(item.label == PERSON for item in detections):
                # Whatever was passed beside a person is there to be paired with them.
                things = [item for item in detections if item.label != PERSON]
            elif not things:
                height, width = frame.color.shape[:2]
                close_up = flat_segment((0.0, 0.0, float(width), float(height)), None)
                return Segmentation((close_up,), None, None, frame.up)
            return Segmentation(_flat_segments(frame, things, config), None, None, frame.up)
        median_m, nearest_m = _depth_spread(frame.depth_m)
        if fault := _depth_fault(median_m):
            empty = np.zeros(frame.depth_m.shape, np.uint16)
            return Segmentation(_flat_segments(frame, things, config), empty, None, frame.up, fault)

        layout = lay_out(frame, config.max_range_m)
        regions = self._merge(layout, things)
        body = _find_bodies(regions, layout, boxes)
        hand = body[regions.of_patch] & (layout.graph.share(SKIN) > 0.5)
        if hand.any() and np.isin(regions.of_patch[~hand], regions.of_patch[hand]).any():
            # Again, so that no hand stays one with what it holds.
            regions = self._merge(layout, things, hand)
            body = _find_bodies(regions, layout, boxes)
        found = assemble(frame, layout, regions, body, boxes, config)
        if found.segments or nearest_m < config.max_range_m:
            return found
        note = f"everything is {nearest_m:.1f} m away or more; move closer or raise max_range_m"
        return replace(found, note=note)

    def _merge(
        self, layout: Layout, things: Sequence[Detection], apart: Array | None = None
    ) -> Regions:
        """Merge patches, never one of those `apart` with one of the rest; then heed the boxes."""

        def judge(graph: Graph, of_patch: Array) -> Array:
            logits = judge_borders(graph, self._same)
            if apart is None:
                return logits
            side = np.zeros(len(graph.sums), bool)
            side[of_patch] = apart
            return logits - NEVER_LOGIT * (side[graph.pairs[:, 0]] != side[graph.pairs[:, 1]])

        graph, of_patch = merge_patches(layout.graph, judge)

        def judge_with_hints(merged: Graph, of_region: Array) -> Array:
            hints = scrap_evidence(merged, self._blemish(region_features(merged))[0] > 0)
            if things:
                hints += box_evidence(merged.boxes, merged.pairs, things)
            return judge(merged, of_region[of_patch]) + hints

        graph, of_region = merge_patches(graph, judge_with_hints, LAST_ROUNDS)
        blemish = self._blemish(region_features(graph))[0]
        return survey_regions(layout, graph, of_region[of_patch], blemish)


def _find_bodies(regions: Regions, layout: Layout, boxes: Boxes) -> Array:
    named = name_regions(regions, boxes.things, regions.blemish) >= 0
    return find_bodies(regions, boxes.people, named, layout.has_support)


def _flat_segments(
    frame: Frame, things: Sequence[Detection], config: Config
) -> tuple[Segment, ...]:
    """The detector's objects, each once, though it may give one several names."""
    kept: list[Detection] = []
    for thing in things:
        x1, y1, x2, y2 = (max(0, round(value)) for value in thing.box)
        if frame.excluded is not None:
            inside = frame.excluded[y1:y2, x1:x2]
            if inside.sum() > 0.4 * inside.size:
                continue
        if not (box_iou(thing.box, [other.box for other in kept]) > SAME_BOX_IOU).any():
            kept.append(thing)
    return tuple(flat_segment(thing.box, thing) for thing in kept[: config.max_objects])


def _depth_spread(depth_m: Array) -> tuple[float, float]:
    """The median and the nearest hundredth; NaN if hardly anything was measured."""
    stride = max(1, min(depth_m.shape) // 60)
    sample = depth_m[::stride, ::stride]
    measured = np.sort(sample[(sample > 0) & (sample < np.inf)])
    if len(measured) < MIN_MEASURED_SHARE * sample.size:
        return math.nan, math.nan
    return float(measured[len(measured) // 2]), float(measured[len(measured) // 100])


def _depth_fault(median_m: float) -> str:
    if math.isnan(median_m):
        return "the depth image is empty; check that the camera is uncovered and not too close"
    if not PLAUSIBLE_DEPTH_M[0] < median_m < PLAUSIBLE_DEPTH_M[1]:
        return f"the median depth is {median_m:.3g} m; give 16-bit millimetres or float metres"
    return ""
