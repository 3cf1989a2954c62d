"""A multilayer perceptron in NumPy, for networks too small to gain from OpenVINO or a GPU."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from affordance_ros.types.basic import Array


@dataclass(frozen=True, eq=False)
class Perceptron:
    layers: tuple[tuple[Array, Array], ...]
    """(inputs, outputs) matrices with their biases. There is a ReLU between two layers."""

    @classmethod
    def from_state_dict(cls, tensors: Mapping[str, Array], prefix: str = "") -> "Perceptron":
        """From PyTorch's linear layers: `PREFIX0.weight`, `PREFIX0.bias`, `PREFIX1.weight`..."""
        layers: list[tuple[Array, Array]] = []
        while f"{prefix}{len(layers)}.weight" in tensors:
            name = f"{prefix}{len(layers)}"
            matrix = np.ascontiguousarray(tensors[f"{name}.weight"].T, np.float32)
            layers.append((matrix, tensors[f"{name}.bias"].astype(np.float32)))
        return cls(tuple(layers))

    def __call__(self, inputs: Array, shared: Array | None = None) -> Array:
        """The logits for one row of inputs, or for many. `shared` holds the last inputs, if they
        are the same for every row."""
        (matrix, bias), *rest = self.layers
        count = inputs.shape[-1]
        values = inputs @ (matrix if shared is None else matrix[:count])
        values += bias if shared is None else shared @ matrix[count:] + bias
        for matrix, bias in rest:
            values = np.maximum(values, 0, out=values) @ matrix
            values += bias
        return values
