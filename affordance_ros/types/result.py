"""The joined answer for one frame."""

from dataclasses import dataclass, field

from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.grasp import Grasps
from affordance_ros.types.people import Interaction, State
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import Identity, Scored

MAX_MASK_VALUE = 2**16 - 1


def mask_value(object_id: int) -> int:
    """What stands for an object in a 16-bit mask: its id, counted from 1 again after 65,535."""
    return (object_id - 1) % MAX_MASK_VALUE + 1


@dataclass(frozen=True, eq=False)
class ObjectResult:
    id: int
    """From 1, the same for as long as the object is tracked, and never given to another."""
    box: BoxXyxy
    position: Vector | None
    identity: Identity
    orientation: Orientation
    state: State
    seconds_in_use: float
    knowledge_age_s: float | None
    """Time since the networks last saw this object; None if they have not yet."""
    grasps: Grasps
    segment: Segment = field(repr=False)

    @property
    def mask_value(self) -> int:
        return mask_value(self.id)


@dataclass(frozen=True, eq=False)
class Result:
    stamp_ns: int
    room: Scored
    objects: tuple[ObjectResult, ...]
    interactions: tuple[Interaction, ...]
    mask: Array | None = field(repr=False)
    """(height, width) uint16: each object's `mask_value`, 0 for none. None without depth."""
    up: Vector | None
    """Against gravity, in the frame of the objects' positions."""
    timing_ms: dict[str, float]
    """`total`, and each stage that ran."""
    segmentation: Segmentation = field(default=Segmentation((), None, None, None), repr=False)
    """Always in the camera's frame. Later grasp requests are planned on it."""

    @property
    def note(self) -> str:
        """Why depth could not be used, if so."""
        return self.segmentation.note
