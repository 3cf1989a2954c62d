"""Convex shapes as sets of planes, and what they touch."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.geometry.sampling import one_per_cell
from affordance_ros.reach.cloud import BLOCK_RADIUS_M, IGNORED, Cloud
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.grasp import OrientedBox

ALIKE_COSINE = 0.975
SKIN_STEP_M = 0.02
FACES = np.concatenate([np.eye(3), -np.eye(3)])
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


class Hull(NamedTuple):
    planes: Array
    """(n, 4): a point is inside where `normal . point + offset` is negative for all."""
    sphere: Array
    """The centre and the radius of a sphere round it."""


class Hulls(NamedTuple):
    """Several, packed for the kernels."""

    planes: Array
    starts: Array
    spheres: Array
    frames: Array
    """Which of a row of poses each is fixed to."""
    margins_m: Array
    """(hulls, kinds): how far each keeps from each kind of a cloud's points."""


class Skins(NamedTuple):
    """Points all over the surfaces of several hulls."""

    points: Array
    starts: Array
    """The row at which each hull's points begin."""


def pack(
    hulls: Sequence[Hull], frames: Sequence[int], margins_m: Sequence[Sequence[float]]
) -> Hulls:
    return Hulls(
        np.concatenate([hull.planes for hull in hulls]),
        np.cumsum([0, *(len(hull.planes) for hull in hulls)]),
        np.array([hull.sphere for hull in hulls]),
        np.array(frames, np.int64),
        np.array(margins_m, float),
    )


def pack_alike(hulls: Sequence[Hull], margins_m: Sequence[float]) -> Hulls:
    """All fixed to one pose."""
    return pack(hulls, [0] * len(hulls), [margins_m] * len(hulls))


def hull_along(vertices: Array, normals: Array) -> Hull:
    """The tightest hull round the vertices that has these faces."""
    center = (vertices.min(0) + vertices.max(0)) / 2
    radius_m = math.sqrt(((vertices - center) ** 2).sum(1).max())
    planes = np.column_stack([normals, -(vertices @ normals.T).max(0)])
    return Hull(planes, np.append(center, radius_m))


def box_corners(box: OrientedBox) -> Array:
    return (CORNERS * box.size_m) @ matrix_from_xyzw(box.orientation_xyzw).T + box.center


def box_hull(box: OrientedBox) -> Hull:
    return hull_along(box_corners(box), FACES @ matrix_from_xyzw(box.orientation_xyzw).T)


def aligned_hull(center: Vector, size_m: Vector) -> Hull:
    half_m = np.multiply(size_m, 0.5)
    offsets = -np.concatenate([half_m + center, half_m - center])
    return Hull(np.column_stack([FACES, offsets]), np.array([*center, math.hypot(*half_m)]))


def mesh_hull(vertices: Array) -> tuple[Hull, Array]:
    """A hull with the mesh's largest faces, and points all over it."""
    # A millimetre of thickness gives even a flat mesh a volume.
    exact = ConvexHull((vertices[:, None] + 0.0005 * FACES).reshape(-1, 3), qhull_options="QJ")
    corners = exact.points[exact.simplices]
    areas_m2 = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    left, normals = exact.equations[np.argsort(-areas_m2), :3], []
    while len(left):
        normals.append(left[0])
        left = left[left @ left[0] < ALIKE_COSINE]
    rng, count = np.random.default_rng(0), 20 + round(4 * areas_m2.sum() / SKIN_STEP_M**2)
    faces = corners[rng.choice(len(corners), count, p=areas_m2 / areas_m2.sum())]
    skin = np.einsum("nc,nck->nk", rng.dirichlet((1, 1, 1), count), faces)
    skin = np.concatenate([exact.points[exact.vertices], skin])
    return hull_along(vertices, np.array(normals)), skin[one_per_cell(skin, SKIN_STEP_M)]


def depth_in(hull: Hull, points: Array) -> Array:
    """How far each point is inside; negative outside."""
    return -(points @ hull.planes[:, :3].T + hull.planes[:, 3]).max(1)


@inner
def _to_local(pose: Array, x: float, y: float, z: float) -> Vector:
    x, y, z = x - pose[0, 3], y - pose[1, 3], z - pose[2, 3]
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@inner
def _moved(pose: Array, point: Array) -> Vector:
    x, y, z = point[0], point[1], point[2]
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3],
    )


@inner
def _within(hulls: Hulls, n: int, pose: Array, point: Vector, margin_m: float) -> bool:
    (x, y, z), planes, sphere = _to_local(pose, *point), hulls.planes, hulls.spheres[n]
    reach_m = sphere[3] + max(margin_m, 0.0)
    if (x - sphere[0]) ** 2 + (y - sphere[1]) ** 2 + (z - sphere[2]) ** 2 > reach_m**2:
        return False
    row = hulls.starts[n]
    while row < hulls.starts[n + 1]:
        if planes[row, 0] * x + planes[row, 1] * y + planes[row, 2] * z + planes[row, 3] > margin_m:
            return False
        row += 1
    return True


