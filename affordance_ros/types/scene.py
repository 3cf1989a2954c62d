"""What depth says about one frame."""

from dataclasses import dataclass

from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.detection import Detection


@dataclass(frozen=True)
class Plane:
    """A supporting surface: `normal . p + offset_m` is the height of `p` above it."""

    normal: Vector
    offset_m: float


@dataclass(frozen=True, eq=False)
class Segment:
    """One object in one frame."""

    box: BoxXyxy
    points: Array
    """(n, 3) float32 samples of the visible surface; none without usable depth."""
    position: Vector | None
    """Centre of the object, hidden side allowed for; None without usable depth."""
    support: Plane | None
    """The surface under it, if one is in view."""
    valid_depth_share: float
    detection: Detection | None
    """The detector's box for this object, if it has one."""
    touching: tuple[int, ...] = ()
    """Indices of the other segments that it is in contact with."""
    touched_by_body: bool = False
    """In contact with a person, or with something unsupported that reaches in, such as an arm."""


@dataclass(frozen=True, eq=False)
class Segmentation:
    segments: tuple[Segment, ...]
    labels: Array | None
    """(height, width) uint16: the segment's index plus one, 0 for none. None without depth."""
    bodies: Array | None
    """(height, width) bool: pixels of people and of arms that reach in. None if there are none."""
    up: Vector | None
    """Against gravity: the frame's own, or else the main support's normal."""
    note: str = ""
    """Why depth gave no objects, if it could not be used."""
