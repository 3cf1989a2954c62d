"""Training the depth head on simulated point clouds."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from tqdm import trange

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.vectors import unit
from affordance_ros.orient.habitats import POSTURES
from affordance_ros.orient.opening import LEVEL_DIRECTIONS, MIN_POINTS, describe
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import render_depth
from affordance_ros.simulation.scene import Body, Scene, pose
from affordance_ros.simulation.textures import noise
from affordance_ros.training.orient.things import (
    Thing,
    camera_on,
    random_pose,
    random_thing,
    scanned_things,
)
from affordance_ros.types.basic import Array

GROUND = Body("ground", cuboid((3, 3, 0.01), [plain(0)]), pose((0, 0, -0.01)))
VARIANTS = 10
SHARP_VARIANTS = 6
WIDTHS = (256, 128)
BATCH = 256


def depth_examples(data: Path, count: int, rng: Generator) -> tuple[Array, Array]:
    """The network's inputs, and the true up in the level frame, for `count` scenes."""
    scans = [thing for thing in scanned_things(data, "train") if thing.kind in ("open", "round")]
    examples = []
    for _ in trange(count, desc="Rendering depth", disable=None):
        if scans and rng.random() < 0.1:
            thing = scans[rng.integers(len(scans))]
        else:
            thing = random_thing("open" if rng.random() < 0.8 else "round", (), rng)
        for points, up, object_up in _clouds(thing, rng):
            values, camera_from_level = describe(points, up, thing.kind == "open")
            examples.append((values, object_up @ camera_from_level))
    inputs, ups = zip(*examples, strict=True)
    return np.stack(inputs), np.stack(ups).astype(np.float32)


def _clouds(thing: Thing, rng: Generator) -> Iterator[tuple[Array, Array, Array]]:
    """One view, as several cameras and segmenters might deliver it."""
    posture = str(rng.choice([*POSTURES, "any"], p=[0.3, 0.32, 0.26, 0.12]))
    body = random_pose(thing, posture, rng)
    range_m = rng.triangular(0.35, 0.6, 1.5)
    side_px = int(np.clip(800 * np.ptp(body.world_mesh.vertices, axis=0).max() / range_m, 48, 112))
    camera = camera_on(body, rng.triangular(5, 40, 90), range_m, side_px)
    depth_m, labels = render_depth(Scene((body,), (GROUND,)), camera, rng)
    rotation, camera_height_m = camera.world_from_camera[:3, :3], camera.world_from_camera[2, 3]
    middle_m = float(
        np.linalg.norm(body.world_mesh.vertices.mean(0) - camera.world_from_camera[:3, 3])
    )
    for variant in range(VARIANTS):
        if variant < SHARP_VARIANTS:
            seen_m, margin_px = _smoothed(depth_m, rng), rng.choice([0, 1])
        else:
            seen_m, margin_px = _smeared(depth_m, middle_m / camera.intrinsics.fx, rng)
        cloud = organised_cloud(seen_m, camera.intrinsics)
        mask = cv2.distanceTransform((labels != 1).view(np.uint8), cv2.DIST_C, 3) <= margin_px
        mask &= (labels == 1) | (seen_m < middle_m + rng.uniform(0.06, 0.25))
        mask &= cloud @ rotation[2] + camera_height_m > rng.uniform(0.002, 0.012)
        if rng.random() < 0.3:  # glare, or a neighbour in front
            mask &= noise(rng, (int(rng.integers(3, 10)),) * 2, mask.shape) < rng.uniform(0.4, 1.5)
        stride = rng.integers(1, 5)
        points = cloud[::stride, ::stride][mask[::stride, ::stride]]
        up = unit(rotation[2] + rng.normal(0, 0.025, 3))
        mirror = np.array([(-1) ** variant, 1, 1])
        if len(points) >= MIN_POINTS:
            yield points * mirror, up * mirror, body.world_from_object[:3, 2] @ rotation * mirror


def _smoothed(depth_m: Array, rng: Generator) -> Array:
    """Stereo cameras round off rims, fill in cavities and ripple flat surfaces."""
    sigma_px = rng.choice([0.1, 0.1, 1, 2.5])
    known = cv2.GaussianBlur(np.isfinite(depth_m).astype(np.float32), (0, 0), sigma_px)
    total = cv2.GaussianBlur(np.nan_to_num(depth_m), (0, 0), sigma_px)
    ripple_m = rng.uniform(0, 0.002) * noise(rng, (10, 10), (len(depth_m),) * 2)
    return np.where(known > 0.5, total / known.clip(0.5) + ripple_m, np.nan)


def _smeared(depth_m: Array, pixel_m: float, rng: Generator) -> tuple[Array, float]:
    """A wide stereo matching window widens near objects and blurs their edges into the ground.

    Also returns the margin in pixels by which a segment then grows.
    """
    disparity: Array = np.nan_to_num(1 / depth_m)
    disparity = np.where(disparity > 0, disparity, cv2.dilate(disparity, np.ones((3, 3))))
    halo_px, sigma_px = round(rng.uniform(0, 0.008) / pixel_m), rng.uniform(0.004, 0.018) / pixel_m
    disparity = cv2.dilate(disparity, np.ones((2 * halo_px + 1,) * 2))
    disparity = cv2.GaussianBlur(disparity, (0, 0), sigma_px).clip(0.1)
    ripple_m = rng.uniform(0, 0.005) * noise(rng, (8, 8), depth_m.shape)
    return 1 / disparity + ripple_m, halo_px + rng.uniform(0, 1.5) * sigma_px


def fit_depth_head(inputs: Array, ups: Array, epochs: int) -> dict[str, Array]:
    """Weights in the layout that `orient.opening` reads."""
    torch.manual_seed(0)
    sizes = (inputs.shape[1], *WIDTHS, len(LEVEL_DIRECTIONS))
    layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(sizes))
    x, targets = (
        torch.tensor(inputs),
        torch.tensor(60 * ups @ LEVEL_DIRECTIONS.T).softmax(1).float(),
    )
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.1)
    steps = epochs * -(-len(x) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in trange(epochs, desc="Depth head", disable=None):
        for batch in torch.randperm(len(x)).split(BATCH):
            values = x[batch]
            for layer in layers[:-1]:
                values = nn.functional.dropout(layer(values).relu(), 0.1)
            optimiser.zero_grad()
            nn.functional.cross_entropy(layers[-1](values), targets[batch]).backward()
            optimiser.step()
            schedule.step()
    return {name: value.half().numpy() for name, value in layers.state_dict().items()}
