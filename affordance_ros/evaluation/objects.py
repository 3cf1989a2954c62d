"""`affordance eval objects`: attributes and affordances of unseen objects in photographs."""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from affordance_ros.attributes import AttributeHeads
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.knowledge.store import Knowledge, load_knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, ObjectEntry
from affordance_ros.reason import Reasoner
from affordance_ros.table import print_table
from affordance_ros.training.datasets import Photo, object_photos
from affordance_ros.training.features import as_embeddings, embed_photos
from affordance_ros.training.knowledge.command import (
    fold_of,
    object_training_examples,
    train_objects,
)
from affordance_ros.training.knowledge.heads import Examples, word_embeddings
from affordance_ros.training.knowledge.reasoning import sample_rooms
from affordance_ros.types.basic import UNKNOWN, Array
from affordance_ros.types.semantics import Identity

OPEN_CATEGORIES = ("bowl", "cup", "mug", "coffee_mug", "pot", "flower_pot")
CATEGORY_FOLDS = 5


@dataclass(frozen=True, eq=False)
class TestSet:
    photos: list[Photo]
    embeddings: Array
    names: Array
    """Indices into the vocabulary."""
    entries: list[ObjectEntry]
    acceptable: list[Sequence[str]]

    def right(self, answers: Sequence[str]) -> Array:
        return np.array([a in allowed for a, allowed in zip(answers, self.acceptable, strict=True)])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="has objects/ or rgbd-dataset/")
    parser.add_argument("--knowledge", default="", help="knowledge folder; default: the shipped")
    parser.add_argument(
        "--unseen-categories", action="store_true", help="also retrain without whole categories"
    )


def run(arguments: argparse.Namespace) -> None:
    knowledge = load_knowledge(arguments.knowledge)
    test = _test_set(knowledge, arguments.data)
    identities = _identify(knowledge, test.embeddings)
    answers = [identity.affordance.label for identity in identities]
    right, main = test.right(answers), np.array([allowed[0] for allowed in test.acceptable])
    commonest = Counter(main).most_common(1)[0][0]
    baseline = test.right([commonest] * len(answers))
    is_open = np.array([photo.label in OPEN_CATEGORIES for photo in test.photos])
    sources = np.array([photo.source for photo in test.photos])
    trained = np.isin(test.names, knowledge.tensors["memory.name_labels"])
    rows = [
        _row("affordance", right, baseline),
        _row("  answered unknown", np.array(answers) == UNKNOWN),
        _row("open containers called anything else", ~right[is_open]),
        *(_row(f"recall of {use}", right[main == use]) for use in sorted(set(main))),
        *(_row(f"source {one}", right[sources == one]) for one in sorted(set(sources))),
        _row("category has training photographs", right[trained]),
        _row("category is known by words alone", right[~trained]),
        *(_row(title, test.right(own), baseline) for title, own in _by_room(knowledge, test)),
    ]
    truths = {"name": np.array(list(knowledge.vocabulary.objects))[test.names].tolist()}
    truths |= {key: [getattr(entry, key) for entry in test.entries] for key in ATTRIBUTES}
    for key, truth in truths.items():
        found = np.array([getattr(identity, key).label for identity in identities])
        rows.append(_row(key, found == truth, np.array(truth) == max(truth, key=truth.count)))
    if arguments.unseen_categories:
        unseen = _without_categories(knowledge, test, arguments.data)
        rows.append(_row("category not in training or vocabulary", test.right(unseen), baseline))
    print_table(("figure", "photographs", "share", "commonest answer"), rows)
    scores = np.array([identity.affordance.scores[0].score for identity in identities])
    best = test.right([identity.affordance.scores[0].label for identity in identities])
    print(f"\nExpected calibration error: {calibration_error(scores, best):.3f}")


def calibration_error(scores: Array, right: Array, bins: int = 10) -> float:
    gaps = np.bincount(np.minimum(scores * bins, bins - 1).astype(int), scores - right)
    return float(np.abs(gaps).sum() / len(scores))


def _row(title: str, hits: Array, baseline: Array | None = None) -> tuple[object, ...]:
    share = f"{hits.mean():.1%}" if len(hits) else ""
    return title, len(hits), share, "" if baseline is None else f"{baseline.mean():.1%}"


def _test_set(knowledge: Knowledge, data: Path) -> TestSet:
    """Labels come from objects/affordances.json, and from the vocabulary where it is silent."""
    labels_file, vocabulary = data / "objects" / "affordances.json", knowledge.vocabulary
    labels = json.loads(labels_file.read_bytes()) if labels_file.exists() else {}
    photos = [p for p in object_photos(data, "test") if vocabulary.objects_called(p.label)]
    if not photos:
        raise AffordanceError(f"the vocabulary has no `test` category of {data}; teach them first")
    names = np.array([vocabulary.objects_called(photo.label)[0] for photo in photos])
    entries = [list(vocabulary.objects.values())[name] for name in names]
    acceptable = [labels.get(p.label, e.affordances) for p, e in zip(photos, entries, strict=True)]
    return TestSet(photos, embed_photos([p.path for p in photos]), names, entries, acceptable)


def _identify(knowledge: Knowledge, embeddings: Array) -> tuple[Identity, ...]:
    attributes = AttributeHeads(knowledge)(as_embeddings(embeddings))
    return Reasoner(knowledge)(attributes, None, Config())


def _by_room(knowledge: Knowledge, test: TestSet) -> list[tuple[str, list[str]]]:
    """Answers with each kind of room, from everything and from the paper's attributes alone."""
    reasoner, uses = Reasoner(knowledge), knowledge.vocabulary.affordances
    attributes = AttributeHeads(knowledge)(as_embeddings(test.embeddings))
    rows = []
    for kind, title in (("right", "right room"), ("none", "no room"), ("wrong", "wrong room")):
        rooms = sample_rooms(knowledge.vocabulary, test.names, (kind,))
        whole = [
            reasoner([own], np.append(0, room), Config())[0].affordance.label
            for own, room in zip(attributes, rooms, strict=True)
        ]
        graph_and_tree = reasoner.opinions(attributes, rooms)[..., 1:].sum(-1).argmax(1)
        rows += [(title, whole), ("  four attributes only", [uses[i] for i in graph_and_tree])]
    return rows


def _without_categories(knowledge: Knowledge, test: TestSet, data: Path) -> list[str]:
    """Answer for each photograph with a knowledge base that has never heard of its category."""
    vocabulary = knowledge.vocabulary
    examples, words = (
        object_training_examples(vocabulary, data),
        word_embeddings(vocabulary.objects),
    )
    folds = fold_of(np.arange(len(words)), CATEGORY_FOLDS)
    answers = np.full(len(test.names), UNKNOWN, object)
    for fold in range(CATEGORY_FOLDS):
        kept = folds != fold
        objects = dict(
            item for item, keep in zip(vocabulary.objects.items(), kept, strict=True) if keep
        )
        smaller = vocabulary.model_copy(update={"objects": objects})
        own = examples.only(kept[examples.labels])
        renumbered = Examples(own.embeddings, (kept.cumsum() - 1)[own.labels], own.groups)
        trained = Knowledge(smaller, train_objects(smaller, words[kept], renumbered))
        asked = ~kept[test.names]
        answers[asked] = [i.affordance.label for i in _identify(trained, test.embeddings[asked])]
    return answers.tolist()
