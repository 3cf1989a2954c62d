"""The weights behind data/reference, which anyone can regenerate from a tensor's key and shape."""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from affordance_ros.errors import AffordanceError
from affordance_ros.table import print_table
from affordance_ros.types.basic import Array

TOLERANCE = 1e-4


def regenerate(layout: Mapping[str, Sequence[int]]) -> dict[str, torch.Tensor]:
    return {key: _tensor(key, shape) for key, shape in layout.items()}


def report_differences(
    network: str, ours: Mapping[str, Array], original: Mapping[str, Array]
) -> None:
    errors = {name: np.abs(value - original[name]).max() for name, value in ours.items()}
    print_table((network, "largest error"), [(k, f"{v:.1e}") for k, v in errors.items()])
    print()
    if not all(error < TOLERANCE for error in errors.values()):
        raise AffordanceError(f"{network} differs from the original by more than {TOLERANCE}")


def _tensor(key: str, shape: Sequence[int]) -> torch.Tensor:
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    z = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    if len(shape) >= 2:
        z /= math.sqrt(math.prod(shape[1:]))
    else:
        z = 0.1 * z + key.endswith(("weight", "running_var"))
    return torch.tensor(z, dtype=torch.float32)
