"""Seeded scenes for the lift trials, and the trivial grasp that they are compared with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from affordance_ros.grasp import Hand, Suction
from affordance_ros.simulation.mesh import Mesh, read_scans
from affordance_ros.simulation.render import Camera, look_at
from affordance_ros.simulation.scene import Body, Scene, empty_table, rest
from affordance_ros.simulation.storage import SHELF_M, poured, with_shelf
from affordance_ros.types.basic import Array

AREA_M = {1: 0.16, 5: 0.3}
"""By number of objects: the side of the square in which their centres lie."""
MIN_GAP_M = 0.01
DISTANCE_M = (0.6, 0.85)
ELEVATION_DEG = (35, 65)
AZIMUTH_DEG = (-30, 30)
HEAP_COUNT, SHELF_COUNT = 8, 3
EARLIER_VIEWS_DEG = ((50, -60), (50, 60))
"""The elevation, and the azimuth from that of the last view."""


@dataclass(frozen=True, eq=False)
class Scan:
    name: str
    mesh: Mesh
    open_container: bool
    fits_franka: bool
    handle: tuple[int, float, float] | None
    """The axis along which the handle lies, and from where to where."""


def load_scans(data: Path, split: str) -> list[Scan]:
    scans = []
    for row, mesh in read_scans(data, split):
        span = row["tool_handle"]
        handle = span and ("xyz".index(span["axis"]), span["from_m"], span["to_m"])
        scans.append(Scan(row["name"], mesh, row["open_container"], row["fits_franka"], handle))
    return scans


def tabletops(scans: list[Scan], count: int, seed: int) -> Iterator[tuple[Scene, Camera, int]]:
    """Endless scenes of `count` objects, each with a camera and a noise seed.

    Single objects come in turn, so that each is tried equally often.
    """
    rng = np.random.default_rng([seed, count])
    while True:
        order = rng.permutation(len(scans))
        for start in range(0, len(scans) - count + 1, count):
            chosen = [scans[index] for index in order[start : start + count]]
            meshes = {scan.name: scan.mesh for scan in chosen}
            scene = empty_table().add(*scatter(meshes, AREA_M[count], rng))
            yield scene, random_camera(rng, ELEVATION_DEG), int(rng.integers(2**31))


def heaps(scans: list[Scan], seed: int) -> Iterator[tuple[Scene, Camera, int]]:
    """Objects that have yet to fall into a bin, which is seen from above."""
    rng = np.random.default_rng([seed, HEAP_COUNT])
    while True:
        scene = poured(_some(scans, HEAP_COUNT, rng), rng)
        yield scene, random_camera(rng, (65, 88)), int(rng.integers(2**31))


def shelves(scans: list[Scan], seed: int) -> Iterator[tuple[Scene, Camera, int]]:
    rng = np.random.default_rng([seed, SHELF_COUNT])
    while True:
        if scene := shelved(_some(scans, SHELF_COUNT, rng), rng):
            yield scene, random_camera(rng, (12, 25), (-12, 12)), int(rng.integers(2**31))


def shelved(meshes: Mapping[str, Mesh], rng: np.random.Generator) -> Scene | None:
    """None if the objects found no place inside the shelf."""
    for _ in range(30):
        bodies = scatter(meshes, np.multiply(SHELF_M[:2], 0.7), rng)
        points = np.concatenate([body.world_mesh.vertices for body in bodies])
        if (np.abs(points) < np.multiply(SHELF_M, (0.5, 0.5, 0.9)) - 0.005).all():
            return with_shelf().add(*bodies)
    return None


def earlier_views(last: Camera) -> list[Camera]:
    """Where a wrist camera looked from before it came to this place."""
    x, y, _ = last.world_from_camera[:3, 3]
    azimuth_deg = np.degrees(np.arctan2(y, x))
    return [_orbiting(up, azimuth_deg + aside, DISTANCE_M[0]) for up, aside in EARLIER_VIEWS_DEG]


def centroid_grasp(points: Array, hand: Hand) -> Array:
    """4x4 in the world: straight down at the centroid of the points, across their narrow side."""
    center = points.mean(0)
    if isinstance(hand, Suction):
        apart_m = np.hypot(*(points - center)[:, :2].T)
        lowest_m = points[apart_m < apart_m.min() + hand.cup.diameter_m / 4, 2].max()
    else:
        lowest_m = max(hand.finger.tip_m + 0.002, points[:, 2].max() - hand.reach_m + 0.004)
    x, y = np.linalg.eigh(np.cov(points[:, :2].T))[1][:, 0]
    pose = np.eye(4)
    pose[:3, :3] = [[-y, x, 0], [x, y, 0], [0, 0, -1]]
    pose[:3, 3] = *center[:2], max(center[2], lowest_m)
    return pose


def frontal_grasp(points: Array, hand: Hand) -> Array:
    """The same for a shelf: level along -x at the centroid, closing along y."""
    center, pose = points.mean(0), np.eye(4)
    pose[:3, :3] = [[0, 0, -1], [0, 1, 0], [1, 0, 0]]
    lowest_m = hand.boxes(0.0)[-1][1][0] / 2 + 0.004
    pose[:3, 3] = (
        max(center[0], points[:, 0].max() - hand.reach_m + 0.004),
        center[1],
        max(center[2], lowest_m),
    )
    return pose


def random_camera(
    rng: np.random.Generator,
    elevation_deg: tuple[float, float],
    azimuth_deg: tuple[float, float] = AZIMUTH_DEG,
) -> Camera:
    return _orbiting(*(rng.uniform(*span) for span in (elevation_deg, azimuth_deg, DISTANCE_M)))


def _orbiting(elevation_deg: float, azimuth_deg: float, distance_m: float) -> Camera:
    up, around = np.radians([elevation_deg, azimuth_deg])
    direction = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    target = np.array([0, 0, 0.05])
    return look_at(target + distance_m * direction, target, fov_deg=62)


def _some(scans: list[Scan], count: int, rng: np.random.Generator) -> dict[str, Mesh]:
    return {scans[n].name: scans[n].mesh for n in rng.permutation(len(scans))[:count]}


def scatter(
    meshes: Mapping[str, Mesh], side_m: float | Array, rng: np.random.Generator
) -> list[Body]:
    """Apart from each other, with their centres in a rectangle of these sides."""
    bodies: list[Body] = []
    hulls: list[ConvexHull] = []
    for name in sorted(
        meshes, key=lambda name: -np.ptp(meshes[name].vertices[:, :2], axis=0).prod()
    ):
        while True:
            body = rest(name, meshes[name], rng.uniform(-0.5, 0.5, 2) * side_m, rng.uniform(0, 360))
            hull = ConvexHull(body.world_mesh.vertices[:, :2])
            if all(_beyond(hull, other) or _beyond(other, hull) for other in hulls):
                break
            side_m = side_m + 1e-4  # So that five large objects find room in the end.
        bodies.append(body)
        hulls.append(hull)
    return bodies


def _beyond(first: ConvexHull, second: ConvexHull) -> bool:
    """Whether an edge of the first footprint has all of the second beyond it."""
    distances_m = second.points[second.vertices] @ first.equations[:, :2].T + first.equations[:, 2]
    return bool(distances_m.min(0).max() > MIN_GAP_M)
