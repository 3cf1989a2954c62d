"""`affordance eval names`: names, their scores and the use `contain`, in real scenes.

Each labelled object that is found apart is scored. A name is right if it, or one of its words in
the vocabulary, ends as the label does: `can` and `soda can` agree, `lotion bottle` and `mustard
bottle` do not.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.evaluation.objects import calibration_error
from affordance_ros.evaluation.real.checks import object_at
from affordance_ros.evaluation.real.sets import read_sets
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.vocabulary import Vocabulary, phrases, spoken
from affordance_ros.pipeline import Pipeline
from affordance_ros.table import print_table
from affordance_ros.types.basic import UNKNOWN
from affordance_ros.types.result import ObjectResult

# By a label's last word.
OPEN = ("cup", "mug", "glass", "bowl", "plate", "kettle", "pot", "pan", "pitcher", "basket", "tray")
SEALED = ("can", "box", "carton", "bottle", "jar", "shaker", "tube", "pack", "packet", "case")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds scenes/ and hands/")
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--knowledge", default="", help="knowledge folder; default: the shipped")


def run(arguments: argparse.Namespace) -> None:
    vocabulary = load_knowledge(arguments.knowledge).vocabulary
    pipeline = Pipeline(Config(knowledge=arguments.knowledge))
    found = list(found_apart(pipeline, arguments.data, arguments.split))
    names = [item.identity.name for _, item in found]
    right = np.array(
        [is_called(label, item.identity.name.label, vocabulary) for label, item in found]
    )
    named = np.array([name.label not in (UNKNOWN, "object") for name in names])
    kinds = [label.split()[-1] for label, _ in found]
    is_open, sealed = np.isin(kinds, OPEN), np.isin(kinds, SEALED)
    affordances = [item.identity.affordance for _, item in found]
    by_use = np.array([affordance.use("contain") is not None for affordance in affordances])
    by_label = np.array([affordance.label == "contain" for affordance in affordances])
    figures = {
        "named right": right,
        "named wrong": named & ~right,
        "unknown": ~named,
        "open things with the use contain": by_use[is_open],
        "  with the label contain": by_label[is_open],
        "sealed things with the use contain": by_use[sealed],
        "  with the label contain ": by_label[sealed],
    }
    rows = [
        (title, len(hits), f"{hits.mean():.1%}") for title, hits in figures.items() if len(hits)
    ]
    print_table((arguments.split, "objects", "share"), rows)
    scores = np.array([name.score for name in names])
    print(f"\nExpected calibration error: {calibration_error(scores[named], right[named]):.3f}")


def found_apart(pipeline: Pipeline, data: Path, split: str) -> Iterator[tuple[str, ObjectResult]]:
    """Each object that lies under exactly one labelled point, with that point's label."""
    for real in (*read_sets(data / "scenes", split), *read_sets(data / "hands", split)):
        for shot in real.shots:
            points = [p for kind in ("objects", "free", "held") for p in shot.points.get(kind, [])]
            if not points:
                continue
            pipeline.reset()
            result = pipeline.process(shot.frame)
            items = [object_at(result, point) for point in points]
            claims = Counter(items)
            yield from (
                (point.name, item)
                for point, item in zip(points, items, strict=True)
                if item is not None and claims[item] == 1
            )


def is_called(label: str, name: str, vocabulary: Vocabulary) -> bool:
    if (entry := vocabulary.objects.get(name)) is None:
        return False
    label = label.removeprefix("glass ")  # marks what is transparent
    if label.startswith("toy ") and name in ("toy", "figurine"):
        return True
    return label in map(spoken, entry.labels) or any(
        f" {label}".endswith(f" {phrase}") or f" {phrase}".endswith(f" {label}")
        for phrase in phrases(name, entry)
    )
