"""Grasp points: places where two fingers can pinch the reconstruction."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.grasp.cup import Cup
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rim import Rim
from affordance_ros.types.basic import Array

MAX_SLICES = 14
MIN_SLICE_M = 0.006
NORMAL_RADIUS = 3
MAX_SKEW_RAD = 0.8
"""Between the two faces: each is then inside a friction cone of 0.4."""
ACROSS_GAP = 0.75
"""Two limbs squeezed together, such as a pair of scissors, may give way."""
CHORD_QUALITY = 0.6
WALL_DEPTHS_M = np.array([0.01, 0.018, 0.026, 0.034, 0.04])
WALL_WIDTH_M = 0.008


@dataclass(frozen=True, eq=False)
class Contacts:
    """One row for each pair of contacts, in the level frame."""

    position: Array
    closing: Array
    width_m: Array
    quality: Array
    """1 for flat, parallel faces."""

    def __len__(self) -> int:
        return len(self.quality)

    def __getitem__(self, rows: Array) -> "Contacts":
        return Contacts(
            self.position[rows], self.closing[rows], self.width_m[rows], self.quality[rows]
        )


def opposed_contacts(solid: Solid, max_opening_m: float) -> tuple[Contacts, int]:
    """Opposite faces in each level slice, and how many more were too far apart for the hand."""
    cell_m, layers = solid.cell_m, solid.occupied.shape[2]
    step = max(round(MIN_SLICE_M / cell_m), math.ceil(layers / MAX_SLICES)) if layers > 4 else 1
    rows, too_wide = _pairs(solid.occupied, step, max_opening_m / cell_m + 1.5, solid.box_axes[0])
    closing = np.zeros((len(rows), 3))
    closing[:, :2] = rows[:, 3:5]
    # The voxels that hold a surface stand out from it by half a cell on average.
    width_m = np.maximum(rows[:, 5] - 1, 0.5) * cell_m
    return Contacts(solid.origin + rows[:, :3] * cell_m, closing, width_m, rows[:, 6]), too_wide


def with_diameters(chords: Contacts, cup: Cup, max_opening_m: float) -> Contacts:
    """Add a cup's exact diameters, which hold better than the chords that its voxels give."""
    top_m, rim_radius_m = cup.rim.height_m, cup.rim.radii_m[0]
    shares, angles = np.meshgrid(np.linspace(0.14, 0.86, 13), np.arange(0, np.pi, np.pi / 12))
    heights_m, angles = top_m * shares.ravel(), angles.ravel()
    width_m = 2 * (rim_radius_m - cup.lean * (top_m - heights_m))
    position = np.column_stack([np.tile(cup.rim.center, (len(angles), 1)), heights_m])
    closing = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
    fits = width_m < max_opening_m
    # Fingers slip off a chord that is far from the axis. Those on the handle stay.
    off_axis_m = np.hypot(*(chords.position[:, :2] - cup.rim.center).T)
    chords = chords[(off_axis_m < 0.2 * rim_radius_m) | (off_axis_m > rim_radius_m)]
    return Contacts(
        np.concatenate([position[fits], chords.position]),
        np.concatenate([closing[fits], chords.closing]),
        np.concatenate([width_m[fits], chords.width_m]),
        np.concatenate([np.ones(np.count_nonzero(fits)), CHORD_QUALITY * chords.quality]),
    )


def wall_contacts(solid: Solid, rim: Rim) -> Contacts:
    """Pinches of a container's wall, all round and at several depths, closing across the wall."""
    height_m = solid.box_size_m[2]
    below_m, inset_m = rim.height_m - solid.shell[:, 2], rim.inset_m(solid.shell)
    on_wall = (below_m < min(0.7 * height_m, 0.06)) & (inset_m > -0.008)
    on_wall &= inset_m < 1.5 * below_m + 0.008
    terms = np.vander(below_m[on_wall], 3)
    profile = np.linalg.solve(terms.T @ terms + 1e-9 * np.eye(3), terms.T @ inset_m[on_wall])
    # The very edge of a tall container is too little to hold it by.
    depths_m = WALL_DEPTHS_M[int(height_m > 0.06) :]
    depths_m = depths_m[: max(np.count_nonzero(depths_m < 0.6 * height_m), 1)]
    lean_rad = np.arctan(np.clip(2 * profile[0] * depths_m + profile[1], -0.3, 1.2))

    outline = rim.outline()
    tangent = np.roll(outline, -1, 0) - np.roll(outline, 1, 0)
    outward = tangent[:, ::-1] * (1, -1) / np.hypot(*tangent.T)[:, None]
    # A handle or a spout is in the outer finger's way.
    sticking_out = solid.shell[inset_m < -0.01, :2]
    apart = (outline @ (1, 1j))[:, None] - sticking_out @ (1, 1j)
    gap_m = np.abs(apart).min(1, initial=1.0)

    # A hand that follows the wall's lean keeps the container level, but may not have the room.
    sector, depth, follow = np.indices((len(outline), len(depths_m), 3)).reshape(3, -1)
    tilt_rad = lean_rad[depth] * (1 - follow / 2)
    level = outline[sector] - outward[sector] * np.polyval(profile, depths_m)[depth, None]
    return Contacts(
        np.column_stack([level, rim.height_m - depths_m[depth]]),
        np.column_stack([outward[sector] * np.cos(tilt_rad)[:, None], -np.sin(tilt_rad)]),
        np.full(len(sector), WALL_WIDTH_M),
        np.exp(-(((lean_rad[depth] - tilt_rad) / 0.35) ** 2))
        * np.clip(gap_m[sector] / 0.04, 0.3, 1),
    )


