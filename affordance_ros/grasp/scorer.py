"""Small networks, trained on physics trials, that tell how likely a grasp is to hold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp.features import VERSION
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.types.basic import Array

WEIGHTS = Path(__file__).parents[1] / "data" / "heads" / "grasp.safetensors"
NETWORKS = ("promise", "fingers", "cup")
TIDY_SHARE = 0.25
"""This much of a score is for a tidy lift, in which nothing is bumped, pushed or tilted."""


@dataclass(frozen=True, eq=False)
class Network:
    logits: Callable[[Array, Array], Array]
    """(n, 2): of being lifted, and of being lifted tidily if at all."""

    def __call__(self, own: Array, shared: Array) -> Array:
        """Scores from 0 to 1, for poses' `own` features and those `shared` by them all."""
        lifted, tidy = 0.5 + 0.5 * np.tanh(self.logits(own, shared).T / 2)
        return (lifted * (1 - TIDY_SHARE + TIDY_SHARE * tidy)).astype(float)


@dataclass(frozen=True, eq=False)
class Scorer:
    promise: Network
    """Orders the candidates before the hand is fitted to them."""
    fingers: Network
    cup: Network

    @classmethod
    def of(cls, weights: dict[str, Array]) -> "Scorer":
        def network(name: str) -> Network:
            own = [weights[key].astype(np.float32) for key in sorted(weights) if name in key]
            return Network(Perceptron(tuple(zip(own[1::2], own[::2], strict=True))))

        return cls(*map(network, NETWORKS))


@cache
def load_scorer(path: Path = WEIGHTS) -> Scorer:
    """Tensors are named `NETWORK.LAYER.bias` and `NETWORK.LAYER.matrix`."""
    with safe_open(path, "numpy") as file:
        if (version := (file.metadata() or {}).get("features")) != VERSION:
            raise AffordanceError(
                f"{path} is for features of version {version}, not {VERSION}; "
                "make it again with `affordance train grasp`"
            )
        return Scorer.of({key: file.get_tensor(key) for key in file.keys()})  # noqa: SIM118
