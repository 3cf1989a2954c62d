"""Places where a suction cup can seal. Only depth that this frame measured counts."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.grasp.hand import Suction
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.tables import select
from affordance_ros.grasp.view import DepthMap, Projection, View, project
from affordance_ros.types.basic import Array

MAX_SITES = 160
LIP, INNER, OUTER = 16, 9, 12
ON_CUP = LIP + INNER
MAX_LOST = 3
"""Samples under the cup that may be without depth."""
NOISE_M = 0.004
"""How uneven a flat surface looks from 1 m. It grows with the square of the range."""
MAX_CUT_SHARE = 0.25
DISH_M = 0.035
DISH_FLOOR_M = 0.012
SHADES, SAME_COLOR = (0.7, 1.4), 20.0
RIM_GAP_M = 0.005
SIDEWAYS = 0.5
"""A normal that rises less than this is on a wall."""

TANGENT, BITANGENT, NORMAL, CENTER = range(4)
"""The rows of a frame on the surface."""


class Sites(NamedTuple):
    """A table of places for the cup, in the level frame."""

    position: Array
    normal: Array
    uneven_m: Array
    """The lip's span out of its plane."""
    saddle_m: Array
    """The part of that which a cylinder gives."""
    dome_m: Array
    """How far the middle stands out."""
    surround: Array
    """The share of a wider ring that is as flat."""
    range_m: Array


def _ring(count: int, radius: float) -> Array:
    turns = radius * np.exp(2j * np.pi * np.arange(count) / count)
    return np.column_stack([turns.real, turns.imag])


PATTERN = np.concatenate([_ring(LIP, 1), _ring(INNER - 1, 0.5), _ring(1, 0), _ring(OUTER, 1.6)])


def seal_sites(view: View, solid: Solid, hand: Suction) -> tuple[Sites, int]:
    """The sites, and how many more were tried and found too small or uneven."""
    seeds = _seeds(view.points, solid, hand.cup.diameter_m / 4)
    sites = _measure(
        seeds, hand.cup.diameter_m / 2, view.image, view.label, view.projection, _rays(view)
    )
    sites = select(sites, sites.uneven_m < hand.cup.flex_m + NOISE_M * sites.range_m**2)
    return sites, len(seeds) - len(sites.position)


def is_cut_off(view: View) -> bool:
    """So much of its outline is the image's border that its centre of mass could be anywhere."""
    labels = view.image.labels
    borders = labels[0], labels[-1], labels[:, 0], labels[:, -1]
    if not (cut_px := sum(np.count_nonzero(border == view.label) for border in borders)):
        return False
    _, _, width, height = cv2.boundingRect((labels == view.label).view(np.uint8))
    return bool(cut_px > MAX_CUT_SHARE * 2 * (width + height))


def off_contents(view: View, solid: Solid, sites: Sites) -> Array:
    """Of what may be open: the sites on its outer wall, or on the bare floor of a plate."""
    normals, heights_m = sites.normal, sites.position[:, 2]
    outward = ((sites.position[:, :2] - solid.box_center[:2]) * normals[:, :2]).sum(1) > 0
    on_wall = outward & (normals[:, 2] < SIDEWAYS) & (heights_m < solid.top_m - RIM_GAP_M)
    # Glass reads as the table behind it, so a plate must be seen to stand up round its floor.
    is_plate = view.supported and not view.flat and solid.top_m < DISH_M
    if not (is_plate and solid.box_size_m[1] > 4 * solid.top_m):
        return on_wall
    on_floor = heights_m < min(DISH_FLOOR_M, solid.top_m - RIM_GAP_M)
    return on_wall | (on_floor & _has_color_of_rim(view, sites.position))


def _has_color_of_rim(view: View, points: Array) -> Array:
    """In more or less light. Depth cannot tell a plate's floor from a little soup."""
    heights_m = view.points[:, 2]
    rim = np.median(view.colors(view.points[heights_m >= np.percentile(heights_m, 85)]), axis=0)
    colors = view.colors(points)
    shades = np.clip(colors @ rim / (rim @ rim + 1), *SHADES)
    return np.linalg.norm(colors - np.outer(shades, rim), axis=1) < SAME_COLOR


