"""Real photographs as examples. They have no depth, so each outline is inflated on a plane."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.knowledge.vocabulary import SHIPPED, Vocabulary
from affordance_ros.simulation.noise import sensor_depth
from affordance_ros.training.datasets import object_photos, read_rgb
from affordance_ros.training.parts.example import NO_PART, Example
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.scene import Plane
from affordance_ros.types.semantics import PART_NAMES
from affordance_ros.yaml_file import read_yaml

TOOL_LABELS = SHIPPED.parents[1] / "tool_parts.csv"
"""Model-labelled: a tool's ends as shares of the image, and its parts as shares between them."""
NOT_PLAIN = ("can_opener", "corkscrew", "rolling_pin", "umbrella", "spray_bottle", "lollipop")
SIDE_PX = 160
RANGE_M = 0.7


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    group: str
    color: Array
    parts: Array
    traits: tuple[str, ...]
    length_m: float


def labelled_photos(data: Path, split: str) -> Iterator[LabelledPhoto]:
    """The labelled tools, and Cornell's things that have no handle and no opening."""
    vocabulary = read_yaml(SHIPPED, Vocabulary)
    entries = list(vocabulary.objects.values())
    with TOOL_LABELS.open() as file:
        labels = {row.pop("file"): [*map(float, row.values())] for row in csv.DictReader(file)}
    for photo in object_photos(data, split):
        label = labels.get("/".join(photo.path.parts[-3:]))
        if not (label or photo.source == "cornell") or photo.label in NOT_PLAIN:
            continue
        entry = entries[vocabulary.objects_called(photo.label)[0]]
        traits = tuple(t for t in entry.traits if t == "open" or t.startswith("handle_"))
        if label or not traits:
            color = read_rgb(photo.path)
            parts = _tool_parts(color, label) if label else _outline(color, None) - np.int8(1)
            yield LabelledPhoto(photo.group, color, parts, traits, entry.length_m or 0.15)


def _tool_parts(color: Array, label: list[float]) -> Array:
    butt, tip = np.reshape(label[:4], (2, 2)) * color.shape[1::-1]
    offsets = np.moveaxis(np.indices(color.shape[:2])[::-1], 0, -1) - butt
    axis = (tip - butt) / ((tip - butt) @ (tip - butt))
    along, across = offsets @ axis, offsets @ (axis[::-1] * (1, -1))
    inside = _outline(color, (np.abs(along - 0.5) < 0.56) & (np.abs(across) < 0.65))
    handle, body, working_end = map(PART_NAMES.index, ("handle", "body", "working_end"))
    parts = np.select([along < label[4], along < label[5]], [handle, body], working_end)
    return np.where(inside, parts, NO_PART).astype(np.int8)


def _outline(color: Array, within: Array | None) -> Array:
    """What differs from the plain background, in the pieces that come near the middle."""
    lab = cv2.cvtColor(color, cv2.COLOR_RGB2LAB)
    if within is None:
        within = np.ones(color.shape[:2], bool)
        background = np.median(np.vstack([lab[0], lab[-1], lab[:, 0], lab[:, -1]]), axis=0)
    else:
        background = np.median(lab[within], axis=0)
    contrast = np.linalg.norm((lab - background) * (1, 2, 2), axis=2) * within
    mask = (contrast > np.clip(0.35 * np.quantile(contrast[within], 0.98), 18, 40)).view(np.uint8)
    count, pieces = cv2.connectedComponents(
        cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3)))
    )
    if count == 1:
        return mask
    rim = ~cv2.erode(within.view(np.uint8), np.ones((3, 3)), borderValue=(0,)).view(bool)
    sizes, on_rim = np.bincount(pieces.ravel()), np.bincount(pieces[rim], minlength=count)
    kept = (sizes > 12) & (on_rim < 0.25 * np.sqrt(sizes) + 12)
    kept[0] = False
    return kept[pieces].astype(np.int8)


def as_example(photo: LabelledPhoto, rng: Generator, vary: bool = True) -> Example:
    """`vary` turns, mirrors and recolours it. The slant and the height_map are always random."""
    x, y, width, height = cv2.boundingRect((photo.parts != NO_PART).view(np.uint8))
    length_px = max(np.hypot(width, height), 1)
    side_px = int(rng.integers(80, SIDE_PX))
    centre, scale = np.array([x + width / 2, y + height / 2]), 0.8 * side_px / length_px
    linear = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360) * vary, scale)[:, :2]
    color = photo.color
    if vary:
        linear = linear * [[rng.choice([-1, 1])], [rng.uniform(0.7, 1)]]
        color = color[..., rng.permutation(3)] * rng.uniform(0.7, 1.25) * rng.uniform(0.92, 1.08, 3)
        color = color.clip(0, 255).astype(np.uint8)
    affine, size = np.column_stack([linear, side_px / 2 - linear @ centre]), (side_px, side_px)
    color = cv2.warpAffine(color, affine, size, borderMode=cv2.BORDER_REPLICATE)
    parts = cv2.warpAffine((photo.parts + 1).view(np.uint8), affine, size, flags=cv2.INTER_NEAREST)

    pixel_m = photo.length_m * rng.uniform(0.8, 1.25) / (0.8 * side_px)
    range_m = min(RANGE_M, 5 * side_px * pixel_m)
    focal, slant = range_m / pixel_m, rng.uniform(0.02, 0.7)
    camera = Intrinsics(side_px, side_px, focal, focal, side_px / 2, side_px / 2)
    support = Plane((0.0, -np.sin(slant), -np.cos(slant)), range_m * np.cos(slant))
    rays = organised_cloud(np.ones(size, np.float32), camera)
    inset_m = pixel_m * cv2.distanceTransform(parts.clip(0, 1), cv2.DIST_L2, 3)
    relief_m = rng.uniform(0.3, 1.5) * np.sqrt(inset_m * inset_m.max()) + rng.uniform(0, 0.008)
    depth_m = (support.offset_m - relief_m * (parts > 0)) / -(rays @ support.normal)
    depth_m = sensor_depth(depth_m.astype(np.float32), np.ones(size), rng)
    frame = Frame(color, depth_m, camera)
    return Example(photo.group, frame, parts.view(np.int8) - 1, support, photo.traits)
