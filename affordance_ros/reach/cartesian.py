"""Whether the hand, and the arm behind it, can make straight moves through a cloud."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from affordance_ros.geometry.rigid import invert, pose_from_rpy
from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.reach import hulls
from affordance_ros.reach.arm import Arm, base_pose
from affordance_ros.reach.cloud import PERSON, Cloud, Points, known_points
from affordance_ros.reach.hulls import Hull, Hulls
from affordance_ros.reach.level_carry import level_paths
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.reach import ArmState, Motion
from affordance_ros.types.result import Result

ARM_STEP_M, HAND_STEP_M = 0.025, 0.0125
MAX_POSTURES = 5
CAUSES = ("out_of_reach", "arm_collision", "arm_near_person")
LIFT_M, LOW_LIFT_M = 0.1, 0.02
SIDEWAYS = 0.5
"""The sine of the least slant from the vertical at which a hand can back out of a shelf."""
BEYOND_SPAN_M, WITHOUT_ARM_M = 0.25, 3.0
HERE = np.zeros((1, 3))

Way = Sequence[Array]
"""The corners of straight moves, as offsets from where they begin."""


def shifted(pose: Array, offsets: Array) -> Array:
    """The pose at each offset, which is in the frame that the pose is given in."""
    poses = np.broadcast_to(pose, (*offsets.shape[:-1], 4, 4)).copy()
    poses[..., :3, 3] += offsets
    return poses


def steps_along(way: Way, step_m: float) -> Array:
    """(n, 3) offsets, without the start."""
    legs = []
    for start, end in pairwise([HERE[0], *way]):
        count = math.ceil(math.dist(start, end) / step_m - 1e-6)
        legs.append(start + np.arange(1, count + 1)[:, None] / count * (end - start))
    return np.concatenate(legs)


def ways_out(approach: Array, up: Array, length_m: float) -> list[Way]:
    """The retreats to try: straight up, and for a slanted hand a little up and then backwards."""
    level = approach - (approach @ up) * up
    if (slant := math.hypot(*level)) < SIDEWAYS:
        return [[LIFT_M * up]]
    return [[LIFT_M * up], [LOW_LIFT_M * up, LOW_LIFT_M * up - (length_m + LIFT_M) * level / slant]]


def symmetric_turns(hand: Hand) -> Array:
    """The turns about the approach that leave a grasp the same."""
    angles = np.linspace(0, 2 * np.pi, 4 if isinstance(hand, Suction) else 2, endpoint=False)
    return np.array([pose_from_rpy((0, 0, 0), (0, 0, angle)) for angle in angles])


def points_in_reach(
    frame: Frame, result: Result, arm: Arm | None, state: ArmState | None, in_hand: int
) -> Points:
    """All that the robot could hit, except the object `in_hand`."""
    if arm and state:
        base = invert(base_pose(state))[:3, 3]
        return known_points(frame, result, base, arm.span_m + BEYOND_SPAN_M, in_hand)
    return known_points(frame, result, np.zeros(3), WITHOUT_ARM_M, in_hand)


class CartesianMoves:
    """All poses are of the grasp frame, in the camera's frame."""

    def __init__(
        self,
        cloud: Cloud,
        hand: Hand,
        arm: Arm | None,
        state: ArmState | None,
        slack_m: float = 0.0,
    ) -> None:
        """The arm is taken to be thinner by `slack_m`."""
        self.cloud, self.hand, self.arm = cloud, hand, arm
        self.base = np.zeros(3)
        """Where the arm's root is."""
        if arm and state:
            self._base_from_camera, self._now = base_pose(state), arm.positions(state.joints)
            self._camera_from_base = invert(self._base_from_camera)
            self._links = arm.hulls._replace(margins_m=arm.hulls.margins_m - slack_m)
            self.base = self._camera_from_base[:3, 3]

    def hand_hulls(self, opening_m: float) -> list[Hull]:
        return [hulls.aligned_hull(*box) for box in self.hand.boxes(opening_m)]

    def touched(self, shapes: Hulls, pose: Array, offsets: Array, most: int = 1) -> Array:
        """The cloud's points that these shapes touch, at the pose with each offset."""
        return hulls.touched(shapes, shifted(pose, offsets)[:, None], self.cloud, most)

    def hand_pose(self) -> Array | None:
        """Where the arm has the hand now."""
        return self._camera_from_base @ self.arm.hand_pose(self._now) if self.arm else None

    def carried(self, goal: Array, up: Array) -> Array | None:
        """The joint positions in which the arm gets to the goal without tipping the hand."""
        arm, root = self.arm, self._base_from_camera
        assert arm
        for poses in level_paths(arm.hand_pose(self._now), root @ goal, root[:3, :3] @ up):
            if (rows := arm.track(poses, self._now)) is not None:
                return arm.driven(rows[-1])
        return None

    def motion(
        self,
        goals: Array,
        opening_m: float,
        way_in: Way,
        way_out: Way,
        near: Array | None = None,
        postures: int = MAX_POSTURES,
    ) -> tuple[int, Motion | None] | str:
        """The index of a goal that the arm can make and its motion, or why it can make none.

        Both ways lead from the goal. Solutions `near` to these joint positions come first.
        """
        if (arm := self.arm) is None:
            return 0, None
        root, worst = self._base_from_camera, 0
        goals, now = root @ goals, arm.opened(self._now, self.hand.posture(opening_m))
        if near is not None:
            now = arm.with_driven(now, near)
        lines = [steps_along(way, ARM_STEP_M) @ root[:3, :3].T for way in (way_in, way_out)]
        for n, positions in islice(arm.solutions(goals, now), postures):
            before, after = (arm.track(shifted(goals[n], line), positions) for line in lines)
            if before is None or after is None:
                continue
            rows = np.concatenate([before[::-1], [positions], after])
            poses = arm.poses(rows, self._camera_from_base)
            if len(hit := hulls.touched(self._links, poses, self.cloud, 1)):
                worst = max(worst, 2 if self.cloud.kinds[hit[0]] == PERSON else 1)
            elif not arm.collides_with_itself(poses):
                rows = arm.driven(rows)
                return n, Motion(arm.joint_names, rows[: len(before) + 1], rows[len(before) :])
        return CAUSES[worst]
