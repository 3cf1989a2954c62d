"""From a clear grasp to the moves that take its object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.geometry.planes import level_axes
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.geometry.rigid import invert, matrix_from_xyzw, pose_matrix, xyzw_from_matrix
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.rules import load_rules
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.arm import Arm
from affordance_ros.reach.cartesian import (
    HAND_STEP_M,
    CartesianMoves,
    Way,
    shifted,
    steps_along,
    symmetric_turns,
    ways_out,
)
from affordance_ros.reach.cloud import Clearances, Points
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import Grasp, OrientedBox
from affordance_ros.types.reach import ArmState, Load, Motion, PickOption

# The planner has found the hand clear, so on its way out only what is well inside it counts.
HAND_GAPS_M = Clearances(obstacle=-0.002, person=0.025, guessed=-0.012, enclosed=-0.002)
LOAD_GAPS_M = Clearances(obstacle=-0.005)
SKIRT_M = 0.008
WIDE_GAPS_M = Clearances(obstacle=0.006, guessed=0.006, enclosed=0.006)
MOST_COUNTED = 4000
_ROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)
PRISM = np.array([*zip(np.cos(_ROUND), np.sin(_ROUND), 0 * _ROUND, strict=True), *np.eye(3)[2:]])
PRISM = np.concatenate([PRISM, -PRISM[-1:]])

Moves = tuple[Array, Way, Motion | None]
"""The pose, perhaps turned about its approach; the way out; and the arm's motion."""


