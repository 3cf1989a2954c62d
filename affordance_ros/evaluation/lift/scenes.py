"""Seeded tabletops for the lift trials, and the trivial grasp that they are compared with."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from affordance_ros.grasp import Gripper as Hand
from affordance_ros.simulation.mesh import Mesh, read_scans
from affordance_ros.simulation.render import Camera, look_at
from affordance_ros.simulation.scene import Body, Scene, empty_table, rest
from affordance_ros.types.basic import Array

AREA_M = {1: 0.16, 5: 0.3}
"""By number of objects: the side of the square in which their centres lie."""
MIN_GAP_M = 0.01
DISTANCE_M = (0.6, 0.85)
ELEVATION_DEG = (35, 65)
AZIMUTH_DEG = (-30, 30)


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
            scene = empty_table().add(*_scatter(chosen, AREA_M[count], rng))
            yield scene, _camera(rng), int(rng.integers(2**31))


def centroid_grasp(points: Array, hand: Hand) -> Array:
    """4x4 in the world: straight down at the centroid of the points, across their narrow side."""
    center = points.mean(0)
    lowest_m = max(hand.finger.tip_m + 0.002, points[:, 2].max() - hand.reach_m + 0.004)
    x, y = np.linalg.eigh(np.cov(points[:, :2].T))[1][:, 0]
    pose = np.eye(4)
    pose[:3, :3] = [[-y, x, 0], [x, y, 0], [0, 0, -1]]
    pose[:3, 3] = *center[:2], max(center[2], lowest_m)
    return pose


def _camera(rng: np.random.Generator) -> Camera:
    up, around = np.radians([rng.uniform(*ELEVATION_DEG), rng.uniform(*AZIMUTH_DEG)])
    direction = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    target = np.array([0, 0, 0.05])
    return look_at(target + rng.uniform(*DISTANCE_M) * direction, target, fov_deg=62)


def _scatter(scans: list[Scan], side_m: float, rng: np.random.Generator) -> list[Body]:
    bodies: list[Body] = []
    hulls: list[ConvexHull] = []
    for scan in sorted(scans, key=lambda scan: -np.ptp(scan.mesh.vertices[:, :2], axis=0).prod()):
        while True:
            body = rest(
                scan.name, scan.mesh, rng.uniform(-0.5, 0.5, 2) * side_m, rng.uniform(0, 360)
            )
            hull = ConvexHull(body.world_mesh.vertices[:, :2])
            if all(_beyond(hull, other) or _beyond(other, hull) for other in hulls):
                break
            side_m += 1e-4  # So that five large objects find room in the end.
        bodies.append(body)
        hulls.append(hull)
    return bodies


def _beyond(first: ConvexHull, second: ConvexHull) -> bool:
    """Whether an edge of the first footprint has all of the second beyond it."""
    distances_m = second.points[second.vertices] @ first.equations[:, :2].T + first.equations[:, 2]
    return bool(distances_m.min(0).max() > MIN_GAP_M)
