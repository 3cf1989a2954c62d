"""`affordance train knowledge`: the heads, the tree and the calibration, from photographs."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affordance_ros.attributes import AttributeHeads
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.store import Knowledge, save_knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, SHIPPED, Vocabulary
from affordance_ros.reason import Reasoner
from affordance_ros.training.datasets import object_photos, room_photos
from affordance_ros.training.features import as_embeddings
from affordance_ros.training.knowledge import heads
from affordance_ros.training.knowledge.containers import container_examples
from affordance_ros.training.knowledge.heads import Examples
from affordance_ros.training.knowledge.reasoning import (
    fit_pooling,
    fit_tree,
    main_affordances,
    sample_rooms,
)
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import Attributes
from affordance_ros.yaml_file import read_yaml

FOLDS = 4
PHOTOS_FOR_EACH_MEAN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder with objects and rooms")
    parser.add_argument("--out", type=Path, required=True, help="knowledge folder to write")


def run(arguments: argparse.Namespace) -> None:
    vocabulary = read_yaml(SHIPPED, Vocabulary)
    objects = object_training_examples(vocabulary, arguments.data)
    rooms = heads.room_examples(vocabulary, room_photos(arguments.data, "train"))
    words = heads.word_embeddings(vocabulary.objects)
    tensors = train_objects(vocabulary, words, objects)
    rooms = heads.with_close_ups(rooms, objects)
    tensors["head.room"] = heads.fit_room_head(vocabulary, rooms)
    for key, examples in (("name", objects), ("room", rooms)):
        tensors[f"memory.{key}_embeddings"], tensors[f"memory.{key}_labels"] = _means(examples)
    save_knowledge(Knowledge(vocabulary, tensors), arguments.out)
    print(f"Wrote {arguments.out}. Use it with --knowledge {arguments.out}")


def object_training_examples(vocabulary: Vocabulary, data: Path) -> Examples:
    objects, rooms = object_photos(data, "train"), room_photos(data, "train")
    examples = heads.object_examples(vocabulary, objects)
    examples = examples.plus(container_examples(vocabulary, [photo.path for photo in rooms]))
    return heads.with_backgrounds(vocabulary, examples, objects + rooms)


def train_objects(vocabulary: Vocabulary, words: Array, examples: Examples) -> dict[str, Array]:
    """The tree and the calibration learn from answers for objects that the heads had not seen."""
    held_out = list(_held_out_attributes(vocabulary, words, examples))
    rows = [
        np.array([np.concatenate([getattr(own, key) for key in ATTRIBUTES]) for own in attributes])
        for _, attributes in held_out
    ]
    opinions = []
    for fold, (names, attributes) in enumerate(held_out):
        others = [index for index in range(FOLDS) if index != fold]
        tree = fit_tree(
            vocabulary,
            np.vstack([rows[index] for index in others]),
            np.concatenate([held_out[index][0] for index in others]),
        )
        rooms = sample_rooms(vocabulary, names, ("right", "wrong", "none"), seed=fold)
        opinions.append(Reasoner(Knowledge(vocabulary, tree)).opinions(attributes, rooms))
    names = np.concatenate([names for names, _ in held_out])
    uses = main_affordances(vocabulary)[names]
    return {
        **heads.fit_object_heads(vocabulary, words, examples),
        **fit_tree(vocabulary, np.vstack(rows), names),
        "pooling": fit_pooling(np.vstack(opinions)[uses >= 0], uses[uses >= 0]),
        "memory.word_embeddings": words,
        "memory.tree_rows": np.vstack(rows),
        "memory.tree_labels": names,
    }


def fold_of(groups: Array, folds: int) -> Array:
    unique, index = np.unique(groups, return_inverse=True)
    return np.random.default_rng(0).permutation(len(unique))[index] % folds


def _held_out_attributes(
    vocabulary: Vocabulary, words: Array, examples: Examples
) -> Iterator[tuple[Array, tuple[Attributes, ...]]]:
    folds = fold_of(examples.groups, FOLDS)
    for fold in range(FOLDS):
        tensors = heads.fit_object_heads(vocabulary, words, examples.only(folds != fold))
        unseen = examples.only(folds == fold)
        stage = AttributeHeads(Knowledge(vocabulary, tensors | {"memory.word_embeddings": words}))
        yield unseen.labels, stage(as_embeddings(unseen.embeddings[0]))


def _means(examples: Examples) -> tuple[Array, Array]:
    """A few mean embeddings for each class, as counter-examples for what users teach later."""
    means, labels = [], []
    for label in np.unique(examples.labels):
        own = examples.embeddings[0, examples.labels == label]
        for part in np.array_split(own, min(len(own) // PHOTOS_FOR_EACH_MEAN + 1, 12)):
            means.append(unit(part.mean(0)))
            labels.append(label)
    return np.array(means), np.array(labels)
