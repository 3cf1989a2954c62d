"""An object that leans or lies on a heap, reconstructed square to its own largest face."""

import math
from dataclasses import dataclass, replace

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.grasp.contacts import Contacts, opposed_contacts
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
    contacts: Contacts
    """Both are in a frame whose z is the face's normal."""
    level_from_face: Array
    """3x3 rotation."""
    shift: Array

    def to_level(self, points: Array) -> Array:
        return points @ self.level_from_face.T + self.shift


def leaning(view: View, max_opening_m: float) -> Leaning | None:
    """None if the object has no large face, or that face is level or upright."""
    points = view.points[:: len(view.points) // MAX_POINTS + 1]
    near, rise = _largest_plane(np.ascontiguousarray(points))
    face = points.compress(near, 0)
    if (
        len(face) < max(MIN_FACE_SHARE * len(points), 4)
        or not LEAN_COSINES[0] < rise < LEAN_COSINES[1]
    ):
        return None
    camera = np.array([0, 0, view.camera_height_m])
    ahead = face.mean(0) - camera
    normal = np.linalg.eigh(np.cov(face.T))[1][:, 0]
    normal = -normal if normal @ ahead > 0 else normal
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


@kernel
def _largest_plane(points: Array) -> tuple[Array, float]:
    """Which points lie on it, and how far its normal rises."""
    near, best = np.empty(len(points), np.bool_), np.zeros(len(points), np.bool_)
    most, rise = 0, 0.0
    for triple in TRIPLES:
        a, b, c = int(triple[0] * len(near)), int(triple[1] * len(near)), int(triple[2] * len(near))
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        bx, by, bz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
        cx, cy, cz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
        x, y, z = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
        length, count = math.sqrt(x * x + y * y + z * z), 0
        for n in range(len(near)):
            off = x * (points[n, 0] - ax) + y * (points[n, 1] - ay) + z * (points[n, 2] - az)
            near[n] = abs(off) < ON_FACE_M * length
            count += near[n]
        if count > most:
            most, rise, near, best = count, abs(z) / length, best, near
    return best, rise
