"""Generated open containers in every pose. Photographs show nearly all of theirs upright."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.knowledge.vocabulary import Vocabulary, numbered
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import embed_images
from affordance_ros.training.knowledge.heads import OBJECT_VIEWS, Examples
from affordance_ros.training.orient.renders import random_view
from affordance_ros.training.orient.things import random_thing

COUNT = 70  # more, or closed ones too, cost accuracy on real photographs in cross-validation


def container_examples(vocabulary: Vocabulary, backgrounds: Sequence[Path]) -> Examples:
    random, pictures = np.random.default_rng(0), [read_rgb(path) for path in backgrounds]
    things = [random_thing("open", pictures, random) for _ in range(COUNT)]
    crops = (
        random_view(thing, pictures, random)[0]
        for thing in tqdm(things, "Rendering", leave=False, disable=None)
        for _ in range(OBJECT_VIEWS)
    )
    embeddings = embed_images(crops).reshape(COUNT, OBJECT_VIEWS, -1).swapaxes(0, 1)
    labels = np.array([numbered(vocabulary.objects)[thing.name] for thing in things])
    return Examples(embeddings, labels, np.array([f"shape {n}" for n in range(len(things))]))
