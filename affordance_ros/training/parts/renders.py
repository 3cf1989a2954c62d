"""RGB-D views of scans and random shapes, with each pixel's part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import height_above
from affordance_ros.simulation import textures
from affordance_ros.simulation.mesh import Mesh, cuboid, join, plain, read_scans, tube
from affordance_ros.simulation.noise import sensor_depth
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, pose, rest
from affordance_ros.training.datasets import read_rgb, room_photos
from affordance_ros.training.orient.renders import random_ground
from affordance_ros.training.orient.things import random_colour, random_thing
from affordance_ros.training.parts import tools
from affordance_ros.training.parts.example import NO_PART, Example
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Plane
from affordance_ros.types.semantics import PART_NAMES

BODY, HANDLE, WORKING_END, OPENING = range(len(PART_NAMES))
KIND_SHARES = {
    "long": 0.29, "crossed": 0.06, "pistol": 0.08, "open": 0.18, "pan": 0.02,
    "round": 0.08, "box": 0.04, "plain": 0.13, "scan": 0.12,
}  # fmt: skip
SCAN_TRAITS = {
    "scissors": "handle_loop",
    "knife": "handle_thick",
    "screwdriver": "handle_thick",
    "drill": "handle_pistol",
}
MAX_SIDE_PX = 176


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    mesh: Mesh
    parts: Array
    """Each triangle's index into `PART_NAMES`."""
    traits: tuple[str, ...] = ()
    tilts_deg: tuple[float, ...] = (0,)
    """The ways in which it may rest, about its x."""


def rendered_examples(data: Path, count: int, rng: Generator) -> Iterator[Example]:
    scans = scanned_models(data, "train")
    scans += 2 * [scan for scan in scans if scan.traits]
    pictures = [read_rgb(photo.path) for photo in room_photos(data, "train")[::3]]
    while count:
        kind = str(rng.choice(list(KIND_SHARES), p=list(KIND_SHARES.values())))
        model = scans[rng.integers(len(scans))] if kind == "scan" else _model(kind, pictures, rng)
        example = _view(model, pictures, rng)
        if example.is_usable:
            count -= 1
            yield example


def scanned_models(data: Path, split: str) -> list[Model]:
    models = []
    for row, mesh in read_scans(data, split):
        name, centres = row["name"], mesh.vertices[mesh.triangles].mean(1)
        if span := row["tool_handle"]:
            along = centres[:, "xyz".index(span["axis"])]
            beyond_m = np.maximum(span["from_m"] - along, along - span["to_m"])
            parts = np.select([beyond_m < 0, beyond_m < 0.02], [HANDLE, BODY], WORKING_END)
            trait = SCAN_TRAITS.get(row["category"], "handle_thin")
            models.append(Model(name, mesh, parts, (trait,), (0, 0, 180)))
        elif row["open_container"] or row["category"] == "plate":
            models.append(_container(name, mesh, has_handle=not row["yaw_symmetric_shape"]))
        else:
            models.append(Model(name, mesh, np.full(len(centres), BODY), (), (0, 0, 90)))
    return models


def _model(kind: str, pictures: Sequence[Array], rng: Generator) -> Model:
    if kind in ("round", "box"):
        mesh = random_thing(kind, pictures, rng).mesh
        return Model(kind, mesh, np.full(len(mesh.triangles), BODY), (), (0, 0, 0, 90))
    if kind == "open":
        thing = random_thing(kind, pictures, rng)
        model = _container(kind, thing.mesh, thing.has_front)
        return _with(model, [(thing.contents, "opening")]) if thing.contents else model
    if kind == "pan":
        while (thing := random_thing("open", pictures, rng)).name != "bowl":
            pass
        radius, _, top = thing.mesh.vertices.max(0)
        path = [(radius - 0.002, 0, 0.9 * top), (radius + rng.uniform(0.1, 0.18), 0, top + 0.02)]
        handle = tube(path, (0.012, 0.007), plain(0.4 * random_colour(rng)))
        model = _with(_container(kind, thing.mesh, has_handle=False), [(handle, "handle")])
        return replace(model, traits=("open", "handle_side"))
    if kind == "plain":
        pieces, traits = tools.plain_thing(pictures, rng), tuple[str, ...]()
    else:
        make = {"long": tools.long_tool, "crossed": tools.crossed_tool, "pistol": tools.pistol_tool}
        pieces, trait = make[kind](rng)
        traits = (trait,)
    tilts = (0, 0, 90, -90) if kind == "pistol" else (0, 0, 180)
    return Model(kind, *_joined(pieces, rng.uniform(0, 0.9)), traits, tilts)


def _joined(pieces: tools.Pieces, gloss: float) -> tuple[Mesh, Array]:
    parts = [np.full(len(mesh.triangles), PART_NAMES.index(part)) for mesh, part in pieces]
    return join([mesh for mesh, _ in pieces], gloss), np.concatenate(parts)


def _with(model: Model, pieces: tools.Pieces) -> Model:
    """More pieces on a model, which then stands upright."""
    mesh, parts = _joined([(model.mesh, "body"), *pieces], model.mesh.gloss)
    parts[: len(model.parts)] = model.parts
    return replace(model, mesh=mesh, parts=parts, tilts_deg=(0,))


