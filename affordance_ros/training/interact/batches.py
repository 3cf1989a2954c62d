"""Images of different sizes in one batch, and the loop that both heads train with."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from affordance_ros.interact.upt import PADDING
from affordance_ros.types.basic import Array

Example = dict[str, Array]
Batch = dict[str, Tensor]


def pad(examples: Sequence[Example]) -> Batch:
    batch = {}
    for name, first in examples[0].items():
        shape = np.max([example[name].shape for example in examples], 0)
        padded = np.full((len(examples), *shape), PADDING * name.endswith("padding"), first.dtype)
        for row, example in enumerate(examples):
            padded[row][tuple(slice(size) for size in example[name].shape)] = example[name]
        batch[name] = torch.from_numpy(padded)
    return batch


def optimise(
    module: nn.Module,
    optimiser: torch.optim.Optimizer,
    examples: Sequence[Example],
    loss: Callable[[Batch], Tensor],
    *,
    epochs: int,
    batch_size: int,
    clip: float,
) -> None:
    """The learning rate falls to zero along a cosine."""
    random = np.random.default_rng(0)
    device = next(module.parameters()).device
    sizes = np.array([len(example["tokens"]) for example in examples])
    count = -(-len(examples) // batch_size)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * count)
    module.train()
    for _ in trange(epochs, desc="Training", leave=False, disable=None):
        # Images with about as many boxes go together, since padding costs its square.
        batches = np.array_split(np.argsort(sizes * random.uniform(1, 2, len(sizes))), count)
        for index in random.permutation(count):
            batch = pad([examples[i] for i in batches[index]])
            optimiser.zero_grad()
            loss({name: tensor.to(device) for name, tensor in batch.items()}).backward()
            nn.utils.clip_grad_norm_(module.parameters(), clip, foreach=True)
            optimiser.step()
            schedule.step()
    module.eval()
