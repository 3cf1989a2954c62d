"""Fitting the colour head to encoded views."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from affordance_ros.orient.belief import SHARPNESS, SPHERE
from affordance_ros.orient.head import GridHead
from affordance_ros.orient.viewpoint import angles_from_axes
from affordance_ros.training.orient import losses
from affordance_ros.training.orient.photos import Label
from affordance_ros.types.basic import Array

COMPONENTS = 256
BATCH = 64
MIRRORED_SHARE = 0.25
DIRECTION_WEIGHT = 2.0
CONTRAST_WEIGHT = 0.5


def whiten(grids: Array) -> tuple[Tensor, Tensor, Tensor]:
    """The grids' strongest components at unit variance, and the mean and matrix that give them."""
    sample = torch.tensor(grids[:: len(grids) // 1000 + 1]).flatten(0, 2).float()
    variances, vectors = torch.linalg.eigh(sample.T.cov())
    mean, matrix = sample.mean(0), (vectors / variances.clamp(min=1e-6).sqrt())[:, -COMPONENTS:]
    chunks = np.array_split(grids, len(grids) // 200 + 1)
    white = torch.cat([((torch.tensor(chunk).float() - mean) @ matrix).half() for chunk in chunks])
    return white, mean, matrix


def fit_head(white: Tensor, labels: Sequence[Label], epochs: int) -> GridHead:
    torch.manual_seed(0)
    head = GridHead(white.shape[-1])
    plain, mirrored = _targets(labels, 1), _targets(labels, -1)
    batches = max(len(labels) // BATCH, 1)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, epochs * batches, pct_start=0.15
    )
    for _ in trange(epochs, desc="Colour head", disable=None):
        for batch in torch.randperm(len(labels))[: batches * BATCH].split(BATCH):
            # A mirrored grid is near enough to the mirrored image's to teach that layout matters.
            mirror = torch.rand(()) < MIRRORED_SHARE
            grids = white[batch].flip(2) if mirror else white[batch]
            targets = (values[batch] for values in (mirrored if mirror else plain))
            optimiser.zero_grad()
            _loss(head, grids.float(), *targets).backward()
            optimiser.step()
            schedule.step()
    return head.eval()


def shipped_tensors(head: GridHead, mean: Tensor, matrix: Tensor) -> dict[str, Tensor]:
    """With the whitening folded into the first layer, which therefore keeps full precision."""
    state = head.state_dict()
    weight = state["parts.weight"] @ matrix.T
    small = {name: value.half() if value.ndim == 2 else value for name, value in state.items()}
    return small | {"parts.weight": weight, "parts.bias": state["parts.bias"] - weight @ mean}


def _targets(labels: Sequence[Label], x_sign: int) -> tuple[Tensor, ...]:
    """Fronts, ups and angles."""
    front = np.array([label.front for label in labels]) * [x_sign, 1, 1]
    up = np.array([label.up for label in labels]) * [x_sign, 1, 1]
    angles = angles_from_axes(front, up)
    # VOC gives no up, but its facings are those of a level view.
    level = np.array([label.source == "voc" for label in labels])
    angles[level, 0] = angles_from_axes(front, np.full_like(up, (0, 1, 0)))[level, 0]
    return tuple(torch.tensor(values, dtype=torch.float32) for values in (front, up, angles))


def _loss(head: GridHead, grids: Tensor, front: Tensor, up: Tensor, angles: Tensor) -> Tensor:
    parts = head.find_parts(grids)
    features = head.features(parts)
    outputs = head.answers(features)
    distances = losses.pose_distances(front, up)
    contrast = losses.pose_contrastive_loss(features, head.features(parts), distances)
    total = losses.viewpoint_loss(outputs, angles) + CONTRAST_WEIGHT * contrast
    for logits, axis in zip(outputs[6:], (front, up), strict=True):
        known = axis[:, 0].isfinite()
        target = (SHARPNESS * axis[known] @ torch.tensor(SPHERE.T).float()).softmax(1)
        entropy = torch.nn.functional.cross_entropy(logits[known], target, reduction="sum")
        total = total + DIRECTION_WEIGHT * entropy / len(grids)
    return total
