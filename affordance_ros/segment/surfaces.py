"""The planes that belong to the room (tables, shelves, walls, bins) and not to an object."""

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
MAX_OBJECT_M = 0.5
LEVEL_COSINE = 0.94
CLEARANCE_M = 0.0015
"""With three deviations of the noise, the least height that counts as off a surface."""
RING = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Surface:
    plane: Plane
    blocks: Array
    """uint8 mask of the blocks seen to lie on it."""
    reach: Array
    """uint8 mask of the blocks that it may extend behind."""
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


def find_surfaces(grid: Grid) -> list[Surface]:
    """Largest first."""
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
    found: list[tuple[Array, tuple[float, float, float]]] = []
    for seed in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 48)]:
        blocks = region == seed
        total = moments[blocks].sum(axis=0)
        for known, plane in found:
            if planar.misfit(total, plane, noise) < 1.3:
                known |= blocks
                break
        else:
            plane = planar.fit(total)
            if len(found) < MAX_SURFACES and _is_fixed(blocks, plane, means, not found):
                found.append((blocks, plane))
    return [_describe(blocks, moments, means, scatter.reshape(shape)) for blocks, _ in found]


def _is_fixed(blocks: Array, plane: Vector, means: Array, first: bool) -> bool:
    """Too large for an object's face, or a backdrop: one with nothing behind its outline."""
    inside = means[blocks]
    if len(inside) < 12:
        return False
    points = np.column_stack([inside[:, 1:3], inside[:, 0]]) / inside[:, 3:4]
    length = np.linalg.norm(plane)
    level = points @ level_axes(np.divide(plane, length))[:2].T
    short, long = sorted(cv2.minAreaRect(level.astype(np.float32))[1])
    if long > MAX_OBJECT_M and short > 0.08:
        return True
    ring = cv2.dilate(blocks.view(np.uint8), RING, iterations=2).view(bool) & ~blocks
    around = means[ring & (means[..., 0] > 0)]
    height_m = (1 - (around[:, 1:3] @ plane[:2] + plane[2]) / around[:, 3]) / length
    behind = np.count_nonzero(height_m < -0.012) / max(ring.sum(), 1)
    share = len(inside) / means[..., 0].sum()
    sides = sum(edge.any() for edge in (blocks[:2], blocks[-2:], blocks.T[:2], blocks.T[-2:]))
    fills_view = first and share > 0.25 and sides >= 2
    return fills_view or (behind < 0.12 and long > 0.18 and share > 0.03 and len(around) > 0)


def _describe(blocks: Array, moments: Array, means: Array, scatter: Array) -> Surface:
    a, b, c = planar.fit(moments[blocks].sum(axis=0))
    offset_m = 1 / float(np.linalg.norm([a, b, c]))
    residual = means[..., 3] - (a * means[..., 1] + b * means[..., 2] + c)
    weight = blocks.astype(np.float64)
    for _ in range(2):  # The second round discounts blocks that hold something flat.
        sums = cv2.GaussianBlur(np.dstack([residual * weight, weight]), (11, 11), 2.0)
        warp = sums[..., 0] / (sums[..., 1] + 1e-3)
        error = np.hypot(residual - warp, np.minimum(scatter, 1))
        ordered = np.sort(error[blocks])
        noise = min(float(ordered[len(ordered) // 2]), 0.05)
        weight = (blocks & (error <= 1.6 * noise)).astype(np.float64)
    mask = blocks.view(np.uint8)
    hull = cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(mask)), 1)
    plane = Plane(as_vector(-offset_m * np.array([a, b, c])), offset_m)
    return Surface(plane, mask, cv2.dilate(hull, RING, iterations=2), warp, noise)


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
    evidence = carried + 0.5 * np.array([surface.blocks.sum() for surface in surfaces])
    # Cameras are mostly upright and look down, but evidence can outweigh that.
    prior = np.exp(normals @ (0.0, -1.2, -0.8))
    parallel = normals @ normals.T > LEVEL_COSINE
    level = parallel[np.argmax(parallel @ evidence * prior)]
    return surfaces[int(np.argmax(evidence * level))].plane.normal
