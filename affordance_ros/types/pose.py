"""Which way an object points."""

from dataclasses import dataclass

from affordance_ros.types.basic import QuaternionXyzw, Vector


@dataclass(frozen=True)
class Orientation:
    """An object's own axes. One that it lacks (a can's front, a ball's up) is None."""

    up: Vector | None = None
    front: Vector | None = None
    orientation_xyzw: QuaternionXyzw | None = None
    """Rotation of the object's frame (x front, z up)."""
    confidence: float = 0.0
