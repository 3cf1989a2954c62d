"""The planes that belong to the room (tables, shelves, walls, bins) and not to an object."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from affordance_ros.geometry.planes import as_vector, level_axes
from affordance_ros.segment import planar
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.planar import BLOCK
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

MAX_SURFACES = 12
MAX_PIECES = 48
MAX_OBJECT_M = 0.5
LEVEL_COSINE = 0.94
CLEARANCE_M = 0.0015
"""With three deviations of the noise, the least height that counts as off a surface."""
RING = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Surface:
    plane: Plane
    size: int
    """How many blocks were seen to lie on it."""
    reach: Array
    """For each block: 2 up to its outline, 1 a little beyond, else 0."""
    warp_per_m: Array
    """For each block, the camera's smooth error in inverse depth."""
    noise_per_m: float


@dataclass(frozen=True, eq=False)
class Relief:
    """Each cell against the nearest surface that reaches it."""

    surface: Array
    """int8 index, -1 for none."""
    height_m: Array
    """0 where depth is missing."""
    margin_m: Array
    """A cell lies on its surface if its height is within this."""


@dataclass(eq=False)
class _Piece:
    blocks: Array
    moments: Array
    normal: Array
    offset_m: float


def find_surfaces(grid: Grid, up: Vector | None) -> list[Surface]:
    """Largest first. `up` is gravity's, if known."""
    moments = planar.block_moments(grid.depth_m, grid.ray_x, grid.ray_y)
    shape, flat = moments.shape[:2], moments.reshape(-1, 10)
    scatter = planar.block_scatter(flat)
    order = np.argsort(scatter, kind="stable")[: np.isfinite(scatter).sum()]
    if not len(order):
        return []
    noise = scatter[order[len(order) * 2 // 5]]
    seeds = order[scatter[order] < 3 * noise + 0.002]
    region = planar.grow_regions(flat, shape[1], seeds, noise).reshape(shape)
    sizes = np.bincount(region.ravel() + 1)[1:]
    means = moments / np.maximum(moments[..., :1], 1)
    centres = means[..., [1, 2, 0]] / np.maximum(means[..., 3:4], 1e-9)
    fixed: list[_Piece] = []
    loose: list[_Piece] = []
    for seed in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MAX_PIECES)]:
        blocks = region == seed
        total = moments[blocks].sum(axis=0)
        piece = _Piece(blocks, total, *_plane_of(total))
        if not _absorb(piece, fixed, noise):
            is_fixed = len(fixed) < MAX_SURFACES and _is_fixed(piece, centres, fixed, up)
            (fixed if is_fixed else loose).append(piece)
    for piece in loose:
        _absorb(piece, fixed, noise)
    return [_describe(piece, flat, means, scatter.reshape(shape)) for piece in fixed]


def _plane_of(moments: Array) -> tuple[Array, float]:
    """The normal that faces the camera, and the camera's height."""
    a, b, c = planar.fit(moments)
    offset_m = 1 / math.hypot(a, b, c)
    return -offset_m * np.array([a, b, c]), offset_m


def _absorb(piece: _Piece, fixed: list[_Piece], noise: float) -> bool:
    """Join a piece to the surface that it continues, as behind an object."""
    for known in fixed:
        if known.normal @ piece.normal > 0.97:
            total = known.moments + piece.moments
            plane = planar.fit(total)
            worst = max(planar.misfit(part.moments, plane, noise) for part in (known, piece))
            if worst < 1.1:
                known.blocks, known.moments = known.blocks | piece.blocks, total
                return True
    return False


def _is_fixed(piece: _Piece, centres: Array, fixed: list[_Piece], up: Vector | None) -> bool:
    """Tell the room's planes from the faces of objects."""
    blocks, points = piece.blocks, centres[piece.blocks]
    if len(points) < 12:
        return False
    level = points @ level_axes(piece.normal)[:2].T
    short, long = sorted(cv2.minAreaRect(level.astype(np.float32))[1])
    if long < 0.15 and fixed:
        return False
    sides = sum(edge.any() for edge in (blocks[:3], blocks[-3:], blocks.T[:3], blocks.T[-3:]))
    share = len(points) / np.count_nonzero(centres[..., 2])
    large = (long > MAX_OBJECT_M and short > 0.08) or (sides and long > 0.36 and short > 0.22)
    if large or (not fixed and share > 0.25 and sides >= 2):
        return True

    # A stool or a small table is higher above the floor than any object is tall.
    middle = points.mean(axis=0)
    faces_up = piece.normal[1] < -0.25 if up is None else piece.normal @ up > LEVEL_COSINE
    parallel = [other for other in fixed if other.normal @ piece.normal > LEVEL_COSINE]
    drops = [other.normal @ middle + other.offset_m for other in parallel]
    if faces_up and short > 0.1 and min((d for d in drops if d > 0), default=0) > 0.38:
        return True

    # A bin's wall or floor has nothing behind its outline, and no other surface runs behind it.
    if long < 0.18 or share < 0.03 or any(_hull(o.blocks)[blocks].mean() > 0.6 for o in fixed):
        return False
    ring = cv2.dilate(blocks.view(np.uint8), RING, iterations=2).view(bool) & ~blocks
    around = centres[ring & (centres[..., 2] > 0)]
    behind = np.count_nonzero(around @ piece.normal + piece.offset_m < -0.01)
    return bool(behind < 0.12 * len(around))


