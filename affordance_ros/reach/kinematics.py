"""Forward and inverse kinematics, compiled: a request solves hundreds of poses.

Positions have one value for each joint of the tree. Those of mimic joints are not read.
"""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.types.basic import Array

LEVER_M = 0.25
"""A turn counts as the distance by which it moves a point this far away."""
SOLVED_M = 0.0002
MAX_ITERATIONS = 60
MAX_STEP_RAD = 0.6
MAX_JUMP_RAD = 0.35
"""From one pose of a line to the next. More means that a singularity is near."""


class Tree(NamedTuple):
    """Joint 0 is the root, and each comes after its parent."""

    parents: Array
    placements: Array
    """(joints, 4, 4) in the parent's frame."""
    axes: Array
    slides: Array
    sources: Array
    """A joint's position is its gain times that of its source, plus its offset."""
    gains: Array
    offsets: Array
    limits: Array
    """(joints, 2), infinite for a continuous one."""


class Chain(NamedTuple):
    """From the root to the hand."""

    joints: Array
    """Its joints, root first."""
    free: Array
    """The joints that drive them."""
    limits: Array
    """(free, 2), drawn in a little."""
    last_from_grasp: Array


@inner
def _compose(a: Array, b: Array, out: Array) -> None:
    for i in range(3):
        for j in range(4):
            out[i, j] = a[i, 0] * b[0, j] + a[i, 1] * b[1, j] + a[i, 2] * b[2, j]
        out[i, 3] += a[i, 3]


@inner
def _pose_joint(tree: Tree, n: int, positions: Array, poses: Array) -> None:
    pose, axis = poses[n], tree.axes[n]
    _compose(poses[tree.parents[n]], tree.placements[n], pose)
    value = tree.gains[n] * positions[tree.sources[n]] + tree.offsets[n]
    cosine, sine = math.cos(value), math.sin(value)
    for i in range(3):
        x, y, z = pose[i, 0], pose[i, 1], pose[i, 2]
        along = x * axis[0] + y * axis[1] + z * axis[2]
        if tree.slides[n]:
            pose[i, 3] += value * along
            continue
        along *= 1 - cosine
        pose[i, 0] = cosine * x + sine * (y * axis[2] - z * axis[1]) + along * axis[0]
        pose[i, 1] = cosine * y + sine * (z * axis[0] - x * axis[2]) + along * axis[1]
        pose[i, 2] = cosine * z + sine * (x * axis[1] - y * axis[0]) + along * axis[2]


@kernel
def joint_poses(tree: Tree, rows: Array, root: Array) -> Array:
    """(rows, joints, 4, 4) for rows of positions, with the root at this pose."""
    poses = np.zeros((len(rows), len(tree.parents), 4, 4))
    for row in range(len(rows)):
        for i in range(4):
            for j in range(4):
                poses[row, 0, i, j] = root[i, j]
        for n in range(1, len(tree.parents)):
            poses[row, n, 3, 3] = 1.0
            _pose_joint(tree, n, rows[row], poses[row])
    return poses


@inner
def _error(hand: Array, goal: Array, error: Array) -> float:
    """Fill in the shift and the rotation vector that lead to the goal, and give their length."""
    trace = sine = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        error[i], error[3 + i] = goal[i, 3] - hand[i, 3], 0.0
        for axis in range(3):
            error[3 + i] += (hand[j, axis] * goal[k, axis] - hand[k, axis] * goal[j, axis]) / 2
            trace += hand[i, axis] * goal[i, axis]
        sine += error[3 + i] ** 2
    sine = math.sqrt(sine)
    angle = math.atan2(sine, (trace - 1) / 2)
    for i in range(3):
        # At half a turn the axis is lost. Any one leads away from there.
        error[3 + i] = LEVER_M * angle * (error[3 + i] / sine if sine > 1e-9 else 0.577)
    return math.sqrt(error[0] ** 2 + error[1] ** 2 + error[2] ** 2 + (LEVER_M * angle) ** 2)


