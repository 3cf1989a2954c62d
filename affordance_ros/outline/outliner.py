"""The outline stage."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.outline.candidates import propose
from affordance_ros.outline.cues import (
    CELLS_PER_PATCH,
    CUES,
    DOUBT,
    OBJECT,
    PATCH_CHANNELS,
    VERSION,
    Ground,
    dense_cues,
    nearest,
    survey,
)
from affordance_ros.outline.features import FEATURES
from affordance_ros.outline.sam import SAM_MODEL, Sam
from affordance_ros.outline.selection import (
    judge_all,
    make_outlines,
    paint_chosen,
    still_explained,
    the_rest,
)
from affordance_ros.people.finder import HEAD
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, model_folder, weights_identity
from affordance_ros.runtime.versions import check_features
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Outlines, Segmentation

if TYPE_CHECKING:
    from torch import nn

WEIGHTS = HEADS / "outline.safetensors"
LEAST_DOUBT = 0.6
MISSED_WEIGHT = 1.7
"""What depth misses is often thin, and so faint on the glance's map."""
STRAY_OBJECT = 0.1


class Outliner:
    """Glances at every key frame, and asks SAM only if depth seems to have made a mistake."""

    def __init__(self, runtime: Runtime, weights: Path = WEIGHTS) -> None:
        check_features(weights, feature_version(), "train outline")
        self._glance, self._judge = map(runtime.load, _specs(weights))
        self._runtime = runtime
        model_folder(SAM_MODEL)  # a missing model should stop the start, not the first bin

    @cached_property
    def sam(self) -> Sam:
        return Sam(self._runtime)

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
        ground, patches = survey(frame, found, bodies, config.max_range_m), bodies.features
        maps = self._glance(patches[None], dense_cues(ground, patches.shape[1:])[None])[0][0]
        maps, segments = within_reach(maps, ground), nearest(ground.labels, maps.shape[1:])
        doubt = maps[DOUBT] * np.where(segments, 1, MISSED_WEIGHT)
        if frame.excluded is not None:
            doubt *= nearest(frame.excluded.view(np.uint8), doubt.shape) == 0
        if earlier:
            explained = nearest(still_explained(earlier, ground), maps.shape[1:])
            if explained.any() and not _is_serious(doubt * (explained == 0)):
                return earlier
        # A stray piece of furniture can be dropped without SAM.
        above = maps[OBJECT].ravel() - STRAY_OBJECT
        stray = np.bincount(segments.ravel(), above, len(found.segments) + 1) < 0
        stray[0] = False
        if not _is_serious(doubt * ~stray[segments]):
            nothing = np.zeros_like(ground.labels), np.zeros(0, bool)
            scenery = stray[ground.labels]
            return make_outlines(*nothing, scenery, scenery, ground) if stray.any() else None

        maps = on_grid(maps, ground)
        candidates, verdicts = propose(frame.color, ground, maps, self.sam), np.zeros((0, 2))
        if len(candidates.segment):
            candidates, _, verdicts = judge_all(candidates, ground, maps, patches, self._judge)
        labels, clear = paint_chosen(candidates, verdicts, ground)
        return make_outlines(labels, clear, *the_rest(ground, maps), ground)


def feature_version() -> str:
    """The patches come from the body network, so training that again changes them."""
    return f"{VERSION} {weights_identity(HEAD)[:12]}"


def within_reach(maps: Array, ground: Ground) -> Array:
    """Without bodies and what is out of range. A hole is as far away as what is round it."""
    grid, shape = ground.grid, maps.shape[1:]
    depth_m, allowed = nearest(grid.depth_m, shape), nearest(grid.allowed.view(np.uint8), shape)
    near = cv2.blur(((depth_m > 0) & (depth_m < grid.range_m)).astype(np.float32), (31, 31))
    return maps * (allowed & np.where(depth_m > 0, depth_m < grid.range_m, near > 0.03))


def _is_serious(doubt: Array) -> bool:
    return bool(cv2.blur(doubt, (3, 3)).max() > LEAST_DOUBT)


def on_grid(maps: Array, ground: Ground) -> Array:
    return np.array([cv2.resize(own, ground.labels.shape[::-1]) for own in maps])


def _specs(weights: Path) -> tuple[NetworkSpec, NetworkSpec]:
    def glance() -> "nn.Module":
        from affordance_ros.outline.networks import Glance, load_part

        return load_part(Glance(), weights, "glance")

    def judge() -> "nn.Module":
        from affordance_ros.outline.networks import Panel, load_part

        return load_part(Panel(), weights, "judge")

    def zeros(*shapes: tuple[int, ...]) -> tuple[Array, ...]:
        return tuple(np.zeros((1, *shape), np.float32) for shape in shapes)

    source, cells = weights_identity(weights), 6 * CELLS_PER_PATCH
    maps, masks = zeros((PATCH_CHANNELS, 6, 6), (CUES, cells, cells)), zeros((5, FEATURES), (5, 5))
    return (
        NetworkSpec("glance", source, glance, maps, ((2, 3), (2, 3))),
        NetworkSpec("judge", source, judge, masks, ((1,), (1, 2)), exact=True),
    )
