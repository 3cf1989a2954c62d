"""`affordance eval interact`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.interact import figures
from affordance_ros.evaluation.interact.precision import Answer
from affordance_ros.evaluation.interact.reference import TOLERANCE, reference_error
from affordance_ros.evaluation.interact.token_map import FEWEST_POINTS, draw_token_map
from affordance_ros.interact.heads import CropHead, PaperHead, Scores, load_head
from affordance_ros.training.interact.command import add_data_arguments, chosen_photos, progress
from affordance_ros.training.interact.features import Features
from affordance_ros.training.interact.photos import MATCH_IOU, Photo
from affordance_ros.training.interact.scenes import Scene, detected_scene, labelled, true_scene
from affordance_ros.training.interact.targets import pair_overlaps

Point = tuple[np.ndarray, str, int]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("--interact-checkpoint", default="", help="a trained head or the released checkpoint")
    add("--out", type=Path, default=Path(), help="the folder for pair_tokens.png (default: .)")


def run(arguments: argparse.Namespace) -> int:
    photos = [photo for photo in chosen_photos(arguments) if photo.pairs]
    tests = [photo for photo in photos if photo.split == "test"]
    if not any(map(labelled, tests)):
        raise AffordanceError(f"{arguments.data} has no labelled pair in a `test` image")
    arguments.out.mkdir(parents=True, exist_ok=True)
    features = Features(Config())
    head = load_head(features.runtime, arguments.interact_checkpoint)
    prior = figures.ClassPrior(photo for photo in photos if photo.split == "train")
    points: list[Point] = []
    for source in dict.fromkeys(photo.source for photo in tests):
        own = [photo for photo in tests if photo.source == source]
        print(f"\n{source + f', {len(own)} test images':<66}{'count':>6}{'%':>7}")
        if isinstance(head, PaperHead):
            print(*_measure_paper_head(own, head, features, prior, points), sep="\n")
        else:
            print(*_measure_crop_head(own, head, features, prior, points), sep="\n")
    if len(points) >= FEWEST_POINTS:
        tokens, labels, roles = zip(*points, strict=True)
        draw_token_map(np.array(tokens), labels, roles, arguments.out / "pair_tokens.png")
        print(f"\nWrote {arguments.out / 'pair_tokens.png'}")
    if (arguments.data / "reference" / "affordance_upt.npz").exists():
        error = reference_error(arguments.data / "reference")
        print(f"Largest difference from the original network: {error:.1e} (limit {TOLERANCE:.0e})")
        return int(not error <= TOLERANCE)
    return 0


def _measure_crop_head(
    photos: list[Photo],
    head: CropHead,
    features: Features,
    prior: figures.ClassPrior,
    points: list[Point],
) -> Iterator[figures.Figure | str]:
    def score(scene: Scene) -> tuple[Scene, Scores]:
        return scene, head(scene.photo.size, scene.detections, scene.pairs, scene.crops)

    given = [score(true_scene(photo, features)) for photo in progress(photos) if labelled(photo)]
    found = [score(detected_scene(photo, features)) for photo in progress(photos)]
    yield from figures.all_figures(given, found, prior)
    for scene, scores in found:
        points += _points(Answer(scene.photo, scene.detections, scene.pairs, scores.pairs), scores)


def _measure_paper_head(
    photos: list[Photo],
    head: PaperHead,
    features: Features,
    prior: figures.ClassPrior,
    points: list[Point],
) -> Iterator[figures.Figure | str]:
    if not photos[0].pairs[0].object_box:
        yield "No object boxes here, and the paper's head is measured by pair mAP alone."
        return
    answers = []
    for photo in progress(photos):
        detections = features.detections(photo.path)
        pairs, scores = head.own_pairs(photo.size, detections)
        answers.append(Answer(photo, detections, pairs, scores.pairs))
        points += _points(answers[-1], scores)
    yield from figures.precision_figures(answers, prior)


def _points(answer: Answer, scores: Scores) -> list[Point]:
    """The token of the detected pair on each true one."""
    truths = labelled(answer.photo)
    return [
        (scores.tokens[overlap.argmax()], truth.classes[0], truth.role or 0)
        for truth, overlap in zip(truths, pair_overlaps(answer.pairs, truths).T, strict=True)
        if overlap.max(initial=0) >= MATCH_IOU
    ]
