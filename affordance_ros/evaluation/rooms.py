"""`affordance eval rooms`: accuracy on each source's test split. `unknown` counts as wrong."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from affordance_ros.geometry.vectors import softmax
from affordance_ros.knowledge.store import load_knowledge
from affordance_ros.room import name_room
from affordance_ros.table import print_table
from affordance_ros.training.datasets import room_photos
from affordance_ros.training.features import embed_photos


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder with rooms/ or Images/")
    parser.add_argument("--knowledge", default="", help="knowledge folder; default: the shipped")


def run(arguments: argparse.Namespace) -> None:
    knowledge = load_knowledge(arguments.knowledge)
    photos = room_photos(arguments.data, "test")
    posteriors = softmax(knowledge.logits("room", embed_photos([photo.path for photo in photos])))
    answers = [name_room(list(knowledge.vocabulary.rooms), own).label for own in posteriors]
    right = np.array([answer == photo.label for answer, photo in zip(answers, photos, strict=True)])
    rows = []
    for source in dict.fromkeys(photo.source for photo in photos):
        own = [index for index, photo in enumerate(photos) if photo.source == source]
        commonest = max(Counter(photos[index].label for index in own).values())
        rows.append((source, len(own), f"{right[own].mean():.1%}", f"{commonest / len(own):.1%}"))
    print_table(("source", "photographs", "accuracy", "commonest room"), rows)
