"""The moves between the straight ones. On a robot they are a motion planner's job."""

import numpy as np
from scipy.spatial.transform import Rotation

from affordance_ros.reach import Arm
from affordance_ros.reach.arm import LIMIT_GAP_RAD
from affordance_ros.reach.cartesian import ARM_STEP_M, HERE, shifted, steps_along
from affordance_ros.reach.kinematics import MAX_JUMP_RAD
from affordance_ros.types.basic import Array

SAFE_M = 0.29
"""Over the tallest object."""
HAND_M = 0.06
STEPS = 32
MAX_STEP_RAD = 0.5
UP = np.array([0, 0, 1.0])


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
        # Where the arm cannot stay level so high up, it crosses lower down.
        for back in range(0, 13, 2) if level else ():
            up, down = (own[: max(len(own) - back, 1)] for own in (rise, descent))
            across = self._blended(up[-1], down[-1], level=True)
            if across is not None and np.abs(np.diff(across, axis=0)).max() < MAX_STEP_RAD:
                return np.vstack([up, across, down[::-1]])
        across = self._blended(rise[-1], descent[-1], level=False)
        assert across is not None
        return np.vstack([rise, across, descent[::-1]])

    def is_high(self, start: Array, end: Array, hanging_m: float) -> bool:
        """Whether a load that is carried level passes over the tallest object."""
        places = np.array([self.pose(row)[:3, 3] for row in self.over(start, end, hanging_m, True)])
        aside_m = np.linalg.norm(places[:, None, :2] - places[[0, -1], :2], axis=2).min(1)
        return bool((places[aside_m > ARM_STEP_M, 2] - hanging_m > SAFE_M - 2 * ARM_STEP_M).all())

    def _blended(self, first: Array, last: Array, level: bool) -> Array | None:
        """A straight line of the joints, corrected so that the hand does not dip. With `level` it
        does not tip either, and there may be no such path."""
        rows, correction = np.linspace(first, last, STEPS), np.zeros(len(first))
        start, end = self.pose(first), self.pose(last)
        for row in rows[1:-1]:
            pose = self.pose(row)
            pose[2, 3] = max(pose[2, 3], min(start[2, 3], end[2, 3]))
            if level:
                tip = Rotation.align_vectors([UP], [pose[:3, :3] @ start[2, :3]])[0]
                pose[:3, :3] = tip.as_matrix() @ pose[:3, :3]
            if (solved := self.solve(pose, row + correction / 2)) is not None:
                correction = solved - row
            elif level:
                return None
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
