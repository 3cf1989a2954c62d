"""Frames with true masks: simulated ones with a real camera's faults, and real ones."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.simulation import textures
from affordance_ros.simulation.render import Camera, render
from affordance_ros.simulation.scene import Scene
from affordance_ros.training.datasets import read_osd, read_rgb
from affordance_ros.training.outline.places import GLASS, random_place
from affordance_ros.training.outline.things import Stock, photo
from affordance_ros.training.segment.scenes import spoil
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics

HOTS_CAMERA = Intrinsics(640, 480, 537, 537, 319.5, 239.5)
HOTS_HELD_OUT = (
    *("mix_1_top_raw_5", "mix_2_top_raw_3", "mix_3_top_raw_2"),
    *("office_5_top_raw_2", "office_9_top_raw_3", "table_8_top_raw_3"),
)
"""These are among the scenes of `eval real`."""


@dataclass(frozen=True, eq=False)
class View:
    frame: Frame
    labels: Array
    clear: tuple[int, ...] | None = ()
    """The labels of things that depth sees through. None if that is not known."""


def simulated_view(seed: int, stock: Stock) -> View:
    rng = np.random.default_rng(seed)
    scene, camera = random_place(rng, stock)
    light = rng.normal(0.4, 0.5), rng.normal(0, 0.5), rng.uniform(0.4, 1.2)
    frame, labels, clear = with_glass(scene, camera, rng, light)
    assert frame.depth_m is not None
    spoilt = spoil(frame, labels + (rng.random() < 0.8), rng)  # which puts blots on label 0
    spoilt = replace(spoilt, depth_m=spoilt.depth_m + 0 * frame.depth_m)
    return before_a_room(View(_worsen(spoilt, labels, rng), labels, clear), seed, stock)


def before_a_room(view: View, seed: int, stock: Stock) -> View:
    """Often, a photograph of a room for what is behind the things, with little or far depth."""
    rng, depth_m = np.random.default_rng((1, seed)), view.frame.depth_m
    assert depth_m is not None
    things_m = depth_m[(view.labels > 0) & (depth_m > 0)]
    limit_m = (np.percentile(things_m, 98) if len(things_m) else 0.8) + rng.uniform(0.03, 0.2)
    measured = (depth_m > 0).astype(np.float32)
    beyond = cv2.blur(measured * (depth_m > limit_m), (9, 9)) > cv2.blur(measured, (9, 9)) / 2
    far = np.where(depth_m > 0, depth_m > limit_m, beyond) & (view.labels == 0)
    if far.mean() < 0.12 or rng.random() < 0.45:
        return view
    room = cv2.resize(photo(rng, stock.rooms, 0.6, 384), far.shape[::-1])
    field = partial(textures.grain, rng, far.shape)
    room_m = limit_m + rng.uniform(0.3, 2.5) * np.exp(0.3 * (2 * field(70)).round() / 2)
    room_m[field(50) + 0.4 * field(8) > rng.uniform(-2, 1)] = np.nan
    color = np.where(far[..., None], room, view.frame.color)
    frame = replace(view.frame, color=color, depth_m=np.where(far, room_m, depth_m).astype("f4"))
    return replace(view, frame=frame)


def with_glass(
    scene: Scene, camera: Camera, rng: Generator, light: tuple[float, ...] = (0.5, -0.5, 0.9)
) -> tuple[Frame, Array, tuple[int, ...]]:
    """Bodies named `GLASS` bend and dim what is behind them. Their depth is that or nothing."""
    solid = render(scene, camera, light=light)
    clear = tuple(n for n, body in enumerate(scene.objects, 1) if body.name.startswith(GLASS))
    if not clear:
        return solid.frame, solid.labels, ()
    others = tuple(body for body in scene.objects if not body.name.startswith(GLASS))
    behind = render(replace(scene, objects=others), camera, light=light).frame
    assert solid.frame.depth_m is not None and behind.depth_m is not None
    color, depth_m = (0.75 * behind.color + 0.25 * solid.frame.color), behind.depth_m.copy()
    u, field = rng.uniform, partial(textures.grain, rng, depth_m.shape)
    front_m, shade = np.nan_to_num(solid.frame.depth_m), solid.frame.color.astype(np.float32)
    rows, columns = np.indices(depth_m.shape, np.float32)
    steep = np.abs(cv2.Laplacian(cv2.blur(front_m, (2, 2)), -1)) / 0.004
    bent = cv2.remap(behind.color, columns + 2 * field(14), rows + 2 * field(14), cv2.INTER_LINEAR)
    for label in clear:
        own = solid.labels == label
        inside_px = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3)
        rim = np.maximum(np.exp(-inside_px / u(1, 3)), steep.clip(0, 0.6)) * (1 + 0.4 * field(9))
        seen = textures.blend(bent * u(0.8, 1), shade, u(0.03, 0.25) + 0.8 * (field(4) > 2.2))
        color[own] = textures.blend(seen, np.full(3, rng.choice([u(0, 80), 240])), rim * u(0.4, 1))[
            own
        ]
        depth_m[own] += (u(0, 0.012) * (field(10) + 0.5))[own]
        depth_m[own & (field(int(rng.integers(5, 16))) + 2 * rim > u(-2, 1.8))] = np.nan
    frame = replace(solid.frame, color=color.astype(np.uint8), depth_m=depth_m)
    return frame, solid.labels, clear


def _worsen(frame: Frame, labels: Array, rng: Generator) -> Frame:
    """Things and walls that give no depth, melted depth, uneven light, and depth out of line."""
    assert frame.depth_m is not None
    depth_m, color = frame.depth_m.copy(), frame.color.astype(np.float32)
    u, field = rng.uniform, partial(textures.grain, rng, depth_m.shape)
    if u() < 0.2 and np.isnan(depth_m).mean() < 0.15:  # learned stereo: no holes, no fine relief
        holes = np.isnan(depth_m).view(np.uint8)
        depth_m = cv2.inpaint(np.nan_to_num(1000 * depth_m), holes, 1, cv2.INPAINT_NS) / 1000
        depth_m = cv2.GaussianBlur(depth_m, (0, 0), u(0.5, 3))
    else:
        weak = np.append(0, rng.random(labels.max()) < rng.choice([0, 0, 0.1, 0.25]))
        dark = (weak * rng.random(len(weak)) < 0.5) & (weak > 0)
        color[dark[labels]] *= u(0.1, 0.5)
        blots = field(int(rng.integers(6, 30)))
        depth_m[(weak[labels] > 0) & (blots > rng.uniform(-2.5, 0.5, len(weak))[labels])] = np.nan
        if u() < 0.35:  # glare, or a bare surface
            depth_m[(field(70) + 0.5 * blots > u(0, 1.6)) & ((labels == 0) | (u() < 0.3))] = np.nan
        if u() < 0.3:  # a surface that is seen at a slant
            slope = cv2.morphologyEx(np.nan_to_num(depth_m), cv2.MORPH_GRADIENT, np.ones((3, 3)))
            depth_m[slope * (1 + 0.2 * blots) > u(0.012, 0.03) * depth_m] = np.nan
        if u() < 0.3:
            depth_m[:, : rng.integers(50)] = depth_m[: rng.integers(25)] = np.nan
    depth_m = np.roll(depth_m, rng.normal(0, rng.choice([0.5, 2.5]), 2).astype(int), (0, 1))
    color *= min(u(85, 140) / color.mean(), u(220, 300) / np.percentile(color, 99), 3)  # exposure
    color *= np.exp(u(0, 0.25) * field(150))[..., None] * rng.normal(1, 0.04, 3)
    color += (u(-250, 120) * (field(90) - 0.8).clip(0, 1)).clip(0)[..., None] * (labels == 0)[
        ..., None
    ]
    color = color.mean(axis=2, keepdims=True).repeat(3, 2) if u() < 0.03 else color
    packed = cv2.imencode(".jpg", color.clip(0, 255).astype(np.uint8), [1, int(u(60, 95))])[1]
    return replace(frame, color=cv2.imdecode(packed, cv2.IMREAD_COLOR), depth_m=depth_m)


def real_views(data: Path, hots: Path | None) -> Iterator[View]:
    """Each scene as it is, and mirrored in other colours."""
    rng = np.random.default_rng(0)
    views = [View(frame, labels) for _, frame, labels in read_osd(data, "learn")]
    for view in (*views, *(_read_hots(hots) if hots else ())):
        yield view
        frame = view.frame
        assert frame.depth_m is not None
        color = np.ascontiguousarray(frame.color[:, ::-1, rng.permutation(3)])
        mirrored = replace(frame, color=color, depth_m=frame.depth_m[:, ::-1].copy())
        yield View(mirrored, view.labels[:, ::-1].copy(), view.clear)


def _read_hots(folder: Path) -> Iterator[View]:
    scenes = folder / "HOTS_v1" / "scene"
    masks = sorted((scenes / "InstanceSegmentation" / "SegmentationObject").glob("*.npy"))
    logging.getLogger(__name__).info("%d masks of HOTS", len(masks))
    for mask in masks:
        depth = folder / "depth" / mask.name
        if depth.is_file() and mask.stem not in HOTS_HELD_OUT:
            depth_m = np.load(depth)
            depth_m[depth_m <= 0] = np.nan
            frame = Frame(read_rgb(scenes / "RGB" / f"{mask.stem}.png"), depth_m, HOTS_CAMERA)
            yield View(frame, np.load(mask).astype(np.uint16), None)
