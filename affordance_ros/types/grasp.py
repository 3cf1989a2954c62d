"""Where a hand should go."""

from collections.abc import Callable
from dataclasses import dataclass

from affordance_ros.types.basic import Array, QuaternionXyzw, Vector
from affordance_ros.types.people import State
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import Identity, Parts
from affordance_ros.types.world import Space

USUAL_COUNT = 5


@dataclass(frozen=True)
class Grasp:
    """The origin is midway between the contacts; the hand approaches along +z, closes along y."""

    position: Vector
    orientation_xyzw: QuaternionXyzw
    width_m: float
    """The object's width between the contacts."""
    score: float
    """From 0 to 1: how likely it is to hold, and to lift tidily, as learned in simulation."""
    semi_axes_m: Vector
    rule: str
    """The knowledge base's rule that chose it."""
    wall_grasp: bool = False
    """One finger is inside an open container."""
    opening_m: float = 0.0
    """How far to open the hand on the way in. Clearance was checked at this opening."""
    suction: bool = False
    """The origin is the middle of a cup's lip, the width its diameter, and the opening 0."""
    estimated: bool = False
    """The object's depth was estimated, as for glass, and not measured."""
    presented_xyzw: QuaternionXyzw | None = None
    """With a receiver: the hand's orientation, turned about the vertical, that points the handle
    at them."""


@dataclass(frozen=True)
class OrientedBox:
    """The box round an object's reconstruction: x along its longer level side, z up."""

    center: Vector
    orientation_xyzw: QuaternionXyzw
    size_m: Vector


@dataclass(frozen=True)
class Grasps:
    """One object's grasps, best first, or why it has none."""

    items: tuple[Grasp, ...] = ()
    reason: str | None = None
    """A code such as `too_wide`; None when there are grasps."""
    removed: tuple[tuple[str, int], ...] = ()
    """How many candidates each filter removed."""
    bounds: OrientedBox | None = None
    """Given for every object with usable depth, whether or not it has grasps."""


@dataclass(frozen=True, eq=False)
class GraspTarget:
    """A segment and what is known of it."""

    segment_index: int
    identity: Identity
    orientation: Orientation
    state: State
    shape: Array | None = None
    """(n, 3) points of its surface from earlier views, in the camera's frame."""
    standing: Grasps | None = None
    """Its last grasps, moved to this frame. They are checked instead of planned anew."""
    space: Space | None = None
    """What earlier views showed to be free."""
    object_id: int = 0
    parts: Parts | None = None
    """In the camera's frame."""
    others: tuple["GraspTarget", ...] = ()
    """The frame's objects that are not asked for. One may be a container that it lies in."""


@dataclass(frozen=True)
class GraspRequest:
    hand: str = "icub"
    """A shipped hand's name or a YAML file."""
    task: str = "move"
    """`move`, `use`, `handover`, or `receive` for an object in someone's hand."""
    approach: Vector | None = None
    """If given, grasps approach within `approach_tolerance_rad` of this direction."""
    approach_tolerance_rad: float = 0.5
    receiver: Vector | None = None
    """For `handover`: where the person is, in the same frame as `approach`."""
    count: int = USUAL_COUNT
    """At most so many grasps."""
    min_score: float = 0.0
    screen: Callable[[Array, float], str] | None = None
    """From a clear grasp's 4x4 pose in the camera's frame and its opening, to the name of the
    filter that removes it, or to an empty string. The search goes on until it has `count`."""
