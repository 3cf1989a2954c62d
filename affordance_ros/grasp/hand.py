"""Hands, as their YAML files describe them. All geometry is in the grasp frame."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import Field, model_validator

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import pose_from_rpy
from affordance_ros.types.basic import Array, Vector
from affordance_ros.yaml_file import Schema, as_name, read_untyped, read_yaml

HANDS = Path(__file__).parents[1] / "data" / "hands"
SHIPPED = {path.stem: path for path in sorted(HANDS.glob("*.yaml"))}

GRAVITY_M_S2 = 9.81
SAFETY_FACTOR = 2

# The upper limit also catches a file written in millimetres.
Length = Annotated[float, Field(ge=0.001, le=0.5)]
Offset = Annotated[float, Field(ge=-0.5, le=0.5)]
Angle = Annotated[float, Field(ge=-6.2832, le=6.2832)]
Name = Annotated[str, Field(min_length=1)]


class Finger(Schema):
    width_m: Length
    """Along x."""
    thickness_m: Length
    """Along y."""
    length_m: Length
    """From the palm to the tip."""
    tip_m: Length
    """How far the tip reaches past the origin."""

    @model_validator(mode="after")
    def _origin_is_on_the_finger(self) -> "Finger":
        if self.tip_m >= self.length_m:
            raise ValueError(f"tip_m is {self.tip_m}; make it less than length_m")
        return self


class Palm(Schema):
    size_m: tuple[Length, Length, Length]


class Link(Schema):
    """The pose of the planner's link in the grasp frame, written as a URDF origin is."""

    name: Name
    xyz_m: tuple[Offset, Offset, Offset]
    rpy_rad: tuple[Angle, Angle, Angle]


class Joint(Schema):
    """Radians, or metres for a sliding joint."""

    open: Angle
    closed: Angle


class Cup(Schema):
    diameter_m: Length
    flex_m: Annotated[float, Field(ge=0.0001, le=0.05)]
    """How far out of flat a surface may be under the lip."""
    tilt_rad: Annotated[float, Field(ge=0, le=1)]
    """How far the lip tilts to meet a surface."""


class Tube(Schema):
    diameter_m: Length
    length_m: Annotated[float, Field(ge=0.01, le=0.5)]
    """From the lip to the body."""


class _Tool(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    name: Name
    approach_m: Length
    """Length of the straight way in that must be clear."""
    link: Link

    @property
    def grasp_from_link(self) -> Array:
        """4x4. The link's pose is the grasp's pose times this."""
        return pose_from_rpy(self.link.xyz_m, self.link.rpy_rad)


class Suction(_Tool):
    """One cup on a straight tube."""

    payload_kg: Annotated[float, Field(gt=0, le=100)]
    cup: Cup
    tube: Tube
    body: Palm

    @property
    def force_n(self) -> float:
        """What pulls the cup off."""
        return SAFETY_FACTOR * GRAVITY_M_S2 * self.payload_kg

    @property
    def reach_m(self) -> float:
        """From the body to the origin."""
        return self.tube.length_m

    @property
    def semi_axes_m(self) -> Vector:
        return self.cup.diameter_m / 2, self.cup.diameter_m / 2, self.cup.flex_m

    def posture(self, opening_m: float) -> dict[str, float]:
        """It has no joints."""
        return {}

    def boxes(self, opening_m: float) -> tuple[tuple[Vector, Vector], ...]:
        """(centre, full size) of the tube with its cup, and of the body."""
        side_m, length_m = max(self.cup.diameter_m, self.tube.diameter_m), self.reach_m
        body = (0.0, 0.0, -length_m - self.body.size_m[2] / 2)
        return ((0.0, 0.0, -length_m / 2), (side_m, side_m, length_m)), (body, self.body.size_m)


class Gripper(_Tool):
    """Two fingers that close in parallel."""

    max_opening_m: Length
    force_n: Annotated[float, Field(gt=0)]
    semi_axes_m: tuple[Length, Length, Length]
    finger: Finger
    palm: Palm
    joints: Annotated[dict[Name, Joint], Field(min_length=1)]

    @property
    def reach_m(self) -> float:
        """From the palm to the origin."""
        return self.finger.length_m - self.finger.tip_m

    def posture(self, opening_m: float) -> dict[str, float]:
        """Joint positions for an opening, interpolated between closed and open."""
        share = min(max(opening_m / self.max_opening_m, 0.0), 1.0)
        return {
            name: joint.closed + share * (joint.open - joint.closed)
            for name, joint in self.joints.items()
        }

    def boxes(self, opening_m: float) -> tuple[tuple[Vector, Vector], ...]:
        """(centre, full size) of the two fingers and the palm."""
        finger = self.finger
        size = (finger.width_m, finger.thickness_m, finger.length_m)
        y, z = (opening_m + finger.thickness_m) / 2, finger.tip_m - finger.length_m / 2
        palm = (0.0, 0.0, -self.reach_m - self.palm.size_m[2] / 2)
        return ((0.0, -y, z), size), ((0.0, y, z), size), (palm, self.palm.size_m)


Hand: TypeAlias = Gripper | Suction


def load_hand(name_or_file: str) -> Hand:
    """A shipped hand by its name, or the hand in a YAML file. An edited file is read again."""
    path = SHIPPED.get(name_or_file) or Path(name_or_file)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        raise AffordanceError(
            f"hand is {name_or_file!r}; use {', '.join(SHIPPED)} or the path of a YAML file"
        )
    return _read(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _read(path: Path, modified_ns: int) -> Hand:
    content = read_untyped(path)
    keys = {as_name(key) for key in content} if isinstance(content, dict) else set()
    return read_yaml(path, Suction) if keys & {"cup", "tube"} else read_yaml(path, Gripper)
