"""Random bins, shelves and tables with things in them. Their floor or top is z = 0."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.geometry.vectors import unit
from affordance_ros.simulation.mesh import Mesh, cuboid, join, lathe, plain, rounded, surface, tube
from affordance_ros.simulation.render import Camera, look_at
from affordance_ros.simulation.scene import Body, Scene, pose
from affordance_ros.training.outline.things import Stock, glass, goods, material, package, photo
from affordance_ros.training.segment.scenes import random_color, stretched, surface_samples
from affordance_ros.types.basic import Array

CELL_M = 0.008
CELLS = 256
ARM_SHARE = 0.12
GLASS = "glass"
SIZES_PX = (448, 336), (512, 288)


def random_place(rng: Generator, stock: Stock) -> tuple[Scene, Camera]:
    make = [_table, _bin, _shelf][rng.choice(3, p=[0.42, 0.44, 0.14])]
    things, furniture, elevation_deg, view_m, target = make(rng, stock)
    fov_deg, elevation = rng.uniform(50, 85), np.radians(elevation_deg)
    distance_m = max(view_m / 2 / np.tan(np.radians(fov_deg) / 2), 0.3)
    heading = rng.normal(0, 0.15) if make is _shelf or rng.random() < 0.7 else rng.uniform(-1, 1)
    way = np.array([np.cos(heading), np.sin(heading), np.tan(elevation)]) * np.cos(elevation)
    size = SIZES_PX[int(rng.random() < 0.4)]
    aim = target + rng.normal(0, 0.05 * view_m, 3) * (1, 1, 0.3)
    camera = look_at(target + distance_m * way, aim, *size, fov_deg, rng.normal(0, 4))
    if rng.random() < ARM_SHARE:
        furniture.append(_gripper(rng, camera, distance_m))
    return Scene(tuple(things), tuple(furniture)), camera


Place = tuple[list[Body], list[Body], float, float, Array]
"""Things, furniture, and the camera's elevation in degrees, width of view in metres and target."""


def _table(rng: Generator, stock: Stock) -> Place:
    u, view_m = rng.uniform, rng.uniform(0.45, 1.3)
    half = np.array([u(0.25, 0.7), u(0.3, 0.9)])
    top = cuboid((*2 * half, 0.03), [material(rng, stock)])
    if u() < 0.15:
        top = lathe([(half[0], 0), (half[0], 0.03), (0, 0.03)], top.texture)
        top, half = replace(top, uv=top.vertices[:, :2] / (2 * half[0]) + 0.5), half[[0, 0]] * 0.7
    furniture = [Body("table", replace(top, gloss=u(0, 1)), pose((0, 0, -0.03)))]
    furniture += _surroundings(rng, stock, half, -u(0.4, 0.8))
    spread = np.minimum(half - 0.04, view_m * u(0.15, 0.5))
    furniture += _equipment(rng, spread + 0.06, half[0])
    count = int(rng.choice([0, 3, 5, 8, 12, 20], p=[0.04, 0.2, 0.26, 0.22, 0.18, 0.1]))
    things = _heap(rng, stock, count, spread, tries=int(rng.choice([2, 12, 12])), walled=False)
    return things, furniture, rng.triangular(20, 55, 89), view_m, np.zeros(3)


def _bin(rng: Generator, stock: Stock) -> Place:
    u = rng.uniform
    half, height_m = np.array([u(0.11, 0.22), u(0.14, 0.3)]), u(0.03, 0.26)
    half = half[::-1] if u() < 0.3 else half
    tote = _tote(rng, half, height_m)
    furniture = [Body("bin", tote, pose())]
    for side in (-1, 1):
        if u() < 0.25:
            furniture.append(Body("bin", tote, pose((0, side * (2 * half[1] + u(0.12, 0.2)), 0))))
    if u() < 0.7:
        top = cuboid((u(0.6, 1.4), u(0.7, 1.8), 0.03), [material(rng, stock)])
        furniture.append(Body("table", top, pose((0, 0, -0.035))))
    furniture += _surroundings(rng, stock, half + 0.08, -u(0.1, 0.8))
    furniture += _equipment(rng, half + 0.07, 0.7)
    if u() < 0.25:
        things = _packed(rng, stock, half)
    else:
        count = int(rng.choice([0, 3, 7, 14, 32], p=[0.05, 0.15, 0.25, 0.28, 0.27]))
        things = _heap(rng, stock, count, half, tries=4, walled=True)
    view_m = 2 * max(half[1], 1.2 * half[0]) * u(1.05, 2.1)
    return things, furniture, rng.triangular(48, 85, 89.5), view_m, np.array([0, 0, height_m / 2])


