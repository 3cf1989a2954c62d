"""Train the networks that merge patches into objects and discard artefacts."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save

from affordance_ros.config import Config
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.runtime.versions import KEY
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.segment.features import VERSION, border_features, region_features
from affordance_ros.segment.graph import Graph
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.merging import merge_patches
from affordance_ros.segment.oversegmentation import oversegment
from affordance_ros.simulation.mesh import read_scans
from affordance_ros.training.datasets import read_osd
from affordance_ros.training.segment.scenes import random_view, spoil
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame

LOG = logging.getLogger(__name__)
WIDTHS = {"same": (96, 48), "blemish": (48, 24)}
PASSES = 3
EPOCHS = 8
BATCH = 512


@dataclass(frozen=True, eq=False)
class Example:
    graph: Graph
    truth: Array
    """(patches, labels): how many cells of each patch have each true label, 0 being no object."""


def make_example(frame: Frame, labels: Array) -> Example:
    scene = oversegment(make_grid(frame, Config.max_range_m), frame.up)
    grid = scene.grid
    cells, kept = scene.cells, scene.patch >= 0
    true = labels[cells.row * grid.stride, cells.column * grid.stride]
    truth = np.zeros((len(scene.graph.sums), int(labels.max()) + 1), np.float32)
    np.add.at(truth, (scene.patch[kept], true[kept]), 1)
    return Example(scene.graph, truth)


def variants(frame: Frame, labels: Array, rng: np.random.Generator) -> Iterator[Example]:
    """A real scene mirrored, moved by a pixel against the grid, and in other colours."""
    assert frame.depth_m is not None
    for side in (1, -1):
        for shift in ((0, 0), (0, 1), (1, 0), (1, 1)):
            color, depth_m, moved = (
                np.roll(image[:, ::side], shift, axis=(0, 1))
                for image in (frame.color[..., rng.permutation(3)], frame.depth_m, labels)
            )
            yield make_example(replace(frame, color=color.copy(), depth_m=depth_m), moved)


def decisions(example: Example, same: Perceptron | None, rng: np.random.Generator) -> list[Array]:
    """Merge as the network would, or as the truth says. Returns a sample of the borders met on
    the way and whether each is within an object, then the regions and whether each is none."""
    rows, targets = [], []

    def owners(graph: Graph, region: Array) -> Array:
        truth = np.zeros((len(graph.sums), example.truth.shape[1]), np.float32)
        np.add.at(truth, region, example.truth)
        return truth.argmax(axis=1)

    def score(graph: Graph, region: Array) -> Array:
        owner = owners(graph, region)[graph.pairs]
        within, features = owner[:, 0] == owner[:, 1], border_features(graph, np.arange(len(owner)))
        # Artefacts that joined across the table would swallow the faint things between them.
        within &= (owner[:, 0] > 0) | (graph.borders["adjacent"] > 0)
        # A wrong decision costs about as much as the smaller region is large.
        smaller = graph.sums["count"][graph.pairs].min(axis=1)
        kept = rng.random(len(within)) < 0.3 * (smaller / 400) ** 0.7
        rows.append(features[kept])
        targets.append(within[kept])
        return (
            same(features)[:, 0] if same else np.where(within, rng.uniform(1, 6, len(within)), -1)
        )

    graph, region = merge_patches(example.graph, score)
    artefact = owners(graph, region) == 0
    return [np.concatenate(rows), np.concatenate(targets), region_features(graph), artefact]


def fit(name: str, features: Array, answers: Array) -> dict[str, Array]:
    """A perceptron's weights, with the inputs' standardisation folded into the first layer."""
    torch.manual_seed(0)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-6
    inputs = torch.from_numpy((features - mean) / deviation)
    targets = torch.from_numpy(answers).float()
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise((len(mean), *WIDTHS[name], 1))]
    model = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    steps = EPOCHS * -(-len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            logits = model(inputs[batch])[:, 0]
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
            optimiser.step()
            schedule.step()
    state = torch.nn.ModuleList(layers).state_dict(prefix=f"{name}.")
    weights = {key: tensor.numpy() for key, tensor in state.items()}
    weights[f"{name}.0.weight"] /= deviation
    weights[f"{name}.0.bias"] -= weights[f"{name}.0.weight"] @ mean
    return weights


def train(examples: Sequence[Example]) -> dict[str, Array]:
    """Each pass adds the states that the network so far gets itself into."""
    rng, same, samples = np.random.default_rng(0), None, list[list[Array]]()
    for number in range(PASSES):
        chosen = examples if same else examples[::4]
        samples += [decisions(example, same, rng) for example in chosen]
        borders, within, regions, artefact = map(np.concatenate, zip(*samples, strict=True))
        LOG.info("pass %d of %d: %d borders", number + 1, PASSES, len(within))
        weights = fit("same", borders, within)
        same = Perceptron.from_state_dict(weights, "same.")
    return weights | fit("blemish", regions, artefact)


def train_both(examples: Sequence[Example], unlike: int) -> dict[str, Array]:
    """The first `unlike` examples repeat no object. A second merging network sees them all."""
    alike = {
        key.replace("same", "same_alike"): value
        for key, value in train(examples).items()
        if key.startswith("same")
    }
    return train(examples[:unlike]) | alike


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="holds rgbd_scenes/ and meshes/")
    parser.add_argument("--out", type=Path, required=True, help="the .safetensors file to write")
    parser.add_argument("--scenes", type=int, default=1950, help="simulated (default: 1950)")


def run(arguments: argparse.Namespace) -> None:
    check_suffix(arguments.out, ".safetensors")
    scans, rng = [mesh for _, mesh in read_scans(arguments.data, "train")], np.random.default_rng(0)
    examples = [
        example
        for _, frame, labels in read_osd(arguments.data, "learn")
        for example in variants(frame, labels, rng)
    ]
    unlike_scenes = 2 * arguments.scenes // 3
    unlike_examples = len(examples) + 2 * unlike_scenes
    for seed in range(arguments.scenes):
        frame, labels = random_view(seed, scans, alike=seed >= unlike_scenes)
        examples += [make_example(spoil(frame, labels, rng), labels) for _ in range(2)]
    save_file(arguments.out, save(train_both(examples, unlike_examples), {KEY: VERSION}))
    LOG.info("wrote %s", arguments.out)
