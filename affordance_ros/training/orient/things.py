"""Scans and random shapes to render, and random ways to pose and view them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from affordance_ros.simulation import shapes, textures
from affordance_ros.simulation.mesh import Mesh, cuboid, join, lathe, plain, read_scans, rounded
from affordance_ros.simulation.render import Camera, look_at
from affordance_ros.simulation.scene import Body, pose, rest
from affordance_ros.types.basic import Array

ROUND_CATEGORIES = ("bottle", "can")
WORDS = ("Fresh", "Milk", "TEA", "Juice", "Original", "SOAP", "Coffee", "Rice", "250 g", "Extra")


@dataclass(frozen=True, eq=False)
class Thing:
    name: str
    mesh: Mesh
    kind: str
    """`open`, `round` (bottles and cans), `box` or `tool`."""
    has_front: bool = False
    contents: Mesh | None = None
    """Shown only while it is upright."""


def scanned_things(data: Path, split: str) -> list[Thing]:
    """The scans that have an up or a front. A tool's front is its working end."""
    things = []
    for row, mesh in read_scans(data, split):
        name = row["name"]
        if row["open_container"] or row["category"] == "plate":
            things.append(Thing(name, mesh, "open", not row["yaw_symmetric_shape"]))
        elif row["tool_handle"]:
            things.append(Thing(name, mesh.moved(pose(yaw_deg=180)), "tool", True))
        elif row["category"] in ROUND_CATEGORIES:
            things.append(Thing(name, mesh, "round"))
        elif row["category"] == "box" and np.argmax(row["size_m"]) == 2:
            things.append(Thing(name, mesh, "box"))
    return things


def random_thing(kind: str, pictures: Sequence[Array], rng: Generator) -> Thing:
    """`pictures` are printed on some surfaces."""
    paint = _paint(pictures, rng, printed=kind == "box" or rng.random() < 0.45)
    if kind == "open":
        thing = _container(paint, rng)
    elif kind == "round":
        thing = _bottle_or_can(paint, rng)
    elif kind == "box":
        size = rng.uniform((0.03, 0.06, 0.1), (0.08, 0.18, 0.25))
        side = _paint(pictures, rng, printed=True)
        thing = Thing("box", cuboid(size, [paint, paint, side, side, paint[:4], paint[:4]]), kind)
    else:
        knife = shapes.knife().moved(pose(yaw_deg=180))
        stretched = knife.vertices * rng.uniform((0.7, 0.5, 0.6), (1.2, 1.3, 1.2))
        texture = np.where(knife.texture.max(2, keepdims=True) < 60, paint[0, 0], knife.texture)
        thing = Thing("knife", replace(knife, vertices=stretched, texture=texture), kind, True)
    return replace(thing, mesh=replace(thing.mesh, gloss=rng.uniform(0, 0.9)))


def random_pose(thing: Thing, posture: str, rng: Generator) -> Body:
    """On the ground at the origin: `upright`, `fallen`, `upside_down`, or else any rotation."""
    tilts = {"upright": 0, "fallen": 90 + rng.uniform(-12, 6), "upside_down": 180}
    tilt = tilts.get(posture, float(np.degrees(np.arccos(rng.uniform(-1, 1)))))
    mesh = thing.mesh
    if posture == "upright" and thing.contents:
        mesh = join([mesh, thing.contents], mesh.gloss)
    # A fallen mug rolls until its handle meets the table, so the handle is never underneath.
    spin = pose(yaw_deg=rng.uniform(-20, 200) if posture == "fallen" else rng.uniform(0, 360))
    placed = rest(thing.name, mesh.moved(spin), (0, 0), rng.uniform(0, 360), tilt)
    return Body(thing.name, mesh, placed.world_from_object @ spin)


def camera_on(
    body: Body, elevation_deg: float, range_m: float, side_px: int, roll_deg: float = 0
) -> Camera:
    """A square view that the body nearly fills, from at least `range_m` away."""
    vertices = body.world_mesh.vertices
    centre = (vertices.min(0) + vertices.max(0)) / 2
    radius_m = np.linalg.norm(vertices - centre, axis=1).max()
    range_m = max(range_m, 2.5 * radius_m)
    eye = centre + Rotation.from_euler("y", -elevation_deg, degrees=True).apply((range_m, 0, 0))
    fov_deg = max(2 * np.degrees(np.arctan(1.25 * radius_m / range_m)), 10)
    return look_at(eye, centre, side_px, side_px, fov_deg, roll_deg)


def random_colour(rng: Generator) -> Array:
    grey = rng.choice([30, 140, 225, 240])
    return grey + rng.choice([0.05, 0.5, 1, 1]) * (rng.uniform(10, 250, 3) - grey)


