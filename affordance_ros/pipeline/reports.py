"""What the nodes in other processes have found, for a scheduler that does not run their stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.pipeline.camera_roll import QUARTER
from affordance_ros.types.basic import Array
from affordance_ros.types.pose import Orientation
from affordance_ros.types.result import ObjectResult
from affordance_ros.world import Track


@dataclass(frozen=True)
class Handling:
    """What the interactions node says of one object."""

    gibsonian: float
    telic: float
    free: bool


@dataclass(frozen=True, eq=False)
class Reports:
    """Objects are named by this scheduler's ids. What is missing here is unknown."""

    room: Array | None = None
    """As the room stage gives it."""
    orientations: Mapping[int, Orientation] = field(default_factory=dict)
    """In the camera's frame as it is now."""
    handling: Mapping[int, Handling] = field(default_factory=dict)

    def turned(self, turns: int) -> "Reports":
        """Turned by as many quarters as `turn_frame` turns the frame."""
        if not turns:
            return self
        turn = np.linalg.matrix_power(QUARTER, turns)[:3, :3]
        axes = {own: rotate_orientation(old, turn) for own, old in self.orientations.items()}
        return replace(self, orientations=axes)

    def inform(self, tracks: Sequence[Track]) -> None:
        """Write the reported scores and axes into the tracks."""
        for track in tracks:
            theirs = self.handling.get(track.id)
            track.handling.scores = ((theirs.gibsonian, theirs.telic),) if theirs else ()
            if track.description and track.described:
                axes = self.orientations.get(track.id, Orientation())
                track.description = replace(track.description, orientation=axes)
                track.axes_given = True

    def vouch(self, item: ObjectResult) -> ObjectResult:
        """The state is unknown unless the interactions node reports on the object. It is `free`
        only if that node says so too."""
        theirs = self.handling.get(item.id)
        return (
            item
            if theirs and (theirs.free or item.state != "free")
            else replace(item, state="unknown")
        )
