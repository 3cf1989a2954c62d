"""What each stage takes and gives. Any callable with the same signature can take its place.

A stage keeps nothing between frames. Live, the two lanes and the grasp service call stages from
threads of their own. Where a stage takes several objects, it answers for each, in their order.
"""

from collections.abc import Sequence
from typing import Protocol

from affordance_ros.config import Config
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, Grasps, GraspTarget
from affordance_ros.types.people import Bodies, Interactions, Pairs
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Outlines, Segmentation
from affordance_ros.types.semantics import Attributes, Embeddings, Identity, Parts


class PeopleStage(Protocol):
    def __call__(self, color: Array, /) -> Bodies:
        """Where people and robots are. Every state rests on this."""


class DetectStage(Protocol):
    def __call__(self, color: Array, /) -> Detections:
        """Boxes, with the features that `interact` reads."""


class SegmentStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        boxes: tuple[Detection, ...],
        config: Config,
        bodies: Bodies | None,
        outlines: Outlines | None = None,
        /,
    ) -> Segmentation:
        """The objects of one frame, and how near each is to a body. `outlines` may be from an
        earlier frame. They are passed only if there are any, so a stage that runs without an
        outline stage can leave that parameter out."""


class OutlineStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        found: Segmentation,
        bodies: Bodies,
        config: Config,
        earlier: Outlines | None,
        /,
    ) -> Outlines | None:
        """Better masks than those that `segment` has `found` without any; None if they will do."""


class EncodeStage(Protocol):
    def __call__(
        self,
        color: Array,
        object_boxes: Sequence[BoxXyxy],
        pair_boxes: Sequence[BoxXyxy] = (),
        with_scene: bool = True,
        labels: Array | None = None,
        /,
    ) -> Embeddings:
        """The features that `attributes`, `room`, `orient` and `interact` were trained on. In
        `labels`, the pixels of each object hold its index plus one."""


class AttributesStage(Protocol):
    def __call__(
        self,
        embeddings: Embeddings,
        detector_labels: Sequence[str],
        lengths_m: Sequence[float],
        /,
    ) -> tuple[Attributes, ...]:
        """A label is empty where the detector has no box, and a length 0 without depth."""


class RoomStage(Protocol):
    def __call__(self, embeddings: Embeddings, /) -> Array:
        """The probability that no room shows, and then that of each of the knowledge's rooms."""


class ReasonStage(Protocol):
    def __call__(
        self, attributes: Sequence[Attributes], room: Array | None, config: Config, /
    ) -> tuple[Identity, ...]:
        """What each object is and what it is for."""


class OrientStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        embeddings: Embeddings,
        identities: tuple[Identity, ...],
        /,
    ) -> tuple[Orientation, ...]:
        """Each segment's axes. It is also asked which way people face."""


class PartsStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        embeddings: Embeddings,
        identities: tuple[Identity, ...],
        /,
    ) -> tuple[Parts | None, ...]:
        """Each segment's labelled surface, in the camera's frame. None without depth."""


class InteractStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        detections: Detections,
        segmentation: Segmentation,
        pairs: Pairs,
        embeddings: Embeddings,
        /,
    ) -> Interactions:
        """Gibsonian and telic scores for the pairs."""


class GraspStage(Protocol):
    def __call__(
        self,
        frame: Frame,
        segmentation: Segmentation,
        targets: tuple[GraspTarget, ...],
        request: GraspRequest,
        /,
    ) -> tuple[Grasps, ...]:
        """Each target's grasps. It must give none where the target's state forbids the task."""
