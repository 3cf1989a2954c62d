"""The outline stage."""

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.outline.candidates import propose
from affordance_ros.outline.cues import (
    CELLS_PER_PATCH,
    CUES,
    PATCH_CHANNELS,
    VERSION,
    DepthView,
    dense_cues,
    nearest,
    view_depth,
)
from affordance_ros.outline.doubt import find_lone_things, find_scenery, grown, serious, weigh_doubt
from affordance_ros.outline.features import FEATURES
from affordance_ros.outline.sam import Sam
from affordance_ros.outline.selection import (
    examined_and_scenery,
    make_outlines,
    paint_chosen,
    score_candidates,
    still_explained,
)
from affordance_ros.people.finder import HEAD
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, weights_identity
from affordance_ros.runtime.versions import check_features
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Outlines, Segmentation

if TYPE_CHECKING:
    from torch import nn

WEIGHTS = HEADS / "outline.safetensors"


class Outliner:
    """Checks depth's answer on every key frame, and asks SAM only where nothing else will do."""

    def __init__(self, runtime: Runtime, weights: Path = WEIGHTS) -> None:
        check_features(weights, feature_version(), "train outline")
        self._map_network, self._scorer = map(runtime.load, _specs(weights))
        self.sam = Sam(runtime)

    def __call__(
        self,
        frame: Frame,
        found: Segmentation,
        bodies: Bodies,
        config: Config,
        earlier: Outlines | None = None,
    ) -> Outlines | None:
        """`found` is the answer of depth alone. None if that needs no help or can get none.
        `earlier` outlines, carried to this frame, are given back if they still explain it."""
        if found.labels is None or found.note or bodies.features is None:
            return None
        if frame.instances is not None:
            return None
        depth, patches = view_depth(frame, found, bodies, config.max_range_m), bodies.features
        maps = self._map_network(patches[None], dense_cues(depth, patches.shape[1:])[None])[0][0]
        maps = on_grid(within_reach(maps, depth), depth)
        lone = find_lone_things(maps, depth)
        doubt = weigh_doubt(maps, depth, lone)
        if frame.excluded is not None:
            doubt *= ~depth.grid.cells_of(frame.excluded)
        if earlier:
            explained = still_explained(earlier, depth)
            if explained.any() and not serious(doubt * (explained == 0)).any():
                return earlier
        scenery, blank = find_scenery(maps, depth)
        doubtful, labels = serious(doubt * ~blank), np.zeros_like(depth.labels)
        if not doubtful.any():
            return make_outlines(labels, 0, (), scenery, scenery, depth) if scenery.any() else None

        at_doubt = grown(lone.labels * lone.solid.take(lone.labels), 4)[doubtful]
        if at_doubt.all():
            chosen = np.isin(np.arange(len(lone.solid)), at_doubt)
            return make_outlines(*lone.added_to(labels, 0, chosen), (), scenery, scenery, depth)

        candidates, scores = propose(frame.color, depth, maps, self.sam), np.zeros((0, 2))
        if len(candidates.segment):
            candidates, _, scores = score_candidates(candidates, depth, maps, patches, self._scorer)
        labels, count, glass = paint_chosen(candidates, scores, depth)
        # A thing alone on a table must not be lost because none of SAM's masks fits it.
        real = lone.sure | ~lone.missed_by(depth.labels)
        labels, count = lone.added_to(labels, count, real & lone.missed_by(labels))
        return make_outlines(labels, count, glass, *examined_and_scenery(depth, maps), depth)


def feature_version() -> str:
    """The patches come from the body network, so training that again changes them."""
    return f"{VERSION} {weights_identity(HEAD)[:12]}"


def within_reach(maps: Array, depth: DepthView) -> Array:
    """Without bodies and what is out of range. A hole is as far away as what is round it."""
    grid, shape = depth.grid, maps.shape[1:]
    depth_m, allowed = nearest(grid.depth_m, shape), nearest(grid.allowed.view(np.uint8), shape)
    near = cv2.blur(((depth_m > 0) & (depth_m < grid.range_m)).astype(np.float32), (31, 31))
    return maps * (allowed & np.where(depth_m > 0, depth_m < grid.range_m, near > 0.03))


def on_grid(maps: Array, depth: DepthView) -> Array:
    return np.array([cv2.resize(own, depth.labels.shape[::-1]) for own in maps])


def _specs(weights: Path) -> tuple[NetworkSpec, NetworkSpec]:
    def map_network() -> "nn.Module":
        from affordance_ros.outline.networks import MAP_KEY, MapNetwork, load_part

        return load_part(MapNetwork(), weights, MAP_KEY)

    def scorer() -> "nn.Module":
        from affordance_ros.outline.networks import SCORER_KEY, ScorerEnsemble, load_part

        return load_part(ScorerEnsemble(), weights, SCORER_KEY)

    def zeros(*shapes: tuple[int, ...]) -> tuple[Array, ...]:
        return tuple(np.zeros((1, *shape), np.float32) for shape in shapes)

    source, cells = weights_identity(weights), 6 * CELLS_PER_PATCH
    maps, masks = zeros((PATCH_CHANNELS, 6, 6), (CUES, cells, cells)), zeros((5, FEATURES), (5, 5))
    return (
        NetworkSpec("outline_maps", source, map_network, maps, ((2, 3), (2, 3))),
        NetworkSpec("outline_scorer", source, scorer, masks, ((1,), (1, 2)), exact=True),
    )