def _shelf(rng: Generator, stock: Stock) -> Place:
    u = rng.uniform
    half, pitch_m = np.array([u(0.1, 0.2), u(0.13, 0.33)]), u(0.22, 0.4)
    paint = material(rng, stock)[:128, :128] if u() < 0.5 else plain(random_color(rng))
    edge, thick_m, lip_m = plain(random_color(rng)), u(0.004, 0.03), u(-0.03, 0.03)
    things, furniture = list[Body](), _surroundings(rng, stock, half + 0.1, -1.0)
    mirrors = u() < 0.25
    for level in (-1, 0, 1, 2):
        z = level * pitch_m
        if level or not mirrors:
            furniture.append(_slab((2 * half[0], 6 * half[1], thick_m), (0, 0, z - thick_m), paint))
        if lip_m > 0:
            furniture.append(
                _slab((0.005, 6 * half[1], 0.02 + lip_m), (half[0], 0, z - 0.02), edge)
            )
        if level == 0 or (level < 2 and u() < 0.5):
            inside = _heap(rng, stock, int(rng.integers(1, 11)), half, tries=10, walled=True)
            inside = _packed(rng, stock, half, upright=True) if u() < 0.25 else inside
            things += [
                replace(body, world_from_object=pose((0, 0, z)) @ body.world_from_object)
                for body in inside
                if body.world_mesh.vertices[:, 2].max() < pitch_m - thick_m
            ]
            for body in inside if mirrors and not level else ():  # a steel board doubles them
                image = stretched(body.world_mesh, (1, 1, -1))
                image = replace(image, texture=(image.texture * u(0.45, 0.8)).astype(np.uint8))
                furniture.append(Body("reflection", image, pose()))
    for y in half[1] * np.array([-3, -1, 1, 3]) if u() < 0.75 else ():
        furniture.append(_slab((2 * half[0], thick_m, 3 * pitch_m), (0, y, -pitch_m), paint))
    if u() < 0.85:
        furniture.append(_slab((0.01, 6 * half[1], 3 * pitch_m), (-half[0], 0, -pitch_m), paint))
    return things, furniture, u(-3, 30), half[1] * u(2.2, 3.6), np.array([half[0] / 2, 0, 0.1])


def _slab(size_m: tuple[float, ...], at: tuple[float, ...], paint: Array) -> Body:
    return Body("fixture", cuboid(size_m, [paint]), pose(at))


def _tote(rng: Generator, half: Array, height_m: float) -> Mesh:
    """A tote with a rim and ribs, a tray, or a carton with open flaps."""
    u, carton = rng.uniform, rng.random() < 0.3
    turn = np.linspace(0, 2 * np.pi, 161)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    ring /= np.linalg.norm(ring, 60 if carton else u(6, 25), axis=1, keepdims=True)
    flare, lip = (0, 0.003) if carton else (u(0, 0.2) * height_m, u(0.004, 0.025))
    ribs = (np.sin(turn * rng.integers(4, 24)) > 0.5)[:, None] * u(-0.008, 0.008) * (not carton)
    step = u(0.3, 0.9)
    wall = [
        (0.004, 0.0),
        (flare * step, step),
        (flare * step + ribs, step + 0.02),
        (flare + ribs, 1),
    ]
    wall += [(flare + lip, 1.0), (flare + lip, 0.85), (0.01, 0.0)]
    rows = [np.zeros((len(turn), 3)), np.column_stack([ring * (half - 0.004), 0 * turn])]
    rows += [np.column_stack([ring * (half + out), 0 * turn + z * height_m]) for out, z in wall]
    rgb = np.array([185, 145, 100]) * u(0.6, 1.25) if carton else random_color(rng)
    paint = (rgb * rng.normal(1, 0.025, (12, 40, 1))).clip(0, 255).astype(np.uint8)
    paint[4:6, :: int(rng.integers(2, 5))] //= 1 if u() < 0.8 else 4  # slots
    parts = [surface(np.array(rows[k : k + 2])[::-1], paint) for k in range(1, len(rows) - 1)]
    parts.append(cuboid((*2 * half, 0.001), [plain(rgb)]).moved(pose((0, 0, -0.001))))
    for side in range(4 if carton and u() < 0.7 else 0):
        flap = cuboid((2 * half[side % 2], 0.003, u(0.07, 0.14)), [paint])
        hinge = pose((0, half[1 - side % 2], height_m), tilt_deg=-u(10, 130))
        parts.append(flap.moved(pose(yaw_deg=90 * side) @ hinge))
    return join(parts, 0 if carton else u(0, 1))


