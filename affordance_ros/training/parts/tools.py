"""Random tools, as labelled pieces. A long one lies along x, from its handle at the origin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from affordance_ros.simulation import textures
from affordance_ros.simulation.mesh import Mesh, cuboid, lathe, plain, rounded, tube
from affordance_ros.simulation.scene import pose
from affordance_ros.training.orient.things import random_colour
from affordance_ros.types.basic import Array

Pieces = list[tuple[Mesh, str]]
"""Each with the name of its part."""

# For each head: the handle's length, half width and half height, and the neck's length.
GRIPS_M = {
    "blade": ((0.08, 0.007, 0.003, 0), (0.13, 0.015, 0.012, 0.006)),
    "rod": ((0.06, 0.008, 0.008, 0), (0.12, 0.018, 0.018, 0.006)),
    "bowl": ((0.07, 0.005, 0.0015, 0.02), (0.15, 0.013, 0.009, 0.06)),
    "tines": ((0.08, 0.005, 0.0015, 0.02), (0.12, 0.011, 0.008, 0.04)),
    "paddle": ((0.09, 0.008, 0.004, 0.02), (0.16, 0.017, 0.014, 0.09)),
    "cross": ((0.08, 0.005, 0.005, 0.01), (0.24, 0.017, 0.014, 0.06)),
    "brush": ((0.08, 0.005, 0.004, 0.01), (0.13, 0.016, 0.013, 0.04)),
    "ring": ((0.07, 0.006, 0.003, 0.005), (0.14, 0.013, 0.01, 0.03)),
}
HEAD_SHARES = (0.2, 0.13, 0.16, 0.07, 0.1, 0.11, 0.16, 0.07)


def long_tool(rng: Generator) -> tuple[Pieces, str]:
    """The pieces, and the trait of the handle."""
    kind = str(rng.choice(list(GRIPS_M), p=HEAD_SHARES))
    length, width, height, neck = rng.uniform(*GRIPS_M[kind])
    height = width if kind == "rod" else min(height, 1.1 * width)
    paint = _paint(rng)
    metal = paint if rng.random() < 0.4 else _metal(rng)
    swell = np.array([0.5, *rng.uniform(0.75, 1.15, 4), rng.uniform(0.6, 1.1)])
    waist = swell[-1] * np.array([width, height]) * rng.uniform(0.4, 1)
    radii = swell[:, None] * [width, height]
    pieces = [(_bar(np.array([0, 0.04, 0.3, 0.6, 0.9, 1]) * length, radii, paint), "handle")]
    if neck > 0.004:
        stem = [radii[-1] if rng.random() < 0.5 else waist, waist, waist]
        pieces.append((_bar(length + np.array([0, 0.5, 1]) * neck, stem, metal), "body"))
    start = pose((length + neck * (neck > 0.004) - 0.001, 0, 0))
    pieces += [(mesh.moved(start), "working_end") for mesh in _head(kind, width, metal, rng)]
    # Cutlery arches, and a ladle or a trowel is cranked.
    arch = rng.uniform(-0.012, 0.02) * (kind in ("bowl", "tines", "paddle", "brush"))
    bend = rng.normal(0, 0.003)
    pieces = [(_arched(mesh, length, bend, arch), part) for mesh, part in pieces]
    return pieces, "handle_thick" if kind in ("blade", "rod") else "handle_thin"


def _head(kind: str, grip_m: float, paint: Array, rng: Generator) -> list[Mesh]:
    along = np.linspace(0, 1, 9)
    oval = np.sqrt(1.02 - (2 * along - 1) ** 2)
    if kind == "blade":
        length, width = rng.uniform((0.06, 0.006), (0.2, 0.022))
        widths = 0.001 + width * np.sqrt(1 - along ** rng.uniform(2, 12))
        path = np.column_stack([length * along, (widths - grip_m) * rng.random(), 0 * along])
        return [tube(path, np.column_stack([widths, 0 * along + rng.uniform(0.001, 0.003)]), paint)]
    if kind == "rod":
        return [_bar([0, rng.uniform(0.04, 0.16)], rng.uniform(0.002, 0.0045), _metal(rng))]
    if kind == "bowl":
        radius = grip_m * rng.uniform(1.6, 3.4) + 0.004
        arc = np.column_stack([np.sin(1.4 * along), 0.8 - np.cos(1.4 * along)])
        arc *= radius, radius * rng.uniform(0.25, 0.8)
        bowl = lathe([*arc, *(arc[::-1] + np.array([0, 0.002]))], paint, 16)
        stretch = rng.uniform(1, 1.7)
        vertices = (bowl.vertices + np.array([0.95 * radius, 0, 0])) * [stretch, 1, 1]
        return [replace(bowl, vertices=vertices)]
    if kind == "tines":
        length, width = rng.uniform((0.045, 0.009), (0.07, 0.016))
        root = _bar([0, 0.2 * length, 0.4 * length], [(0.004, 0.002), *[(width, 0.002)] * 2], paint)
        tine = _bar([0.35 * length, length], [(0.0026,) * 2, (0.0012,) * 2], paint)
        return [root, *(tine.moved(pose((0, y, 0))) for y in np.linspace(-0.8, 0.8, 4) * width)]
    if kind == "paddle":
        length, width = rng.uniform((0.06, 0.02), (0.14, 0.045))
        outline = oval ** rng.uniform(0.1, 1) * (1 + rng.uniform(-0.4, 0.3) * along)
        return [_bar(length * along, np.column_stack([width * outline, 0.003 + 0 * along]), paint)]
    if kind == "cross":
        reach, radius = grip_m * rng.uniform((2.5, 0.7), (5, 1.8))
        taper = np.array([1, *rng.uniform(0.7, 1.1, 2), rng.uniform(0.3, 1)])[:, None]
        bar = _bar(np.array([-1, -0.4, 0.4, 1]) * reach, radius * taper, _metal(rng))
        return [bar.moved(pose((0.8 * radius, 0, 0), 90))]
    if kind == "brush":
        width = grip_m * rng.uniform(0.9, 2.8)
        length, rise = width * rng.uniform(3, 5), max(width * rng.uniform(0.4, 1), 0.006)
        outline = width * oval ** rng.uniform(0.2, 1)
        back = _bar(length * along, np.column_stack([outline, 0.4 * rise * oval]), paint)
        tufts = rng.random((24, 24, 1)) < 0.4
        bristles = np.where(tufts, random_colour(rng), random_colour(rng) * 0.6).astype(np.uint8)
        pad = _bar(length * along, np.column_stack([0.9 * outline, rise * oval**0.3]), bristles)
        return [back, pad.moved(pose((0, 0, rise * rng.choice([0, 0.6]))))]
    radius = rng.uniform(0.01, 0.04)
    ring = _loop(
        (radius, 0), (radius, radius), rng.uniform(0.003, 0.007), paint, rng.uniform(2.2, 3.6)
    )
    return [ring]


def crossed_tool(rng: Generator) -> tuple[Pieces, str]:
    """Scissors or pliers, with the pivot at the origin."""
    paint, metal, pieces = _paint(rng), _metal(rng), []
    has_loops, open_deg = rng.random() < 0.7, rng.uniform(0, 30) * (rng.random() < 0.4)
    jaw = rng.uniform(0.06, 0.12) if has_loops else rng.uniform(0.025, 0.06)
    shank, wire = rng.uniform((0.015, 0.003), (0.035, 0.006))
    for side in (-1, 1):
        limb = [
            (
                _bar(
                    [-0.005, jaw / 2, jaw], [(0.007, 0.003), (0.006, 0.002), (0.001, 0.001)], metal
                ),
                "working_end",
            )
        ]
        limb.append((tube([(0, 0, 0), (-shank, side * 0.007, 0)], 0.004, metal, (0, 0, 1)), "body"))
        if has_loops:
            size = rng.uniform((0.016, 0.011), (0.036, 0.018))
            grip = _loop((-shank - 0.8 * size[0], side * (size[1] + 0.003)), size, wire, paint, 3.4)
        else:
            bow = [(-shank, side * 0.007, 0), (-0.07, side * 0.028, 0), (-0.13, side * 0.022, 0)]
            grip = tube(rounded(bow), wire + 0.002, paint, (0, 0, 1))
        turn = pose(yaw_deg=-side * open_deg)
        pieces += [(mesh.moved(turn), part) for mesh, part in [*limb, (grip, "handle")]]
    return pieces, "handle_loop"


def pistol_tool(rng: Generator) -> tuple[Pieces, str]:
    """A drill, a hair drier or a glue gun, standing on its handle or its battery."""
    paint, dark = _paint(rng), plain(rng.uniform(15, 60) + rng.uniform(0, 10, 3))
    grip, top, radius = rng.uniform((0.014, 0.12, 0.022), (0.021, 0.18, 0.036))
    back, front, lean = rng.uniform((0.02, 0.05, -0.005), (0.07, 0.11, 0.035))
    barrel = radius * np.array([0.7, 1, 1, *rng.uniform(0.6, 1, 1)])[:, None]
    nose = radius * np.array([*rng.uniform(0.5, 0.8, 2), rng.uniform(0.15, 0.6)])[:, None]
    head = [
        _bar([-back, 0.01 - back, front / 2, front], barrel, paint),
        _bar(front + np.array([0, 0.6, 1]) * rng.uniform(0.01, 0.06), nose, dark),
    ]
    pieces = [(mesh.moved(pose((0, 0, top))), "working_end") for mesh in head]
    base = rng.uniform(0.025, 0.05) * (rng.random() < 0.75)
    if base:
        size = (*rng.uniform((0.07, 0.045), (0.12, 0.075)), base)
        battery = cuboid(size, [dark if rng.random() < 0.7 else paint])
        pieces.append((battery.moved(pose((rng.uniform(0, 0.025) - lean, 0, 0))), "body"))
    heights = np.linspace(base, top - 0.6 * radius, 4)
    path = np.column_stack([lean * (heights / top - 1), 0 * heights, heights])
    radii = grip * rng.uniform(0.9, 1.15, (4, 1)) * [1, rng.uniform(1, 1.35)]
    pieces.append((tube(path, radii, dark if rng.random() < 0.5 else paint), "handle"))
    trigger = _bar([0, grip + 0.018], 0.008, dark).moved(pose((0, 0, top - radius - 0.006)))
    return [*pieces, (trigger, "body")], "handle_pistol"


def plain_thing(pictures: Sequence[Array], rng: Generator) -> Pieces:
    """A stick, a slab or a lump without parts, such as a pen, a book or a fruit."""
    if rng.random() < 0.35:
        size = rng.uniform((0.05, 0.03, 0.005), (0.28, 0.2, 0.06))
        cover = pictures[rng.integers(len(pictures))] if rng.random() < 0.6 else _paint(rng)
        return [(cuboid(size, [*[_paint(rng)] * 4, cover, cover]), "body")]
    is_lump = rng.random() < 0.45
    length = rng.uniform(0.045, 0.12 if is_lump else 0.22)
    width = length * (rng.uniform(0.3, 0.5) if is_lump else rng.uniform(0.04, 0.2))
    along = np.linspace(0, 1, 11)
    outline = (1.02 - (2 * along - 1) ** 2) ** rng.uniform(0.02 + 0.3 * is_lump, 0.5) * rng.uniform(
        0.92, 1, 11
    )
    radii = width * outline[:, None] * [1, rng.uniform(0.5, 1)]
    mesh = _bar(length * along, radii, _paint(rng))
    return [(_arched(mesh, length / 2, rng.normal(0, 0.01), 0), "body")]


def _bar(stations_m: ArrayLike, radii_m: ArrayLike, paint: Array) -> Mesh:
    """Along x. The radii are along y and z."""
    return tube(np.outer(np.asarray(stations_m), (1, 0, 0)), radii_m, paint)


def _loop(
    centre: ArrayLike, size_m: ArrayLike, wire_m: float, paint: Array, half_rad: float
) -> Mesh:
    """A level ring, open towards +x if `half_rad` is under pi."""
    angles = np.pi + np.linspace(-half_rad, half_rad, 16)
    path = np.column_stack([np.cos(angles), np.sin(angles)]) * np.asarray(size_m) + centre
    return tube(np.pad(path, ((0, 0), (0, 1))), wire_m, paint, (0, 0, 1))


def _arched(mesh: Mesh, apex_m: float, aside_m: float, up_m: float) -> Mesh:
    bulge = np.cos((mesh.vertices[:, :1] / apex_m - 1).clip(-1, 1) * np.pi / 2) ** 2
    return replace(mesh, vertices=mesh.vertices + bulge * [0, aside_m, up_m])


def _paint(rng: Generator) -> Array:
    """Plain, or with an inlay of a second colour."""
    blots = textures.noise(rng, (int(rng.integers(2, 6)), int(rng.integers(1, 5))), (32, 32))
    first = random_colour(rng) * rng.choice([0.2, 1, 1])
    return textures.blend(first, random_colour(rng), (blots > rng.uniform(0.5, 1.2)) * 1.0)


def _metal(rng: Generator) -> Array:
    shine = textures.noise(rng, (5, 3), (32, 32))
    grey = rng.choice([45, 130, 170, 200])
    return textures.blend(np.full(3, 0.75 * grey), np.full(3, 1.2 * grey), shine)
