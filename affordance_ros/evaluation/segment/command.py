"""Object masks on the Object Segmentation Database, beside a plane and DBSCAN."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from affordance_ros.evaluation.segment.osd import SCORES, overlap_scores, plane_and_dbscan
from affordance_ros.pipeline import Pipeline
from affordance_ros.training.datasets import read_osd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds rgbd_scenes/")
    parser.add_argument("--split", choices=("learn", "test"), default="test")


def run(arguments: argparse.Namespace) -> None:
    scenes = list(read_osd(arguments.data, arguments.split))
    pipeline, rows = Pipeline(), defaultdict(list)
    for group, frame, truth in scenes:
        rows["plane and DBSCAN"].append(overlap_scores(plane_and_dbscan(frame), truth))
        pipeline.reset()
        labels = pipeline.process(frame).segmentation.labels
        assert labels is not None
        rows["ours"].append(overlap_scores(labels, truth))
        rows[f"  {group}"].append(rows["ours"][-1])
    print(f"OSD {arguments.split:<18}{'scenes':>7}" + "".join(f"{name:>17}" for name in SCORES))
    for name, scores in rows.items():
        means = "".join(f"{100 * mean:17.1f}" for mean in np.mean(scores, axis=0))
        print(f"{name:<22}{len(scores):7}{means}")
