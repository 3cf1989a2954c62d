"""The learned decision tree, stored as plain arrays."""

from collections.abc import Mapping

import numpy as np

from affordance_ros.types.basic import Array

LEAF = -1


def tree_scores(tensors: Mapping[str, Array], features: Array) -> Array:
    """(objects, affordances) from (objects, features): the four posteriors side by side."""
    left, right, feature = (
        tensors[f"tree.{key}"].astype(int) for key in ("left", "right", "feature")
    )
    nodes, rows = np.zeros(len(features), int), np.arange(len(features))
    for _ in left:  # bounds the walk even for a damaged file
        inner = left[nodes] != LEAF
        if not inner.any():
            break
        goes_left = features[rows, feature[nodes]] <= tensors["tree.threshold"][nodes]
        nodes = np.where(inner, np.where(goes_left, left[nodes], right[nodes]), nodes)
    return tensors["tree.scores"][nodes]
