"""What the two lanes say to each other."""

from dataclasses import dataclass

from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies, Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Outlines, Segmentation
from affordance_ros.types.semantics import Attributes, Identity, Parts


@dataclass(frozen=True, eq=False)
class Question:
    """What the geometric lane wants to know about one segment."""

    track_id: int
    describe: bool
    """Whether to encode it again. It is checked for people either way."""
    earlier: Attributes | None
    """The track's steadied posteriors, unless its look has changed."""
    orientation: Orientation


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the networks find in the whole image, before there are segments."""

    bodies: Bodies
    detections: Detections
    boxes: tuple[Detection, ...]
    """Those of the detections to segment with."""
    outlines: Outlines | None = None
    segmentation: Segmentation | None = None
    """This frame's own, made with all of the above."""


@dataclass(frozen=True, eq=False)
class KeyFrame:
    frame: Frame
    segmentation: Segmentation
    questions: tuple[Question, ...]
    """One for each segment."""
    room: Array | None
    """The steadied room posterior so far."""
    look_at_room: bool
    sighting: Sighting | None
    """This frame's own, if the segmentation has used it already."""
    outlines: Outlines | None = None
    """The last key frame's, carried to this one."""


@dataclass(frozen=True, eq=False)
class Description:
    attributes: Attributes
    identity: Identity
    orientation: Orientation
    embedding: Array
    parts: Parts | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """The semantic lane's answer to a key frame. Objects are named by track id."""

    sighting: Sighting
    descriptions: dict[int, Description]
    scores: dict[int, tuple[float, float]]
    """Gibsonian and telic, for each object that is still one beside this frame's own body mask."""
    interactions: tuple[Interaction, ...]
    room: Array | None
    timing_ms: dict[str, float]
    at_body: frozenset[int] = frozenset()
    """The objects that this frame's own body mask is at."""
