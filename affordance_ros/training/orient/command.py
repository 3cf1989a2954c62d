"""`affordance train orient`: the colour head and the depth head."""

import argparse
import logging
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch

from affordance_ros.encode import Encoder
from affordance_ros.errors import AffordanceError
from affordance_ros.orient.color import COLOR_HEAD
from affordance_ros.orient.opening import DEPTH_HEAD
from affordance_ros.runtime import Runtime
from affordance_ros.saving import save_files
from affordance_ros.training.orient.features import encode_views, training_views
from affordance_ros.training.orient.fit import fit_head, shipped_tensors, whiten
from affordance_ros.training.orient.opening import depth_examples, fit_depth_head
from affordance_ros.training.orient.photos import viewpoint_photos

LOG = logging.getLogger(__name__)
METADATA = {"version": "1"}
MAX_VIEWPOINT_PHOTOS = 15_000
"""Each takes 0.3 MB of memory once encoded."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds orientation/, meshes/ and rooms/")
    add("--viewpoints", type=Path, nargs="+", default=[], help="ObjectNet3D or Pascal3D+ folders")
    add("--out", type=Path, required=True, help="folder for the two heads")
    add("--renders", type=int, default=6000, help="colour views (default: 6000)")
    add("--depth-scenes", type=int, default=9000, help="depth views (default: 9000)")
    add("--epochs", type=int, default=20, help="default: 20")


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.renders, arguments.depth_scenes, arguments.epochs) < 1:
        raise AffordanceError("give at least 1 for --renders, --depth-scenes and --epochs")
    extra = [photo for root in arguments.viewpoints for photo in viewpoint_photos(root)]
    extra = extra[:: len(extra) // MAX_VIEWPOINT_PHOTOS + 1]
    arguments.out.mkdir(parents=True, exist_ok=True)

    views = training_views(arguments.data, arguments.renders, extra)
    grids, labels = encode_views(Encoder(Runtime()), views)
    white, mean, matrix = whiten(grids)
    color = shipped_tensors(fit_head(white, labels, arguments.epochs), mean, matrix)
    examples = depth_examples(arguments.data, arguments.depth_scenes, np.random.default_rng(0))
    depth = fit_depth_head(*examples, arguments.epochs)

    save_files(
        {
            arguments.out / COLOR_HEAD.name: safetensors.torch.save(color, METADATA),
            arguments.out / DEPTH_HEAD.name: safetensors.numpy.save(depth, METADATA),
        }
    )
    LOG.info("Wrote %s and %s in %s", COLOR_HEAD.name, DEPTH_HEAD.name, arguments.out)
