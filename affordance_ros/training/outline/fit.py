"""Fitting the map network and the scorer."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from affordance_ros.outline.networks import SCORERS, MapNetwork, MaskScorer, ScorerEnsemble
from affordance_ros.training.outline.examples import MapExample, MaskExample

LOG = logging.getLogger(__name__)
MAP_BATCH, MASK_BATCH = 8, 8
MAP_WEIGHTS = 1.0, 1.5, 0.6, 0.4
GOOD_IOU = 0.4, 0.9
"""Between these, the score that a candidate should get rises from 0 to 1."""


def _descend(
    network: nn.Module,
    batches: Callable[[], list[list[int]]],
    loss_of: Callable[[list[int]], torch.Tensor],
    epochs: int,
    rate: float,
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    plan = [batches() for _ in range(epochs)]
    steps = sum(map(len, plan))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps + 1, pct_start=0.15)
    for number, epoch in enumerate(plan, 1):
        total = 0.0
        for batch in epoch:
            optimiser.zero_grad()
            (loss := loss_of(batch)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        LOG.info("epoch %d of %d: loss %.4f", number, epochs, total / len(epoch))
    network.eval()


def _batches(kinds: Sequence[object], size: int, rng: np.random.Generator) -> list[list[int]]:
    """Shuffled, each of one kind."""
    groups = defaultdict(list)
    for index in rng.permutation(len(kinds)).tolist():
        groups[kinds[index]].append(index)
    batches = [own[at : at + size] for own in groups.values() for at in range(0, len(own), size)]
    return [batches[index] for index in rng.permutation(len(batches))]


def fit_map_network(examples: Sequence[MapExample], epochs: int) -> MapNetwork:
    torch.manual_seed(0)
    network, rng = MapNetwork().to(memory_format=torch.channels_last), np.random.default_rng(0)  # type: ignore[call-overload]
    shapes, shares = [own.cues.shape for own in examples], torch.tensor(MAP_WEIGHTS)[:, None, None]

    def loss_of(batch: list[int]) -> torch.Tensor:
        parts = zip(*(vars(examples[index]).values() for index in batch), strict=True)
        flips = [3] if rng.random() < 0.5 else []
        patches, cues, answers, weights = (
            torch.from_numpy(np.stack(own)).flip(flips).float() for own in parts
        )
        # Real goods differ from simulated ones in ways that no few channels should decide.
        patches = functional.dropout2d(patches, 0.2) + 0.3 * torch.randn(*patches.shape[:2], 1, 1)
        with torch.autocast("cpu", torch.bfloat16):
            inputs = (own.contiguous(memory_format=torch.channels_last) for own in (patches, cues))
            logits = network.logits(*inputs)
        return functional.binary_cross_entropy_with_logits(
            logits.float(), answers, weights * shares
        )

    _descend(network, lambda: _batches(shapes, MAP_BATCH, rng), loss_of, epochs, 5e-3)
    return network


def fit_ensemble(examples: Sequence[MaskExample], epochs: int) -> ScorerEnsemble:
    return ScorerEnsemble([_fit_scorer(examples, epochs, seed) for seed in range(SCORERS)])


def _fit_scorer(examples: Sequence[MaskExample], epochs: int, seed: int) -> MaskScorer:
    torch.manual_seed(seed)
    network, rng = MaskScorer(), np.random.default_rng(seed)
    examples = [own for own in examples if len(own.iou)]
    features = torch.from_numpy(np.vstack([own.features for own in examples]))
    network.mean.copy_(features.mean(0))
    network.deviation.copy_(features.std(0) + 1e-3)
    sizes = [len(own.iou) // 16 for own in examples]

    def loss_of(batch: list[int]) -> torch.Tensor:
        features, shared, iou, clear = _padded([examples[index] for index in batch])
        features = ((features - network.mean) / network.deviation).clamp(-5, 5)
        # A camera or a place shifts a feature for all its candidates alike.
        features += 0.25 * torch.randn_like(features[:, :1]) + 0.1 * torch.randn_like(features)
        features *= torch.rand_like(features[:, :1]) > 0.08
        good = ((iou - GOOD_IOU[0]) / (GOOD_IOU[1] - GOOD_IOU[0])).clamp(0, 1)
        real = shared.amax(2) > 0
        weights = torch.stack([real, 0.5 * real * clear.isfinite()], 2)
        answers = torch.stack([good, clear.nan_to_num()], 2)
        losses = [
            functional.binary_cross_entropy_with_logits(own, answers, weights)
            for own in network.logits(features, shared)
        ]
        return 0.3 * sum(losses[:-1]) + losses[-1]

    _descend(network, lambda: _batches(sizes, MASK_BATCH, rng), loss_of, epochs, 4e-3)
    return network


def _padded(examples: Sequence[MaskExample]) -> Iterator[torch.Tensor]:
    count = max(len(own.iou) for own in examples)
    for name in ("features", "shared", "iou", "clear"):
        arrays = [getattr(own, name) for own in examples]
        shape = (count, count) if name == "shared" else (count, *arrays[0].shape[1:])
        padded = np.zeros((len(arrays), *shape), np.float32)
        for row, own in zip(padded, arrays, strict=True):
            row[tuple(map(slice, own.shape))] = own
        yield torch.from_numpy(padded)
