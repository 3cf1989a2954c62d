"""`affordance train parts`: from renders, real photographs of tools and real plain things."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from tqdm import tqdm

from affordance_ros.encode import Encoder
from affordance_ros.errors import AffordanceError
from affordance_ros.parts.finder import WEIGHTS
from affordance_ros.parts.network import PartNetwork
from affordance_ros.runtime import Runtime
from affordance_ros.saving import save_files
from affordance_ros.training.parts.example import Example, fragments
from affordance_ros.training.parts.fit import fit, tabulate
from affordance_ros.training.parts.photos import as_example, labelled_photos
from affordance_ros.training.parts.renders import rendered_examples
from affordance_ros.training.parts.scenes import plain_examples

VIEWS_OF_A_TOOL, SCENE_COPIES = 8, 3
SHAPE_RATE, LOOK_RATE = 5e-3, 3e-3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds meshes/, objects/, rooms/, rgbd_scenes/")
    add("--out", type=Path, required=True, help=f"folder for {WEIGHTS.name}")
    add("--renders", type=int, default=4000, help="default: 4000")
    add("--steps", type=int, default=4000, help="of each of the two fits (default: 4000)")


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.renders, arguments.steps) < 20:
        raise AffordanceError("give at least 20 for --renders and --steps")
    data, rng = arguments.data, np.random.default_rng(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    renders = list(rendered_examples(data, arguments.renders, np.random.default_rng(0)))
    photos = [
        as_example(photo, rng)
        for photo in labelled_photos(data, "train")
        for _ in range(VIEWS_OF_A_TOOL if photo.traits else 1)
    ]
    examples = [*renders, *photos, *SCENE_COPIES * [*plain_examples(data)]]
    examples = [e for e in (*examples, *fragments(examples, rng)) if e.is_usable]

    network = PartNetwork()
    torch.nn.init.zeros_(network.look.weight)
    fit(network, tabulate(renders), None, arguments.steps, SHAPE_RATE)
    fit(network, tabulate(examples), patch_grids(examples), arguments.steps, LOOK_RATE)
    tensors = {name: value.half() for name, value in network.state_dict().items()}
    save_files({arguments.out / WEIGHTS.name: safetensors.torch.save(tensors)})
    print(f"Wrote {arguments.out / WEIGHTS.name}")


def patch_grids(examples: Sequence[Example]) -> torch.Tensor:
    encoder, grids = Encoder(Runtime()), torch.empty(0)
    for row, example in enumerate(tqdm(examples, "Encoding", leave=False, disable=None)):
        seen = example.segmentation()
        boxes = [seen.segments[0].box]
        grid = encoder(example.frame.color, boxes, (), False, seen.labels).object_grids[0]
        if not row:
            grids = torch.empty(len(examples), *grid.shape, dtype=torch.half)
        grids[row] = torch.from_numpy(grid)
    return grids