@inner
def _jacobian(tree: Tree, chain: Chain, poses: Array, hand: Array, columns: Array) -> None:
    for column in range(len(chain.free)):
        for i in range(6):
            columns[column, i] = 0.0
        for n in chain.joints:
            if tree.sources[n] != chain.free[column]:
                continue
            pose, (a, b, c) = poses[n], (tree.axes[n, 0], tree.axes[n, 1], tree.axes[n, 2])
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                along = tree.gains[n] * (pose[i, 0] * a + pose[i, 1] * b + pose[i, 2] * c)
                if tree.slides[n]:
                    columns[column, i] += along
                    continue
                columns[column, 3 + i] += LEVER_M * along
                columns[column, j] -= along * (hand[k, 3] - pose[k, 3])
                columns[column, k] += along * (hand[j, 3] - pose[j, 3])


@inner
def _damped_step(columns: Array, error: Array, damping: float, work: Array, step: Array) -> None:
    """Damped least squares, by Gauss-Jordan elimination in the 6x7 `work`."""
    for i in range(6):
        for j in range(6):
            work[i, j] = damping if i == j else 0.0
            for column in range(len(columns)):
                work[i, j] += columns[column, i] * columns[column, j]
        work[i, 6] = error[i]
    for i in range(6):
        for other in range(6):
            share = work[other, i] / work[i, i] if other != i else 0.0
            for j in range(i, 7):
                work[other, j] -= share * work[i, j]
    for column in range(len(columns)):
        step[column] = 0.0
        for i in range(6):
            step[column] += columns[column, i] * work[i, 6] / work[i, i]


@kernel
def solve(tree: Tree, chain: Chain, goal: Array, positions: Array) -> bool:
    """Move `positions` within the limits until the hand is at the goal, in the root's frame."""
    poses, hand, count = np.zeros((len(tree.parents), 4, 4)), np.zeros((4, 4)), len(chain.free)
    error, step, work = np.empty(6), np.empty(count), np.empty((6, 7))
    columns, earlier_m = np.empty((count, 6)), np.inf
    poses[0, 0, 0] = poses[0, 1, 1] = poses[0, 2, 2] = 1.0
    for iteration in range(MAX_ITERATIONS):
        for column in range(count):
            n, low, high = chain.free[column], chain.limits[column, 0], chain.limits[column, 1]
            positions[n] = min(max(positions[n], low), high)
        for n in chain.joints:
            _pose_joint(tree, n, positions, poses)
        _compose(poses[chain.joints[-1]], chain.last_from_grasp, hand)
        off_m = _error(hand, goal, error)
        if off_m < SOLVED_M:
            return True
        if iteration % 6 == 0:
            if off_m > 0.95 * earlier_m:
                return False
            earlier_m = off_m
        _jacobian(tree, chain, poses, hand, columns)
        for _ in range(count):  # Joints that push against a limit drop out.
            _damped_step(columns, error, 0.1 * off_m**2 + 1e-5, work, step)
            stuck, longest = False, MAX_STEP_RAD
            for column in range(count):
                end = chain.limits[column, 1 if step[column] > 0 else 0]
                longest = max(longest, abs(step[column]))
                if step[column] and positions[chain.free[column]] == end:
                    stuck = True
                    for i in range(6):
                        columns[column, i] = 0.0
            if not stuck:
                break
        for column in range(count):
            positions[chain.free[column]] += step[column] * MAX_STEP_RAD / longest
    return False


@kernel
def track(tree: Tree, chain: Chain, goals: Array, start: Array) -> Array:
    """Positions for goals that lie close together, as far as the arm follows them smoothly."""
    rows, last = np.empty((len(goals), len(start))), start
    for row in range(len(goals)):
        for n in range(len(start)):
            rows[row, n] = last[n]
        if not solve(tree, chain, goals[row], rows[row]):
            return rows[:row]
        for n in chain.free:
            if abs(rows[row, n] - last[n]) > MAX_JUMP_RAD:
                return rows[:row]
        last = rows[row]
    return rows
