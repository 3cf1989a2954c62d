"""The weights behind data/reference, which anyone can regenerate from a tensor's key and shape."""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import torch


def regenerate(layout: Mapping[str, Sequence[int]]) -> dict[str, torch.Tensor]:
    return {key: _tensor(key, shape) for key, shape in layout.items()}


def _tensor(key: str, shape: Sequence[int]) -> torch.Tensor:
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    z = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    if len(shape) >= 2:
        z /= math.sqrt(math.prod(shape[1:]))
    else:
        z = 0.1 * z + key.endswith(("weight", "running_var"))
    return torch.tensor(z, dtype=torch.float32)
