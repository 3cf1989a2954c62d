"""Aligning remembered points with a frame: point-to-plane ICP, with a term for their brightness,
which holds what slides along a plane."""

import math
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.types.basic import Array, Vector
from affordance_ros.world.small_frame import SmallFrame, cell_of, moved, tolerance_m

METRES_PER_GREY = 0.0003
"""An error of one grey level counts as this much distance."""
OTHER_GREY = 20
DAMPING = 0.004
SETTLED_M = 0.0002


class Fit(NamedTuple):
    camera_from_points: Array
    tested: int
    """How many of the points fall on measured depth."""
    agreement: float
    """From 0 to 1: how closely those match in depth and brightness."""


def fit_of(image: SmallFrame, points: Array, greys: Array, camera_from_points: Array) -> Fit:
    return Fit(camera_from_points, *_agreement(image, camera_from_points, points, greys))


def register(image: SmallFrame, points: Array, greys: Array, guess: Array, reach_m: float) -> Fit:
    """The pose near the guess that fits best. `reach_m` is about how wrong the guess may be."""
    return fit_of(image, points, greys, _refine(image, guess, points, greys, reach_m))


@kernel
def displacement_m(one: Array, other: Array, points: Array) -> float:
    """How far apart two poses put the points, as a root mean square."""
    total = 0.0
    for n in range(len(points)):
        (a, b, c), (x, y, z) = moved(one, points, n), moved(other, points, n)
        total += (a - x) ** 2 + (b - y) ** 2 + (c - z) ** 2
    return math.sqrt(total / len(points))


