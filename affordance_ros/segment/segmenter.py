"""The segment stage."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from affordance_ros.config import Config
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.people.contact import is_at
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.runtime.versions import check_features
from affordance_ros.segment.assembly import assemble, flat_segment
from affordance_ros.segment.bodies import body_cells
from affordance_ros.segment.boxes import CLASSES, Classes, sure_things
from affordance_ros.segment.features import VERSION, region_features
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.merging import (
    LAST_ROUNDS,
    NEVER_LOGIT,
    WEIGHTS,
    merge_patches,
    score_borders,
    scrap_evidence,
)
from affordance_ros.segment.outlines import GridOutlines, fit_to_grid
from affordance_ros.segment.oversegmentation import Oversegmentation, oversegment
from affordance_ros.segment.regions import Regions, measure_regions, owners
from affordance_ros.segment.user_masks import UserMasks
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Outlines, Segmentation
from affordance_ros.yaml_file import read_yaml

NETWORKS = ("same", "same_alike", "blemish")
"""Their names in the weights' file."""
PLAUSIBLE_DEPTH_M = (0.06, 20.0)
MIN_MEASURED_SHARE = 0.005
SAME_BOX_IOU = 0.85


class Segmenter:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        check_features(weights, VERSION, "train segment")
        tensors = load_file(weights)
        self._distinct, self._alike, self._artefact = (
            Perceptron.from_state_dict(tensors, f"{name}.") for name in NETWORKS
        )
        self._classes = read_yaml(CLASSES, Classes)

    def __call__(
        self,
        frame: Frame,
        detections: tuple[Detection, ...],
        config: Config,
        bodies: Bodies | None = None,
        outlines: Outlines | None = None,
    ) -> Segmentation:
        """Without `bodies`, nobody is taken to be in view."""
        if frame.instances is None:
            return self._segment(frame, detections, config, bodies, outlines)
        user = UserMasks(frame)
        return user.mark(self._segment(frame, (), config, user.add_people(bodies), user), config)

    def _segment(
        self,
        frame: Frame,
        detections: tuple[Detection, ...],
        config: Config,
        bodies: Bodies | None,
        masks: Outlines | UserMasks | None,
    ) -> Segmentation:
        things: Sequence[Detection] = sure_things(
            detections, self._classes, config.detection_threshold
        )
        user = masks if isinstance(masks, UserMasks) else None
        if frame.depth_m is None or frame.intrinsics is None:
            if any(item.label == PERSON for item in detections):
                # Whatever was passed beside a person is there to be paired with them.
                things = [item for item in detections if item.label != PERSON]
            elif not (things or user):
                height, width = frame.color.shape[:2]
                people = _people_by_color(frame, bodies)
                whole = 0.0, 0.0, float(width), float(height)
                close_up = flat_segment(whole, None, people is not None)
                return Segmentation((close_up,), None, people, frame.up)
            return _without_depth(frame, things, bodies, config)
        if fault := depth_fault(frame):
            empty = np.zeros(frame.depth_m.shape, np.uint16)
            return replace(_without_depth(frame, things, bodies, config), labels=empty, note=fault)

        grid = make_grid(frame, config.max_range_m)
        cells = body_cells(frame, bodies, grid)
        grid = grid._replace(allowed=~cells.taken)
        outlines = fit_to_grid(masks, grid) if isinstance(masks, Outlines) else None
        outlines = user.on_grid(grid) if user else outlines
        scene = oversegment(grid, frame.up, outlines)
        regions = self._merge(scene, outlines)
        found = assemble(frame, scene, regions, cells, things, outlines, config)
        placed = any(segment.position for segment in found.segments)
        if placed or (nearest_m := _depth_spread(frame.depth_m)[1]) < config.max_range_m:
            return found
        note = f"everything is {nearest_m:.1f} m away or more; move closer, raise max_range_m, "
        note += "or set depth_unit_m if 16-bit depth is not in millimetres"
        return replace(found, note=note)

    def _merge(self, scene: Oversegmentation, outlines: GridOutlines | None) -> Regions:
        """Merge patches, and then give scraps to their neighbours."""

        def score(graph: Graph, of_patch: Array) -> Array:
            if outlines:
                # An outlined object may take in a smaller region that has no outline, and no more.
                owner = owners(scene.owner, of_patch, len(graph.sums))[graph.pairs]
                counts = graph.sums["count"][graph.pairs]
                may_host = outlines.is_object[owner] & (not outlines.from_user)
                hosts = may_host & (counts > counts[:, ::-1])
                graph.logits[((owner > 0) & ~hosts).any(axis=1)] = -NEVER_LOGIT
            return score_borders(graph, self._distinct, self._alike)

        def score_scraps(graph: Graph, of_region: Array) -> Array:
            return score(graph, of_region[of_patch]) + scrap_evidence(graph)

        graph, of_patch = merge_patches(scene.graph, score)
        graph, of_region = merge_patches(graph, score_scraps, LAST_ROUNDS)
        artefact = self._artefact(region_features(graph)).ravel() > 0
        return measure_regions(scene, graph, of_region[of_patch], artefact)


def _people_by_color(frame: Frame, bodies: Bodies | None) -> Array | None:
    if bodies is None or bodies.people.max() <= 0.5:
        return None
    return cv2.resize(bodies.people, frame.color.shape[1::-1]) > 0.5


def _without_depth(
    frame: Frame, things: Sequence[Detection], bodies: Bodies | None, config: Config
) -> Segmentation:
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
    people = _people_by_color(frame, bodies)
    segments = tuple(
        flat_segment(
            thing.box, thing, people is not None and is_at(thing.box, people, frame.color.shape[1])
        )
        for thing in kept[: config.max_objects]
    )
    return Segmentation(segments, None, people, frame.up)


def _depth_spread(depth_m: Array) -> tuple[float, float]:
    """The median and the nearest hundredth; NaN if hardly anything was measured."""
    stride = max(1, min(depth_m.shape) // 60)
    sample = depth_m[::stride, ::stride]
    measured = np.sort(sample[(sample > 0) & (sample < np.inf)])
    if len(measured) < MIN_MEASURED_SHARE * sample.size:
        return math.nan, math.nan
    return float(measured[len(measured) // 2]), float(measured[len(measured) // 100])


def depth_fault(frame: Frame) -> str:
    """Why the frame's depth cannot be used; empty if it can."""
    if frame.depth_m is None:
        return "there is no depth image"
    median_m = _depth_spread(frame.depth_m)[0]
    if math.isnan(median_m):
        return "the depth image is empty; check that the camera is uncovered and not too close"
    if not PLAUSIBLE_DEPTH_M[0] < median_m < PLAUSIBLE_DEPTH_M[1]:
        return (
            f"the median depth is {median_m:.3g} m; give float metres, "
            "or 16-bit depth in millimetres or with its depth_unit_m"
        )
    return ""
