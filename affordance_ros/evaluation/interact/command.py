"""`affordance eval interact`."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.interact import figures
from affordance_ros.evaluation.interact.precision import Answer
from affordance_ros.evaluation.interact.reference import report_reference
from affordance_ros.evaluation.interact.token_map import FEWEST_POINTS, draw_token_map
from affordance_ros.interact.heads import CropHead, PaperHead, Scores, load_head
from affordance_ros.people import BodyFinder
from affordance_ros.runtime import Runtime
from affordance_ros.table import print_table
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import detect
from affordance_ros.training.interact.command import add_data_arguments, chosen_photos, progress
from affordance_ros.training.interact.photos import MATCH_IOU, Photo
from affordance_ros.training.interact.scenes import Scene, labelled, scenes_of
from affordance_ros.training.interact.targets import pair_overlaps
from affordance_ros.types.people import Pairs

Point = tuple[np.ndarray, str, int]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("--interact-checkpoint", default="", help="a trained head or the released checkpoint")
    add("--out", type=Path, default=Path("out"), help="folder for pair_tokens.png (default: out)")


def run(arguments: argparse.Namespace) -> None:
    photos = [photo for photo in chosen_photos(arguments) if photo.pairs]
    tests = [photo for photo in photos if photo.split == "test"]
    if not any(map(labelled, tests)):
        raise AffordanceError(f"{arguments.data} has no labelled pair in a `test` image")
    arguments.out.mkdir(parents=True, exist_ok=True)
    head = load_head(Runtime(), arguments.interact_checkpoint)
    prior = figures.ClassPrior(photo for photo in photos if photo.split == "train")
    points: list[Point] = []
    for source in dict.fromkeys(photo.source for photo in tests):
        own = [photo for photo in tests if photo.source == source]
        title = f"{source}, {len(own)} test images"
        if isinstance(head, CropHead):
            points += _report_crop_head(title, own, head, prior)
        elif own[0].has_object_boxes:
            points += _report_paper_head(title, own, head, prior)
        else:
            print(f"{title}: no object boxes, and the paper's head is measured by pair mAP alone\n")
    if len(points) >= FEWEST_POINTS:
        tokens, labels, roles = zip(*points, strict=True)
        draw_token_map(np.array(tokens), labels, roles, arguments.out / "pair_tokens.png")
        print(f"Wrote {arguments.out / 'pair_tokens.png'}\n")
    if (arguments.data / "reference" / "affordance_upt.npz").exists():
        report_reference(arguments.data / "reference")


def _report_crop_head(
    title: str, photos: list[Photo], head: CropHead, prior: figures.ClassPrior
) -> list[Point]:
    def score(scene: Scene) -> tuple[Scene, Scores]:
        return scene, head(scene.photo.size, scene.detections, scene.pairs, scene.crops)

    scenes = [scenes_of(photo) for photo in progress(photos)]
    found, given = [score(s) for s, _ in scenes], [score(s) for _, s in scenes if s.pairs.items]
    figures.print_figures(title, figures.all_figures(given, found, prior))
    if photos[0].has_object_boxes:
        finder = BodyFinder(Runtime())
        people = cache(lambda photo: finder(read_rgb(photo.path)).people > 0.5)
        for things, drinkware_only in (
            ("Cups, bottles and glasses", True),
            ("Hand-sized objects", False),
        ):
            rows = figures.state_rows(found, people, drinkware_only)
            print_table((f"{things}, without depth", *figures.STATES), rows)
            print()
    return [p for s, scores in found for p in _points(s.photo, s.pairs, scores)]


def _report_paper_head(
    title: str, photos: list[Photo], head: PaperHead, prior: figures.ClassPrior
) -> list[Point]:
    answers, points = [], []
    for photo in progress(photos):
        detections = detect(read_rgb(photo.path))
        pairs, scores = head.own_pairs(photo.size, detections)
        answers.append(Answer(photo, detections, pairs, scores.pairs))
        points += _points(photo, pairs, scores)
    figures.print_figures(title, figures.precision_figures(answers, answers, prior))
    return points


def _points(photo: Photo, pairs: Pairs, scores: Scores) -> list[Point]:
    """The token of the detected pair on each true one."""
    truths = labelled(photo)
    return [
        (scores.tokens[overlap.argmax()], truth.classes[0], truth.role or 0)
        for truth, overlap in zip(truths, pair_overlaps(pairs, truths).T, strict=True)
        if overlap.max(initial=0) >= MATCH_IOU
    ]