def _hull(blocks: Array) -> Array:
    mask = blocks.view(np.uint8)
    return cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(mask)), 1)


def _describe(piece: _Piece, flat: Array, means: Array, scatter: Array) -> Surface:
    blocks, (normal, offset_m) = piece.blocks, _plane_of(piece.moments)
    residual = means[..., 3] + (means[..., 1:3] @ normal[:2] + normal[2]) / offset_m
    # Scraps of it show between and behind objects, where the depth is at its worst.
    hull = _hull(blocks)
    beyond = np.flatnonzero(cv2.dilate(hull, RING, iterations=7) > hull)
    blocks = blocks.copy()
    blocks.flat[beyond] = planar.continues(flat, beyond, planar.fit(piece.moments))
    weight = blocks.astype(np.float32)
    for _ in range(2):  # The second round discounts blocks that hold something flat.
        sums = np.dstack([residual.astype(np.float32) * weight, weight])
        sums = cv2.GaussianBlur(sums, (13, 13), 2.0)
        warp = sums[..., 0] / (sums[..., 1] + 1e-3)
        error = np.hypot(residual - warp, np.minimum(scatter, 1))
        ordered = np.sort(error[blocks])
        noise = min(float(ordered[len(ordered) // 2]), 0.05)
        weight = np.where(error <= 1.6 * noise, np.float32(1), np.float32(0.1)) * blocks
    hull = _hull(blocks)
    reach = cv2.dilate(hull, RING, iterations=3) + cv2.dilate(hull, RING)
    return Surface(Plane(as_vector(normal), offset_m), int(blocks.sum()), reach, warp, noise)


def measure_relief(grid: Grid, surfaces: list[Surface]) -> Relief:
    shape = grid.depth_m.shape
    relief = Relief(
        np.full(shape, -1, np.int8), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    )
    for index, surface in enumerate(surfaces):
        _claim(
            (grid.depth_m, grid.ray_x, grid.ray_y),
            (index, surface.plane.normal, surface.plane.offset_m, surface.noise_per_m),
            (surface.reach, surface.warp_per_m),
            (relief.surface, relief.height_m, relief.margin_m),
        )
    return relief


@njit(cache=True, nogil=True)
def _claim(view: tuple, surface: tuple, maps: tuple, relief: tuple) -> None:
    depth_m, ray_x, ray_y = view
    index, normal, offset_m, noise_per_m = surface
    reach, warp_per_m = maps
    owner, height_m, margin_m = relief
    for row in range(depth_m.shape[0]):
        along = normal[1] * ray_y[row] + normal[2]
        for block in range(reach.shape[1]):
            if not reach[row // BLOCK, block]:
                continue
            slope = along - offset_m * warp_per_m[row // BLOCK, block]
            for column in range(block * BLOCK, min(depth_m.shape[1], (block + 1) * BLOCK)):
                z = depth_m[row, column]
                height = offset_m + z * (slope + normal[0] * ray_x[column]) if z > 0 else 0.0
                if owner[row, column] < 0 or abs(height) < abs(height_m[row, column]):
                    owner[row, column], height_m[row, column] = index, height
                    margin_m[row, column] = CLEARANCE_M + 3 * noise_per_m * z * offset_m


def choose_up(surfaces: list[Surface], relief: Relief, raised: Array) -> Vector | None:
    """The normal of the surface that most things stand on, if gravity is unknown."""
    if not surfaces:
        return None
    low = raised & (relief.height_m > 2 * relief.margin_m) & (relief.height_m < 0.04)
    carried = np.bincount(relief.surface[low] + 1, minlength=len(surfaces) + 1)[1:]
    normals = np.array([surface.plane.normal for surface in surfaces])
    evidence = carried + 0.5 * np.array([surface.size for surface in surfaces])
    # Cameras are mostly upright and look down, but evidence can outweigh that.
    prior = np.exp(normals @ (0.0, -1.2, -0.8))
    parallel = normals @ normals.T > LEVEL_COSINE
    level = parallel[np.argmax(parallel @ evidence * prior)]
    return surfaces[int(np.argmax(evidence * level))].plane.normal
