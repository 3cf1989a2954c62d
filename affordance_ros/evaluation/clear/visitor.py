"""A person's arm that reaches for the robot's target."""

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.evaluation.reaches import dense_points
from affordance_ros.geometry.rigid import pose_from_rpy, transform_points
from affordance_ros.simulation import shapes, skin
from affordance_ros.simulation.arm import CAMERA, HALF_INTRINSICS, Workcell
from affordance_ros.simulation.mesh import join, plain, tube
from affordance_ros.simulation.render import Camera, render_depth
from affordance_ros.simulation.scene import Body, pose
from affordance_ros.types.basic import Array

TOUCH_M = 0.008
REACH_M = 0.15
"""How far the hand comes while the robot goes halfway in, which takes about half a second."""
IN_VIEW_SHARE = 0.002


class Visitor:
    def __init__(self, cell: Workcell, name: str, rng: np.random.Generator) -> None:
        self._cell, self._name, self._rng = cell, name, rng
        parts = [shapes.arm(rng.uniform(0.1, 0.6), skin.MONK_RGB[rng.integers(len(skin.MONK_RGB))])]
        if rng.random() < 0.5:
            ends = [(-0.7, 0, 0), (-rng.uniform(0.07, 0.25), 0, 0)]
            parts.append(tube(ends, 0.051, plain(rng.uniform(0, 255, 3))))
        self._mesh = join(parts)
        self._points = dense_points(Body("person", self._mesh, pose()))[::4]
        self.came = self.in_view = False

    def choose_way(self, robot_rows: Array) -> None:
        """Find where to put the hand on the object, clear of the robot in these postures."""
        robot = [body for row in robot_rows for body in self._cell.robot(row)[6:]]
        self._goal = self._at_object(self._tree((*robot,)))
        self.came = self._goal is not None

    def move(self, share_left: float) -> None:
        """The hand comes along its own forearm, and is on the object at 0."""
        assert self._goal is not None
        cell, matrix = self._cell, self._goal @ pose((-share_left * REACH_M, 0, 0))
        cell.visitors = (Body("person", self._mesh, matrix),)
        scene, camera = cell.scene(), Camera(HALF_INTRINSICS, cell.pose_of(CAMERA))
        labels = render_depth(scene, camera, self._rng)[1]
        self.in_view |= bool(np.mean(labels == len(scene.objects)) > IN_VIEW_SHARE)

    @property
    def touched(self) -> bool:
        """By the robot, where it stands now."""
        (person,) = self._cell.visitors
        return self._gap_m(self._tree(self._cell.robot()), person.world_from_object) < TOUCH_M / 2

    def _at_object(self, robot: KDTree) -> Array | None:
        """From across the table or from its side, clear of the robot. None if there is no room."""
        rng, (target,) = self._rng, (own for own in self._cell.objects if own.name == self._name)
        goal = self._tree((target,))
        aim = *goal.data[:, :2].mean(0), max(0.7 * goal.maxes[2], 0.04)
        for _ in range(20):
            turn = rng.uniform((-60, 5, 70), (60, 40, 250))
            matrix = pose_from_rpy(aim, np.radians(turn).tolist())
            for back_m in np.arange(0.3, 0, -0.01):
                if self._gap_m(goal, there := matrix @ pose((-back_m, 0, 0))) < TOUCH_M:
                    if self._gap_m(robot, there) > 0.05:
                        return there
                    break
        return None

    def _gap_m(self, tree: KDTree, matrix: Array) -> float:
        points = transform_points(matrix, self._points)
        return float(tree.query(points, distance_upper_bound=0.06)[0].min())

    @staticmethod
    def _tree(bodies: tuple[Body, ...]) -> KDTree:
        return KDTree(np.concatenate([dense_points(body)[::2] for body in bodies]))
