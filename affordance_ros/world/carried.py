"""What a key frame found in the image, for the frames after it."""

from dataclasses import dataclass, replace
from functools import cached_property

from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Sighting
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Outlines
from affordance_ros.world.bodies import CarriedBodies
from affordance_ros.world.boxes import CarriedBoxes


@dataclass(frozen=True, eq=False)
class Carried:
    boxes: tuple[Detection, ...] = ()
    bodies: Bodies | None = None
    outlines: Outlines | None = None


@dataclass(frozen=True, eq=False)
class Carrier:
    """It prepares nothing until a later frame comes."""

    frame: Frame
    sighting: Sighting

    @cached_property
    def _boxes(self) -> CarriedBoxes:
        return CarriedBoxes(self.frame.color, self.sighting.boxes)

    @cached_property
    def _bodies(self) -> CarriedBodies:
        return CarriedBodies(self.frame, self.sighting.bodies)

    def __call__(self, frame: Frame) -> Carried:
        boxes = self._boxes(frame.color) if self.sighting.boxes else ()
        bodies, outlines = self._bodies(frame), self.sighting.outlines
        if bodies is None or outlines is None:
            return Carried(boxes, bodies)
        return Carried(boxes, bodies, replace(outlines, labels=self._bodies.bring(outlines.labels)))
