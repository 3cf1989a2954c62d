"""What the two networks are shown of a frame with true masks, and what they should answer."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from affordance_ros.config import Config
from affordance_ros.outline.candidates import SQUARE, propose
from affordance_ros.outline.cues import DepthView, borders, dense_cues, nearest, view_depth
from affordance_ros.outline.features import describe
from affordance_ros.outline.networks import MapNetwork, ScorerEnsemble
from affordance_ros.outline.outliner import on_grid, within_reach
from affordance_ros.outline.sam import Sam
from affordance_ros.outline.selection import score_candidates
from affordance_ros.segment import Segmenter
from affordance_ros.training.outline.views import View
from affordance_ros.types.basic import Array

RIGHT_IOU = 0.55
MIN_CELLS = 30
"""Nobody is blamed for missing less of an object than this."""


@dataclass(frozen=True, eq=False)
class MapExample:
    patches: Array
    cues: Array
    answers: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class MaskExample:
    features: Array
    shared: Array
    iou: Array
    """Each candidate's with the true object that it fits best."""
    clear: Array
    """Whether that object is glass; NaN if it is not known."""


def depth_view_of(view: View, segmenter: Segmenter) -> DepthView:
    return view_depth(view.frame, segmenter(view.frame, (), Config()), None, Config.max_range_m)


def map_example(view: View, patches: Array, depth: DepthView) -> MapExample:
    cues, truth = dense_cues(depth, patches.shape[1:]), nearest(view.labels, depth.labels.shape)
    table = np.zeros((int(truth.max()) + 1, int(depth.labels.max()) + 1))
    np.add.at(table, (truth, depth.labels), 1)
    true_sizes, sizes = table.sum(axis=1), table.sum(axis=0)
    iou = table / np.maximum(true_sizes[:, None] + sizes - table, 1)
    iou[0] = iou[:, 0] = 0
    missed, false = (iou.max(axis=1) < RIGHT_IOU) & (true_sizes > MIN_CELLS), iou.max(axis=0) < 0.3
    missed[0] = false[0] = False
    wrong = missed[truth] | false[depth.labels]
    maps = truth > 0, borders(truth), wrong, np.isin(truth, view.clear or ())
    # A small thing counts for as much as a large one, within limits.
    weight = np.sqrt(1500 / np.maximum(true_sizes, 1)).clip(1, 4)
    answers = np.array([_shrunk(own, cues.shape) for own in maps])
    answers[1] = (1.5 * answers[1]).clip(0, 1)
    weights = np.array(
        [_shrunk(cv2.dilate(weight[truth], np.ones((3, 3))), cues.shape)] * len(maps)
    )
    weights[-1] *= view.clear is not None
    return MapExample(*(own.astype(np.float16) for own in (patches, cues, answers, weights)))


def _shrunk(image: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(image.astype(np.float32), shape[:0:-1], interpolation=cv2.INTER_AREA)


def with_noise(patches: Array, rng: np.random.Generator) -> Array:
    """The maps are worse on new scenes than on training scenes, so the scorer must expect that."""
    shape, strength = (len(patches), 1, 1), rng.uniform(0, 1)
    kept = (rng.random(shape) > 0.5 * strength) / (1 - 0.5 * strength)
    return (patches * kept + rng.normal(0, strength, shape)).astype(np.float32)


def predict_maps(map_network: MapNetwork, patches: Array, depth: DepthView) -> Array:
    inputs = patches, dense_cues(depth, patches.shape[1:])
    with torch.no_grad():
        maps = map_network(*(torch.from_numpy(own[None]).float() for own in inputs))[0][0].numpy()
    return on_grid(within_reach(maps, depth), depth)


def mask_example(
    view: View,
    patches: Array,
    depth: DepthView,
    maps: Array,
    sam: Sam,
    scorer: ScorerEnsemble | None = None,
) -> MaskExample:
    """An earlier `scorer` chooses the masks whose unions are added."""

    @torch.no_grad()
    def outputs(*inputs: Array) -> tuple[Array]:
        assert scorer is not None
        return (scorer(*map(torch.from_numpy, inputs))[0].numpy(),)

    found, patches = propose(view.frame.color, depth, maps, sam), patches.astype(np.float32)
    if scorer and len(found.segment):
        found, features, _ = score_candidates(found, depth, maps, patches, outputs)
    else:
        features = describe(found, depth, maps, patches)
    truth = nearest(nearest(view.labels, depth.labels.shape)[found.window], SQUARE)
    true_sizes = np.bincount(truth.ravel(), minlength=2)
    table = np.reshape(
        [np.bincount(truth[own > 0], minlength=len(true_sizes)) for own in found.logits],
        (-1, len(true_sizes)),
    )
    iou = (table / (table.sum(axis=1, keepdims=True) + true_sizes - table))[:, 1:]
    clear = np.isin(iou.argmax(axis=1) + 1, view.clear or ()).astype(np.float32)
    clear[(iou.max(axis=1) < 0.4) | (view.clear is None)] = np.nan
    return MaskExample(features, found.shared, iou.max(axis=1).astype(np.float32), clear)
