"""Grasps and affordances on whole Cornell frames, through the pipeline's default settings.

The largest object centred in the middle 60 % of the image is scored; the labels play no part in
that choice. No object, no grasp and `unknown` all count as misses.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from affordance_ros.camera.pictures import open_picture, to_rgb, to_sixteen_bits
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.rigid import matrix_from_xyzw
from affordance_ros.pipeline import Pipeline
from affordance_ros.table import print_table
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics, depth_to_metres
from affordance_ros.types.grasp import Grasp
from affordance_ros.types.result import ObjectResult, Result

MIN_IOU = 0.25
MAX_ANGLE_DEG = 30
BASELINE_MARGIN_PX = 20


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    split: str
    frame: Frame
    rectangles: Array
    """(n, 4, 2). The gripper opens from the first corner to the second."""
    affordances: list[str]
    """Any of these is right."""


def read_cornell(data: Path) -> Iterator[Sample]:
    folder = data / "cornell"
    if not (folder / "samples.json").is_file():
        raise AffordanceError(f"{folder} has no samples.json; give the folder that holds cornell/")
    stated = json.loads((folder / "camera.json").read_bytes())
    camera = Intrinsics(*(stated[key] for key in ("width", "height", "fx", "fy", "cx", "cy")))
    affordances = json.loads((data / "objects" / "affordances.json").read_bytes())
    for row in json.loads((folder / "samples.json").read_bytes()):
        depth = to_sixteen_bits(open_picture(folder / row["depth"]), "give millimetres")
        frame = Frame(to_rgb(open_picture(folder / row["rgb"])), depth_to_metres(depth), camera)
        rectangles = np.array(row["positive"], np.float32)
        yield Sample(row["id"], row["split"], frame, rectangles, affordances[row["object"]])


def rectangle_between(first: Array, second: Array) -> Array:
    """From one finger to the other, and half as wide, as is usual on this set."""
    side = (second - first)[::-1] * (-1, 1) / 4
    return np.array([first - side, second - side, second + side, first + side], np.float32)


def score_rectangle(center: Array, rectangle: Array, labelled: Array) -> tuple[bool, bool]:
    """Whether the centre is inside a labelled rectangle, and whether the rectangle matches one."""
    inside = matches = False
    for label in labelled:
        inside |= cv2.pointPolygonTest(label, center.tolist(), False) >= 0
        shared = cv2.intersectConvexConvex(label, rectangle)[0]
        iou = shared / (cv2.contourArea(label) + cv2.contourArea(rectangle) - shared)
        ours, theirs = rectangle[1] - rectangle[0], label[1] - label[0]
        cosine = abs(ours @ theirs) / (np.hypot(*ours) * np.hypot(*theirs) + 1e-9)
        matches |= bool(iou > MIN_IOU and cosine > math.cos(math.radians(MAX_ANGLE_DEG)))
    return inside, matches


def score_grasp(grasp: Grasp, sample: Sample) -> tuple[bool, bool]:
    assert sample.frame.intrinsics is not None
    closing = matrix_from_xyzw(grasp.orientation_xyzw)[:, 1]
    points = grasp.position + np.outer([0, -0.5, 0.5], closing) * grasp.opening_m
    center, first, second = project(points, sample.frame.intrinsics)
    return score_rectangle(center, rectangle_between(first, second), sample.rectangles)


def score_centroid(mask: Array, sample: Sample) -> tuple[bool, bool]:
    """The baseline: at the centroid of the object's mask, across its narrow side."""
    pixels = np.argwhere(mask)[:, ::-1]
    if len(pixels) < 2:
        return False, False
    center, across = pixels.mean(0), np.linalg.eigh(np.cov(pixels.T))[1][:, 0]
    half = across * (np.ptp(pixels @ across) + BASELINE_MARGIN_PX) / 2
    rectangle = rectangle_between(center - half, center + half)
    return score_rectangle(center, rectangle, sample.rectangles)


def scored_object(frame: Frame, result: Result) -> ObjectResult | None:
    size = np.array(frame.color.shape[1::-1])
    central = (
        item
        for item in result.objects
        if np.all(np.abs(np.reshape(item.box, (2, 2)).mean(0) / size - 0.5) < 0.3)
    )
    return max(central, key=lambda item: np.sum(result.mask == item.id), default=None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds cornell/ and objects/")
    parser.add_argument("--split", choices=("dev", "test", "all"), default="all")


def run(arguments: argparse.Namespace) -> None:
    samples = list(read_cornell(arguments.data))
    usual = Counter(label for s in samples if s.split == "dev" for label in s.affordances)
    guess = usual.most_common(1)[0][0]
    samples = [sample for sample in samples if arguments.split in (sample.split, "all")]
    pipeline = Pipeline()
    rows, causes, crowded = [], Counter[str](), 0
    for sample in tqdm(samples, "frames", leave=False, disable=None):
        pipeline.reset()
        result = pipeline.process(sample.frame)
        item = scored_object(sample.frame, result)
        crowded += len(result.objects) > 1
        ours = centroid = (False, False)
        if item is not None:
            centroid = score_centroid(np.asarray(result.mask == item.id), sample)
        if item is not None and item.grasps.items:
            ours = score_grasp(item.grasps.items[0], sample)
        else:
            causes[str(item.grasps.reason) if item else "no object"] += 1
        named = item is not None and item.identity.affordance.label in sample.affordances
        rows.append(
            (ours[0], centroid[0], ours[1], centroid[1], named, guess in sample.affordances)
        )

    table = []
    for split in ("dev", "test", "all") if arguments.split == "all" else (arguments.split,):
        chosen = [row for row, s in zip(rows, samples, strict=True) if split in (s.split, "all")]
        table.append((split, len(chosen), *(f"{share:.1%}" for share in np.mean(chosen, 0))))
    scores = ("inside", "centroid", "rectangle", "centroid", "affordance", f"always {guess}")
    print_table(("Cornell", "frames", *scores), table)
    print(f"Frames with several objects: {crowded}. Without a grasp: {dict(causes) or 'none'}.")
