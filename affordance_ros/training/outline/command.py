"""Train the networks that say when and where to ask SAM, and which masks are objects."""

import argparse
import logging
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from safetensors.torch import save
from torch import nn

from affordance_ros.outline.networks import MAP_KEY, SCORER_KEY
from affordance_ros.outline.outliner import feature_version
from affordance_ros.outline.sam import Sam
from affordance_ros.people import BodyFinder
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.versions import KEY
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.segment import Segmenter
from affordance_ros.training.outline.examples import (
    depth_view_of,
    map_example,
    mask_example,
    predict_maps,
    with_noise,
)
from affordance_ros.training.outline.fit import fit_ensemble, fit_map_network
from affordance_ros.training.outline.things import read_stock
from affordance_ros.training.outline.views import View, real_views, simulated_view

LOG = logging.getLogger(__name__)
MAP_EPOCHS, SCORER_EPOCHS = 16, 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds rgbd_scenes/, meshes/, objects/, rooms/")
    add("--hots", type=Path, help="holds HOTS_v1/ and depth/")
    add("--out", type=Path, required=True, help="the .safetensors file to write")
    add("--scenes", type=int, default=1750, help="simulated (default: 1750)")


def run(arguments: argparse.Namespace) -> None:
    check_suffix(arguments.out, ".safetensors")
    stock, runtime, segmenter = read_stock(arguments.data), Runtime(), Segmenter()
    people, sam = BodyFinder(runtime), Sam(runtime)

    def views() -> Iterator[View]:
        """Made anew each time, since together they would take gigabytes."""
        simulated = (simulated_view(seed, stock) for seed in range(arguments.scenes))
        return chain(real_views(arguments.data, arguments.hots), simulated)

    maps, rng = [], np.random.default_rng(0)
    for view in views():
        patches = people(view.frame.color).features
        assert patches is not None
        maps.append(map_example(view, patches, depth_view_of(view, segmenter)))
    map_network, scorer = fit_map_network(maps, MAP_EPOCHS), None
    for step in (3, 1):  # The first scorer only picks the masks whose unions the second learns.
        masks = []
        for view, example in islice(zip(views(), maps, strict=True), 0, None, step):
            depth = depth_view_of(view, segmenter)
            seen = predict_maps(map_network, with_noise(example.patches, rng), depth)
            masks.append(mask_example(view, example.patches, depth, seen, sam, scorer))
        scorer = fit_ensemble(masks, SCORER_EPOCHS)
        save_weights(arguments.out, map_network, scorer)
    LOG.info("wrote %s", arguments.out)


def save_weights(path: Path, map_network: nn.Module, scorer: nn.Module) -> None:
    state = nn.ModuleDict({MAP_KEY: map_network, SCORER_KEY: scorer}).state_dict()
    halved = {key: (own.half() if own.ndim > 1 else own).contiguous() for key, own in state.items()}
    save_file(path, save(halved, {KEY: feature_version()}))
