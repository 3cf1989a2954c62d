"""Extending a trained knowledge base, without the data that it was trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, Entry, ObjectEntry, Vocabulary, numbered
from affordance_ros.training.features import embed_photos
from affordance_ros.training.heads import ROOM_PROMPTS, name_covariance, word_embeddings
from affordance_ros.training.linear import fit_head, head_from_words
from affordance_ros.training.reasoning import fit_tree
from affordance_ros.types.basic import Array

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
MAX_PHOTOS = 200
VIEWS = 6
TAUGHT_VARIANCE = 3e5


def teach(base: Knowledge, lesson: Vocabulary, folder: Path) -> Knowledge:
    """An entry with a known name replaces that entry. Photographs are relative to `folder`."""
    object_photos, room_photos = _embed(lesson.objects, folder), _embed(lesson.rooms, folder)
    tensors, objects = dict(base.tensors), dict(base.vocabulary.objects)
    rooms = {**base.vocabulary.rooms, **lesson.rooms}
    if lesson.objects:
        words, known = word_embeddings(lesson.objects), tensors["memory.word_embeddings"]
        # A word has no photograph; move it to where photographs lie to guess its attributes.
        seen_as = words - known.mean(0) + tensors["memory.name_embeddings"].mean(0)
        for (name, entry), guess in zip(lesson.objects.items(), seen_as, strict=True):
            objects[name] = _completed(entry, base, object_photos.get(name, guess[None]).mean(0))
        rows = numbered(objects)
        new = [index for index, name in enumerate(lesson.objects) if rows[name] >= len(known)]
        tensors["head.name"] = np.vstack([tensors["head.name"], _name_rows(base, words[new])])
        tensors["memory.word_embeddings"] = np.vstack([known, words[new]])
        _learn_photos(tensors, "name", {rows[name]: own for name, own in object_photos.items()})
    if added := {name: own for name, own in rooms.items() if name not in base.vocabulary.rooms}:
        start = head_from_words(word_embeddings(added, ROOM_PROMPTS))
        tensors["head.room"] = np.vstack([tensors["head.room"], start])
    rows = numbered(["", *rooms])
    _learn_photos(tensors, "room", {rows[name]: own for name, own in room_photos.items()})
    affordances = tuple(dict.fromkeys((*base.vocabulary.affordances, *lesson.affordances)))
    vocabulary = Vocabulary(affordances=affordances, rooms=rooms, objects=objects)
    posteriors, names = tensors["memory.tree_rows"], tensors["memory.tree_labels"].astype(int)
    return Knowledge(vocabulary, tensors | fit_tree(vocabulary, posteriors, names))


def _completed(entry: ObjectEntry, base: Knowledge, embedding: Array) -> ObjectEntry:
    guesses = {
        key: getattr(entry, key) or values[int(base.logits(key, embedding).argmax())]
        for key, values in ATTRIBUTES.items()
    }
    return entry.model_copy(update=guesses)


def _name_rows(base: Knowledge, words: Array) -> Array:
    """A new name's zero-shot row, corrected as training corrected the names that are like it."""
    known = base.tensors["memory.word_embeddings"]
    covariance, count = name_covariance(np.vstack([known, words])), len(known)
    learned = base.tensors["head.name"] - head_from_words(known)
    correction = covariance[count:, :count] @ np.linalg.solve(covariance[:count, :count], learned)
    return (head_from_words(words) + correction).astype(np.float32)


def _learn_photos(tensors: dict[str, Array], head: str, photos: Mapping[int, Array]) -> None:
    """Move only the taught rows: towards their photographs, away from everything remembered."""
    if not photos:
        return
    start, keys = tensors[f"head.{head}"], (f"memory.{head}_embeddings", f"memory.{head}_labels")
    embeddings = np.vstack([tensors[keys[0]], *photos.values()])
    taught = [np.full(len(own), row) for row, own in photos.items()]
    labels = np.concatenate([tensors[keys[1]], *taught]).astype(int)
    classes = np.arange(len(start))
    covariance = np.diag(TAUGHT_VARIANCE * np.isin(classes, list(photos)))
    tensors[f"head.{head}"] = fit_head(start, embeddings, labels, covariance, classes)
    tensors[keys[0]], tensors[keys[1]] = embeddings, labels


def _embed(entries: Mapping[str, Entry], folder: Path) -> dict[str, Array]:
    paths = {name: _photo_paths(name, own.photos, folder) for name, own in entries.items()}
    return {
        name: np.vstack([embed_photos(own, view) for view in range(VIEWS)])
        for name, own in paths.items()
        if own
    }


def _photo_paths(name: str, listed: Sequence[str], folder: Path) -> list[Path]:
    paths = []
    for text in listed:
        path = folder / Path(text.replace("\\", "/")).expanduser()
        inside = [p for p in sorted(path.glob("[!.]*")) if p.suffix.lower() in PHOTO_SUFFIXES]
        if not (inside or path.is_file()):
            raise AffordanceError(f"{name}: no photographs at {path}; give JPEG or PNG files")
        paths += inside or [path]
    if len(paths) > MAX_PHOTOS:
        raise AffordanceError(f"{name} has {len(paths)} photographs; give at most {MAX_PHOTOS}")
    return paths
