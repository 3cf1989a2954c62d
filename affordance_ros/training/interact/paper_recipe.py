"""Training the full-size head on DETR's tokens alone, with the paper's loss and settings."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from affordance_ros.errors import AffordanceError
from affordance_ros.interact.graph import PaperGraph, pair_certainty, paper_graph
from affordance_ros.interact.upt import AffordanceUpt
from affordance_ros.training.interact.batches import Batch, Example, optimise
from affordance_ros.training.interact.photos import GIBSONIAN, MATCH_IOU, TELIC, Photo
from affordance_ros.training.interact.scenes import labelled
from affordance_ros.training.interact.targets import pair_overlaps
from affordance_ros.types.detection import Detections

EPOCHS = 20
ALPHA, GAMMA = 0.25, 0.85


def train_paper_head(
    images: Iterable[tuple[Photo, Detections]], epochs: int, device: str
) -> AffordanceUpt:
    examples = [e for image in images if len((e := _example(*image))["pairs"])]
    if not examples:
        raise AffordanceError("no training image has a detected pair; give data with object boxes")
    torch.manual_seed(0)
    head = AffordanceUpt().to(device)

    def loss(batch: Batch) -> Tensor:
        logits, _ = head(*(batch[name] for name in PaperGraph._fields))
        real = batch["pair_padding"] == 0
        scores = (logits.sigmoid() * batch["prior"])[real]
        return focal_loss(scores, batch["labels"][real]) / batch["labels"].sum().clamp(min=1)

    optimiser = torch.optim.AdamW(head.parameters(), 1.3e-4, weight_decay=4.7e-4)
    optimise(head, optimiser, examples, loss, epochs=epochs, batch_size=16, clip=0.18)
    return head


def focal_loss(scores: Tensor, labels: Tensor) -> Tensor:
    right = torch.where(labels, scores, 1 - scores).clamp(1e-7, 1 - 1e-7)
    return -(torch.where(labels, ALPHA, 1 - ALPHA) * (1 - right) ** GAMMA * right.log()).sum()


def _example(photo: Photo, detections: Detections) -> Example:
    graph, pairs = paper_graph(photo.size, detections)
    truths = labelled(photo)
    roles = (pair_overlaps(pairs, truths) >= MATCH_IOU) * [truth.role for truth in truths]
    return {
        **graph._asdict(),
        "labels": np.stack([(roles == role).any(1) for role in (GIBSONIAN, TELIC)], 1),
        "prior": pair_certainty(detections, pairs).astype(np.float32),
    }
