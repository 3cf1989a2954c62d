"""A bin and a shelf that stand on the table, and a heap of objects about to fall into the bin."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from affordance_ros.simulation.mesh import Mesh, cuboid, plain
from affordance_ros.simulation.scene import Body, Scene, empty_table, pose
from affordance_ros.types.basic import Array, Vector

PANEL = "panel"
"""Furniture of this name is convex, and solid in the lift trials."""
PANEL_M = 0.012
BIN_M = (0.33, 0.45, 0.12)
SHELF_M = (0.3, 0.6, 0.34)
"""Inside, along x, y and z. The shelf opens towards +x."""


def with_bin(size_m: Vector = BIN_M) -> Scene:
    x, y, z = size_m
    return _with_panels(
        (60, 84, 140),
        ((x, y, 0.002), (0, 0, -0.0015)),
        *(((PANEL_M, y + 2 * PANEL_M, z), (side * (x + PANEL_M) / 2, 0, 0)) for side in (-1, 1)),
        *(((x, PANEL_M, z), (0, side * (y + PANEL_M) / 2, 0)) for side in (-1, 1)),
    )


def with_shelf(size_m: Vector = SHELF_M) -> Scene:
    x, y, z = size_m
    return _with_panels(
        (205, 185, 150),
        ((PANEL_M, y, z), (-(x + PANEL_M) / 2, 0, 0)),
        ((x, y + 2 * PANEL_M, PANEL_M), (0, 0, z)),
        *(((x, PANEL_M, z), (0, side * (y + PANEL_M) / 2, 0)) for side in (-1, 1)),
    )


def poured(meshes: Mapping[str, Mesh], rng: np.random.Generator, size_m: Vector = BIN_M) -> Scene:
    """Each object is turned at random, and hangs just over the box round any that is below it."""
    bodies, boxes = [], list[tuple[Array, Array]]()
    for name, mesh in meshes.items():
        turns = Rotation.random(20, rng).as_matrix()
        turn = min(turns[:3], key=lambda turn: np.ptp(mesh.vertices @ turn[2]))
        turned = mesh.vertices @ turn.T
        low, high = turned.min(0), turned.max(0)
        play_m = ((size_m - (high - low)) / 2).clip(0)
        shift = rng.uniform(-0.7, 0.7, 3) * play_m - (low + high) / 2
        under = [
            top[2]
            for bottom, top in boxes
            if (bottom < high + shift)[:2].all() and (top > low + shift)[:2].all()
        ]
        shift[2] = max([0.0 if play_m[:2].all() else size_m[2], *under]) + 0.002 - low[2]
        matrix = pose(shift)
        matrix[:3, :3] = turn
        bodies.append(Body(name, mesh, matrix))
        boxes.append((low + shift, high + shift))
    return with_bin(size_m).add(*bodies)


def _with_panels(rgb: tuple[int, int, int], *panels: tuple[Vector, Vector]) -> Scene:
    """Each is a size and the middle of its underside."""
    bodies = tuple(Body(PANEL, cuboid(size, [plain(rgb)]), pose(at)) for size, at in panels)
    return replace(empty_table(), furniture=empty_table().furniture + bodies)
