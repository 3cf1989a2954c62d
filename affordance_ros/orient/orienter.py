"""The orient stage."""

from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.orient.color import (
    Axes,
    head_spec,
    read_outputs,
    released_input,
    released_spec,
    viewer_rotation,
)
from affordance_ros.orient.fusion import fuse
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings, Identity


class Orienter:
    def __init__(self, runtime: Runtime, config: Config) -> None:
        self._released = bool(config.orient_checkpoint)
        checkpoint = Path(config.orient_checkpoint).expanduser()
        self._network = runtime.load(released_spec(checkpoint) if self._released else head_spec())

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        embeddings: Embeddings,
        identities: tuple[Identity, ...],
    ) -> tuple[Orientation, ...]:
        segments = segmentation.segments
        seen = self._look(frame, [segment.box for segment in segments], embeddings)
        return tuple(
            fuse(color, segment, identity, segmentation.up)
            for color, segment, identity in zip(seen, segments, identities, strict=True)
        )

    def _look(self, frame: Frame, boxes: list[BoxXyxy], embeddings: Embeddings) -> list[Axes]:
        """Each box's axes from colour alone, in the camera's frame."""
        if not boxes:
            return []
        if self._released:
            outputs = self._network(np.stack([released_input(frame.color, box) for box in boxes]))
        else:
            outputs = self._network(embeddings.object_grids)
        rotations = np.array([viewer_rotation(box, frame.intrinsics) for box in boxes])
        return read_outputs(outputs, rotations)
