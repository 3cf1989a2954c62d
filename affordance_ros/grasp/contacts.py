"""Grasp points: places where two fingers can pinch the reconstruction."""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rim import SPOKES, Rim
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array, Vector

Cell: TypeAlias = tuple[int, int]

MAX_SLICES = 14
MIN_SLICE_M = 0.006
NORMAL_RADIUS = 3
MAX_SKEW_RAD = 0.8
"""Between the two faces: each is then inside a friction cone of 0.4."""
BELOW_TOP_M = 0.005
WALL_DEPTHS_M = np.array([0.01, 0.018, 0.026, 0.034, 0.04])
WALL_WIDTH_M = 0.008
LOST_RIM_M = 0.01
"""Depth smears a thin rim, which may then be this much higher than it seems, in the palm's way."""
FOLLOWED_LEAN = np.array([1, 0.5, 0])
"""The shares of the wall's lean by which the hand is tilted. All of it keeps the container level,
but may not leave the palm room."""


class Contacts(NamedTuple):
    """A table of pairs of contacts, in the level frame."""

    position: Array
    """(n, 3), midway between the two."""
    closing: Array
    """(n, 3), from one to the other."""
    width_m: Array
    quality: Array
    """1 for flat, parallel faces."""


def opposed_contacts(view: View, solid: Solid, max_opening_m: float) -> tuple[Contacts, int]:
    """Opposite faces in each level slice, and how many more were too far apart for the hand."""
    cell_m, layers = solid.cell_m, solid.occupied.shape[2]
    step = max(round(MIN_SLICE_M / cell_m), math.ceil(layers / MAX_SLICES)) if layers > 4 else 1
    last = layers - 1 - min(layers // 4, 2)  # The top layers are ragged with noise.
    heights = np.arange(last % step, last + 1, step)
    longest = max_opening_m / cell_m + 1.5
    fits_anyhow = math.hypot(*solid.box_size_m[:2]) < max_opening_m
    whole = solid.occupied if fits_anyhow else _with_unseen_notches(view, solid, heights)
    return _pairs(solid.occupied, whole, heights, longest, solid.origin, cell_m)


def _with_unseen_notches(view: View, solid: Solid, layers: Array) -> Array:
    """Each slice's convex hull, less what was seen to be empty. Lost depth leaves false notches."""
    whole = solid.occupied.copy()
    hulls = np.ascontiguousarray(whole.transpose(2, 0, 1)[layers])
    for hull in hulls:
        outlines, _ = cv2.findContours(hull, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if outlines:
            cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), (1,))
    layer, i, j = np.nonzero(hulls > whole.transpose(2, 0, 1)[layers])
    k = layers[layer]
    cells = solid.origin + (np.column_stack([i, j, k]) + 0.5) * solid.cell_m
    # Where the camera saw past the top of the column, the cell is only in a handle's shadow.
    tops = cells * (1, 1, 0) + (0, 0, solid.top_m - BELOW_TOP_M)
    whole[i, j, k] = ~(view.sees_past(cells) | view.sees_past(tops))
    return whole


def wall_contacts(solid: Solid, rim: Rim, reach_m: float) -> Contacts:
    """Pinches of a container's wall, all round and at several depths, closing across the wall."""
    height_m = solid.box_size_m[2]
    below_m, inset_m = rim.height_m - solid.shell[:, 2], rim.inset_m(solid.shell)
    on_wall = (below_m < min(0.7 * height_m, 0.06)) & (inset_m > -0.008)
    on_wall &= inset_m < 1.5 * below_m + 0.008
    below_m = below_m[on_wall]
    a, b, c = np.linalg.lstsq(np.vander(below_m, 3), inset_m[on_wall], rcond=1e-6)[0].tolist()
    deepest_m = min(0.6 * height_m, reach_m - LOST_RIM_M)
    depths_m = WALL_DEPTHS_M[: max(np.count_nonzero(deepest_m > WALL_DEPTHS_M), 1), None]
    lean_rad = np.arctan((2 * a * depths_m + b).clip(-0.3, 1.2))
    tilt_rad = lean_rad * FOLLOWED_LEAN

    # Level places are complex numbers here.
    outline = complex(*rim.center) + rim.radii_m * SPOKES
    closed = np.concatenate([outline[-1:], outline, outline[:1]])
    outward = -1j * (closed[2:] - closed[:-2])
    outward = (outward / np.abs(outward))[:, None, None]

    place = outline[:, None, None] - outward * ((a * depths_m + b) * depths_m + c)
    closing = outward * np.cos(tilt_rad)
    quality = np.exp(-(((lean_rad - tilt_rad) / 0.35) ** 2))

    def rows(*columns: Array) -> Array:
        """One for each sector, depth and tilt."""
        return np.stack([np.broadcast_to(own, closing.shape).ravel() for own in columns], 1)

    return Contacts(
        position=rows(place.real, place.imag, rim.height_m - depths_m),
        closing=rows(closing.real, closing.imag, -np.sin(tilt_rad)),
        width_m=np.full(closing.size, WALL_WIDTH_M),
        quality=rows(quality).ravel(),
    )


