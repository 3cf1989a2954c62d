"""Generated open containers in every pose. Photographs show nearly all of theirs upright."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.knowledge.vocabulary import Vocabulary, numbered
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import cached_array, shared_encoder
from affordance_ros.training.heads import OBJECT_VIEWS, Examples
from affordance_ros.training.orient.renders import random_view
from affordance_ros.training.orient.things import random_thing
from affordance_ros.types.basic import Array

COUNT = 70  # more, or closed ones too, cost accuracy on real photographs in cross-validation


def container_examples(vocabulary: Vocabulary, backgrounds: Sequence[Path]) -> Examples:
    random, pictures = np.random.default_rng(0), [read_rgb(path) for path in backgrounds]
    things = [random_thing("open", pictures, random) for _ in range(COUNT)]

    def compute() -> Array:
        views = (
            [random_view(thing, pictures, random)[0] for _ in range(OBJECT_VIEWS)]
            for thing in tqdm(things, "Rendering", leave=False, disable=None)
        )
        return np.stack([shared_encoder().embed(crops)[0] for crops in views], axis=1)

    embeddings = cached_array("containers", (COUNT, OBJECT_VIEWS, backgrounds), compute)
    labels = np.array([numbered(vocabulary.objects)[thing.name] for thing in things])
    return Examples(embeddings, labels, np.array([f"shape {n}" for n in range(len(things))]))
