"""People and what they do with objects."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.pose import Orientation

State: TypeAlias = Literal["free", "held", "in_use", "unknown"]
Contact: TypeAlias = Literal["clear", "near", "touched"]


@dataclass(frozen=True, eq=False)
class Bodies:
    """Maps of the whole image, at a low resolution."""

    people: Array
    """(rows, columns) float32: the probability of a person, clothes included."""
    robots: Array
    """The same for a robot's arm or gripper."""
    changed: Array | None = None
    """bool: what has appeared since the key frame that the maps are from. None on that frame."""
    features: Array | None = None
    """(channels, rows, columns) float32: the backbone's patches, which `outline` reads too."""

    @property
    def has_changed(self) -> bool:
        return self.changed is not None and bool(self.changed.any())


@dataclass(frozen=True)
class Participant:
    """A person or an object that takes part in pairs. An index is None where there is none."""

    box: BoxXyxy
    detection_index: int | None = None
    segment_index: int | None = None
    crop_index: int | None = None


@dataclass(frozen=True)
class Pair:
    person_index: int
    object_index: int
    gap_m: float | None = None
    """From the object to the nearest part of the person; None where depth does not tell."""


@dataclass(frozen=True)
class Pairs:
    """Person-object pairs worth scoring, and the image regions to encode for them."""

    crop_boxes: tuple[BoxXyxy, ...] = ()
    people: tuple[Participant, ...] = ()
    objects: tuple[Participant, ...] = ()
    items: tuple[Pair, ...] = ()


@dataclass(frozen=True)
class Interaction:
    person_box: BoxXyxy
    object_id: int | None
    """None if the person handles something that was not detected.

    The interact stage gives the segment's index; the pipeline replaces it by the track's id.
    """
    gibsonian: float
    telic: float
    relative: Orientation | None = None
    """The object's axes in the person's frame (x ahead, y left, z up), if their facing is known."""


@dataclass(frozen=True)
class Interactions:
    pairs: tuple[Interaction, ...]
    scores: tuple[tuple[float, float], ...]
    """For each segment, the Gibsonian and the telic score of its strongest pair."""
