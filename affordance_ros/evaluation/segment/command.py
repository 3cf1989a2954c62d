"""Object masks on the Object Segmentation Database, beside a plane and DBSCAN; then arms."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.detect import Detector
from affordance_ros.evaluation.segment.osd import SCORES, overlap_scores, plane_and_dbscan, read_osd
from affordance_ros.evaluation.segment.reaches import FAULTS, reach_faults
from affordance_ros.runtime import Runtime
from affordance_ros.segment import Segmenter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds rgbd_scenes/")
    parser.add_argument("--split", choices=("learn", "test"), default="test")
    parser.add_argument("--reaches", type=int, default=150, help="simulated arms (default: 150)")


def run(arguments: argparse.Namespace) -> None:
    scenes = list(read_osd(arguments.data, arguments.split))
    config, segmenter, detector = Config(), Segmenter(), Detector(Runtime())
    rows = defaultdict(list)
    for group, frame, truth in scenes:
        boxes = detector(frame.color).items
        confident = tuple(box for box in boxes if box.score >= config.detection_threshold)
        rows["plane and DBSCAN"].append(overlap_scores(plane_and_dbscan(frame), truth))
        for name, given in (("ours, without boxes", ()), ("ours", confident)):
            labels = segmenter(frame, given, config).labels
            assert labels is not None
            rows[name].append(overlap_scores(labels, truth))
        rows[f"  {group}"].append(rows["ours"][-1])
    print(f"OSD {arguments.split:<18}{'scenes':>7}" + "".join(f"{name:>17}" for name in SCORES))
    for name, scores in rows.items():
        means = "".join(f"{100 * mean:17.1f}" for mean in np.mean(scores, axis=0))
        print(f"{name:<22}{len(scores):7}{means}")
    print(f"\nOf {arguments.reaches} simulated reaches of each kind, no boxes:\n side across")
    faults = np.zeros((2, len(FAULTS)), int)
    for seed in range(arguments.reaches):
        faults += [reach_faults(segmenter, seed, across) for across in (False, True)]
    for (side, across), name in zip(faults.T, FAULTS, strict=True):
        print(f"{side:5}{across:7} {name}")
