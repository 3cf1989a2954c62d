"""Training the name, attribute and room heads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, Entry, Vocabulary, numbered, phrases
from affordance_ros.training.datasets import Photo
from affordance_ros.training.features import PROMPTS, corner, embed_photos, embed_words
from affordance_ros.training.knowledge.linear import fit_head, head_from_words
from affordance_ros.types.basic import Array

OBJECT_VIEWS = 3
ROOM_VIEWS = 2
BACKGROUNDS = 100
ROOM_PROMPTS = ("a photo of a {}.",)
NO_ROOM = Entry(words=("close-up of objects on a table",))
# Prior variances, chosen by cross-validation on the training split.
OWN_VARIANCE = 5e4
SHARED_VARIANCE = 8e5
ATTRIBUTE_VARIANCE = 2e4
ROOM_VARIANCE = 2e4


@dataclass(frozen=True, eq=False)
class Examples:
    embeddings: Array
    """(views, photographs, 768). View 0 is undistorted."""
    labels: Array
    groups: Array

    def only(self, chosen: Array) -> "Examples":
        return Examples(self.embeddings[:, chosen], self.labels[chosen], self.groups[chosen])

    def plus(self, other: "Examples") -> "Examples":
        return Examples(
            np.concatenate([self.embeddings, other.embeddings], axis=1),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.groups, other.groups]),
        )

    def flat(self) -> tuple[Array, Array]:
        return np.concatenate(self.embeddings), np.tile(self.labels, len(self.embeddings))


def object_examples(vocabulary: Vocabulary, photos: Sequence[Photo]) -> Examples:
    labels = [(vocabulary.objects_called(photo.label) or [-1])[0] for photo in photos]
    return _examples(photos, labels, OBJECT_VIEWS)


def room_examples(vocabulary: Vocabulary, photos: Sequence[Photo]) -> Examples:
    """Label 0 is kept for `no room shows`."""
    numbers = numbered(["", *vocabulary.rooms])
    return _examples(photos, [numbers.get(photo.label, -1) for photo in photos], ROOM_VIEWS)


def _examples(photos: Sequence[Photo], labels: list[int], views: int) -> Examples:
    """Label -1, for what the vocabulary lacks, leaves a photograph out."""
    paths = [photo.path for photo in photos]
    embeddings = np.stack([embed_photos(paths, view) for view in range(views)])
    examples = Examples(embeddings, np.array(labels), np.array([photo.group for photo in photos]))
    return examples.only(examples.labels >= 0)


def word_embeddings(entries: Mapping[str, Entry], prompts: Sequence[str] = PROMPTS) -> Array:
    """(entries, 768): the mean of each entry's name and words."""
    lists = [phrases(name, entry) for name, entry in entries.items()]
    vectors = embed_words([phrase for own in lists for phrase in own], prompts)
    return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, lists[:-1])])))


def name_covariance(words: Array) -> Array:
    """Names that are alike in the text encoder share what their photographs teach."""
    centred = words - words.mean(0)
    return SHARED_VARIANCE * centred @ centred.T + OWN_VARIANCE * np.eye(len(words))


def fit_object_heads(vocabulary: Vocabulary, words: Array, examples: Examples) -> dict[str, Array]:
    embeddings, names = examples.flat()
    start, seen = head_from_words(words), np.unique(names)
    heads = {"head.name": fit_head(start, embeddings, names, name_covariance(words), seen)}
    # Words, moved to where photographs lie, stand in for the objects that have no photographs.
    embeddings = np.vstack([embeddings, words - words.mean(0) + embeddings.mean(0)])
    names = np.concatenate([names, np.arange(len(words))])
    for key, values in ATTRIBUTES.items():
        own = np.array([values.index(getattr(e, key)) for e in vocabulary.objects.values()])
        classes = np.arange(len(values))
        start = head_from_words(np.array([words[own == value].mean(0) for value in classes]))
        covariance = ATTRIBUTE_VARIANCE * np.eye(len(values))
        heads[f"head.{key}"] = fit_head(start, embeddings, own[names], covariance, classes)
    return heads


def with_backgrounds(
    vocabulary: Vocabulary, objects: Examples, photos: Sequence[Photo]
) -> Examples:
    """Add corners of photographs as `background`, so that a stray patch of table gets no use."""
    chosen = photos[:: len(photos) // BACKGROUNDS + 1]
    paths, views = [photo.path for photo in chosen], range(1, len(objects.embeddings) + 1)
    corners = np.stack([embed_photos(paths, view, corner) for view in views])
    label = numbered(vocabulary.objects)["background"]
    groups = np.array([photo.group for photo in chosen])
    return objects.plus(Examples(corners, np.full(len(chosen), label), groups))


def with_close_ups(rooms: Examples, objects: Examples) -> Examples:
    """Add photographs of single objects as the class `no room shows`."""
    some = objects.only(np.arange(0, len(objects.labels), len(objects.labels) // 100 + 1))
    views = some.embeddings[: len(rooms.embeddings)]
    return rooms.plus(Examples(views, np.zeros_like(some.labels), some.groups))


def fit_room_head(vocabulary: Vocabulary, examples: Examples) -> Array:
    words = word_embeddings({"table top": NO_ROOM, **vocabulary.rooms}, ROOM_PROMPTS)
    covariance, seen = ROOM_VARIANCE * np.eye(len(words)), np.unique(examples.labels)
    return fit_head(head_from_words(words), *examples.flat(), covariance, seen)
