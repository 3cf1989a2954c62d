"""What is known from earlier frames. Like all results, it is given in the present camera frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from affordance_ros.types.basic import Array


class Voxels(NamedTuple):
    """Free, occupied and unseen space. geometry/voxels.py reads it and world/space.py writes it."""

    slots: Array
    """(side, side, side) int32: the row of `blocks` for a block's coordinates modulo the side."""
    places: Array
    """(rows, 3) int32: the whole coordinates of each row's block."""
    blocks: Array
    """(rows, 8, 8, 8) uint16: UNSEEN, OCCUPIED, or the tick at which the voxel was seen free."""
    made: Array
    """(1,) how many blocks have been made."""


@dataclass(frozen=True, eq=False)
class Space:
    """The map as a planner asks it. The voxels are the world's own, so they keep up with it."""

    voxels: Voxels
    """All but the objects, which `shapes` has more exactly."""
    map_from_camera: Array
    free_from_tick: int
    """What was seen free before this may have been filled since."""
    shapes: Mapping[int, Array] = field(default_factory=dict)
    """By id: (n, 3) points in the map, on each shape in view and on each remembered box."""