@kernel
def touched(hulls: Hulls, poses: Array, cloud: Cloud, most: int) -> Array:
    """The indices of at `most` points that the hulls touch at any of these rows of poses."""
    found, count, points = np.empty(most, np.int64), 0, cloud.points
    for n in range(len(hulls.frames)):
        widest_m = hulls.margins_m[n].max()
        for row in range(len(poses) if widest_m > IGNORED else 0):
            pose = poses[row, hulls.frames[n]]
            for block in range(len(cloud.centres)):
                center = cloud.centres[block, 0], cloud.centres[block, 1], cloud.centres[block, 2]
                if not _within(hulls, n, pose, center, BLOCK_RADIUS_M + max(widest_m, 0.0)):
                    continue
                for at in range(cloud.starts[block], cloud.starts[block + 1]):
                    point = points[at, 0], points[at, 1], points[at, 2]
                    if _within(hulls, n, pose, point, hulls.margins_m[n, cloud.kinds[at]]):
                        found[count], count = at, count + 1
                        if count == most:
                            return found
    return found[:count]


@kernel
def self_collisions(
    hulls: Hulls, skins: Skins, pairs: Array, poses: Array, margin_m: float
) -> Array:
    """For each pair of hulls: in how many rows of poses the skin of the first meets the second."""
    points, starts, counts = skins.points, skins.starts, np.zeros(len(pairs), np.int64)
    for row in range(len(poses)):
        for pair in range(len(pairs)):
            one, other = pairs[pair, 0], pairs[pair, 1]
            own, pose = poses[row, hulls.frames[one]], poses[row, hulls.frames[other]]
            sphere = hulls.spheres[one]
            if not _within(hulls, other, pose, _moved(own, sphere), sphere[3] + margin_m):
                continue
            for at in range(starts[one], starts[one + 1]):
                if _within(hulls, other, pose, _moved(own, points[at]), margin_m):
                    counts[pair] += 1
                    break
    return counts


@inner
def _on_ray(hulls: Hulls, n: int, pose: Array, right: float, down: float) -> bool:
    """Whether a ray from the origin enters the hull, from outside."""
    (x, y, z), (a, b, c) = _to_local(pose, 0.0, 0.0, 0.0), _to_local(pose, right, down, 1.0)
    enters, leaves, planes = 0.0, np.inf, hulls.planes
    for row in range(hulls.starts[n], hulls.starts[n + 1]):
        height = planes[row, 0] * x + planes[row, 1] * y + planes[row, 2] * z + planes[row, 3]
        rate = planes[row, 0] * (a - x) + planes[row, 1] * (b - y) + planes[row, 2] * (c - z)
        if rate < 0:
            enters = max(enters, -height / rate)
        else:
            leaves = min(leaves, -height / max(rate, 1e-12))
        if enters > leaves:
            return False
    return enters > 0


@kernel
def mark_pixels(
    hulls: Hulls, poses: Array, depth_m: Array, pinhole: tuple[float, ...], mask: Array
) -> None:
    """Mark the pixels within a hull's first margin, and those without depth whose ray hits one."""
    (fx, fy, cx, cy), (height, width) = pinhole, depth_m.shape
    for n in range(len(hulls.frames)):
        pose, margin_m = poses[hulls.frames[n]], hulls.margins_m[n, 0]
        (x, y, z), radius_m = _moved(pose, hulls.spheres[n]), hulls.spheres[n, 3] + margin_m
        near, far = max(z - radius_m, 1e-3), z + radius_m
        if far < near:
            continue
        left = max(min((x - radius_m) / near, (x - radius_m) / far) * fx + cx, 0.0)
        right = min(max((x + radius_m) / near, (x + radius_m) / far) * fx + cx + 1, width)
        top = max(min((y - radius_m) / near, (y - radius_m) / far) * fy + cy, 0.0)
        bottom = min(max((y + radius_m) / near, (y + radius_m) / far) * fy + cy + 1, height)
        for v in range(int(top), int(bottom)):
            for u in range(int(left), int(right)):
                ahead = float(depth_m[v, u])
                if mask[v, u] or ahead > far:
                    continue
                across, down = (u - cx) / fx, (v - cy) / fy
                if ahead > 0:
                    point = across * ahead, down * ahead, ahead
                    mask[v, u] = _within(hulls, n, pose, point, margin_m)
                else:
                    mask[v, u] = _on_ray(hulls, n, pose, across, down)
