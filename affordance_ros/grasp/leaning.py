"""An object that leans or lies on a heap, reconstructed square to its own largest face."""

from dataclasses import dataclass, replace

import numpy as np

from affordance_ros.geometry.planes import heading_axes
from affordance_ros.geometry.vectors import unit
from affordance_ros.grasp.contacts import opposed_contacts
from affordance_ros.grasp.reconstruct import Prior, Solid, reconstruct
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array

ON_FACE_M = 0.0025
MIN_FACE_SHARE = 0.35
LEAN_COSINES = (0.3, 0.975)
"""A face that is nearer to upright or to level than this is served by level slices."""
MAX_POINTS = 250
TRIPLES = np.arange(1, 41)[:, None] * (0.8191725, 0.6710436, 0.5497005) % 1
"""Spread evenly, without chance, so that results repeat."""


@dataclass(frozen=True, eq=False)
class Leaning:
    solid: Solid
    contacts: Array
    """Both are in a frame whose z is the face's normal."""
    level_from_face: Array
    """3x3 rotation."""
    shift: Array

    def to_level(self, points: Array) -> Array:
        return points @ self.level_from_face.T + self.shift


def leaning(view: View, max_opening_m: float) -> Leaning | None:
    """None if the object has no large face, or that face is level or upright."""
    points = view.points[:: len(view.points) // MAX_POINTS + 1]
    a, b, c = points[(TRIPLES.T * len(points)).astype(int)]
    normals = unit(np.cross(b - a, c - a))
    near = np.abs(normals @ points.T - (normals * a).sum(1)[:, None]) < ON_FACE_M
    face = points[near[(near.sum(1) * normals.any(1)).argmax()]]
    if len(face) < max(MIN_FACE_SHARE * len(points), 4):
        return None
    camera = np.array([0, 0, view.camera_height_m])
    ahead = face.mean(0) - camera
    normal = np.linalg.eigh(np.cov(face.T))[1][:, 0]
    normal = -normal if normal @ ahead > 0 else normal
    if not LEAN_COSINES[0] < normal[2] < LEAN_COSINES[1]:
        return None
    face_from_level = heading_axes(normal, ahead)
    turned = (view.points - camera) @ face_from_level.T
    height_m = -float(turned[:, 2].min())
    turned[:, 2] += height_m
    rotation = face_from_level @ view.level_from_camera
    camera_from_face = np.column_stack([rotation.T, -height_m * rotation[2]])
    own = replace(
        view,
        points=turned,
        level_from_camera=rotation,
        camera_height_m=height_m,
        supported=False,
        camera_from_level=camera_from_face,
        projection=view.image.projection(camera_from_face),
    )
    solid = reconstruct(own, Prior(resting=False))
    contacts, _ = opposed_contacts(own, solid, max_opening_m)
    return Leaning(solid, contacts, face_from_level.T, camera - height_m * normal)