class GraspFilter:
    """One object in one frame. `shape` is its surface, and `load` has its box in the camera's
    frame."""

    def __init__(
        self,
        known: Points,
        shape: Array,
        load: Load,
        hand: Hand,
        arm: Arm | None = None,
        state: ArmState | None = None,
        workspace: OrientedBox | None = None,
        slack_m: float = 0.0,
    ) -> None:
        self._load, self._hand, self._turns = load, hand, symmetric_turns(hand)
        self._up = matrix_from_xyzw(load.box.orientation_xyzw)[:, 2]
        self._prism = hulls.hull_along(shape, PRISM @ level_axes(self._up))
        self._workspace = workspace and hulls.box_hull(workspace)
        self._checker = CartesianMoves(
            cloud.in_blocks(self._sorted(known)), hand, arm, state, slack_m
        )
        self._gaps_m = np.subtract([HAND_GAPS_M, LOAD_GAPS_M], slack_m / 2).tolist()
        self._answers: dict[bytes, Moves | str] = {}
        self.in_the_way: Counter[int] = Counter()
        """How often each object has blocked the way out."""

    def _sorted(self, known: Points) -> Points:
        """Tell the object's own points, and the sensor's skirt round them, from the rest."""
        box, kinds = hulls.box_hull(self._load.box), known.kinds.copy()
        apart_m2 = ((known.points - box.sphere[:3]) ** 2).sum(1)
        (near,) = (
            (apart_m2 < (box.sphere[3] + SKIRT_M) ** 2) & (kinds == cloud.OBSTACLE)
        ).nonzero()
        within = hulls.depth_in(self._prism, known.points[near]) > -SKIRT_M
        kinds[near[within]] = np.where(known.owners[near[within]], cloud.ENCLOSED, cloud.TARGET)
        own = known.owners == self._load.object_id
        kinds[own & (kinds == cloud.OBSTACLE)] = cloud.TARGET
        return known._replace(kinds=kinds)

    def screen(self, pose: Array, opening_m: float) -> str:
        """Why this grasp cannot be made, or an empty string."""
        answer = self._answer(pose, opening_m)
        return answer if isinstance(answer, str) else ""

    def option(self, grasp: Grasp) -> PickOption | str:
        answer = self._answer(pose_matrix(grasp.position, grasp.orientation_xyzw), grasp.opening_m)
        return answer if isinstance(answer, str) else self._as_option(grasp, *answer)

    def kept(self, grasp: Grasp, last: Motion | None) -> PickOption | str:
        """A grasp from an earlier frame, with the hand turned as it was, if it still serves."""
        pose = pose_matrix(grasp.position, grasp.orientation_xyzw)
        if len(hit := self._on_way_in(pose, grasp.opening_m, self._gaps_m[0], 3)) == 3:
            near_person = (self._checker.cloud.kinds[hit] == cloud.PERSON).any()
            return "near_person" if near_person else "collision"
        moves = self._moves(pose[None], grasp.opening_m, last)
        return moves if isinstance(moves, str) else self._as_option(grasp, *moves)

    def beside_way_in(self, pose: Array, opening_m: float) -> set[int]:
        """The objects that the open hand meets, or nearly."""
        return self._owners_of(self._on_way_in(pose, opening_m, WIDE_GAPS_M, MOST_COUNTED))

    def _on_way_in(
        self, pose: Array, opening_m: float, gaps_m: Sequence[float], most: int
    ) -> Array:
        """The points that the open hand meets."""
        offsets = np.array([np.zeros(3), *steps_along(self._way_in(pose), HAND_STEP_M)])
        shapes = hulls.pack_alike(self._checker.hand_hulls(opening_m), gaps_m)
        return self._checker.touched(shapes, pose, offsets, most)

    def _owners_of(self, points: Array) -> set[int]:
        return {*self._checker.cloud.owners[points].tolist()} - {self._load.object_id}

    def _way_in(self, pose: Array) -> Way:
        return [-self._hand.approach_m * pose[:3, 2]]

    def _answer(self, pose: Array, opening_m: float) -> Moves | str:
        """The planner asks first, and may then give the grasp half turned."""
        told = np.append(pose[:3, 2:], np.outer(pose[:3, 1], pose[:3, 1]))
        key = np.rint(told * 1e4).astype(int).tobytes()
        if key not in self._answers:
            if self._workspace and hulls.depth_in(self._workspace, pose[None, :3, 3])[0] < 0:
                return "outside_workspace"
            self._answers[key] = self._moves(pose @ self._turns, opening_m, None)
        return self._answers[key]

    def _moves(self, goals: Array, opening_m: float, last: Motion | None) -> Moves | str:
        checker, pose, cause = self._checker, goals[0], "no_way_out"
        shapes = hulls.pack_alike(checker.hand_hulls(opening_m), self._gaps_m[0])
        load = hulls.pack_alike([self._prism], self._gaps_m[1])
        for way in ways_out(pose[:3, 2], self._up, self._load.box.size_m[0]):
            offsets = steps_along(way, HAND_STEP_M)
            hit = checker.touched(load, np.eye(4), offsets, 2)
            if len(hit) == 2 or len(hit := checker.touched(shapes, pose, offsets)):
                self.in_the_way.update(self._owners_of(hit))
                continue
            found = checker.motion(
                goals, opening_m, self._way_in(pose), way, last and last.retreat[0]
            )
            if not isinstance(found, str):
                return goals[found[0]], way, found[1]
            cause = found
        return cause

    def _as_option(self, grasp: Grasp, pose: Array, way: Way, motion: Motion | None) -> PickOption:
        box, spills = transform_box(self._load.box, invert(pose)), self._load.spills
        rule = load_rules().rules.get(grasp.rule)  # Depth may show a hollow that the name does not.
        load = Load(
            self._load.object_id, box, grasp.opening_m, spills or bool(rule and rule.spills)
        )
        turned = replace(grasp, orientation_xyzw=xyzw_from_matrix(pose[:3, :3]))
        if grasp.presented_xyzw:
            turn = matrix_from_xyzw(grasp.orientation_xyzw).T @ pose[:3, :3]
            presented = xyzw_from_matrix(matrix_from_xyzw(grasp.presented_xyzw) @ turn)
            turned = replace(turned, presented_xyzw=presented)
        before, lift, after = shifted(pose, np.array([*self._way_in(pose), way[0], way[-1]]))
        return PickOption(turned, before, pose, lift, after, load, motion)
