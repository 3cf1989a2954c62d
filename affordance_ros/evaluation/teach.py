"""`affordance eval teach`: teach each scan from six pictures, and count what else it claims."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from affordance_ros.attributes import AttributeHeads
from affordance_ros.encode.crops import crop_window
from affordance_ros.evaluation.real.checks import object_at
from affordance_ros.evaluation.real.sets import read_sets
from affordance_ros.knowledge.store import load_knowledge
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.pipeline import Pipeline
from affordance_ros.simulation.mesh import Mesh, load_scan
from affordance_ros.simulation.render import Rendering, look_at, render
from affordance_ros.simulation.scene import empty_table, rest
from affordance_ros.table import print_table
from affordance_ros.training.features import as_embeddings
from affordance_ros.training.teach import teach
from affordance_ros.types.basic import Array

SCANS = ("tuna_fish_can", "pudding_box", "bleach_cleanser", "mustard_bottle", "sugar_box", "mug")
PHOTOGRAPHS, OTHER_VIEWS = 6, 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds meshes/ and scenes/")
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--scans", nargs="+", default=SCANS, help="folders in meshes/")


def run(arguments: argparse.Namespace) -> None:
    pipeline, random, rows = Pipeline(), np.random.default_rng(0), []
    names, real = zip(*_real_objects(pipeline, arguments.data, arguments.split), strict=True)
    for scan in arguments.scans:
        mesh = load_scan(arguments.data / "meshes" / scan)
        views = [
            _view(mesh, *random.uniform((0, 0.4, 0.7), (360, 1.1, 1.3))) for _ in range(OTHER_VIEWS)
        ]
        own = [
            pipeline.stages.encode(view.frame.color, [view.box(1)], (), False, view.labels).objects
            for view in views
        ]
        by_head, ours = _wins(f"our_{scan}", mesh, np.vstack([*own, *real]))
        claimed = [name for name, wins in zip(names, ours[OTHER_VIEWS:], strict=True) if wins]
        counts = ours[:OTHER_VIEWS].sum(), by_head[OTHER_VIEWS:].sum(), len(claimed)
        rows.append((scan, *counts, ", ".join(claimed)))
    found, claims = f"found, of {OTHER_VIEWS} new views", f"claims, of {len(real)} real objects"
    print_table(("taught", found, "claims by its head alone", claims, "which"), rows)


def _real_objects(pipeline: Pipeline, data: Path, split: str) -> Iterator[tuple[str, Array]]:
    for own in read_sets(data / "scenes", split):
        for shot in filter(lambda shot: shot.points, own.shots):
            pipeline.reset()
            result = pipeline.process(shot.frame)
            names = {object_at(result, at): at.name for at in shot.points.get("objects", [])}
            for item in result.objects:
                if item.embedding is not None:
                    yield names.get(item, "unlabelled"), item.embedding


def _wins(name: str, mesh: Mesh, embeddings: Array) -> tuple[Array, Array]:
    """Where the taught name is the likeliest: by the linear head, and as the pipeline has it."""
    with TemporaryDirectory() as folder:
        for number in range(PHOTOGRAPHS):
            view = _view(mesh, 360 * number / PHOTOGRAPHS, 0.45 + 0.35 * (number % 2), 0.5)
            window = crop_window(view.labels.shape, view.box(1))
            Image.fromarray(view.frame.color).crop(window).save(f"{folder}/{number}.png")
        lesson = Vocabulary.model_validate(
            {"objects": {name: {"affordances": [], "photos": folder}}}
        )
        knowledge = teach(load_knowledge(), lesson, Path(folder, "lesson.yaml"))
    row = list(knowledge.vocabulary.objects).index(name)
    ours = [own.name.argmax() for own in AttributeHeads(knowledge)(as_embeddings(embeddings))]
    return knowledge.logits("name", embeddings).argmax(1) == row, np.equal(ours, row)


def _view(mesh: Mesh, yaw_deg: float, elevation_rad: float, distance_m: float) -> Rendering:
    eye = distance_m * np.array([np.cos(elevation_rad), 0, np.sin(elevation_rad)])
    scene = empty_table().add(rest("taught", mesh, (0, 0), yaw_deg))
    return render(scene, look_at(eye, (0, 0, 0.04), 320, 240, 40))
