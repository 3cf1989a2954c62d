"""What a key frame found in the image, for the frames after it."""

from dataclasses import dataclass, replace

from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.key_frame import Sighting
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Outlines
from affordance_ros.world.carried_bodies import CarriedBodies
from affordance_ros.world.carried_boxes import CarriedBoxes


@dataclass(frozen=True, eq=False)
class Carried:
    boxes: tuple[Detection, ...] = ()
    bodies: Bodies | None = None
    outlines: Outlines | None = None


class Carrier:
    def __init__(self, frame: Frame, sighting: Sighting) -> None:
        self._boxes = CarriedBoxes(frame.color, sighting.boxes) if sighting.boxes else None
        self._bodies, self._outlines = CarriedBodies(frame, sighting.bodies), sighting.outlines

    def __call__(self, frame: Frame) -> Carried:
        boxes = self._boxes(frame.color) if self._boxes else ()
        bodies, outlines = self._bodies(frame), self._outlines
        if bodies is None or outlines is None:
            return Carried(boxes, bodies)
        return Carried(boxes, bodies, replace(outlines, labels=self._bodies.bring(outlines.labels)))