def _paint(pictures: Sequence[Array], rng: Generator, printed: bool) -> Array:
    image = np.full((96, 192, 3), random_colour(rng), np.uint8)
    if not printed:
        return image
    if pictures and rng.random() < 0.6:
        margin = int(rng.integers(4, 25))
        picture = pictures[int(rng.integers(len(pictures)))]
        image[margin:-margin] = np.tile(cv2.resize(picture, (96, 96 - 2 * margin)), (1, 2, 1))
    elif rng.random() < 0.5:
        cells = int(rng.integers(2, 12)), int(rng.integers(1, 20))
        blots = textures.noise(rng, cells, image.shape[:2])
        image = textures.blend(image, random_colour(rng), 4 * blots - 2)
    for x in (4, 100) * int(rng.integers(0, 3)):
        word, font = str(rng.choice(WORDS)), int(rng.choice([0, 2, 3]))
        place, ink = (x, int(rng.integers(20, 90))), random_colour(rng).tolist()
        cv2.putText(image, word, place, font, rng.uniform(0.5, 0.9), ink, 2, cv2.LINE_AA)
    return image


def _container(paint: Array, rng: Generator) -> Thing:
    name = str(rng.choice(["mug", "cup", "bowl", "pot"], p=[0.35, 0.25, 0.25, 0.15]))
    # The rim's radius, height over that radius, and the base's radius over it.
    low, high = {
        "mug": ((0.033, 1.4, 0.6), (0.052, 3.0, 1.08)),
        "cup": ((0.025, 1.4, 0.5), (0.05, 3.8, 1.0)),
        "bowl": ((0.05, 0.4, 0.3), (0.13, 1.2, 0.7)),
        "pot": ((0.05, 0.9, 0.7), (0.11, 3.0, 1.15)),
    }[name]
    radius, slenderness, base = rng.uniform(low, high)
    height = radius * slenderness
    bulge = rng.uniform(0, 0.3) if name == "bowl" or rng.random() < 0.4 else 0
    outline = [(base, 0), (base + 0.03, 0.06), (0.6 * base + 0.4 + bulge, 0.35), (1, 0.93)]
    wall = rounded([*outline, (rng.uniform(1, 1.07), 1)]) * [radius, height]
    inside = [paint[:4], plain((240, 238, 232)), plain(random_colour(rng))][
        rng.choice([0, 0, 1, 2])
    ]
    parts = [shapes.vessel(wall, rng.uniform(0.0015, 0.007), paint, inside)]
    if rng.random() < 0.6:
        foot, depth = wall[0, 0] * rng.uniform(0.75, 1), rng.uniform(0.001, 0.007)
        ring = [(0.85 * foot, 0), (0.88 * foot, -depth), (foot, -depth), (foot, 0)]
        parts.append(lathe(ring, [paint[:4], plain((225, 215, 195))][rng.integers(2)], 24))
    has_handle = name == "mug" or (name == "pot" and rng.random() < 0.3)
    if has_handle:
        bottom, top = height * rng.uniform((0.15, 0.7), (0.4, 0.9))
        root = np.interp([bottom, top], wall[:, 1], wall[:, 0]).min() - 0.002
        reach = wall[:, 0].max() - root + rng.uniform(0.022, 0.042)
        parts.append(shapes.side_handle(root, bottom, top, reach, paint[:4]))
    contents = None
    if rng.random() < 0.3:
        level = height * rng.uniform(0.3, 0.88)
        edge = np.interp(level, wall[:, 1], wall[:, 0]) - 0.002
        heap = rng.uniform(0, 0.7) * edge * (name == "bowl")
        profile = rounded([(edge, level), (0.6 * edge, level + heap), (0, level + heap)], 1)
        contents = lathe(profile, plain(random_colour(rng) * 0.7), 24)
    return Thing(name, join(parts), "open", has_handle, contents)


def _bottle_or_can(paint: Array, rng: Generator) -> Thing:
    radius = rng.uniform(0.02, 0.05)
    if rng.random() < 0.35:
        name, size = "can", np.array([radius, radius * rng.uniform(0.8, 4.2)])
        shoulder, body, cap = 0.98, plain((190, 192, 198)), plain((190, 192, 198))
        neck = np.array([(1, shoulder), (0.97, 1), (0.9, 1)])
        lid = [(0.9, 1), (0.88, 0.98), (0.8, 0.98), (0, 0.98)]
    else:
        name, size = "bottle", np.array([radius, min(radius * rng.uniform(3, 8), 0.32)])
        shoulder, mouth = rng.uniform((0.45, 0.3), (0.75, 0.75))
        body, cap = plain(random_colour(rng)), plain(random_colour(rng))
        bend = rng.uniform(shoulder + 0.08, 0.87)
        neck = rounded([(1, shoulder), (1, shoulder + 0.06), (mouth, bend), (mouth, 0.9)])
        lid = [(mouth, 0.9), (mouth + 0.07, 0.9), (mouth + 0.07, 0.99), (mouth, 1), (0, 1)]
    foot = rng.uniform(0.02, 0.25) if name == "bottle" else 0.02
    parts = [
        lathe([(0, 0.02), (0.7, 0.01), (0.92, 0), (1, 0.015), (1, foot)] * size, body, 24),
        lathe([(1, foot), (1, shoulder)] * size, paint, 24),
        lathe(neck * size, body, 24),
        lathe(lid * size, cap, 24),
    ]
    mesh = join(parts)
    flattening = rng.uniform(0.55, 1) if name == "bottle" and rng.random() < 0.3 else 1
    return Thing(name, replace(mesh, vertices=mesh.vertices * [flattening, 1, 1]), "round")