def _surroundings(rng: Generator, stock: Stock, half: Array, floor_m: float) -> list[Body]:
    """A floor, a wall, and the rails, cables and machines that stand round a robot's cell."""
    u = rng.uniform
    wall = photo(rng, stock.rooms, 0.7, 256) if u() < 0.5 else plain(random_color(rng))
    back_m = half[0] + (0.01 if u() < 0.4 else u(0.2, 2))
    bodies = [
        _slab((4, 4, 0.01), (0, 0, floor_m - 0.01), material(rng, stock)),
        _slab((0.01, 2.5 + back_m, 2), (-back_m, 0, floor_m), wall),
    ]
    for _ in range(rng.integers(0, 9)):
        axis, paint = int(rng.integers(2)), plain(np.full(3, u(10, 240)))
        paint = paint if u() < 0.8 else plain(random_color(rng))
        at = np.array([*rng.uniform(-half, half), u(max(floor_m, -0.3), 0.02)])
        at[axis] = rng.choice([-1, 1] if axis else [-1, -1, 1]) * (half[axis] + u(0, 0.15))
        kind, thick_m = rng.integers(4), u(0.02, 0.07)
        if kind < 2:  # an aluminium rail, level or upright
            paint = np.repeat(paint, 3, axis=1)
            paint[:, 5:7] //= 3
            rail = cuboid((thick_m, thick_m, 2 if kind else u(0.6, 1.5)), [paint])
            lying = pose(at, 90 * axis, 90) @ pose((0, 0, -1))
            bodies.append(Body("rail", rail, lying if kind else pose((*at[:2], floor_m))))
        elif kind == 2:  # a cable
            path = rounded(np.cumsum(rng.normal(0, 0.12, (7, 3)), axis=0) * (1, 1, 0), 3)
            cable = tube(path - path[0], u(0.002, 0.005), paint, (0, 0, 1))
            bodies.append(Body("cable", cable, pose((*at[:2], -0.001))))
        elif axis or at[0] < 0:  # a cabinet or a machine
            size = u(0.2, 0.6), u(0.2, 0.6), u(0.55, 0.9) - floor_m * rng.integers(2)
            at[axis] += np.sign(at[axis]) * size[axis] / 2
            face = photo(rng, stock.rooms, 0.15, 64) if u() < 0.6 else paint
            bodies.append(_slab(size, (at[0], at[1], floor_m), face))
    return bodies


