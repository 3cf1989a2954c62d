"""A probability distribution over directions."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.vectors import unit
from affordance_ros.types.basic import Array

NEAR_COSINE = np.cos(np.radians(30.5))
SHARPNESS = 25.0
"""The concentration of the von Mises-Fisher kernel, which is about 12 degrees wide."""


def spread_over_sphere(count: int) -> Array:
    """Evenly spaced unit vectors on a Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    z, turn = 1 - 2 * steps / count, 2.39996 * steps
    return np.column_stack([np.sqrt(1 - z * z)[:, None] * np.c_[np.cos(turn), np.sin(turn)], z])


SPHERE = spread_over_sphere(200)


@dataclass(frozen=True, eq=False)
class Belief:
    directions: Array
    """(n, 3) unit vectors."""
    probabilities: Array

    def density(self, directions: Array) -> Array:
        """At each of `directions`, as a multiple of the uniform density."""
        kernel = 2 * SHARPNESS * np.exp(SHARPNESS * (directions @ self.directions.T - 1))
        return kernel @ self.probabilities

    def weighted(self, weights: Array) -> "Belief":
        product = self.probabilities * weights
        return Belief(self.directions, product / product.sum())

    def peak(self) -> tuple[Array, float]:
        """The mean of the strongest mode, and the probability within 30 degrees of its centre."""
        cosines = self.directions @ self.directions.T
        best = (np.exp(10 * (cosines - 1)) @ self.probabilities).argmax()
        near = self.probabilities * (cosines[best] > NEAR_COSINE)
        return unit(near @ self.directions), float(near.sum())
