"""Random goods and materials for the simulated bins, shelves and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_letters

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.simulation import shapes, textures
from affordance_ros.simulation.mesh import (
    Mesh,
    cuboid,
    join,
    lathe,
    plain,
    read_scans,
    rounded,
    surface,
    tube,
)
from affordance_ros.simulation.scene import pose
from affordance_ros.training.datasets import object_photos, read_rgb, room_photos
from affordance_ros.training.parts.tools import crossed_tool, long_tool, pistol_tool
from affordance_ros.training.segment.scenes import random_color, random_thing, stretched
from affordance_ros.types.basic import Array

PRINT_PX = 128
TOOL_SHARE = 0.1
PRINTED_SOURCES = "grocery", "caltech101", "trashnet"


@dataclass(frozen=True)
class Stock:
    scans: Sequence[Mesh]
    goods: Sequence[Path]
    """Photographs to print on packages."""
    rooms: Sequence[Path]


def read_stock(data: Path) -> Stock:
    return Stock(
        [mesh for _, mesh in read_scans(data, "train")],
        [own.path for own in object_photos(data, "train") if own.source in PRINTED_SOURCES],
        [own.path for own in room_photos(data, "train")],
    )


def photo(rng: Generator, paths: Sequence[Path], least_share: float, side_px: int) -> Array:
    image = read_rgb(paths[rng.integers(len(paths))])
    size = (np.array(image.shape[:2]) * rng.uniform(least_share, min(3 * least_share, 1))) + 1
    top, left = (rng.random(2) * (image.shape[:2] - size).clip(0)).astype(int)
    part = image[top : top + int(size[0]), left : left + int(size[1])]
    return cv2.resize(part, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def packaging(rng: Generator, stock: Stock, palette: Array) -> Array:
    """Pictures, labels, stripes, bar codes and words, any of which SAM may take for a thing."""
    side = PRINT_PX
    image = np.full((side, side, 3), palette[0], np.uint8)
    if rng.random() < 0.3:
        image = photo(rng, stock.goods, 0.3, side)
    for _ in range(rng.integers(0, 8)):
        ink = palette[rng.integers(len(palette))].tolist()
        x, y, size, kind = rng.integers((0, 0, 8, 0), (side - 24, side - 24, 60, 7)).tolist()
        window = image[y : y + size, x // 2 : x // 2 + int(size * rng.uniform(0.8, 2))]
        if kind == 0:
            image[y : y + size // 2] = ink
            if rng.random() < 0.5:
                image[::-1][y : y + size // 2] = ink
        elif kind == 1:
            window[:] = cv2.resize(photo(rng, stock.goods, 0.5, 48), window.shape[1::-1])
        elif kind == 2:
            cv2.ellipse(image, (x + 12, y + 12), (size // 2, size // 3), x * 4, 0, 360, ink, -1)
        elif kind == 3:
            window[:] = 240
            window[2:-2, rng.random(window.shape[1]) < rng.choice([0, 0.4])] = 30
        else:
            for line in range(1 if kind < 6 else 5):
                word = "".join(rng.choice([*ascii_letters], 6 if kind < 6 else 16))
                scale, weight = (size / 55, 2) if kind < 6 else (0.25, 1)
                at = x // 3, y + 20 + 8 * line
                cv2.putText(image, word, at, int(rng.integers(5)), scale, ink, weight, cv2.LINE_AA)
    return np.ascontiguousarray(np.rot90(image, rng.choice([0, 0, 1, 3])))


def material(rng: Generator, stock: Stock) -> Array:
    """Of a table or a floor: plain, wood, stone, cloth, a grid of holes, or any picture."""
    size, kind = (512, 512), rng.choice(7, p=[0.28, 0.2, 0.12, 0.1, 0.1, 0.1, 0.1])
    first = random_color(rng) if rng.random() < 0.5 else np.full(3, rng.uniform(20, 250))
    second = random_color(rng) if rng.random() < 0.4 else first * rng.uniform(0.3, 0.9)
    rows, columns = np.indices(size) / rng.uniform(6, 50)
    if kind == 0:
        return textures.blend(first, first * 0.85, 0.5 + 0.2 * textures.grain(rng, size, 60))
    if kind == 1:
        return textures.blend(
            textures.wood() * rng.uniform(0.3, 1.15), first, rng.random((1, 1)) / 2
        )
    if kind == 2:
        veins = sum(textures.grain(rng, size, px) * px**0.6 for px in (2, 6, 20, 70)) / 15
        return textures.blend(first, second, np.exp(-np.abs(veins) * rng.uniform(1, 12)))
    if kind == 3:
        checks = (rows % 1 < rng.uniform(0.05, 0.5)) / 2 + (columns % 1 < rng.uniform(0, 0.5)) / 2
        return textures.blend(first, second, checks)
    if kind == 4:
        return textures.blend(first, second, np.hypot(rows % 1 - 0.5, columns % 1 - 0.5) < 0.15)
    if kind == 5:
        return textures.blend(first, second, 0.4 + 0.25 * textures.grain(rng, size, 2))
    repeats = int(rng.integers(1, 7))
    return np.tile(photo(rng, stock.rooms, 0.1, 512 // repeats), (repeats, repeats, 1))


def package(rng: Generator, stock: Stock, size_m: Array) -> Mesh:
    palette = np.array([random_color(rng) for _ in range(4)])
    if rng.random() < 0.2:
        palette[0] = np.array([190, 150, 105]) * rng.uniform(0.7, 1.2)  # cardboard
    return cuboid(size_m, [packaging(rng, stock, palette) for _ in range(3)])


def glass(rng: Generator) -> tuple[Mesh, float]:
    """A tumbler, a wine glass or a bottle, and a tilt in which it may rest."""
    u, paint = rng.uniform, plain((235, 235, 235))
    r, h, kind = u(0.025, 0.045), u(0.07, 0.2), rng.integers(3)
    wall = [
        [(u(0.65, 1), 0), (1, 1)],
        [(0.9, 0), (0.12, 0.04), (0.12, 0.42), (1, 0.55), (0.8, 1)],
        [(1, 0), (1, 0.1), (1, 0.7), (1, 0.78), (0.4, 0.85), (0.4, 1)],
    ][kind]
    return shapes.vessel(rounded(wall) * (r, h), 0.002, paint, paint), rng.choice([0, 0, 0, 90])


def goods(rng: Generator, stock: Stock) -> tuple[Mesh, float]:
    """Anything that is picked, and a tilt in which it may rest."""
    if rng.random() < TOOL_SHARE:
        make = [long_tool, crossed_tool, pistol_tool][rng.choice(3, p=[0.5, 0.15, 0.35])]
        tool = join([mesh for mesh, _ in make(rng)[0]], rng.random())
        return tool, rng.choice([0, 90]) if make is pistol_tool else 0
    u, kind = rng.uniform, rng.choice(8, p=[0.17, 0.07, 0.08, 0.07, 0.1, 0.07, 0.14, 0.3])
    palette = np.array([random_color(rng) for _ in range(4)])
    label, paint = packaging(rng, stock, palette), plain(palette[0])
    if kind == 0:
        size = rng.permutation([u(0.015, 0.07), u(0.04, 0.14), u(0.06, 0.24)])
        return package(rng, stock, size), 0
    if kind == 1:  # a book, a phone or a blister card
        return package(rng, stock, np.array([u(0.05, 0.17), u(0.08, 0.24), u(0.003, 0.02)])), 0
    if kind == 2:  # a bag, a tube or a cloth
        v, w = np.meshgrid(*[np.linspace(-1, 1, 12)] * 2)
        swell = ((1 - v**4) * (1 - w**4)) ** 0.7 * (1 + 0.15 * rng.normal(size=v.shape))
        bent = v + 0.1 * textures.noise(rng, (3, 3), v.shape)
        top = np.dstack([bent, w, swell]) * (u(0.02, 0.08), u(0.04, 0.11), u(0.005, 0.025))
        skin = label if u() < 0.7 else paint
        return join([surface(top, skin), surface(top[::-1] * (1, 1, -0.5), skin)], u(0, 1)), 0
    if kind == 3:  # a can with a printed label
        r, h = u(0.012, 0.05), u(0.04, 0.22)
        ends = [lathe(p, plain(palette[1]), 20) for p in ([(0, 0), (r, 0)], [(r, h), (0, h)])]
        return join([lathe([(r, 0), (r, h)], label, 20), *ends], u(0, 1)), rng.choice([0, 90])
    if kind == 4:  # cutlery, scissors or pliers
        steel, length = textures.steel(), u(0.06, 0.13)
        along = np.linspace(0, 1, 5)[:, None] * (length, 0, 0)
        widths = rng.uniform(0.003, u(0.006, 0.02), (5, 1))
        parts = [
            tube(along, widths * (1, 0) + (0, 0.0015), steel),
            tube(-along, (u(0.004, 0.012), u(0.002, 0.01)), paint if u() < 0.7 else steel),
        ]
        if u() < 0.4:
            turn = np.linspace(0, 2 * np.pi, 12)
            ring = np.column_stack([0.025 * np.cos(turn) - 0.05, 0.015 * np.sin(turn), 0 * turn])
            parts[1] = tube(ring, 0.004, paint, (0, 0, 1)) if u() < 0.6 else parts[1]
            parts += [part.moved(pose(yaw_deg=25)) for part in parts]
        return join(parts, u(0.3, 1)), 0
    if kind == 5:  # a toy or a machine part
        ball = lathe(rounded([(0, -1), (1, -1), (1, 1), (0, 1)], int(rng.integers(3))), paint, 12)
        limbs = [
            replace(stretched(ball, rng.uniform(0.005, (0.02, 0.02, 0.05))), texture=plain(ink))
            for ink in palette[rng.integers(rng.integers(1, 4), size=rng.integers(3, 8))]
        ]
        poses = [pose(rng.normal(0, 0.01, 3), u(0, 360), u(40, 140)) for _ in limbs]
        return join([limb.moved(own) for limb, own in zip(limbs, poses, strict=True)], u()), 0
    if kind == 6:
        return stock.scans[rng.integers(len(stock.scans))], rng.choice([0, 0, 90])
    return random_thing(rng, stock.scans, 0)
