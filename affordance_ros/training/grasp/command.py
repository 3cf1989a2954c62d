"""Train the grasp scorer on lift trials of generated shapes. It needs no data."""

import argparse
import logging
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp.features import VERSION
from affordance_ros.grasp.scorer import NETWORKS, Network, Scorer
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.training.grasp.ranking import auc
from affordance_ros.training.grasp.trials import Trial, trials_in_scene
from affordance_ros.types.basic import Array

LOG = logging.getLogger(__name__)
WIDTHS = {"promise": (24,), "fingers": (64, 32), "cup": (48, 24)}
ROUNDS = (0.3, 0.7, 1.0)
"""The share of the scenes after which the networks are trained anew, to choose the next poses."""
STEPS, BATCH = 5000, 256
INPUT_NOISE = 0.2
SPARSITY = 3e-4
"""Without these two, a network learns the objects by heart."""


def _random_logits(own: Array, shared: Array) -> Array:
    """They choose the poses until something has been learned."""
    return np.random.default_rng(len(own)).normal(size=(len(own), 2))


def examples(name: str, trials: Sequence[Trial]) -> tuple[Array, Array]:
    """A network's inputs, and rows of whether each was lifted and how tidily."""
    own = [trial for trial in trials if trial.suction == (name == "cup")]
    inputs = [trial.promise if name == "promise" else trial.own for trial in own]
    return np.array(inputs, np.float32), np.array([(t.lifted, t.tidy) for t in own], np.float32)


def fit(name: str, features: Array, answers: Array) -> dict[str, Array]:
    """The inputs' standardisation is folded into the first layer."""
    torch.manual_seed(0)
    mean, deviation = features.mean(0), np.where(features.std(0) > 1e-4, features.std(0), np.inf)
    inputs, targets = (
        torch.from_numpy((features - mean) / deviation).float(),
        torch.from_numpy(answers),
    )
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise((len(mean), *WIDTHS[name], 2))]
    model = torch.nn.Sequential(*[m for layer in layers for m in (layer, torch.nn.ReLU())][:-1])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=STEPS)
    for batch in torch.randint(len(inputs), (STEPS, BATCH)):
        noisy = inputs[batch] + INPUT_NOISE * torch.randn(BATCH, len(mean))
        losses = binary_cross_entropy_with_logits(model(noisy), targets[batch], reduction="none")
        optimiser.zero_grad()
        loss = (losses[:, 0] + losses[:, 1] * targets[batch, 0]).mean()
        (loss + SPARSITY * layers[0].weight.abs().sum()).backward()
        optimiser.step()
        schedule.step()
    weights = {}
    for index, layer in enumerate(layers):
        matrix, bias = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        if index == 0:
            matrix = matrix / deviation[:, None]
            bias = bias - mean @ matrix
        weights[f"{name}.{index}.matrix"] = np.ascontiguousarray(matrix, np.float32)
        weights[f"{name}.{index}.bias"] = bias.astype(np.float32)
    return weights


def train(trials: Sequence[Trial]) -> dict[str, Array]:
    return {k: v for name in NETWORKS for k, v in fit(name, *examples(name, trials)).items()}


def report(scorer: Scorer, trials: Sequence[Trial]) -> None:
    for name in NETWORKS:
        inputs, answers = examples(name, trials)
        scores, lifted = getattr(scorer, name)(inputs, np.empty(0, np.float32)), answers[:, 0] > 0
        if 0 < lifted.sum() < len(lifted):
            figures = len(lifted), 100 * lifted.mean(), auc(scores, lifted)
            LOG.info("%s: %d trials on new shapes, %.0f %% lifted, AUC %.3f", name, *figures)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="the .safetensors file to write")
    parser.add_argument("--scenes", type=int, default=1700, help="default: 1700")


def run(arguments: argparse.Namespace) -> None:
    check_suffix(arguments.out, ".safetensors")
    if arguments.scenes < 20:
        raise AffordanceError(f"--scenes is {arguments.scenes}; give at least 20")
    scorer, trials = Scorer(*[Network(_random_logits)] * 3), list[Trial]()
    for start, end in pairwise(round(share * arguments.scenes) for share in (0, *ROUNDS)):
        seeds = tqdm(range(start, end), "scenes", leave=False, disable=None)
        new = [trial for seed in seeds for trial in trials_in_scene(seed, scorer)]
        if trials:
            report(scorer, new)
        trials += new
        scorer = Scorer.of(weights := train(trials))
    save_file(arguments.out, save(weights, {"features": VERSION}))
    LOG.info("wrote %s, from %d trials", arguments.out, len(trials))
