"""A robot's arm: where its links are, which pixels show it, and how it gets to a pose."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from numbers import Real
from pathlib import Path

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.grasp.hand import Gripper, load_hand
from affordance_ros.reach import hulls
from affordance_ros.reach.cloud import Clearances
from affordance_ros.reach.kinematics import Chain, joint_poses, solve, track
from affordance_ros.reach.urdf import Description, read_urdf
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.reach import ArmState

LIMIT_GAP_RAD, LIMIT_GAP_M = 0.03, 0.002
BEYOND_LIMIT = 0.2
"""A joint state that is further past a limit is of another robot, or in another unit."""
ARM_GAPS_M = Clearances(
    obstacle=0.02, person=0.08, support=0.01, target=0.015, guessed=0.01, enclosed=0.02
)
WRIST_GAPS_M = Clearances(
    obstacle=0.01, person=0.05, support=0.005, target=0.006, guessed=0.0, enclosed=0.01
)
HAND_GAPS_M = Clearances(obstacle=0.002, person=0.02, enclosed=0.002)
SELF_GAP_M = 0.003
ARM_PADDING_M, HAND_PADDING_M, LOAD_PADDING_M = 0.02, 0.01, 0.02
SAMPLES = 4000
SEEDS = 4
ALWAYS_SHARE = 0.7
"""Links that meet in more of all postures overlap by design."""


class Arm:
    """`urdf` is a file or its text, and `hand` a shipped hand's name or a YAML file.

    The arm is the chain from the URDF's root to the link that the hand's file names. Give `link` if
    that has another name here, as on a robot with two hands, or for a hand on a bare flange.
    `packages` are further folders in which to look for meshes. Any thread may use it.
    """

    def __init__(
        self,
        urdf: str | Path,
        hand: str = "franka",
        link: str = "",
        packages: Sequence[str | Path] = (),
    ) -> None:
        self.hand, tool = hand, load_hand(hand)
        self._robot = robot = read_urdf(urdf, [packages] if isinstance(packages, str) else packages)
        self.root, self.link = robot.root, link or tool.link.name
        self._chain = _chain_to(robot, self.link, invert(tool.grasp_from_link))
        self.joint_names = tuple(robot.joint_names[n] for n in self._chain.free)
        """The joints that move the hand, root first."""
        self.limits = robot.tree.limits[self._chain.free]
        self.rest = np.clip(0.0, *robot.tree.limits.T)
        sources = robot.tree.sources
        self._last = last = int(self._chain.joints[-1])
        lines = [_ancestors(robot, n) for n in range(len(robot.joint_names))]
        self._fingers = [n for n, line in enumerate(lines) if last in line[:-1]]

        parts = [(robot.links[own.link][0], own.link, own.vertices) for own in robot.shapes]
        if not any(n in self._fingers for n, _, _ in parts):  # The URDF ends at the flange.
            opening_m = tool.max_opening_m if isinstance(tool, Gripper) else 0.0
            for center, size_m in tool.boxes(opening_m):
                corners = hulls.CORNERS * size_m + center
                parts.append((last, "", transform_points(self._chain.last_from_grasp, corners)))
        frames = [n for n, _, _ in parts]
        of_hand = [n in self._fingers or name in ("", self.link) for n, name, _ in parts]
        moving = [bool({*robot.tree.sources[lines[n]]} & {*self._chain.free}) for n in frames]
        shapes, skins = zip(*(hulls.mesh_hull(vertices) for _, _, vertices in parts), strict=True)
        gaps_m: list[Clearances] = []
        postured = {n for n in self._fingers if robot.joint_names[sources[n]] in tool.posture(0)}
        for n, name, _ in parts:
            if n in postured or name == self.link:
                gaps_m.append(HAND_GAPS_M)
            elif name and n not in self._fingers and {*sources[lines[n]]} & {*self._chain.free}:
                gaps_m.append(WRIST_GAPS_M if n == last else ARM_GAPS_M)
            else:  # It stands still, or only the hand's own file says where it is.
                gaps_m.append(Clearances())
        self.hulls = hulls.pack(shapes, frames, gaps_m)
        padding_m = [[HAND_PADDING_M if own else ARM_PADDING_M] for own in of_hand]
        self._padded = hulls.pack(shapes, frames, padding_m)
        self._skins = hulls.Skins(np.concatenate(skins), np.cumsum([0, *map(len, skins)]))
        self._solid = {int(robot.tree.sources[n]) for frame in frames for n in lines[frame]}

        low, high = np.nan_to_num(robot.tree.limits, posinf=np.pi, neginf=-np.pi).T
        self._samples = np.random.default_rng(0).uniform(low, high, (SAMPLES, len(low)))
        poses = joint_poses(robot.tree, self._samples, np.eye(4))
        hands = poses[:, last] @ self._chain.last_from_grasp
        self._sampled = _features(hands, self.driven(self._samples))
        self._sampled_squares = (self._sampled**2).sum(1)
        self._first_joint, self._length_m = _stretched(robot, self._chain)
        self.span_m = float(np.linalg.norm(hands[:, :3, 3], axis=1).max())
        """About how far from the root the hand can get."""
        bodies = [last if n in self._fingers else n for n in frames]
        self._pairs = self._collision_pairs(bodies, moving, poses[:100])

    def _collision_pairs(self, bodies: list[int], moving: list[bool], poses: Array) -> Array:
        """The pairs of hulls to test. Neighbours overlap at their joint."""

        def parent(n: int) -> int:
            while n and (n := int(self._robot.tree.parents[n])) not in bodies:
                pass
            return n

        above = [parent(n) for n in bodies]
        pairs = [
            (a, b)
            for a, b in permutations(range(len(bodies)), 2)
            if (moving[a] or moving[b]) and bodies[a] not in (bodies[b], above[b])
            if bodies[b] != above[a]
        ]
        listed = np.array(pairs, np.int64).reshape(-1, 2)
        counts = hulls.self_collisions(self.hulls, self._skins, listed, poses, SELF_GAP_M)
        always = {frozenset(pair) for pair in listed[counts > ALWAYS_SHARE * len(poses)].tolist()}
        return listed[[frozenset(pair) not in always for pair in pairs]]

    def link_pose(self, joints: Mapping[str, float], link: str = "") -> Array:
        """4x4 in the root's frame: of a link, such as a camera's, or else of the grasp frame."""
        if link and link not in self._robot.links:
            raise AffordanceError(f"the URDF has no link {link!r}; {_ends(self._robot)}")
        n, pose = self._robot.links[link] if link else (self._last, self._chain.last_from_grasp)
        return self.poses(self.positions(joints)[None], np.eye(4))[0, n] @ pose

    def solve(self, base_from_grasp: Array, near: Mapping[str, float]) -> dict[str, float] | None:
        """Joint positions within the limits, found from `near` on. Nothing else is checked."""
        positions = self.positions(near)
        if not solve(self._robot.tree, self._chain, np.array(base_from_grasp, float), positions):
            return None
        return dict(zip(self.joint_names, self.driven(positions).tolist(), strict=True))

    def is_beyond_reach(self, point: Array, radius_m: float) -> bool:
        """Whether no posture puts the grasp frame this near to a point of the root's frame."""
        return math.dist(point, self._first_joint) > self._length_m + radius_m

    def mask(self, depth_m: Array, camera: Intrinsics, state: ArmState) -> Array:
        """(height, width) bool: the pixels of the robot, and of what it holds."""
        rows = np.tile(self.positions(state.joints), (3, 1))
        names, limits = self._robot.joint_names, self._robot.tree.limits.clip(-np.pi, np.pi)
        free = {int(self._robot.tree.sources[n]) for n in self._fingers}
        untold = [n for n in free if names[n] not in state.joints]
        rows[:, untold] = np.linspace(*limits[untold].T, 3)  # Such fingers may be anywhere.
        poses = self.poses(rows if untold else rows[:1], invert(base_pose(state)))
        mask, depth_m = np.zeros(depth_m.shape, bool), np.require(depth_m, np.float32, ("C", "W"))
        pinhole = camera.fx, camera.fy, camera.cx, camera.cy
        for own in poses:
            hulls.mark_pixels(self._padded, own, depth_m, pinhole, mask)
        if state.load:
            load = hulls.pack([hulls.box_hull(state.load.box)], [0], [[LOAD_PADDING_M]])
            hand = poses[:1, self._last] @ self._chain.last_from_grasp
            hulls.mark_pixels(load, hand, depth_m, pinhole, mask)
        return mask

    def filtered(self, frame: Frame, state: ArmState) -> Frame:
        """The frame with the self-filter. Give this to the pipeline."""
        if frame.depth_m is None or frame.intrinsics is None:
            return frame
        mask = self.mask(frame.depth_m, frame.intrinsics, state)
        return replace(frame, robot=mask if frame.robot is None else mask | frame.robot)

    def checked(self, state: ArmState | None) -> ArmState:
        if not isinstance(state, ArmState):
            raise AffordanceError("with an arm, give its state: ArmState(joints, base_from_camera)")
        self.positions(state.joints)
        base_pose(state)
        return state

    def positions(self, joints: Mapping[str, float]) -> Array:
        """One for each joint of the tree. Those of fingers and wheels may be missing."""
        if not isinstance(joints, Mapping):
            raise AffordanceError(f"joints are {joints!r:.60}; give a dict from name to position")
        tree, names = self._robot.tree, self._robot.joint_names
        positions, missing = self.rest.copy(), []
        for n, (low, high) in enumerate(tree.limits.tolist()):
            if n not in self._solid or not n:
                continue
            if (value := joints.get(names[n])) is None:
                if n in self._chain.free or not (n in self._fingers or high == math.inf):
                    missing.append(names[n])
            elif isinstance(value, Real) and low - BEYOND_LIMIT < value < high + BEYOND_LIMIT:
                positions[n] = value
            else:
                raise AffordanceError(
                    f"joint {names[n]!r} is at {value!r}, but the URDF allows {low:g} to {high:g}; "
                    "give radians or metres, and this robot's URDF"
                )
        if missing:
            given = ", ".join(map(str, joints)) or "none"
            raise AffordanceError(
                f"the joint states lack {', '.join(missing)}; given: {given:.300}"
            )
        return positions

    def driven(self, positions: Array) -> Array:
        """Those of `joint_names`."""
        return positions[..., self._chain.free]

    def opened(self, positions: Array, posture: Mapping[str, float]) -> Array:
        """With the fingers' joints at the hand's posture."""
        positions, names = positions.copy(), self._robot.joint_names
        for n in self._fingers:
            positions[n] = posture.get(names[n], positions[n])
        return positions

    def with_driven(self, positions: Array, driven: Array) -> Array:
        positions = positions.copy()
        positions[self._chain.free] = driven
        return positions

    def hand_pose(self, positions: Array) -> Array:
        return self.poses(positions[None], np.eye(4))[0, self._last] @ self._chain.last_from_grasp

    def poses(self, rows: Array, root: Array) -> Array:
        return joint_poses(self._robot.tree, rows, root)

    def collides_with_itself(self, poses: Array) -> bool:
        return bool(
            hulls.self_collisions(self.hulls, self._skins, self._pairs, poses, SELF_GAP_M).any()
        )

    def track(self, goals: Array, start: Array) -> Array | None:
        """A row of positions for each of these poses in the root's frame, if all can be made."""
        rows = track(self._robot.tree, self._chain, goals, start)
        return rows if len(rows) == len(goals) else None

    def solutions(self, goals: Array, now: Array) -> Iterator[tuple[int, Array]]:
        """Positions for any of the goals, with its index. Those near `now` come first."""
        yield from self._solved(goals, [(n, now) for n in range(len(goals))], now)
        free = self._chain.free
        seeds = []
        for n, wanted in enumerate(_features(goals, np.tile(now[free], (len(goals), 1)))):
            costs = self._sampled_squares - 2 * (self._sampled @ wanted)
            for row in np.sort(np.argpartition(costs, SEEDS)[:SEEDS]):
                seeds.append((n, self.with_driven(now, self._samples[row, free])))
        yield from self._solved(goals, seeds, now)

    def _solved(
        self, goals: Array, seeds: list[tuple[int, Array]], now: Array
    ) -> list[tuple[int, Array]]:
        tree, chain, found = self._robot.tree, self._chain, []
        for n, seed in seeds:
            if solve(tree, chain, goals[n], positions := seed.copy()):
                own = positions[chain.free]
                nearest = own - 2 * np.pi * np.rint((own - now[chain.free]) / (2 * np.pi))
                allowed = (nearest > chain.limits[:, 0]) & (nearest < chain.limits[:, 1])
                allowed &= ~tree.slides[chain.free] & (len(chain.free) == len(chain.joints))
                positions[chain.free] = np.where(allowed, nearest, own)
                found.append((n, positions))
        return sorted(found, key=lambda own: ((own[1] - now) ** 2).sum())


