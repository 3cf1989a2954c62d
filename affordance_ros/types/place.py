"""Putting an object down. Poses are as in `types/reach.py`."""

from dataclasses import dataclass

from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.reach import Load, Motion


@dataclass(frozen=True)
class PlaceRequest:
    """Give at most one of `surface_id`, `inside_id` and `beside_id`. A `region` narrows any of
    them, or stands alone. With none, any surface will do."""

    load: Load
    surface_id: int = 0
    inside_id: int = 0
    beside_id: int = 0
    region: OrientedBox | None = None
    """The object's whole base comes to lie in it."""
    hand: str = ""
    """Empty for the arm's, or else the pipeline's."""
    count: int = 5


@dataclass(frozen=True, eq=False)
class Placement:
    """Go to `pre_place`, straight to `above` and `pose`, open, and straight to `retreat`."""

    pre_place: Array
    above: Array
    """The same as `pre_place`, unless something is overhead and the way in is from the side."""
    pose: Array
    retreat: Array
    box: OrientedBox
    """Where the object then is."""
    score: float
    """From 0 to 1; it ranks placements and is not a probability."""
    motion: Motion | None = None
    """None without an arm."""


@dataclass(frozen=True, eq=False)
class Placements:
    """Best first, or why there are none."""

    items: tuple[Placement, ...] = ()
    reason: str | None = None
    """A code such as `no_room`; None when there are placements."""
    message: str = ""
    removed: tuple[tuple[str, int], ...] = ()
    """How many candidates each filter removed."""
