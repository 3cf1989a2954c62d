"""An object's grasps, kept on it from frame to frame."""

from collections.abc import Hashable
from dataclasses import dataclass

from affordance_ros.geometry.reframe import transform_grasps
from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.grasp import Grasp, Grasps, OrientedBox
from affordance_ros.types.people import State
from affordance_ros.world.shape import Shape

GROWN = 1.3
RETRY_NS = SECOND_NS // 2


@dataclass(frozen=True, eq=False)
class Occasion:
    """An object's shape, pose and state at the moment when grasps are wanted."""

    shape: Shape
    camera_from_object: Array
    premise: Hashable
    """The request, and all else that the planner goes by."""
    state: State
    stamp_ns: int


@dataclass(frozen=True, eq=False)
class _Plan:
    grasps: Grasps
    """In the object's frame."""
    occasion: Occasion


class Plans:
    """The planner's last answer for one shape. Grasps are kept until the best one fails or the
    shape grows. A refusal is kept until the next key frame."""

    def __init__(self) -> None:
        self._offer: _Plan | None = None
        self._refusal: _Plan | None = None
        self._refused_until_ns = 0
        self._standing: Grasps | None = None

    @property
    def box(self) -> OrientedBox | None:
        """The box round the planner's last reconstruction, in the object's frame."""
        plan = self._offer or self._refusal
        return plan.grasps.bounds if plan else None

    @property
    def best(self) -> Grasp | None:
        """In the object's frame."""
        return self._offer.grasps.items[0] if self._offer else None

    def withdraw(self) -> None:
        """The grasps may no longer suit the object, though nothing is in their way."""
        if self._offer:
            self._offer, self._refusal, self._refused_until_ns = None, self._offer, 0

    def retry(self) -> None:
        """What was in the way may have gone."""
        self._refused_until_ns = 0

    def standing(self, now: Occasion) -> Grasps | None:
        """What the planner need only check, in the camera's frame."""
        if self._offer and _is_outdated(self._offer.occasion, now):
            self.withdraw()
        plan = self._offer
        if plan is None and self._refusal:
            then = self._refusal.occasion
            recent = now.stamp_ns < self._refused_until_ns and then.state == now.state
            plan = self._refusal if recent and not _is_outdated(then, now) else None
        self._standing = transform_grasps(plan.grasps, now.camera_from_object) if plan else None
        return self._standing

    def keep(self, grasps: Grasps, now: Occasion) -> None:
        """Take the planner's answer to the last `standing`."""
        if self._standing and grasps.bounds is self._standing.bounds:
            return  # It only checked.
        plan = _Plan(transform_grasps(grasps, invert(now.camera_from_object)), now)
        self._refused_until_ns = now.stamp_ns + RETRY_NS
        self._offer, self._refusal = (plan, None) if grasps.items else (None, plan)


def _is_outdated(then: Occasion, now: Occasion) -> bool:
    if then.premise != now.premise:
        return True
    return (
        now.shape.points is not then.shape.points and now.shape.extent > GROWN * then.shape.extent
    )
