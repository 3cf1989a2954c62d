"""The joined answer for one frame."""

from dataclasses import dataclass, field

from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.grasp import GraspRequest, Grasps, OrientedBox
from affordance_ros.types.people import Interaction, State
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Plane, Segment, Segmentation
from affordance_ros.types.semantics import Identity, Parts, Scored
from affordance_ros.types.world import Space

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
    embedding: Array | None = field(default=None, repr=False)
    """The encoder's unit vector for its last look; None if there has been none."""
    shape: Array | None = field(default=None, repr=False)
    """(n, 3) points of its surface, from every view so far; None without depth."""
    parts: Parts | None = field(default=None, repr=False)
    colors: Array | None = field(default=None, repr=False)
    """(n, 3) uint8 RGB: up to 64 pixels from all over its mask."""

    @property
    def mask_value(self) -> int:
        return mask_value(self.id)


@dataclass(frozen=True, eq=False)
class RememberedObject:
    """One that is hidden or out of view. It has no state and no grasp until it is seen again."""

    id: int
    position: Vector
    bounds: OrientedBox
    identity: Identity
    age_s: float
    """Since it was last seen."""
    embedding: Array | None = field(default=None, repr=False)
    colors: Array | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Surface:
    """A table, a shelf's board or a bin's floor, as far as it has been seen."""

    id: int
    """Surfaces are counted apart from objects."""
    plane: Plane
    outline: Array
    """(n, 3) corners of a convex polygon in the plane, anticlockwise from above."""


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
    remembered: tuple[RememberedObject, ...] = ()
    surfaces: tuple[Surface, ...] = ()
    space: Space | None = field(default=None, repr=False)
    """None until there is more than this frame to go by."""
    request: GraspRequest | None = None
    """What the objects' grasps are for."""

    @property
    def note(self) -> str:
        """Why depth could not be used, if so."""
        return self.segmentation.note