def _container(name: str, mesh: Mesh, has_handle: bool) -> Model:
    """Upright, with any handle on +x. What faces the axis, or up from inside, is the opening."""
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    widest = mesh.vertices[np.abs(mesh.vertices[:, 1]) > 0.97 * high[1]]
    centres = mesh.vertices[mesh.triangles].mean(1) - [widest[:, 0].mean(), 0, 0]
    normals = mesh.normals[mesh.triangles].mean(1)
    radii = np.hypot(*centres[:, :2].T)
    outward = (normals[:, :2] * centres[:, :2]).sum(1) / radii.clip(1e-6)
    inside = (outward < 0.4) & (normals[:, 2] > -0.6)
    parts = np.where(inside & (centres[:, 2] > low[2] + 0.001), OPENING, BODY)
    if has_handle:
        beside = np.flatnonzero((np.abs(centres[:, 1]) > np.abs(centres[:, 0])) & (outward > 0.4))
        beside = beside[np.argsort(centres[beside, 2])]
        wall_m = np.interp(centres[:, 2], centres[beside, 2], radii[beside])
        parts[(radii > wall_m + 0.006) & (centres[:, 0] > 1.5 * np.abs(centres[:, 1]))] = HANDLE
    traits = ("open", "handle_side") if has_handle else ("open",)
    return Model(name, mesh, parts, traits, (0, 0, 0, 0, 90, 180))


def _view(model: Model, pictures: Sequence[Array], rng: Generator) -> Example:
    scale = rng.uniform(0.85, 1.15, 3)
    mesh = replace(model.mesh, vertices=model.mesh.vertices * scale)
    body = rest("", mesh, (0, 0), rng.uniform(0, 360), rng.choice(model.tilts_deg))
    low, high = body.world_mesh.vertices.min(0), body.world_mesh.vertices.max(0)
    centre, radius_m = (low + high) / 2, np.linalg.norm(high - low) / 2
    pieces = [
        replace(body, mesh=replace(mesh, triangles=mesh.triangles[model.parts == part]))
        for part in np.unique(model.parts)
    ]
    ground = cuboid((1.5, 1.5, 0.01), [random_ground(pictures, rng)])
    around = [Body("ground", ground, pose((*centre[:2], -0.01), rng.uniform(0, 360)))]
    for _ in range(rng.choice([0, 0, 1, 2])):
        other = random_thing(str(rng.choice(["open", "round", "box"])), pictures, rng).mesh
        side = rng.choice([(1, 0), (-1, 0), (0, 1), (0, -1)], p=[0.1, 0.3, 0.3, 0.3])
        place = centre[:2] + side * ((high - low)[:2] / 2 + 0.07) + side[::-1] * rng.normal(0, 0.04)
        around.append(rest("other", other, place, rng.uniform(0, 360)))

    range_m, elevation = rng.uniform(0.45, 1.1), np.radians(rng.triangular(12, 50, 89))
    eye = centre + range_m * np.array([np.cos(elevation), 0, np.sin(elevation)])
    half_view = max(1.2 * radius_m / range_m, 0.09)
    side_px = int(np.clip(2 * half_view * rng.uniform(450, 700), 48, MAX_SIDE_PX))
    roll_deg = rng.normal(0, 8) if rng.random() < 0.85 else rng.uniform(0, 360)
    camera = look_at(eye, centre, side_px, side_px, 2 * np.degrees(np.arctan(half_view)), roll_deg)
    light = rng.uniform((-0.6, -1, 0.4), (1, 1, 1))
    seen = render(Scene(tuple(pieces), tuple(around)), camera, light=light)
    assert seen.frame.depth_m is not None
    support = Plane(seen.up, float(eye[2]))
    parts = np.array([NO_PART, *np.unique(model.parts)], np.int8)[seen.labels]
    depth_m = _as_measured(np.nan_to_num(seen.frame.depth_m, nan=3), rng)
    support = replace(support, offset_m=support.offset_m + rng.normal(0, 0.0015))
    heights_m = height_above(support, organised_cloud(depth_m, camera.intrinsics))
    frame = replace(seen.frame, depth_m=depth_m)
    parts = _as_segmented(parts, heights_m, rng)
    # In a heap or a hand, the support is far below or out of view.
    below = replace(support, offset_m=support.offset_m + rng.exponential(0.04))
    chance = rng.random()
    found = None if chance < 0.06 else below if chance < 0.15 else support
    return Example(model.name, frame, parts, found, model.traits)


def _as_measured(depth_m: Array, rng: Generator) -> Array:
    """Besides its noise, a camera may smear edges, ripple, lose patches, and miss its colour."""
    if rng.random() < 0.5:
        ripple = textures.grain(rng, depth_m.shape, int(rng.integers(6, 24)))
        depth_m = depth_m + np.float32(rng.uniform(0, 0.004)) * ripple
    if rng.random() < 0.4:
        shift = np.column_stack([np.eye(2), rng.normal(0, 1.3, 2)])
        flags, border = cv2.INTER_NEAREST, cv2.BORDER_REPLICATE
        depth_m = cv2.warpAffine(depth_m, shift, depth_m.shape, flags=flags, borderMode=border)
    if rng.random() < 0.5:
        smooth = cv2.GaussianBlur(depth_m, (0, 0), rng.uniform(0.7, 2))
        depth_m = np.where(np.abs(smooth - depth_m) < 0.02, smooth, depth_m)
    lost = textures.grain(rng, depth_m.shape, 14) > rng.uniform(0.6, 4)
    return sensor_depth(depth_m, 1.0 - lost, rng)


def _as_segmented(parts: Array, heights_m: Array, rng: Generator) -> Array:
    """A segmenter may take in a fringe of the table, or lose what barely rises from it."""
    if rng.random() < 0.3:
        fringe = cv2.dilate((parts + 1).astype(np.uint8), np.ones((3, 3))).astype(np.int8) - 1
        parts = np.where((parts == NO_PART) & (heights_m < 0.01), fringe, parts)
    if rng.random() < 0.45:
        risen = cv2.blur(np.nan_to_num(heights_m), (3, 3)) > rng.uniform(0.002, 0.007)
        parts = np.where(risen, parts, np.int8(NO_PART))
    return parts
