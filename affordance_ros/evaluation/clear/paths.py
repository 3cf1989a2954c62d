"""The moves between the straight ones. On a robot they are a motion planner's job."""

import numpy as np

from affordance_ros.reach import Arm
from affordance_ros.reach.arm import LIMIT_GAP_RAD
from affordance_ros.reach.kinematics import MAX_JUMP_RAD
from affordance_ros.reach.passage import ARM_STEP_M, HERE, shifted, steps_along
from affordance_ros.reach.swing import swings
from affordance_ros.types.basic import Array

SAFE_M = 0.29
"""Over the tallest object."""
HAND_M = 0.06
STEPS = 24
MAX_BLEND_RAD = 2.5


class Paths:
    def __init__(self, arm: Arm) -> None:
        self._arm, self._limits = arm, np.add(arm.limits, (LIMIT_GAP_RAD, -LIMIT_GAP_RAD)).T

    def pose(self, row: Array) -> Array:
        return self._arm.link_pose(dict(zip(self._arm.joint_names, row.tolist(), strict=True)))

    def solve(self, pose: Array, near: Array) -> Array | None:
        near = near.clip(*self._limits)
        found = self._arm.solve(pose, dict(zip(self._arm.joint_names, near.tolist(), strict=True)))
        return None if found is None else np.array([*found.values()])

    def line(self, start: Array, offset: Array) -> Array:
        """As far along a straight line as the arm gets."""
        offsets = np.vstack([HERE, steps_along([offset], ARM_STEP_M)])
        return self._tracked(shifted(self.pose(start), offsets), start)

    def over(
        self, start: Array, end: Array, hanging_m: float = HAND_M, level: bool = False
    ) -> Array:
        """Up, across and down. With `level`, the hand only turns about the vertical."""
        height_m = SAFE_M + max(hanging_m, HAND_M)
        rise, descent = (
            self.line(row, np.array([0, 0, max(height_m - self.pose(row)[2, 3], 0.001)]))
            for row in (start, end)
        )
        first, last = rise[-1], descent[-1]
        across = None
        # Where the arm cannot swing round so high up, it does so lower down.
        for back in range(0, 13, 2) if level else ():
            up, down = (own[: max(len(own) - back, 1)] for own in (rise, descent))
            if (across := self._swung(up[-1], down[-1])) is not None:
                rise, descent = up, down
                break
        if across is None:
            lowest_m = min(height_m, self.pose(first)[2, 3], self.pose(last)[2, 3])
            across = self._raised(np.linspace(first, last, STEPS)[1:-1], lowest_m)
        return np.vstack([rise, across, descent[::-1]])

    def _swung(self, first: Array, last: Array) -> Array | None:
        """The same poses, followed from either end, give two paths. This blends them."""
        for poses in swings(self.pose(first), self.pose(last), np.array([0, 0, 1.0])):
            there, back = self._tracked(poses, first), self._tracked(poses[::-1], last)[::-1]
            if len(there) == len(poses) and np.abs(there[-1] - last).max() < MAX_BLEND_RAD:
                shares = np.linspace(0, 1, len(poses))[:, None]
                seeds = there + shares * (
                    back - there if len(back) == len(there) else last - there[-1]
                )
                rows = [self.solve(*own) for own in zip(poses, seeds, strict=True)]
                solved = np.array([first, *(row for row in rows if row is not None), last])
                if np.abs(np.diff(solved, axis=0)).max() < 1.5 * MAX_JUMP_RAD:
                    return solved
        return None

    def _raised(self, rows: Array, lowest_m: float) -> Array:
        correction = np.zeros(rows.shape[1])
        for row in rows:
            pose = self.pose(row)
            pose[2, 3] = max(pose[2, 3], lowest_m)
            if (solved := self.solve(pose, row + correction / 2)) is not None:
                correction = solved - row
            row[:] = np.clip(row + correction, *self._limits)
        return rows

    def _tracked(self, poses: Array, start: Array) -> Array:
        rows = [start]
        for pose in poses[1:]:
            row = self.solve(pose, rows[-1])
            if row is None or np.abs(row - rows[-1]).max() > MAX_JUMP_RAD:
                break
            rows.append(row)
        return np.array(rows)