def base_pose(state: ArmState) -> Array:
    """Its `base_from_camera`, checked."""
    pose = np.array(state.base_from_camera, float)
    turn = pose[:3, :3] if pose.shape == (4, 4) else np.zeros((3, 3))
    rigid = abs(turn @ turn.T - np.eye(3)).max() < 0.02 and np.linalg.det(turn) > 0
    if not (rigid and abs(pose[:3, 3]).max() < 100 and abs(pose[3, :3]).max() < 1e-6):
        raise AffordanceError(
            "base_from_camera is no rigid pose; give a 4x4 with the position in metres as its last "
            "column"
        )
    return pose


def _features(poses: Array, driven: Array) -> Array:
    """A good seed for inverse kinematics is near in these: the hand's pose, and the posture."""
    turns = 0.2 * poses[:, :3, 2], 0.1 * poses[:, :3, 1]
    return np.column_stack([poses[:, :3, 3], *turns, 0.055 * driven])


def _stretched(robot: Description, chain: Chain) -> tuple[Array, float]:
    """Where the chain's first joint is, and the summed lengths from there to the grasp frame."""
    tree, joints = robot.tree, chain.joints
    offsets = np.vstack([tree.placements[joints[1:], :3, 3], chain.last_from_grasp[:3, 3]])
    strokes_m = np.abs(tree.limits[joints[tree.slides[joints]]]).max(1)
    length_m = np.linalg.norm(offsets, axis=1).sum() + strokes_m.sum()
    return tree.placements[joints[0], :3, 3], float(length_m)


