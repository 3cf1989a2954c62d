"""The moves between the straight ones. On a robot they are a motion planner's job."""

import numpy as np
from scipy.spatial.transform import Rotation

from affordance_ros.reach import Arm
from affordance_ros.reach.kinematics import MAX_JUMP_RAD
from affordance_ros.reach.passage import ARM_STEP_M, shifted, steps_along
from affordance_ros.types.basic import Array

SAFE_M = 0.29
"""Over the tallest object."""
HAND_M = 0.06
STEPS = 24


class Paths:
    def __init__(self, arm: Arm) -> None:
        self._arm = arm

    def pose(self, row: Array) -> Array:
        return self._arm.link_pose(dict(zip(self._arm.joint_names, row.tolist(), strict=True)))

    def solve(self, pose: Array, near: Array) -> Array | None:
        found = self._arm.solve(pose, dict(zip(self._arm.joint_names, near.tolist(), strict=True)))
        return None if found is None else np.array([*found.values()])

    def line(self, start: Array, offset: Array) -> Array:
        """As far along a straight line as the arm gets."""
        rows = [start]
        for pose in shifted(self.pose(start), steps_along([offset], ARM_STEP_M)):
            row = self.solve(pose, rows[-1])
            if row is None or np.abs(row - rows[-1]).max() > MAX_JUMP_RAD:
                break
            rows.append(row)
        return np.array(rows)

    def over(
        self, start: Array, end: Array, hanging_m: float = HAND_M, level: bool = False
    ) -> Array:
        """Up, across and down. With `level`, the hand only turns about the vertical."""
        height_m = SAFE_M + max(hanging_m, HAND_M)
        rise, descent = (
            self.line(row, np.array([0, 0, max(height_m - self.pose(row)[2, 3], 0.001)]))
            for row in (start, end)
        )
        up, across, correction = self.pose(start)[2, :3], [], np.zeros(len(start))
        lowest_m = min(height_m, *(self.pose(own[-1])[2, 3] for own in (rise, descent)))
        for row in np.linspace(rise[-1], descent[-1], STEPS)[1:-1]:
            pose = self.pose(row)
            pose[2, 3] = max(pose[2, 3], lowest_m)
            if level:
                righted = Rotation.align_vectors([(0, 0, 1)], [pose[:3, :3] @ up])[0]
                pose[:3, :3] = righted.as_matrix() @ pose[:3, :3]
            for drawn_in in (1, 0.93, 0.85, 1.1):
                goal = shifted(pose, (drawn_in - 1) * pose[:3, 3] * (1, 1, 0))
                if (solved := self.solve(goal, row + correction / 2)) is not None:
                    correction = solved - row
                    break
            across.append(row + correction)
        return np.vstack([rise, *across, descent[::-1]])
