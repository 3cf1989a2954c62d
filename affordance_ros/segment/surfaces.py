"""The planes that belong to the room (tables, shelves, walls, bins) and not to an object."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.geometry.planes import as_vector, level_axes
from affordance_ros.segment import planar
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.scene import Plane

MAX_SURFACES = 12
MAX_PIECES = 48
MAX_OBJECT_M = 0.5
LEVEL_COSINE = 0.94
RING = np.ones((3, 3), np.uint8)
WARP_WINDOW = cv2.getGaussianKernel(13, 2.0, cv2.CV_32F)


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


@dataclass(eq=False)
class _Piece:
    blocks: Array
    size: int
    moments: Array
    normal: Array
    offset_m: float


def find_surfaces(grid: Grid, up: Vector | None) -> list[Surface]:
    """Largest first. `up` is gravity's, if known."""
    # Without bodies: a chest is flat enough to pass for a wall or a table.
    moments = planar.block_moments(grid.depth_m * grid.allowed, grid.ray_x, grid.ray_y)
    shape, flat = moments.shape[:2], moments.reshape(-1, 10)
    scatter = planar.block_scatter(flat)
    order = np.argsort(scatter, kind="stable")[: np.isfinite(scatter).sum()]
    if not len(order):
        return []
    noise = scatter[order[len(order) * 2 // 5]]
    seeds = order[scatter[order] < 3 * noise + 0.002]
    region, totals = planar.grow_regions(flat, shape[1], seeds, noise)
    sizes = np.bincount(region + 1)[1:]
    grown = np.flatnonzero(sizes)
    count, x, y, w = flat.T[:4]
    centres = (np.array([x, y, count]) / np.maximum(w, 1e-9)).reshape(3, *shape)
    fixed: list[_Piece] = []
    for seed in grown[np.argsort(-sizes[grown], kind="stable")[:MAX_PIECES]].tolist():
        blocks, total = (region == seed).reshape(shape), totals[seed]
        piece = _Piece(blocks, int(sizes[seed]), total, *_plane_of(total))
        is_new = not _absorb(piece, fixed, noise) and len(fixed) < MAX_SURFACES
        if is_new and _is_fixed(piece, centres, fixed, up):
            fixed.append(piece)
    means = np.array([x, y, count, w]) / np.maximum(count, 1)
    return [_describe(piece, flat, means, scatter.reshape(shape)) for piece in fixed]


def _plane_of(moments: Array) -> tuple[Array, float]:
    """The normal that faces the camera, and the camera's height."""
    a, b, c = planar.fit(moments)
    offset_m = 1 / math.hypot(a, b, c)
    return np.array([-offset_m * a, -offset_m * b, -offset_m * c]), offset_m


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
    if piece.size < 12:
        return False
    blocks, ends = piece.blocks, planar.row_ends(piece.blocks)
    level = centres[:, ends[:, 1], ends[:, 0]].T @ level_axes(piece.normal)[:2].T
    short, long = sorted(cv2.minAreaRect(level.astype(np.float32))[1])
    if long < 0.15 and fixed:
        return False
    (x, y, width, height), (rows, columns) = cv2.boundingRect(ends), blocks.shape
    sides = (x < 3) + (y < 3) + (x + width > columns - 3) + (y + height > rows - 3)
    share = piece.size / np.count_nonzero(centres[2])
    if (long > MAX_OBJECT_M and short > 0.08) or (not fixed and share > 0.25 and sides >= 2):
        return True

    # A stool or a small table is higher above the floor than any object is tall.
    middle = piece.moments[[1, 2, 0]] / piece.moments[3]
    faces_up = piece.normal[1] < -0.25 if up is None else piece.normal @ up > LEVEL_COSINE
    parallel = [other for other in fixed if other.normal @ piece.normal > LEVEL_COSINE]
    drops = [other.normal @ middle + other.offset_m for other in parallel]
    if faces_up and short > 0.1 and min((d for d in drops if d > 0), default=0) > 0.38:
        return True

    # A bin's wall or floor has nothing behind its outline, and no other surface runs behind it.
    if long < 0.18 or share < 0.03 or any(_hull(o.blocks)[blocks].mean() > 0.6 for o in fixed):
        return False
    ring = cv2.dilate(blocks.view(np.uint8), RING, iterations=2).view(bool) & ~blocks
    around = centres[:, ring & (centres[2] > 0)].T
    behind = np.count_nonzero(around @ piece.normal + piece.offset_m < -0.01)
    return bool(behind < 0.12 * len(around))


def _hull(blocks: Array) -> Array:
    corners = cv2.convexHull(planar.row_ends(blocks))
    return cv2.fillConvexPoly(np.zeros(blocks.shape, np.uint8), corners, 1)


def _describe(piece: _Piece, flat: Array, means: Array, scatter: Array) -> Surface:
    blocks, (normal, offset_m) = piece.blocks, _plane_of(piece.moments)
    residual = np.append(normal / offset_m, 1) @ means
    residual = residual.astype(np.float32).reshape(blocks.shape)
    # Scraps of it show between and behind objects, where the depth is at its worst.
    hull = _hull(blocks)
    beyond = np.flatnonzero(cv2.dilate(hull, np.ones((15, 15), np.uint8)) > hull)
    blocks = blocks.copy()
    blocks.flat[beyond] = planar.continues(flat, beyond, planar.fit(piece.moments))
    weight, roughness = blocks.astype(np.float32), np.minimum(scatter, 1).astype(np.float32)
    for _ in range(2):  # The second round discounts blocks that hold something flat.
        sums = cv2.sepFilter2D(cv2.merge([residual * weight, weight]), -1, WARP_WINDOW, WARP_WINDOW)
        warp = sums[..., 0] / (sums[..., 1] + 1e-3)
        error = np.sqrt((residual - warp) ** 2 + roughness**2)
        ordered = np.sort(error[blocks])
        noise = min(float(ordered[len(ordered) // 2]), 0.05)
        weight[error > 1.6 * noise] *= 0.1
    hull = _hull(blocks)
    reach = cv2.dilate(hull, RING, iterations=3) + cv2.dilate(hull, RING)
    return Surface(Plane(as_vector(normal), offset_m), len(ordered), reach, warp, noise)
