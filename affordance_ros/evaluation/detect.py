"""`affordance eval detect`: the fast detector's AP beside stock DETR's, on the same images."""

import argparse
import io
import json
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tqdm import tqdm

from affordance_ros.benchmark.stock import StockDetector
from affordance_ros.detect.detector import Detector, without_doubles
from affordance_ros.runtime import Runtime
from affordance_ros.table import print_table
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.detection import Detection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder with coco/")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.data / "coco"
    coco = json.loads((folder / "labels.json").read_bytes())
    files = {i["id"]: i["file_name"] for i in coco["images"] if i["split"] == "test"}
    rows = []
    for title, detect in (("ours", Detector(Runtime()).queries), ("stock DETR", StockDetector())):
        queries = {
            image_id: detect(read_rgb(folder / "images" / name))
            for image_id, name in tqdm(files.items(), title, disable=None)
        }
        every = {image_id: found.items for image_id, found in queries.items()}
        kept = {image_id: without_doubles(found).items for image_id, found in queries.items()}
        scores = (f"{100 * average_precision(coco, found):.1f}" for found in (every, kept))
        rows.append((title, len(files), *scores))
    print_table(("detector", "images", "AP, all queries", "AP after NMS"), rows)


def average_precision(coco: dict[str, Any], found: Mapping[int, Sequence[Detection]]) -> float:
    """COCO's measure, for the boxes found in each image id."""
    ids = {category["name"]: category["id"] for category in coco["categories"]}
    results = [
        {
            "image_id": image_id,
            "category_id": ids[item.label],
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "score": item.score,
        }
        for image_id, items in found.items()
        for item in items
        if item.label in ids
        for x1, y1, x2, y2 in [item.box]
    ]
    with redirect_stdout(io.StringIO()):  # pycocotools narrates every step
        truth = COCO()
        truth.dataset = coco
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.params.imgIds = list(found)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0])
