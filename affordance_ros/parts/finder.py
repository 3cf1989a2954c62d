"""The parts stage."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from affordance_ros.encode.encoder import CHANNELS, GRID_SIDE
from affordance_ros.parts.inputs import COLUMNS, HINTS, POINTS, describe, spread
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, weights_identity
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings, Identity, Parts

if TYPE_CHECKING:
    from torch import nn

WEIGHTS = HEADS / "parts.safetensors"
MIN_POINTS = 12


class PartFinder:
    def __init__(self, runtime: Runtime, weights: Path = WEIGHTS) -> None:
        self._network = runtime.load(_spec(weights))

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        embeddings: Embeddings,
        identities: tuple[Identity, ...],
    ) -> tuple[Parts | None, ...]:
        found: list[Parts | None] = []
        for index, segment in enumerate(segmentation.segments):
            available = len(segment.points)
            if available < MIN_POINTS:
                found.append(None)
                continue
            points = segment.points[spread(available, POINTS)]
            table = describe(frame, segment, points, segmentation.up)
            hints = np.array([[identities[index].trait(hint) for hint in HINTS]], np.float32)
            (scores,) = self._network(table[None], hints, embeddings.object_grids[index][None])
            found.append(Parts(points, scores[0]))
        return tuple(found)


def _spec(weights: Path) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.parts.network import load_network

        return load_network(weights)

    shapes = (POINTS, COLUMNS), (len(HINTS),), (GRID_SIDE, GRID_SIDE, CHANNELS)
    example = tuple(np.zeros((1, *shape), np.float32) for shape in shapes)
    return NetworkSpec("parts", weights_identity(weights), build, example, exact=True)
