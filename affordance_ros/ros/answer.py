"""One processed frame."""

from dataclasses import dataclass, replace

from affordance_ros.camera.view import View
from affordance_ros.grasp import Hand
from affordance_ros.reach import Arm
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.reach import ArmState
from affordance_ros.types.result import Result
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Scored


@dataclass(frozen=True, eq=False)
class Answer:
    view: View
    result: Result
    """As the pipeline gave it, in the optical frame."""
    finished: Result
    """As it is published, in view.frame_id."""
    hand: Hand
    arrived_s: float
    """When the image reached this process, by time.monotonic."""
    rooms: tuple[Scored, ...] = ()
    """Every room's probability, best first."""
    valid: bool = True
    arm: Arm | None = None
    state: ArmState | None = None
    """Both are None without a URDF."""

    @property
    def grasps(self) -> list[Grasp]:
        """As published: object by object, each one's best first."""
        return [grasp for item in self.finished.objects for grasp in item.grasps.items]

    def withdrawn(self, reason: str) -> "Answer":
        """What takes this answer's place once it no longer holds: nothing, and why."""
        nothing = Segmentation((), None, None, None, note=reason)
        empty = Result(self.result.stamp_ns, Scored(), (), (), None, None, {"total": 0.0}, nothing)
        return replace(self, result=empty, finished=empty, rooms=(), valid=False)
