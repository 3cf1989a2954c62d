"""Train the networks that say when and where to ask SAM, and which masks are objects."""

import argparse
import logging
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from safetensors.torch import save
from torch import nn

from affordance_ros.outline.outliner import feature_version
from affordance_ros.outline.sam import Sam
from affordance_ros.people import BodyFinder
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.versions import KEY
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.segment import Segmenter
from affordance_ros.training.outline.fit import fit_glance, fit_panel
from affordance_ros.training.outline.lessons import (
    glance_at,
    ground_of,
    map_lesson,
    mask_lesson,
    shaken,
)
from affordance_ros.training.outline.things import read_stock
from affordance_ros.training.outline.views import View, real_views, simulated_view

LOG = logging.getLogger(__name__)
GLANCE_EPOCHS, JUDGE_EPOCHS = 16, 16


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
        maps.append(map_lesson(view, patches, ground_of(view, segmenter)))
    glance, judge = fit_glance(maps, GLANCE_EPOCHS), None
    for step in (3, 1):  # The first judge only picks the masks whose unions the second learns.
        masks = []
        for view, lesson in islice(zip(views(), maps, strict=True), 0, None, step):
            ground = ground_of(view, segmenter)
            seen = glance_at(glance, shaken(lesson.patches, rng), ground)
            masks.append(mask_lesson(view, lesson.patches, ground, seen, sam, judge))
        judge = fit_panel(masks, JUDGE_EPOCHS)
        save_weights(arguments.out, glance, judge)
    LOG.info("wrote %s", arguments.out)


def save_weights(path: Path, glance: nn.Module, judge: nn.Module) -> None:
    state = nn.ModuleDict({"glance": glance, "judge": judge}).state_dict()
    halved = {key: (own.half() if own.ndim > 1 else own).contiguous() for key, own in state.items()}
    save_file(path, save(halved, {KEY: feature_version()}))