def lost_rim(rim: Rim) -> Array:
    """(n, 3) points up to which a smeared rim may truly reach."""
    ring = complex(*rim.center) + (rim.radii_m + LOST_RIM_M / 3) * SPOKES
    return np.column_stack([ring.real, ring.imag, np.full(len(ring), rim.height_m + LOST_RIM_M)])


@inner
def _inward(occupied: Array, i: int, j: int, k: int) -> tuple[float, float, float]:
    """From an empty cell: the direction of the solid nearby, and 1 if that is a flat face."""
    x = y = 0
    for di in range(-NORMAL_RADIUS, NORMAL_RADIUS + 1):
        for dj in range(-NORMAL_RADIUS, NORMAL_RADIUS + 1):
            if di * di + dj * dj <= 10:
                x += di * occupied[i + di, j + dj, k]
                y += dj * occupied[i + di, j + dj, k]
    length = math.sqrt(x * x + y * y) + 1e-9
    return x / length, y / length, min(length / 24, 1.0)


@inner
def _way_out(whole: Array, cell: Cell, k: int, dx: float, dy: float) -> tuple[float, Cell]:
    """How many cells the shape goes on from this one, and the empty cell beyond."""
    t, (i, j) = 0.0, cell
    while whole[i, j, k]:
        t += 0.5
        i, j = int(cell[0] + 0.5 + t * dx), int(cell[1] + 0.5 + t * dy)
    return t, (i, j)


@inner
def _spans_whole(
    whole: Array,
    ends: tuple[Cell, Cell],
    k: int,
    closing: tuple[float, float],
    width: float,
    longest: float,
) -> bool:
    """Whether the fingers could also close on the whole shape. Lengths are in cells."""
    before, near = _way_out(whole, ends[0], k, -closing[0], -closing[1])
    after, far = _way_out(whole, ends[1], k, closing[0], closing[1])
    if before + after > max(longest - width, 0.0):
        return False
    # Hulls are ragged, so a shallow notch is ignored. A short pair may lie across a corner, and
    # gets less of this tolerance.
    if before + after <= (1 if 2 * width < longest else NORMAL_RADIUS):
        return True
    # The line may leave a wide shape early, by cutting a corner.
    dx, dy, _ = _inward(whole, near[0], near[1], k)
    ex, ey, _ = _inward(whole, far[0], far[1], k)
    return -dx * ex - dy * ey > math.cos(MAX_SKEW_RAD)


@kernel
def _pairs(
    occupied: Array,
    whole: Array,
    layers: Array,
    longest: float,
    origin: Vector,
    cell_m: float,
) -> tuple[Contacts, int]:
    """March inwards from every other cell beside the solid. `longest` is in cells.

    A pair is too wide if the `whole` shape is, along the same line.
    """
    nx, ny, _ = occupied.shape
    edge = NORMAL_RADIUS
    most = nx * ny * len(layers)
    position, direction = np.empty((most, 3)), np.empty((most, 3))
    width_m, quality = np.empty(most), np.empty(most)
    count = too_wide = 0
    for layer in range(len(layers)):
        k = layers[layer]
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
                    length = math.sqrt((dx - ex) * (dx - ex) + (dy - ey) * (dy - ey))
                    cx, cy = (dx - ex) / length, (dy - ey) / length
                    ends, closing = ((i, j), (a, b)), (cx, cy)
                    if not _spans_whole(whole, ends, k, closing, t - entry, longest):
                        too_wide += 1
                        continue
                    # Fingers slide off a solid that widens below them.
                    lower = max(k - 2, 0)
                    widens = int(occupied[i, j, lower]) + int(occupied[a, b, lower])
                    middle = (entry + t - 0.5) / 2
                    position[count, 0] = origin[0] + (i + 0.5 + middle * dx) * cell_m
                    position[count, 1] = origin[1] + (j + 0.5 + middle * dy) * cell_m
                    position[count, 2] = origin[2] + (k + 0.5) * cell_m
                    direction[count, 0], direction[count, 1], direction[count, 2] = cx, cy, 0.0
                    # The voxels that hold a surface stand out from it by half a cell on average.
                    width_m[count] = max(t - entry - 1, 0.5) * cell_m
                    quality[count] = (
                        math.exp(-skew * skew / 0.49)
                        * math.sqrt(math.sqrt(flat * far_flat))
                        * (1 - 0.08 * widens * widens)
                    )
                    count += 1
                too_wide += inside
    return Contacts(position[:count], direction[:count], width_m[:count], quality[:count]), too_wide
