"""Colour views of things in every rotation, on real photographs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.encode import square_crop
from affordance_ros.orient.axes import VIEWER_FROM_OPTICAL
from affordance_ros.orient.habitats import POSTURES
from affordance_ros.simulation import textures
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import Body, Scene, pose, rest
from affordance_ros.training.datasets import read_rgb, room_photos
from affordance_ros.training.orient.photos import NO_AXIS, Label, recoloured
from affordance_ros.training.orient.things import (
    Thing,
    camera_on,
    random_colour,
    random_pose,
    random_thing,
    scanned_things,
)
from affordance_ros.types.basic import Array

KIND_SHARES = {"open": 0.62, "round": 0.17, "box": 0.08, "tool": 0.13}
SCAN_SHARES = {"open": 0.2, "round": 0.3, "box": 0.3, "tool": 0.8}


def rendered_views(data: Path, count: int, rng: Generator) -> Iterator[tuple[Array, Label]]:
    scans = scanned_things(data, "train")
    pictures = [read_rgb(photo.path) for photo in room_photos(data, "train")]
    for number in range(count):
        kind = str(rng.choice(list(KIND_SHARES), p=list(KIND_SHARES.values())))
        alike = [scan for scan in scans if scan.kind == kind]
        if alike and rng.random() < SCAN_SHARES[kind]:
            thing = alike[rng.integers(len(alike))]
            group = thing.name
        else:
            thing, group = random_thing(kind, pictures, rng), f"shape {number}"
        crop, viewer_from_object = random_view(thing, pictures, rng)
        front = viewer_from_object[:, 0] if thing.has_front else NO_AXIS
        up = NO_AXIS if kind == "tool" else viewer_from_object[:, 2]
        yield crop, Label("render", kind, group, front, up)


def random_view(thing: Thing, pictures: Sequence[Array], rng: Generator) -> tuple[Array, Array]:
    """The encoder's crop and viewer_from_object."""
    posture = str(rng.choice([*POSTURES, "any"], p=[0.3, 0.25, 0.2, 0.25]))
    if thing.kind == "tool" and posture == "fallen":
        posture = "upright"
    body = random_pose(thing, posture, rng)
    scene = Scene((body,))
    if posture != "any":
        ground = cuboid((1, 1, 0.01), [random_ground(pictures, rng)])
        scene = Scene((body,), (Body("ground", ground, pose((0, 0, -0.01), rng.uniform(0, 360))),))
        if rng.random() < 0.25:
            other = random_thing(str(rng.choice(["open", "round", "box"])), pictures, rng)
            gap_m = np.abs(body.world_mesh.vertices[:, :2]).max() + 0.06
            bearing = rng.uniform(1.2, 5.1)  # anywhere but straight in front
            place = gap_m * np.array([np.cos(bearing), np.sin(bearing)])
            scene = scene.add(rest("other", other.mesh, place, rng.uniform(0, 360)))
    roll_deg = rng.normal(0, 8) if rng.random() < 0.85 else rng.uniform(0, 360)
    elevation_deg = rng.triangular(0, 35, 90)
    camera = camera_on(
        body, elevation_deg, rng.uniform(0.35, 0.9), int(rng.integers(90, 170)), roll_deg
    )
    seen = render(scene, camera, light=rng.uniform((-0.6, -1, 0.4), (1, 1, 1)))
    assert seen.frame.depth_m is not None
    backdrop = cv2.resize(_patch(pictures, rng), seen.labels.shape)
    color = np.where(np.isnan(seen.frame.depth_m)[..., None], backdrop, seen.frame.color)
    box = np.reshape(seen.box(1), (2, 2))
    box = box + rng.normal(0, 0.03, (2, 2)) * (box[1] - box[0])
    crop = recoloured(square_crop(color, tuple(box.ravel())), rng)
    return crop, VIEWER_FROM_OPTICAL @ seen.camera_from_object[thing.name][:3, :3]


def _patch(pictures: Sequence[Array], rng: Generator) -> Array:
    picture = pictures[int(rng.integers(len(pictures)))]
    side = int(min(picture.shape[:2]) * rng.uniform(0.3, 0.9))
    top, left = rng.integers(0, np.subtract(picture.shape[:2], side))
    return picture[top : top + side, left : left + side]


def random_ground(pictures: Sequence[Array], rng: Generator) -> Array:
    if rng.random() < 0.55:
        return np.tile(_patch(pictures, rng), (3, 3, 1))
    if rng.random() < 0.5:
        return plain(random_colour(rng))
    grain = 0.5 + 0.2 * textures.noise(rng, (rng.choice([4, 200]), 200), (256, 256))
    tone = random_colour(rng)
    return textures.blend(tone, 0.7 * tone, grain)
