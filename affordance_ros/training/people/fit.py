"""Fitting the body network."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from affordance_ros.people.network import PATCH_PX, BodyNetwork
from affordance_ros.training.people.augment import Views
from affordance_ros.training.people.pictures import (
    BACKGROUND,
    UNLABELLED,
    Picture,
    label_people,
)
from affordance_ros.types.basic import Array

SHAPES = (28, 21), (28, 21), (32, 18), (24, 18), (21, 28)  # in patches
IGNORED = -100
CLASS_OF_LABEL = torch.tensor([0, 1, 1, 2, 0, IGNORED])
# Skin and things weigh more, because hands and what they hold cover few pixels.
WEIGHT_OF_LABEL = torch.tensor([1.0, 1.0, 3.0, 1.5, 2.0, 0.0])
LEARNING_RATE = 1e-3
SURE = 0.85


class _Batches(IterableDataset):
    def __init__(self, pictures: Sequence[Picture], batch: int, seed: int) -> None:
        self._views, self._batch, self._seed = Views(pictures), batch, seed

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        worker = get_worker_info()
        cv2.setNumThreads(0)
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            columns, rows = SHAPES[rng.integers(len(SHAPES))]
            size = columns * PATCH_PX, rows * PATCH_PX
            views = [self._views.draw(rng, size) for _ in range(self._batch)]
            yield np.stack([c for c, _ in views]), np.stack([own[::2, ::2] for _, own in views])


def fit(
    network: BodyNetwork, pictures: Sequence[Picture], steps: int, batch: int, workers: int
) -> None:
    """After a third of the steps, the network labels what the sources left unlabelled."""
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.06)
    device = network.mean.device
    for stage, count in enumerate((steps // 3, steps - steps // 3)):
        if stage:
            pictures = [_completed(network.eval(), picture) for picture in pictures]
        network.train()
        batches = DataLoader(_Batches(pictures, batch, stage), None, num_workers=workers)
        for step, (color, labels) in enumerate(islice(batches, count)):
            with torch.autocast(device.type, torch.bfloat16, device.type == "cuda"):
                logits = network.logits(color.to(device))
            loss = _loss(logits.float(), labels.to(device).long())
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            if step % 250 == 0:
                logging.getLogger(__name__).info("stage %d step %d: %.3f", stage, step, loss.item())
    network.eval()


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Cross entropy, and a Dice term for each image, so that small bodies count as large ones."""
    logits = functional.interpolate(logits, labels.shape[1:], mode="bilinear")
    classes, weights = (
        table.to(labels.device)[labels] for table in (CLASS_OF_LABEL, WEIGHT_OF_LABEL)
    )
    entropy = functional.cross_entropy(logits, classes, reduction="none", ignore_index=IGNORED)
    found = logits.softmax(1)[:, 1:] * (classes != IGNORED)[:, None]
    true = torch.stack([classes == 1, classes == 2], 1)
    dice = (2 * (found * true).sum((2, 3)) + 30) / ((found + true).sum((2, 3)) + 30)
    return (entropy * weights).mean() + 0.5 * (1 - dice).mean()


@torch.no_grad()
def _completed(network: BodyNetwork, picture: Picture) -> Picture:
    unlabelled = picture.labels == UNLABELLED
    if not unlabelled.any():
        return picture
    height, width = unlabelled.shape
    size = [round(side * 26 / np.sqrt(height * width)) * PATCH_PX for side in (width, height)]
    color = torch.tensor(cv2.resize(picture.color, size), device=network.mean.device)
    plain, mirrored = network(torch.stack([color, color.flip(1)]))[0][:, 0].cpu().numpy()
    person = cv2.resize((plain + mirrored[:, ::-1]) / 2, (width, height))
    labels = np.where(unlabelled & (person < 1 - SURE), BACKGROUND, picture.labels)
    labels = label_people(picture.color, labels, unlabelled & (person > SURE))
    return Picture(picture.source, picture.color, labels)
