"""Fitting the part network: first on shape alone, then with the encoder's patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from affordance_ros.parts.inputs import HINTS, PLACE, RAY, describe, spread
from affordance_ros.parts.network import PartNetwork
from affordance_ros.training.parts.example import Example
from affordance_ros.types.semantics import PART_NAMES

STORED_POINTS, STEP_POINTS, BATCH = 256, 96, 32
WITHOUT_PATCHES = 0.2
"""Of the examples, so that shape keeps its say where the look is unfamiliar."""


@dataclass(frozen=True, eq=False)
class Table:
    """The examples as the network reads them."""

    points: torch.Tensor
    parts: torch.Tensor
    hints: torch.Tensor


def tabulate(examples: Sequence[Example]) -> Table:
    points, parts = [], []
    for example in examples:
        segmentation = example.segmentation()
        (segment,) = segmentation.segments
        chosen = spread(len(segment.points), STORED_POINTS)
        points.append(describe(example.frame, segment, segment.points[chosen], segmentation.up))
        parts.append(example.parts[example.measured][chosen])
    hints = np.array([[hint in e.traits for hint in HINTS] for e in examples], np.float32)
    return Table(*map(torch.from_numpy, (np.array(points), np.array(parts, np.int64), hints)))


def fit(
    network: PartNetwork, table: Table, grids: torch.Tensor | None, steps: int, rate: float
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for _ in trange(steps, desc="Fitting", leave=False, disable=None):
        rows = torch.randint(len(table.points), (BATCH,))
        chosen = (torch.randint(STORED_POINTS, ()) + torch.arange(STEP_POINTS)) % STORED_POINTS
        points, parts = _mirrored(table.points[rows][:, chosen]), table.parts[rows][:, chosen]
        looks = torch.zeros(())
        if grids is not None:
            channels = functional.dropout(torch.ones(BATCH, 1, 1, grids.shape[3]), 0.3)
            looks = network.looks(points, grids[rows].float().mul_(channels))
            looks = looks * (torch.rand(BATCH, 1, 1) > WITHOUT_PATCHES)
        logits = network.logits(points, _as_named(table.hints[rows]), looks)
        losses = functional.cross_entropy(logits.transpose(1, 2), parts, reduction="none")
        # A mug's handle is a few of its points, and the ones that matter.
        shares = functional.one_hot(parts, len(PART_NAMES)).float().mean(1).gather(1, parts)
        optimiser.zero_grad()
        (losses * shares.clip(0.05) ** -0.4).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()


def _mirrored(points: torch.Tensor) -> torch.Tensor:
    """The signs of the two level axes mean nothing."""
    signs = 2.0 * torch.randint(2, (len(points), 1, 2)) - 1
    for columns in (PLACE, RAY):
        points[..., columns.start : columns.start + 2] *= signs
    return points


def _as_named(hints: torch.Tensor) -> torch.Tensor:
    """A name is often unsure, and now and then wrong."""
    sure = (1.6 * torch.rand(len(hints), 1) - 0.15).clip(0, 1)
    other = hints.roll(1, 0) * (torch.rand(len(hints), 1) < 0.5)
    return sure * hints + (1 - sure) * other
