"""Taking an object with an arm.

Poses are 4x4 and in the result's frame. They are those of the grasp frame: multiply by the hand's
`grasp_from_link` for the link that a planner moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp, GraspRequest, OrientedBox


@dataclass(frozen=True)
class Load:
    """An object in the robot's own hand."""

    object_id: int
    box: OrientedBox
    """In the grasp frame. Its z was up when the object was taken, and its underside the base."""
    opening_m: float
    """How far the hand opens to let go."""
    spills: bool = False
    """It may be an open container, so keep the box's z up while it is carried."""


@dataclass(frozen=True, eq=False)
class ArmState:
    """The robot when a frame was taken."""

    joints: Mapping[str, float]
    """By name, in radians or metres. Names that the URDF lacks are ignored."""
    base_from_camera: Array
    """4x4 pose of the optical frame in the URDF's root link."""
    load: Load | None = None


@dataclass(frozen=True, eq=False)
class Motion:
    """Joint positions along straight lines of the hand, at most 2.5 cm apart."""

    joint_names: tuple[str, ...]
    approach: Array
    """(n, joints): from the pose before to the goal, which is the last row."""
    retreat: Array
    """(n, joints): from the goal, which is the first row, to the pose after."""


@dataclass(frozen=True)
class Relation:
    """Object `first` must be moved before `second` can be taken."""

    first: int
    kind: Literal["rests_on", "lies_in", "blocks"]
    second: int


@dataclass(frozen=True)
class PickRequest:
    object_ids: tuple[int, ...] = ()
    """Of these, the one to take first is chosen. Empty for any object."""
    grasp: GraspRequest | None = None
    """The hand, the task and the cone. None for the pipeline's."""
    workspace: OrientedBox | None = None
    """Grasps lie in it."""
    count: int = 5
    min_score: float = 0.0


@dataclass(frozen=True, eq=False)
class PickOption:
    """Go to `pre_grasp`, straight to `pose`, close, and then straight to `lift` and `retreat`."""

    grasp: Grasp
    pre_grasp: Array
    pose: Array
    lift: Array
    retreat: Array
    """The same as `lift`, unless something is overhead and the way out is backwards."""
    load: Load
    """What the hand holds once it has closed."""
    motion: Motion | None = None
    """None without an arm."""


@dataclass(frozen=True, eq=False)
class Pick:
    """One object's options, best first, or why it has none."""

    object_id: int | None
    """None if there is no object to ask about."""
    options: tuple[PickOption, ...] = ()
    reason: str | None = None
    """A code such as `out_of_reach`; None when there are options."""
    message: str = ""
    removed: tuple[tuple[str, int], ...] = ()
    """How many candidates each filter removed."""
    move_first: tuple[Relation, ...] = ()
    """What is in its way, in the order in which to move it."""
    bounds: OrientedBox | None = None
    request: PickRequest = PickRequest()


@dataclass(frozen=True, eq=False)
class Progress:
    """A followed grasp in one frame."""

    status: Literal["go", "wait", "aborted"]
    """Move only on `go`. `aborted` is final."""
    option: PickOption | None = None
    """In this frame's camera frame. None unless the status is `go`."""
    reason: str | None = None
    """For `wait` and `aborted`: `person`, `touched`, `gone`, `moving`, `blocked` or `unseen`."""
    message: str = ""
    replanned: bool = False
    """The object or its surroundings changed, and this is a new grasp."""
