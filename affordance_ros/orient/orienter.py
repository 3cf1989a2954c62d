"""The orient stage."""

import numpy as np

from affordance_ros.config import Config
from affordance_ros.orient.axes import make_orientation
from affordance_ros.runtime import Runtime
from affordance_ros.types.frame import Frame
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings, Identity


class Orienter:
    def __init__(self, runtime: Runtime, config: Config) -> None:
        pass

    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        embeddings: Embeddings,
        identities: tuple[Identity, ...],
    ) -> tuple[Orientation, ...]:
        return tuple(
            check_against_depth(frame, segmentation, index, identity, Orientation())
            for index, identity in enumerate(identities)
        )


def check_against_depth(
    frame: Frame,
    segmentation: Segmentation,
    index: int,
    identity: Identity,
    orientation: Orientation,
) -> Orientation:
    """The prior alone: what has an up stands on its support."""
    support = segmentation.segments[index].support
    if support is None or identity.trait("has_up") < 0.5:
        return orientation
    return make_orientation(np.array(support.normal), None, 0.5)