@inner
def _grey_at(image: SmallFrame, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Interpolated, with its slope along the columns and the rows."""
    (fx, fy, cx, cy), grey = image.pinhole, image.grey
    u = min(max(x / z * fx + cx, 0.0), grey.shape[1] - 1.001)
    v = min(max(y / z * fy + cy, 0.0), grey.shape[0] - 1.001)
    row, column, down, right = int(v), int(u), v % 1, u % 1
    a, b = np.float64(grey[row, column]), np.float64(grey[row, column + 1])
    c, d = np.float64(grey[row + 1, column]), np.float64(grey[row + 1, column + 1])
    upper, lower = a + right * (b - a), c + right * (d - c)
    return upper + down * (lower - upper), b - a + down * (d - c - b + a), lower - upper


@inner
def _plane_at(image: SmallFrame, v: int, u: int) -> tuple[float, float, float, float]:
    """The surface's unit normal and its offset along it; zeros at an edge."""
    depth_m, (fx, fy, cx, cy) = image.depth_m, image.pinhole
    if not (0 < v < depth_m.shape[0] - 1 and 0 < u < depth_m.shape[1] - 1):
        return 0.0, 0.0, 0.0, 0.0
    z, left, right = depth_m[v, u], depth_m[v, u - 1], depth_m[v, u + 1]
    above, below = depth_m[v - 1, u], depth_m[v + 1, u]
    if max(abs(left + right - 2 * z), abs(above + below - 2 * z)) > 1.5 * tolerance_m(z):
        return 0.0, 0.0, 0.0, 0.0
    a, b, x, y = (right - left) / 2 * fx, (below - above) / 2 * fy, (u - cx) / fx, (v - cy) / fy
    c = -z - a * x - b * y
    length = math.sqrt(a * a + b * b + c * c)
    return a / length, b / length, c / length, -z * z / length


@kernel
def _agreement(image: SmallFrame, pose: Array, points: Array, greys: Array) -> tuple[int, float]:
    errors, tested = np.empty((len(points), 2)), 0
    for n in range(len(points)):
        x, y, z = moved(pose, points, n)
        v, u = cell_of(image, x, y, z)
        if v >= 0 and image.depth_m[v, u] > 0:
            errors[tested, 0] = (image.depth_m[v, u] - z) / tolerance_m(z)
            errors[tested, 1] = _grey_at(image, x, y, z)[0] - greys[n]
            tested += 1
    exposure = total = near = 0.0
    for n in range(tested):
        if abs(errors[n, 0]) < 1:
            exposure, near = exposure + errors[n, 1], near + 1
    exposure /= max(near, 1)
    for n in range(tested):
        total += 1 / (1 + errors[n, 0] ** 2 + ((errors[n, 1] - exposure) / OTHER_GREY) ** 2)
    return tested, total / max(tested, 1)


@inner
def _add(system: Array, arm: Array, along: Vector, error: float, scale: float) -> None:
    """One error, which a step `along` would raise, with Cauchy's weight."""
    (a, b, c), x, y, z = along, arm[0], arm[1], arm[2]
    row = (a, b, c, y * c - z * b, z * a - x * c, x * b - y * a, -error)
    weight = 1 / (1 + (error / scale) ** 2) ** 2
    for i in range(6):
        for j in range(i, 7):
            system[i, j] += weight * row[i] * row[j]


@inner
def _solve(system: Array) -> None:
    """In place: from the upper half of six equations, the answer in the last column."""
    for i in range(6):
        for below in range(i + 1, 6):
            for j in range(below, 7):
                system[below, j] -= system[i, below] / system[i, i] * system[i, j]
    for i in range(5, -1, -1):
        for j in range(i + 1, 6):
            system[i, 6] -= system[i, j] * system[j, 6]
        system[i, 6] /= system[i, i]


@kernel
def _refine(image: SmallFrame, guess: Array, points: Array, greys: Array, reach_m: float) -> Array:
    """Gauss-Newton steps that turn the points about their centre, with a shrinking reach."""
    pose, system, arm, centre = guess.copy(), np.empty((6, 7)), np.empty(3), np.zeros((1, 3))
    fx, fy, _, _ = image.pinhole
    radius_m = exposure = 0.0
    for axis in range(3):
        centre[0, axis] = points[:, axis].mean()
        radius_m += points[:, axis].var()
    radius_m = max(math.sqrt(radius_m), 0.01)
    for _ in range(24):
        system[:], pivot, brighter, used = 0.0, moved(pose, centre, 0), 0.0, 0
        for n in range(len(points)):
            x, y, z = moved(pose, points, n)
            v, u = cell_of(image, x, y, z)
            scale_m = max(reach_m, 0.6 * tolerance_m(z))
            if v < 0 or abs(image.depth_m[v, u] - z) > 4 * scale_m:
                continue
            for axis in range(3):
                arm[axis] = ((x, y, z)[axis] - pivot[axis]) / radius_m
            a, b, c, offset_m = _plane_at(image, v, u)
            _add(system, arm, (a, b, c), a * x + b * y + c * z - offset_m, scale_m)
            grey, right, down = _grey_at(image, x, y, z)
            a, b = METRES_PER_GREY * right * fx / z, METRES_PER_GREY * down * fy / z
            error_m = METRES_PER_GREY * (grey - greys[n] - exposure)
            _add(system, arm, (a, b, -(a * x + b * y) / z), error_m, scale_m)
            brighter, used = brighter + grey - greys[n], used + 1
        if used < 12:
            return guess.copy()
        for i in range(6):
            system[i, i] += DAMPING * used
        _solve(system)
        _step(pose, system[:, 6], pivot, radius_m)
        if reach_m < 0.004 and (system[:, 6] ** 2).sum() < SETTLED_M**2:
            break
        exposure, reach_m = brighter / used, 0.75 * reach_m
    return pose


@inner
def _step(pose: Array, step: Array, pivot: Vector, radius_m: float) -> None:
    """Turn about the pivot by Cayley's formula, which keeps the pose rigid, and shift."""
    a, b, c = step[3] / (2 * radius_m), step[4] / (2 * radius_m), step[5] / (2 * radius_m)
    gain = 2 / (1 + a * a + b * b + c * c)
    for axis in range(3):
        pose[axis, 3] -= pivot[axis]
    for column in range(4):
        x, y, z = pose[0, column], pose[1, column], pose[2, column]
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        pose[0, column] += gain * (p + b * r - c * q)
        pose[1, column] += gain * (q + c * p - a * r)
        pose[2, column] += gain * (r + a * q - b * p)
    for axis in range(3):
        pose[axis, 3] += pivot[axis] + step[axis]