def _ancestors(robot: Description, n: int) -> list[int]:
    """The joints from the root to this one."""
    return [*_ancestors(robot, int(robot.tree.parents[n])), n] if n else []


def _ends(robot: Description) -> str:
    ends = sorted(set(robot.links) - set(robot.parent_links.values()))
    return f"its chains end at {', '.join(ends)}"


def _chain_to(robot: Description, link: str, link_from_grasp: Array) -> Chain:
    if link not in robot.links:
        alike = [name for name in robot.links if name.endswith(link.rpartition("_")[2])]
        raise AffordanceError(
            f"the URDF has no link {link!r}, where the hand is fixed; give another hand, or that "
            f"link's name as `link`: {'perhaps ' + ' or '.join(alike) if alike else _ends(robot)}"
        )
    (last, last_from_link), tree = robot.links[link], robot.tree
    if not (joints := _ancestors(robot, last)):
        raise AffordanceError(f"no joint moves link {link!r}; give the hand's: {_ends(robot)}")
    free = list(dict.fromkeys(tree.sources[joints].tolist()))
    limits = tree.limits.copy()
    for n in joints:  # A mimic joint's limits narrow those of its source.
        if tree.gains[n]:
            low, high = sorted((tree.limits[n] - tree.offsets[n]) / tree.gains[n])
            limits[tree.sources[n]] = limits[tree.sources[n]].clip(low, high)
    gaps = np.where(tree.slides[free], LIMIT_GAP_M, LIMIT_GAP_RAD)
    gaps = np.minimum(gaps, np.diff(limits[free])[:, 0] / 2)
    drawn_in = limits[free] + gaps[:, None] * (1, -1)
    return Chain(np.array(joints), np.array(free), drawn_in, last_from_link @ link_from_grasp)
