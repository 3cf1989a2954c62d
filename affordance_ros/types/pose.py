"""Which way an object points."""

from dataclasses import dataclass

from affordance_ros.types.basic import UNKNOWN, QuaternionXyzw, Vector


@dataclass(frozen=True)
class Orientation:
    """An object's own axes. One that it lacks (a can's front, a ball's up) is None."""

    up: Vector | None = None
    front: Vector | None = None
    orientation_xyzw: QuaternionXyzw | None = None
    """Rotation of the object's frame (x front, z up). About a lone axis, the turn is arbitrary."""
    confidence: float = 0.0
    """Probability that `up`, or `front` where there is no up, is within 30 degrees."""
    depth_posture: str = UNKNOWN
    """`upright`, `fallen` or `upside_down` by depth alone. A change means that it turned."""