def _equipment(rng: Generator, clear: Array, edge_m: float) -> list[Body]:
    """A robot on its plate, a loop of cable and a chair, outside the `clear` half sizes."""
    u, bodies = rng.uniform, []

    def paint() -> Array:
        return plain(
            np.full(3, rng.choice([u(170, 245), u(15, 170)])) if u() < 0.85 else random_color(rng)
        )

    def beside(gap_m: float) -> Array:
        at, axis = np.append(rng.uniform(-clear, clear), 0), int(u() < 0.7)
        at[axis] = (rng.choice([-1, 1]) if axis else -1) * (clear[axis] + gap_m)
        return at

    if u() < 0.35:
        r, shell, trim = u(0.045, 0.1), paint(), paint()
        at, radii = beside(r + u(0, 0.1)), r * np.array([u(1, 1.5), 1, u(1, 1.15), 0.9, 0.95])
        tops = np.cumsum([0, u(0.01, 0.04), u(0.04, 0.12), u(0.01, 0.04), u(0.05, 0.15), 0.1])
        parts = [
            lathe([(own, low), (own, high - 0.003), (0.8 * own, high), (0, high)], ink, 20)
            for own, low, high, ink in zip(radii, tops, tops[1:], [trim, shell] * 3, strict=False)
        ]
        joint = np.array([0, 0, tops[-1]])
        for _ in range(3):
            reach = rng.normal((0, 0, 0.15), 0.15)
            parts.append(tube(joint + np.outer([-0.2, 0, 1, 1.1], reach), u(0.6, 0.9) * r, shell))
            joint = joint + reach
        bodies.append(Body("robot", join(parts, u()), pose(at)))
    if u() < 0.35:
        plate, size = cv2.resize(paint(), (96, 96)), (u(0.12, 0.3), u(0.4, 0.9), u(0.005, 0.04))
        for x, y in np.ndindex(96 // (pitch := int(rng.integers(10, 30))) + 1, 96 // pitch + 1):
            cv2.circle(plate, (x * pitch, y * pitch + 5), 2, (40, 40, 40), -1)
        plate[:, :: int(rng.integers(8, 200))] //= 2
        at = beside(size[0] / 2)
        bodies.append(Body("plate", cuboid(size, [plate]), pose(at, 90 * (abs(at[1]) > clear[1]))))
    if u() < 0.15:
        turn = np.linspace(0, u(5, 8), 30)
        loop = np.column_stack([np.cos(turn) + 0.2 * turn, np.sin(turn), 0 * turn]) * u(0.03, 0.08)
        cable = tube(np.vstack([loop, 8 * loop[-1]]), u(0.002, 0.004), paint(), (0, 0, 1))
        bodies.append(Body("cable", cable, pose(beside(-0.05), u(0, 360))))
    if u() < 0.25:
        rise = np.linspace(-0.3, u(0.05, 0.3), 6)[:, None] * (0, 0, 1)
        widths = u(0.17, 0.24) * np.array([[0.3], [0.8], [1], [1], [1], [0.8]])
        back = tube(rise, widths * (1, 0) + (0, u(0.01, 0.04)), paint())
        bodies.append(
            Body("chair", back, pose((-edge_m - u(0.04, 0.3), u(-0.4, 0.4), 0), u(-30, 30)))
        )
    return bodies


def _gripper(rng: Generator, camera: Camera, distance_m: float) -> Body:
    """A wrist camera's own fingers, or an arm that reaches into the view."""
    u, k, on_wrist = rng.uniform, camera.intrinsics, rng.random() < 0.4
    inks = [plain(np.full(3, u(170, 245))), plain(np.full(3, u(10, 70))), plain(random_color(rng))]
    finger = cuboid((u(0.012, 0.03), u(0.01, 0.025), 0.12), [inks[rng.integers(3)]])
    gap_m, r = u(0.015, 0.06), u(0.03, 0.06)
    parts = [finger.moved(pose((side * gap_m, 0, 0))) for side in (-1, 1)]
    parts.append(cuboid((2 * gap_m + 0.04, 0.05, 0.06), inks[:2]).moved(pose((0, 0, 0.08))))
    for low in np.arange(0.14, 0.9, 0.15):
        profile = rounded([(0, low), (r, low), (r * u(0.8, 1.3), low + 0.15), (0, low + 0.15)])
        parts.append(lathe(profile, inks[rng.choice(3, p=[0.7, 0.25, 0.05])], 16))
    turn = np.pi / 2 + rng.normal(0, 0.1) if on_wrist else u(0, 2 * np.pi)
    out = np.array([np.cos(turn), np.sin(turn), u(-1, -0.3) if on_wrist else u(-0.6, 0.1)])
    tip = np.append(out[:2] * (k.cx, k.cy) / k.fx * (u(0.5, 0.8) if on_wrist else u(0, 0.6)), 1)
    along = unit(out)
    across = unit(np.cross(along, (0, 0, 1)))
    matrix = np.eye(4)
    tip *= u(0.1, 0.25) if on_wrist else distance_m * u(0.55, 0.85)
    matrix[:3] = np.column_stack([across, np.cross(along, across), along, tip])
    return Body("gripper", join(parts, u()), camera.world_from_camera @ matrix)


def _packed(rng: Generator, stock: Stock, half: Array, upright: bool = False) -> list[Body]:
    """Rows of the same box or can, with some taken out of the top layer."""
    u = rng.uniform
    counts = rng.integers(2, 8, 2)
    size = np.append(2 * half * u(0.85, 0.98) / counts, u(0.08, 0.2) if upright else u(0.02, 0.08))
    r, gap = size[:2].min() / 2, u(0.001, 0.005)
    kinds = [package(rng, stock, size - gap) for _ in range(rng.choice([1, 1, 1, 6]))]
    if u() < 0.2:
        can = [(r - gap, 0), (r - gap, size[2]), (0.8 * r, size[2] - 0.003), (0, size[2] - 0.003)]
        kinds, size[:2] = [lathe(can, kinds[0].texture, 20)], 2 * r
    bodies, layers, taken = [], 1 if upright else int(rng.integers(1, 3)), rng.choice([0, 0.1, 0.4])
    for index in np.ndindex(*counts, layers):
        if index[2] < layers - 1 or u() > taken:
            at = (np.array(index) - [*(counts - 1) / 2, 0]) * size + rng.normal(0, 0.0007, 3)
            turn = rng.normal(0, 0.8) + 180 * (u() < 0.2)
            bodies.append(Body("thing", kinds[rng.integers(len(kinds))], pose(at, turn)))
    return bodies


def _assortment(rng: Generator, stock: Stock, count: int) -> Iterator[tuple[str, Mesh, float]]:
    scale, clear = rng.choice([1, 1, 0.75, 0.45]), rng.choice([0, 0, 0, 0.1, 0.35])
    few = [goods(rng, stock) for _ in range(rng.integers(1, 4))] if rng.random() < 0.25 else []
    for number in range(count * (2 if scale < 0.5 else 1)):
        if rng.random() < clear:
            yield GLASS, *glass(rng)
        else:
            mesh, tilt_deg = few[number % len(few)] if few else goods(rng, stock)
            yield "thing", stretched(mesh, np.full(3, scale)), tilt_deg


def _heap(
    rng: Generator, stock: Stock, count: int, half: Array, tries: int, walled: bool
) -> list[Body]:
    """Lower each thing onto a height map, at the lowest of some random places."""
    heights, bodies = np.zeros((CELLS, CELLS)), []
    for name, mesh, tilt_deg in _assortment(rng, stock, count):
        samples, options = surface_samples(mesh, rng)[::2], list[tuple]()
        for attempt in range(tries):
            lean = rng.normal(0, 18) if walled and attempt and options[-1][0] > 0 else 0
            matrix = pose((0, 0, 0), rng.uniform(0, 360), tilt_deg + lean)
            points = samples @ matrix[:3, :3].T
            low, high = points.min(axis=0), points.max(axis=0)
            room = (half - walled * (high - low)[:2] / 2).clip(0)
            matrix[:3, 3] = *(rng.uniform(-room, room) - (low + high)[:2] / 2), -low[2]
            points += matrix[:3, 3]
            cells = tuple((points[:, :2] / CELL_M + CELLS / 2).astype(int).clip(0, CELLS - 1).T)
            options.append((max((heights[cells] - points[:, 2]).max(), 0), matrix, cells, points))
            if options[-1][0] == 0:
                break
        lift_m, matrix, cells, points = min(options, key=lambda option: option[0])
        if lift_m < (0.16 if walled else 0.07):
            matrix[2, 3] += 0.85 * lift_m  # real things settle
            np.maximum.at(heights, cells, points[:, 2] + 0.85 * lift_m)
            bodies.append(Body(name, mesh, matrix))
    return bodies
