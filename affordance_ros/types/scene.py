"""What depth says about one frame."""

from dataclasses import dataclass

from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.detection import Detection
from affordance_ros.types.people import Contact


@dataclass(frozen=True)
class Plane:
    """A supporting surface: `normal . p + offset_m` is the height of `p` above it."""

    normal: Vector
    offset_m: float


@dataclass(frozen=True, eq=False)
class Support:
    """A table, a shelf's board, a bin's floor or the ground."""

    plane: Plane
    points: Array
    """(n, 3) float32 samples of where it is seen to be bare."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """Instance masks from colour and depth together. Carry them to a later frame by replacing
    `labels`; an outline that no longer looks as it did is then ignored."""

    labels: Array
    """(rows, columns) uint16 over the whole image, at any resolution: an outline's index plus one.
    Where it is 0, depth decides."""
    is_object: Array
    """(outlines,) bool. The others are scenery, such as a bin's wall."""
    lacks_depth: Array
    """(outlines,) bool: clear, shiny or black, so that its depth is missing or false."""
    looks: Array
    """(outlines, 7) float32, when it was drawn: the means of three tones, of having depth, of the
    depth, and of the row and the column on the segmenter's grid. Further rows are for labels
    that only mark a place as examined; depth decides there too."""
    glass: tuple[int, ...] = ()
    """The labels of the clear ones."""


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
    """Depth shows a person within about 3.5 cm of it."""
    near_body: bool = False
    """A person is within about 6 cm, or may be where depth cannot tell, or holds its neighbour."""
    near_change: bool = False
    """Something has come near it since the body mask was made."""
    in_the_air: bool = False
    """Air is seen beneath it, and nothing that it touches holds it up."""
    estimated: bool = False
    """Its points come from its outline and its foot on the support, and were not measured."""
    well_placed: bool = True
    """False if that estimate may be more than about 1 cm off: it is an obstacle, with no grasp."""

    @property
    def contact(self) -> Contact:
        return "touched" if self.touched_by_body else "near" if self.near_body else "clear"

    @property
    def rests(self) -> bool | None:
        """None where depth does not show it."""
        return not self.in_the_air if len(self.points) else None


@dataclass(frozen=True, eq=False)
class Segmentation:
    segments: tuple[Segment, ...]
    labels: Array | None
    """(height, width) uint16: the segment's index plus one, 0 for none. None without depth."""
    bodies: Array | None
    """(height, width) bool: the pixels of people. None if nobody is in view."""
    up: Vector | None
    """Against gravity: the frame's own, or else the main support's normal."""
    note: str = ""
    """Why depth gave no objects, if it could not be used."""
    supports: tuple[Support, ...] = ()
    """Every level surface in view, the largest first."""
    depth_m: Array | None = None
    """The frame's depth with the surfaces of estimated segments put in. None if there are none."""
