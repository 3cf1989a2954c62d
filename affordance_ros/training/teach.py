"""Extending a trained knowledge base, without the data that it was trained on."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.camera.pictures import SUFFIXES
from affordance_ros.encode.crops import fit
from affordance_ros.geometry.vectors import softmax, unit
from affordance_ros.knowledge.store import Knowledge
from affordance_ros.knowledge.uses import merged_uses
from affordance_ros.knowledge.vocabulary import (
    ATTRIBUTES,
    TRAITS,
    Entry,
    Habitat,
    ObjectEntry,
    Vocabulary,
    numbered,
    phrases,
    spoken,
)
from affordance_ros.knowledge.word_embeddings import PROMPT, load_words
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import distort, embed_images, embed_words
from affordance_ros.training.knowledge.heads import ROOM_PROMPTS, name_covariance, word_embeddings
from affordance_ros.training.knowledge.linear import fit_head, head_from_words
from affordance_ros.training.knowledge.reasoning import fit_tree
from affordance_ros.types.basic import Array
from affordance_ros.yaml_file import Location, mistake_in

MAX_PHOTOS = 200
VIEWS = 3
"""Each photograph is encoded as it is and twice distorted. More views are no more accurate."""
NEVER_GUESSED = ("body_part", "fixture")
TAUGHT_VARIANCE = 1e4
# A few photographs understate how an object can look; this many logits cover its other views.
TAUGHT_MARGIN = 2.5


def teach(base: Knowledge, lesson: Vocabulary, file: Path) -> Knowledge:
    """A known name keeps the fields that the lesson leaves out. It was read from `file`."""
    tensors = dict(base.tensors)
    objects = _teach_objects(base, lesson.objects, _embed(lesson, "objects", file), tensors)
    rooms = _teach_rooms(base, lesson.rooms, _embed(lesson, "rooms", file), tensors)
    affordances = tuple(dict.fromkeys((*base.vocabulary.affordances, *lesson.affordances)))
    habitats, known = base.vocabulary.habitats | lesson.habitats, base.vocabulary.grips
    vocabulary = Vocabulary(
        affordances=affordances,
        habitats=habitats,
        grips=known | {use: known.get(use, {}) | own for use, own in lesson.grips.items()},
        uses=merged_uses(base.vocabulary.uses, lesson.uses),
        tasks=base.vocabulary.tasks | lesson.tasks,
        rooms=rooms,
        objects={name: _with_up(entry, habitats) for name, entry in objects.items()},
    )
    posteriors, names = tensors["memory.tree_rows"], tensors["memory.tree_labels"].astype(int)
    return Knowledge(vocabulary, tensors | fit_tree(vocabulary, posteriors, names))


def _teach_objects(
    base: Knowledge,
    lesson: Mapping[str, ObjectEntry],
    photos: Mapping[str, Array],
    tensors: dict[str, Array],
) -> dict[str, ObjectEntry]:
    objects = dict(base.vocabulary.objects)
    new = {name: entry for name, entry in lesson.items() if name not in objects}
    for name in lesson.keys() - new.keys():
        objects[name] = objects[name].model_copy(update=lesson[name].model_dump(exclude_unset=True))
    if new:
        words, known = _name_embeddings(base, new), tensors["memory.word_embeddings"]
        tensors["head.name"] = np.vstack([tensors["head.name"], _name_rows(base, words)])
        tensors["memory.word_embeddings"] = np.vstack([known, words])
        # Without photographs, the words are moved to where photographs lie.
        seen_as = words - known.mean(0) + tensors["memory.name_embeddings"].mean(0)
        for (name, entry), guess in zip(new.items(), seen_as, strict=True):
            objects[name] = _completed(entry, base, photos.get(name, guess[None]).mean(0))
    rows = numbered(objects)
    _learn_photos(tensors, "name", {rows[name]: own for name, own in photos.items()})
    return objects


def _teach_rooms(
    base: Knowledge,
    lesson: Mapping[str, Entry],
    photos: Mapping[str, Array],
    tensors: dict[str, Array],
) -> dict[str, Entry]:
    rooms = base.vocabulary.rooms
    if new := {name: entry for name, entry in lesson.items() if name not in rooms}:
        start = head_from_words(word_embeddings(new, ROOM_PROMPTS))
        tensors["head.room"] = np.vstack([tensors["head.room"], start])
    rows = numbered(["", *rooms, *new])
    _learn_photos(tensors, "room", {rows[name]: own for name, own in photos.items()})
    return rooms | new


def _completed(entry: ObjectEntry, base: Knowledge, embedding: Array) -> ObjectEntry:
    """Guess what the lesson leaves out, so that a new kind of cup is still carried upright."""
    guesses: dict[str, object] = {
        key: values[int(base.logits(key, embedding).argmax())] for key, values in ATTRIBUTES.items()
    }
    has = [[trait in own.traits for trait in TRAITS] for own in base.vocabulary.objects.values()]
    likely = softmax(base.logits("name", embedding)) @ has > 0.5
    guesses["traits"] = tuple(t for t in compress(TRAITS, likely) if t not in NEVER_GUESSED)
    return entry.model_copy(update=guesses | entry.model_dump(exclude_unset=True))


def _with_up(entry: ObjectEntry, habitats: Mapping[str, Habitat]) -> ObjectEntry:
    """An object without an up axis could never meet its habitat."""
    own = [habitats[use] for use in (*entry.affordances[:1], *entry.uses) if use in habitats]
    if "has_up" in entry.traits or not any(one.trait in (None, *entry.traits) for one in own):
        return entry
    return entry.model_copy(update={"traits": (*entry.traits, "has_up")})


def _name_embeddings(base: Knowledge, entries: Mapping[str, ObjectEntry]) -> Array:
    """Like `word_embeddings` in half the time: one prompt, moved by what the others usually add.

    Each phrase is cached on its own, so teaching an edited lesson encodes only what is new.
    """
    listed = load_words().by_word
    known = zip(
        base.vocabulary.objects.items(), base.tensors["memory.word_embeddings"], strict=True
    )
    shifts = [
        vector - listed[spoken(name)]
        for (name, entry), vector in known
        if spoken(name) in listed and not entry.words
    ]
    means = [
        np.mean([embed_words([phrase], (PROMPT,))[0] for phrase in phrases(name, entry)], axis=0)
        for name, entry in tqdm(entries.items(), "Words", leave=False, disable=None)
    ]
    return unit(np.array(means) + np.mean(shifts, axis=0))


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
    tensors[f"head.{head}"][list(photos), -1] += TAUGHT_MARGIN
    tensors[keys[0]], tensors[keys[1]] = embeddings, labels


def _embed(lesson: Vocabulary, section: str, file: Path) -> dict[str, Array]:
    paths = {
        name: _photo_paths(entry.photos, file, (section, name, "photos"))
        for name, entry in getattr(lesson, section).items()
    }
    taught = [name for name, own in paths.items() if own]
    progress = tqdm(taught, "Photographs", leave=False, disable=None)
    return {name: _embed_views(paths[name]) for name in progress}


def _embed_views(paths: Sequence[Path]) -> Array:
    crops, random = [fit(read_rgb(path)) for path in paths], np.random.default_rng(0)
    return embed_images(crops + [distort(crop, random) for crop in crops * (VIEWS - 1)])


def _photo_paths(listed: Sequence[str], file: Path, location: Location) -> list[Path]:
    paths = []
    for index, text in enumerate(listed):
        path = file.parent / Path(text.replace("\\", "/")).expanduser()
        inside = [p for p in sorted(path.glob("[!.]*")) if p.suffix.lower() in SUFFIXES]
        if not (inside or path.is_file()):
            problem = f"no photographs at {path}; give JPEG or PNG files, or their folder"
            raise mistake_in(file, (*location, index), problem)
        paths += inside or [path]
    if len(paths) > MAX_PHOTOS:
        raise mistake_in(file, location, f"{len(paths)} photographs; give at most {MAX_PHOTOS}")
    return paths
