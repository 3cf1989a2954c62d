"""Rendered scenes with their true segmentation, so that grasps are judged against known meshes."""

from dataclasses import replace

import numpy as np

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points
from affordance_ros.grasp import GraspPlanner
from affordance_ros.parts.inputs import spread
from affordance_ros.simulation.render import look_at, render
from affordance_ros.types.grasp import GraspRequest, GraspTarget
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Plane, Segment, Segmentation
from affordance_ros.types.semantics import Identity, Parts, Scored

TRAITS = {"mug": ("open", "handle_side"), "bowl": ("open",), "knife": ("handle_thick",)}
PART_OF = {
    "knife": lambda points: np.where(points[:, 0] > 0, 1, 2),
    "mug": lambda points: (points[:, 0] > 0.042) * 1,
}
"""From points in the object's frame to their true parts, as indices of PART_NAMES."""


class Seen:
    def __init__(self, scene, camera=None, noise_seed=0):
        self.scene = scene
        self.rendering = seen = render(scene, camera or look_at(), noise_seed=noise_seed)
        self.frame = seen.frame
        table = Plane(seen.up, float(seen.world_from_camera[2, 3]))
        segments = tuple(
            Segment(seen.box(label), np.empty((0, 3)), tuple(pose[:3, 3]), table, 1.0, None)
            for label, pose in enumerate(seen.camera_from_object.values(), 1)
        )
        # Noise moves edges, so the true labels take in some pixels of what lies behind.
        exact_m = render(scene, camera or look_at()).frame.depth_m
        labels = np.where(np.abs(self.frame.depth_m - exact_m) > 0.012, np.uint16(0), seen.labels)
        is_arm = np.array([False, *(body.name == "arm" for body in scene.objects)])[seen.labels]
        self.segmentation = Segmentation(
            segments, labels, is_arm if is_arm.any() else None, seen.up
        )

    def plan(self, name, traits=None, state="free", orientation=None, part_of=None, **request):
        traits = TRAITS.get(name, ()) if traits is None else traits
        identity = Identity(traits=tuple(Scored(trait, 1.0) for trait in traits))
        index = self.scene.label(name) - 1
        target = GraspTarget(index, identity, orientation or Orientation(), state)
        target = replace(target, parts=self.parts(name, part_of or PART_OF.get(name)))
        return GraspPlanner()(self.frame, self.segmentation, (target,), GraspRequest(**request))[0]

    def parts(self, name, part_of):
        if part_of is None or self.frame.depth_m is None:
            return None
        own = (self.segmentation.labels == self.scene.label(name)) & (self.frame.depth_m > 0)
        points = organised_cloud(self.frame.depth_m, self.frame.intrinsics)[own]
        if not len(points):
            return None
        points = points[spread(len(points), 256)]
        inside = transform_points(invert(self.rendering.camera_from_object[name]), points)
        return Parts(points, np.eye(4, dtype=np.float32)[part_of(inside)])

    def in_world(self, grasp):
        return self.rendering.world_from_camera @ pose_matrix(
            grasp.position, grasp.orientation_xyzw
        )

    def in_object(self, name, grasp):
        return invert(self.scene[name].world_from_object) @ self.in_world(grasp)

    def surface_in_hand(self, name, grasp):
        """Points all over the true mesh, in the grasp's frame."""
        mesh = self.scene[name].world_mesh
        corners = mesh.vertices[mesh.triangles]
        sides = corners[:, 1:] - corners[:, :1]
        areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
        rng = np.random.default_rng(0)
        chosen = corners[rng.choice(len(areas), 6000, p=areas / areas.sum())]
        points = np.einsum("nc,nck->nk", rng.dirichlet((1, 1, 1), len(chosen)), chosen)
        return transform_points(invert(self.in_world(grasp)), points)


def gap_to_hand(points, hand, opening_m):
    """Distance from the points to the hand on its way in; negative if one is inside it."""
    gaps = []
    for center, size in hand.boxes(opening_m):
        swept = np.array([0, 0, hand.approach_m / 2])
        beyond = np.abs(points - center + swept) - np.divide(size, 2) - swept
        gaps.append(np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(1).clip(max=0))
    return np.min(gaps)


def hand_corners(hand, opening_m):
    signs = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
    return np.concatenate([center + signs * size for center, size in hand.boxes(opening_m)])
