"""People and what they do with objects."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from affordance_ros.types.basic import BoxXyxy

State: TypeAlias = Literal["free", "held", "in_use", "unknown"]


@dataclass(frozen=True)
class Pairs:
    """Person-object pairs worth scoring, and the image regions to encode for them."""

    crop_boxes: tuple[BoxXyxy, ...] = ()


@dataclass(frozen=True)
class Interaction:
    person_box: BoxXyxy
    object_id: int | None
    """None if the person handles something that was not detected.

    The interact stage gives the segment's index; the pipeline replaces it by the track's id.
    """
    gibsonian: float
    telic: float


@dataclass(frozen=True)
class Interactions:
    pairs: tuple[Interaction, ...]
    states: tuple[State, ...]
    """One for each segment, judged from this frame alone."""