@njit(cache=True, nogil=True)
def _inward(occupied: Array, i: int, j: int, k: int) -> tuple[float, float, float]:
    """From an empty cell: the direction of the solid nearby, and 1 if that is a flat face."""
    x = y = 0
    for di in range(-NORMAL_RADIUS, NORMAL_RADIUS + 1):
        for dj in range(-NORMAL_RADIUS, NORMAL_RADIUS + 1):
            if di * di + dj * dj <= 10 and occupied[i + di, j + dj, k]:
                x += di
                y += dj
    length = math.sqrt(x * x + y * y) + 1e-9
    return x / length, y / length, min(length / 24, 1.0)


@njit(cache=True, nogil=True)
def _pairs(occupied: Array, step: int, longest: float, box_axis: Array) -> tuple[Array, int]:
    """Rows of (i, j, k, closing x, closing y, width, quality), in cells."""
    nx, ny, nz = occupied.shape
    edge = NORMAL_RADIUS
    rows = np.empty((nx * ny * (nz // step + 1), 7))
    count = too_wide = 0
    last = nz - 1 - min(nz // 4, 2)  # The top layers are ragged with noise.
    for k in range(last % step, last + 1, step):
        for i in range(edge, nx - edge):
            for j in range(edge + i % 2, ny - edge, 2):
                beside = occupied[i - 1, j, k] | occupied[i + 1, j, k]
                beside |= occupied[i, j - 1, k] | occupied[i, j + 1, k]
                if occupied[i, j, k] or not beside:
                    continue
                dx, dy, flat = _inward(occupied, i, j, k)
                entry, inside, exits, t = -1.0, False, 0, 0.0
                while exits < 2 and t < longest + 1:
                    t += 0.5
                    a, b = int(i + 0.5 + t * dx), int(j + 0.5 + t * dy)
                    if not (edge <= a < nx - edge and edge <= b < ny - edge):
                        break
                    if occupied[a, b, k]:
                        entry, inside = t if entry < 0 else entry, True
                        continue
                    if not inside or occupied[int(a + 0.5 + dx), int(b + 0.5 + dy), k]:
                        continue
                    inside, exits = False, exits + 1
                    ex, ey, far_flat = _inward(occupied, a, b, k)
                    skew = math.acos(min(max(-dx * ex - dy * ey, -1.0), 1.0))
                    if skew > MAX_SKEW_RAD:
                        continue
                    length = math.hypot(dx - ex, dy - ey)
                    cx, cy = (dx - ex) / length, (dy - ey) / length
                    # The box's sides are measured over the whole object, so they are more exact.
                    near = 0.965 if t - entry > longest / 2 else 0.99
                    if abs(cx * box_axis[0] + cy * box_axis[1]) > near:
                        cx, cy = box_axis[0], box_axis[1]
                    elif abs(cy * box_axis[0] - cx * box_axis[1]) > near:
                        cx, cy = -box_axis[1], box_axis[0]
                    # Fingers slide off a solid that widens below them.
                    lower = max(k - 2, 0)
                    widens = int(occupied[i, j, lower]) + int(occupied[a, b, lower])
                    middle = (entry + t - 0.5) / 2
                    rows[count, 0] = i + 0.5 + middle * dx
                    rows[count, 1] = j + 0.5 + middle * dy
                    rows[count, 2] = k + 0.5
                    rows[count, 3], rows[count, 4], rows[count, 5] = cx, cy, t - entry
                    rows[count, 6] = (
                        math.exp(-((skew / 0.7) ** 2))
                        * math.sqrt(math.sqrt(flat * far_flat))
                        * (1 - 0.08 * widens * widens)
                        * (1.0 if exits == 1 else ACROSS_GAP)
                    )
                    count += 1
                too_wide += inside
    return rows[:count], too_wide
