"""The training views, through the frozen encoder."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.encode import Encoder
from affordance_ros.training.orient.photos import Label, Photo, augmented, labelled_photos
from affordance_ros.training.orient.renders import rendered_views
from affordance_ros.types.basic import Array

CHUNK = 64


def training_views(
    data: Path, renders: int, extra: Sequence[Photo] = ()
) -> Iterator[tuple[Array, Label]]:
    """Each photograph as it is and mirrored, some also turned; then the renders."""
    rng = np.random.default_rng(0)
    for photo in [*labelled_photos(data, "eth80", "train"), *extra]:
        for mirror in (False, True):
            yield augmented(photo, mirror, rng.normal(0, 3), rng)
        if photo.label.name == "cup":
            for mirror in (False, True):
                yield augmented(photo, mirror, rng.uniform(0, 360), rng)
    for photo in labelled_photos(data, "voc", "train"):
        for mirror in (False, True) * 2:
            yield augmented(photo, mirror, rng.normal(0, 5), rng)
    yield from rendered_views(data, renders, rng)


def encode_views(
    encoder: Encoder, views: Iterable[tuple[Array, Label]]
) -> tuple[Array, list[Label]]:
    """(views, rows, columns, channels) float16 grids, and their labels."""
    grids, labels = [], []
    stream = iter(tqdm(views, "Encoding", unit=" views", disable=None))
    while chunk := list(islice(stream, CHUNK)):
        grids.append(encoder.embed([crop for crop, _ in chunk])[1].astype(np.float16))
        labels += [label for _, label in chunk]
    return np.concatenate(grids), labels
