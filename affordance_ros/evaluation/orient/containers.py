"""Open containers in RGB-D: upright, fallen or upside down."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.config import Config
from affordance_ros.orient.habitats import POSTURES, posture, tilt_deg
from affordance_ros.pipeline import Pipeline, Stages
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import empty_table
from affordance_ros.table import print_table
from affordance_ros.training.datasets import read_osd
from affordance_ros.training.orient.things import random_pose, scanned_things
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import Identity, Scored

OPEN_CONTAINER = Identity(traits=(Scored("open", 1), Scored("has_up", 1)))
# OSD's bowls, pots and mugs as scene and mask value, model-labelled from the colour images.
OSD_POSTURES = {
    "upright": """learn33:4 learn33:5 learn33:6 learn34:4 learn35:4 learn36:3 learn36:4 learn37:4
        learn38:5 learn39:3 learn39:4 learn44:4 test32:5 test34:5 test34:6 test54:8 test60:15
        test62:3 test62:15 test64:3 test64:5""",
    "upside_down": """learn33:3 learn34:3 learn35:2 learn37:3 learn38:2 learn38:3 learn39:5
        learn40:4 learn41:3 test42:2 test60:13""",
}

Case = tuple[Frame, Array, str]
"""A frame, the container's true mask and its true posture."""


def report_simulated(data: Path, split: str, views: int, stages: Stages, config: Config) -> None:
    _report("simulated", _simulated(data, split, views), stages, config)


def report_osd(data: Path, split: str, stages: Stages, config: Config) -> None:
    _report(f"OSD {split}", _real(data, split), stages, config)


def _simulated(data: Path, split: str, views: int) -> Iterator[Case]:
    rng = np.random.default_rng(1)
    scans = [t for t in scanned_things(data, split) if t.kind == "open" and t.name != "plate"]
    for thing, truth, view in product(scans, POSTURES, range(views)):
        scene = empty_table().add(random_pose(thing, truth, rng))
        elevation, bearing = np.radians(rng.uniform((20, -40), (75, 40)))
        level = np.cos(elevation) * np.array([np.cos(bearing), np.sin(bearing)])
        eye = rng.uniform(0.55, 1.1) * np.append(level, np.sin(elevation))
        camera = look_at(eye, (*rng.uniform(-0.08, 0.08, 2), 0.05), roll_deg=rng.normal(0, 5))
        seen = render(scene, camera, noise_seed=view, light=rng.uniform((0, -1, 0.5), 1))
        yield seen.frame, seen.labels == 1, truth


def _real(data: Path, split: str) -> Iterator[Case]:
    listed = json.loads((data / "rgbd_scenes" / "scenes.json").read_bytes())
    names = [row["id"] for row in listed if row["set"] == "osd" and row["id"].startswith(split)]
    for name, (_, frame, labels) in zip(names, read_osd(data, split), strict=True):
        for truth, cases in OSD_POSTURES.items():
            for scene, value in (case.split(":") for case in cases.split()):
                if scene == name:
                    yield frame, labels == int(value) - 1, truth


def _report(title: str, cases: Iterable[Case], stages: Stages, config: Config) -> None:
    pipeline = Pipeline(config, stages)
    totals, right = Counter[str](), Counter[tuple[str, str]]()
    for frame, mask, truth in tqdm(cases, title, unit=" frames", disable=None):
        totals[truth] += 1
        right["always upright", truth] += truth == "upright"
        for method, is_right in _verdicts(frame, mask, truth, pipeline, stages).items():
            right[method, truth] += is_right
    rows = []
    for method in dict.fromkeys(method for method, _ in right):
        share = sum(right[method, truth] for truth in totals) / totals.total()
        rows.append((method, *(f"{right[method, t]}/{totals[t]}" for t in totals), f"{share:.1%}"))
    print_table((title, *totals, "all"), rows)
    print()


def _verdicts(
    frame: Frame, mask: Array, truth: str, pipeline: Pipeline, stages: Stages
) -> dict[str, bool]:
    """All on the pipeline's own segment. A container that it does not find is wrong in each."""
    pipeline.reset()
    result = pipeline.process(frame)
    if result.mask is None or not result.mask[mask].any():
        return {}
    found_id = np.bincount(result.mask[mask])[1:].argmax() + 1
    item = next(item for item in result.objects if item.id == found_id)
    embeddings = stages.encode(frame.color, (item.box,), (), False)

    def told_it_is_open(points: Array) -> Orientation:
        assert result.segmentation is not None
        alone = replace(result.segmentation, segments=(replace(item.segment, points=points),))
        return stages.orient(frame, alone, embeddings, (OPEN_CONTAINER,))[0]

    def is_right(up: Vector | None) -> bool:
        return up is not None and posture(tilt_deg(up, result.up)) == truth

    fused, affordance = told_it_is_open(item.segment.points), item.identity.affordance
    return {
        "colour alone": is_right(told_it_is_open(item.segment.points[:0]).up),
        "depth alone": fused.depth_posture == truth,
        "both": is_right(fused.up),
        "whole pipeline": is_right(item.orientation.up),
        "contain active only if upright": (truth == "upright")
        == (affordance.label == "contain" and affordance.active),
    }