def _seeds(points: Array, solid: Solid, spacing_m: float) -> Array:
    """One point in each cell of a grid that has a cell round the centre of mass."""
    cell_m = max(spacing_m, math.sqrt(np.sort(solid.box_size_m)[1:].prod() / MAX_SITES))
    points = points[:: len(points) // (8 * MAX_SITES) + 1]
    places = (points - solid.centroid) / cell_m
    cells = np.rint(places)
    order = np.argsort(((places - cells) ** 2).sum(1).astype(np.float32), kind="stable")
    _, first = np.unique((cells @ (1, 1e3, 1e6))[order], return_index=True)
    return points[order[first]]


def _rays(view: View) -> Array:
    """4x3. (column, row, 1) times the first three rows is a pixel's ray, from the last row."""
    fx, fy, cx, cy = view.image.pinhole
    rays = np.array([[1 / fx, 0, 0], [0, 1 / fy, 0], [-cx / fx, -cy / fy, 1]])
    return np.vstack([rays @ view.level_from_camera.T, (0, 0, view.camera_height_m)])


@inner
def _own_depth(image: DepthMap, label: int, v: int, u: int) -> float:
    """The mean round a pixel of the object: 0 where it has no depth, and -1 off the object."""
    depth_m, labels, _ = image
    if not (0 < v < depth_m.shape[0] - 1 and 0 < u < depth_m.shape[1] - 1) or labels[v, u] != label:
        return -1.0
    total, count = 0.0, 0
    for row in range(v - 1, v + 2):
        for column in range(u - 1, u + 2):
            if depth_m[row, column] > 0 and labels[row, column] == label:
                total, count = total + depth_m[row, column], count + 1
    return total / count if count > 2 else 0.0


@inner
def _face(frame: Array, x: float, y: float, z: float) -> None:
    """Put two tangents and the normal (x, y, z) in the first three rows."""
    length = math.sqrt(x * x + y * y + z * z)
    x, y, z = x / length, y / length, z / length
    level = math.sqrt(x * x + y * y)
    a, b = (-y / level, x / level) if level > 1e-6 else (0.0, 1.0)
    frame[TANGENT, 0], frame[TANGENT, 1], frame[TANGENT, 2] = a, b, 0.0
    frame[BITANGENT, 0], frame[BITANGENT, 1], frame[BITANGENT, 2] = -z * b, z * a, x * b - y * a
    frame[NORMAL, 0], frame[NORMAL, 1], frame[NORMAL, 2] = x, y, z


@inner
def _plane(local: Array, found: Array, count: int) -> tuple[float, float, float]:
    """The least-squares height at the origin and both slopes, of the first `count` samples."""
    n = a = b = h = aa = ab = bb = ah = bh = 0.0
    for k in range(count):
        if found[k] > 0:
            x, y, z = local[k, 0], local[k, 1], local[k, 2]
            n, a, b, h = n + 1, a + x, b + y, h + z
            aa, ab, bb, ah, bh = aa + x * x, ab + x * y, bb + y * y, ah + x * z, bh + y * z
    aa, ab, bb = aa - a * a / n + 1e-9, ab - a * b / n, bb - b * b / n + 1e-9
    ah, bh = ah - a * h / n, bh - b * h / n
    first = (ah * bb - bh * ab) / (aa * bb - ab * ab)
    second = (bh * aa - ah * ab) / (aa * bb - ab * ab)
    return (h - first * a - second * b) / n, first, second


@kernel
def _measure(
    seeds: Array, radius_m: float, image: DepthMap, label: int, projection: Projection, rays: Array
) -> Sites:
    """Lay the cup on the surface at each seed. It faces the camera first, and then the surface."""
    most, frame = len(seeds), np.empty((4, 3))
    position, normal, uneven_m = np.empty((most, 3)), np.empty((most, 3)), np.empty(most)
    saddle_m, dome_m, flat_share, far_m = (
        np.empty(most),
        np.empty(most),
        np.empty(most),
        np.empty(most),
    )
    local, found = np.empty((len(PATTERN), 3)), np.empty(len(PATTERN))
    place, count = np.empty(3), 0
    for n in range(len(seeds)):
        for axis in range(3):
            frame[CENTER, axis] = seeds[n, axis]
        _face(frame, rays[3, 0] - seeds[n, 0], rays[3, 1] - seeds[n, 1], rays[3, 2] - seeds[n, 2])
        seals, height, first, second = False, 0.0, 0.0, 0.0
        for attempt in range(2):
            size = radius_m if attempt else 0.7 * radius_m
            seen = off = 0
            for k in range(len(PATTERN) if attempt else ON_CUP):
                a, b = PATTERN[k, 0] * size, PATTERN[k, 1] * size
                for axis in range(3):
                    place[axis] = (
                        frame[CENTER, axis] + a * frame[TANGENT, axis] + b * frame[BITANGENT, axis]
                    )
                v, u, _ = project(projection, place[0], place[1], place[2])
                found[k] = z = _own_depth(image, label, v, u)
                seen, off = seen + (z > 0 and k < ON_CUP), off + (z < 0 and k < ON_CUP)
                for axis in range(3):
                    ray = u * rays[0, axis] + v * rays[1, axis] + rays[2, axis]
                    place[axis] = rays[3, axis] + z * ray - frame[CENTER, axis]
                for row in range(3):
                    local[k, row] = place[0] * frame[row, 0] + place[1] * frame[row, 1]
                    local[k, row] += place[2] * frame[row, 2]
            if seen < ON_CUP - (MAX_LOST if attempt else 3 * MAX_LOST) or (attempt and off):
                break
            height, first, second = _plane(local, found, LIP if attempt else ON_CUP)
            for axis in range(3):
                frame[CENTER, axis] += height * frame[NORMAL, axis]
                place[axis] = (
                    frame[NORMAL, axis]
                    - first * frame[TANGENT, axis]
                    - second * frame[BITANGENT, axis]
                )
            _face(frame, place[0], place[1], place[2])
            seals = attempt == 1
        if not seals:
            continue
        low = high = cosine = sine = dome = surround = range_m = 0.0
        for k in range(len(PATTERN)):
            if found[k] <= 0:
                continue
            out = local[k, 2] - height - first * local[k, 0] - second * local[k, 1]
            a, b, range_m = PATTERN[k, 0], PATTERN[k, 1], max(range_m, found[k] * (k < LIP))
            if k < LIP:
                low, high = min(low, out), max(high, out)
                cosine, sine = cosine + out * (a * a - b * b), sine + out * 2 * a * b
            elif k < ON_CUP:
                dome += out / INNER
            else:
                surround += 1 / (1 + (out / (0.4 * radius_m)) ** 2) / OUTER
        for axis in range(3):
            position[count, axis], normal[count, axis] = frame[CENTER, axis], frame[NORMAL, axis]
        uneven_m[count], saddle_m[count] = high - low, 4 * math.sqrt(cosine**2 + sine**2) / LIP
        dome_m[count], flat_share[count], far_m[count] = dome, surround, range_m
        count += 1
    return Sites(
        position[:count],
        normal[:count],
        uneven_m[:count],
        saddle_m[:count],
        dome_m[:count],
        flat_share[:count],
        far_m[:count],
    )
