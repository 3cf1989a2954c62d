"""What a grasp request came to, before it is put into a reply."""

from dataclasses import dataclass
from typing import NamedTuple

from affordance_ros.grasp import Hand
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.object_selection import Known, Matches
from affordance_ros.ros.serving import ReplyFrame
from affordance_ros.types.basic import Vector
from affordance_ros.types.reach import Pick


@dataclass(frozen=True, eq=False)
class Plan:
    """An object with its grasps, or where it was last seen."""

    answer: Answer
    pick: Pick
    """In the camera's frame."""
    frame: ReplyFrame
    item: Known
    """In the reply's frame, like `up`."""
    up: Vector | None
    hand: Hand
    matches: Matches


class Outcome(NamedTuple):
    code: int
    message: str
    matches: Matches = ()
    plan: Plan | None = None
