"""`affordance eval detect`: the fast detector's AP beside stock DETR's, on the same images."""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from affordance_ros.benchmark.stock import StockDetector
from affordance_ros.detect import Detector
from affordance_ros.geometry.boxes import box_iou, share_inside
from affordance_ros.runtime import Runtime
from affordance_ros.table import print_table
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.detection import Detection

IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder with coco/")
    parser.add_argument("--every", type=int, default=1, help="use every n-th test image")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.data / "coco"
    coco = json.loads((folder / "labels.json").read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    images = [image for image in coco["images"] if image["split"] == "test"][:: arguments.every]
    truth: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for note in coco["annotations"]:
        x, y, width, height = note["bbox"]
        box, label = (x, y, x + width, y + height), names[note["category_id"]]
        truth[note["image_id"]].append({"label": label, "box": box, "crowd": note.get("iscrowd")})
    rows = []
    for title, detector in (("ours", Detector(Runtime())), ("stock DETR", StockDetector())):
        paths = [folder / "images" / image["file_name"] for image in images]
        found = [detector(read_rgb(path)).items for path in tqdm(paths, title, disable=None)]
        score = average_precision(found, [truth[image["id"]] for image in images])
        rows.append((title, len(images), f"{100 * score:.1f}"))
    print_table(("detector", "images", "AP"), rows)


def average_precision(
    found: Sequence[Sequence[Detection]], truth: Sequence[Sequence[dict[str, Any]]]
) -> float:
    """COCO's measure: the mean over classes and ten IoU thresholds, ignoring crowds."""
    precisions = []
    for label in {note["label"] for notes in truth for note in notes if not note["crowd"]}:
        scores, outcomes, total = [], [], 0
        for items, notes in zip(found, truth, strict=True):
            boxes, crowds = (
                [n["box"] for n in notes if n["label"] == label and bool(n["crowd"]) == crowd]
                for crowd in (False, True)
            )
            total += len(boxes)
            unmatched = np.ones((len(IOUS), len(boxes)), bool)
            for item in sorted((i for i in items if i.label == label), key=lambda i: -i.score):
                overlaps = box_iou(item.box, boxes) * unmatched
                hit = overlaps.max(1, initial=0) >= IOUS
                if hit.any():
                    unmatched[hit, overlaps[hit].argmax(1)] = False
                ignored = share_inside(item.box, crowds).max(initial=0) >= IOUS
                scores.append(item.score)
                outcomes.append((hit, ~hit & ~ignored))
        ranked = np.reshape(outcomes, (-1, 2, len(IOUS)))[np.argsort(np.negative(scores))]
        for hits, misses in ranked.cumsum(0).transpose(2, 1, 0):
            best = np.maximum.accumulate((hits / np.maximum(hits + misses, 1))[::-1])[::-1]
            precisions.append(np.append(best, 0)[np.searchsorted(hits / total, RECALLS)].mean())
    return float(np.mean(precisions))
