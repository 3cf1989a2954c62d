"""Household shapes made of convex pieces, so that physics needs no decomposition."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from affordance_ros.geometry.vectors import unit
from affordance_ros.simulation.mesh import Mesh, plain
from affordance_ros.types.basic import Array

TURNS = np.exp(2j * np.pi * np.arange(24) / 24)


@dataclass(frozen=True, eq=False)
class Shape:
    """It stands on z = 0."""

    parts: list[Array]
    mesh: Mesh
    open: bool


def random_shape(rng: Generator) -> Shape:
    makers = [_box, _box, _bottle, _bottle, _can, _fruit, _cup, _cup, _tool, _tool, _bent, _toy]
    makers += [_fruit, _jug, _scissors]
    maker: Callable[[Generator], list[Array]] = makers[rng.integers(len(makers))]
    parts = maker(rng)
    if fallen := maker not in (_tool, _bent, _scissors) and rng.random() < 0.2:
        turn = Rotation.from_euler("x", 180 if maker is _cup and rng.random() < 0.5 else 90, True)
        parts = [turn.apply(part) for part in parts]
    every = np.concatenate(parts)
    base = (every.min(0) + every.max(0) * (1, 1, 0)) / (2, 2, 1)
    parts = [part - base for part in parts]
    starts = np.cumsum([0, *map(len, parts)])
    triangles = [ConvexHull(part).simplices + n for part, n in zip(parts, starts, strict=False)]
    vertices = every - base
    mesh = Mesh(vertices, np.concatenate(triangles), unit(vertices), 0 * every[:, :2], plain(128))
    return Shape(parts, mesh, maker in (_cup, _jug) and not fallen)


def _between(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _rings(profile: ArrayLike, power: float = 1.0) -> Array:
    """Rows of (radius along x, along y, z). A `power` under 1 makes the section squarer."""
    x, y = (np.sign(part) * np.abs(part) ** power for part in (TURNS.real, TURNS.imag))
    return np.concatenate([np.c_[a * x, b * y, z + 0 * x] for a, b, z in np.asarray(profile)])


def _block(size: ArrayLike, center: ArrayLike = (0, 0, 0)) -> Array:
    return (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size + center


def _blob(radii: ArrayLike, power: float = 1.0, taper: float = 0.0) -> Array:
    rise = np.linspace(-1.4, 1.4, 9)
    radius = np.cos(rise) ** power * (1 + taper * np.sin(rise))
    return _rings(np.c_[radius, radius, np.sin(rise)], power) * radii


def _rod(start: ArrayLike, end: ArrayLike, radii: tuple[float, float], flat: float = 1.0) -> Array:
    """`flat` scales its height."""
    ball = _rings([(0.6, 0.6, -0.8), (1, 1, -0.25), (1, 1, 0.25), (0.6, 0.6, 0.8)])[::3]
    return np.concatenate(
        [ball * r * (1, 1, flat) + at for r, at in zip(radii, (start, end), strict=True)]
    )


def _box(rng: Generator) -> list[Array]:
    size = [_between(rng, *span) for span in ((0.015, 0.085), (0.03, 0.2), (0.02, 0.22))]
    size = np.roll(size, 2) if rng.random() < 0.3 else np.array(size)
    if rng.random() < 0.7:
        return [_block(size)]
    return [_rings([(*size[:2] / 2, 0), (*size[:2] / 2, size[2])], rng.uniform(0.2, 0.6))]


def _bottle(rng: Generator) -> list[Array]:
    """Tall, often flat, with sides that taper, a neck, and sometimes a spray head."""
    radius, height = rng.uniform(0.017, 0.042), rng.uniform(0.1, 0.29)
    wide, neck = radius * max(rng.uniform(0.6, 1.9), 1), rng.uniform(0.009, 0.018)
    shoulder = rng.uniform(0.5, 0.8)
    scales = np.cumprod([1, *rng.uniform(0.7, 1.12, 3)])
    heights = height * shoulder * np.array([0, rng.uniform(0.2, 0.45), rng.uniform(0.55, 0.85), 1])
    profile = [(wide * s, radius * s**0.7, z) for s, z in zip(scales, heights, strict=True)]
    profile += [(neck, neck, height * rng.uniform(shoulder + 0.05, 0.92))]
    profile += [(neck * (tip := rng.uniform(0.4, 1.2)), neck * tip, height)]
    power = rng.choice([1.0, 1.0, 0.7, 0.5])
    parts = [_rings(pair, power) for pair in pairwise(profile)]
    head = _rod((-0.02, 0, height), (0.05, 0, height), (0.017, 0.011))
    return [*parts, head] if rng.random() < 0.25 else parts


def _can(rng: Generator) -> list[Array]:
    radius, height = rng.uniform(0.012, 0.045), _between(rng, 0.02, 0.22)
    top = radius * rng.choice([1, 1, rng.uniform(0.5, 1.25)])
    return [_rings([(radius, radius, 0), (top, top, height)])]


def _fruit(rng: Generator) -> list[Array]:
    radius = rng.uniform(0.014, 0.039)
    body = _blob(radius * np.array([1, 1, rng.uniform(0.9, 1.4)]), 1, rng.uniform(0, 0.25))
    return [body[:, [2, 0, 1]]]


def _cup(rng: Generator) -> list[Array]:
    """Cups, mugs, pots and bowls."""
    radius, height = _between(rng, 0.026, 0.09), _between(rng, 0.04, 0.17)
    foot = radius * (rng.uniform(0.4, 0.7) if radius > height else rng.uniform(0.72, 1))
    wall, turns = rng.uniform(0.003, 0.006), np.exp(2j * np.pi * np.arange(15) / 14)
    section = np.array([(foot, 0), (foot - wall, 0), (radius, height), (radius - wall, height)])
    parts = [_rings([(foot, foot, 0), (foot, foot, wall)])]
    for pair in pairwise(turns):
        places = np.outer(pair, section[:, 0]).ravel()
        parts.append(np.c_[places.real, places.imag, np.tile(section[:, 1], 2)])
    if height > radius and rng.random() < 0.4:
        far = radius + rng.uniform(0.02, 0.035)
        loop = [
            (foot * 0.7 + radius * 0.3, 0, 0.25),
            (far, 0, 0.35),
            (far, 0, 0.8),
            (radius, 0, 0.85),
        ]
        parts += [
            _rod(a, b, (0.005, 0.005)) for a, b in pairwise(np.multiply(loop, (1, 1, height)))
        ]
    return parts


def _jug(rng: Generator) -> list[Array]:
    """Lidded, and mostly too wide for anything but its handle."""
    radius, height = rng.uniform(0.035, 0.07), rng.uniform(0.12, 0.25)
    foot, far = radius * rng.uniform(0.75, 1.1), radius + rng.uniform(0.025, 0.05)
    low, thick = rng.uniform(0.15, 0.45), rng.uniform(0.006, 0.012)
    loop = [
        (foot, 0, low),
        (far, 0, low + rng.uniform(0.05, 0.3)),
        (far, 0, 0.85),
        (radius, 0, 0.9),
    ]
    rods = [_rod(a, b, (thick, thick)) for a, b in pairwise(np.multiply(loop, (1, 1, height)))]
    return [_rings([(foot, foot, 0), (radius, radius, height)]), *rods]


def _scissors(rng: Generator) -> list[Array]:
    """Two thin loops and a blade, lying flat."""
    loop, thick = rng.uniform(0.012, 0.022), rng.uniform(0.004, 0.008)
    ring = np.exp(2j * np.pi * np.arange(7) / 6) * loop
    path = np.c_[ring.real * rng.uniform(1, 1.7), ring.imag, np.zeros(7)]
    parts = [_rod((-loop, 0, 0), (-rng.uniform(0.08, 0.16), 0, 0), (0.012, 0.004), thick / 0.016)]
    for side in (-loop, loop):
        parts += [_rod(a, b, (thick, thick)) for a, b in pairwise(path + np.array([0, side, 0]))]
    return parts


def _tool(rng: Generator) -> list[Array]:
    """A handle that lies along x, with a blade, a shaft or a head."""
    radius, length = _between(rng, 0.005, 0.02), rng.uniform(0.06, 0.16)
    flat, reach = rng.choice([1, rng.uniform(0.35, 1)]), rng.uniform(0.03, 0.15)
    handle = _rod((0, 0, 0), (length, 0, 0), (radius, radius * rng.uniform(0.7, 1.2)), flat)
    head = rng.uniform((0.02, 0.03, 0.012), (0.05, 0.16, 0.05))
    ends: tuple[list[Array], ...] = (
        [],
        [_block((reach, rng.uniform(0.015, 0.07), 0.003), (-reach / 2, 0, 0))],
        [_rod((-reach, 0, 0), (0, 0, 0), (0.003, 0.004))],
        [_blob(head / 2, 0.5) + np.array([0, rng.uniform(-0.3, 0.3) * head[1], 0])],
        [_rod((0, 0, 0), (length, rng.uniform(0.03, 0.08), 0), (radius, radius), flat)],
    )
    return [handle, *ends[rng.integers(len(ends))]]


def _bent(rng: Generator) -> list[Array]:
    """From a banana to a ring."""
    bend, radius = rng.uniform(0.025, 0.11), _between(rng, 0.005, 0.02)
    turns = bend * np.exp(1j * np.linspace(0, min(rng.uniform(0.14, 0.3) / bend, 6.3), 7))
    flat = rng.uniform(0.6, 1.6)
    path = np.c_[turns.real, turns.imag, np.zeros(7)]
    return [_rod(a, b, (radius, radius), flat) for a, b in pairwise(path)]


def _toy(rng: Generator) -> list[Array]:
    """Lumps on a foot, as drills, clamps and toys are."""
    foot = rng.uniform((0.03, 0.03, 0.01), (0.11, 0.075, 0.04))
    parts, at = [_block(foot)], np.zeros(3)
    for _ in range(rng.integers(1, 4)):
        end = at + rng.uniform((-0.07, -0.03, 0), (0.07, 0.03, 0.09))
        thick = _between(rng, 0.008, 0.028)
        rod = _rod(at, end, (thick, thick * rng.uniform(0.6, 1.3)))
        parts.append(np.maximum(rod, (-1, -1, -foot[2] / 2)))
        at = end if rng.random() < 0.6 else at
    return parts
