"""`affordance eval parts`: handles in real photographs of tools, whose depth is made up.

The baseline takes the narrower half of a tool's length for its handle.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from affordance_ros.config import Config
from affordance_ros.geometry.pinhole import project
from affordance_ros.pipeline import load_stage
from affordance_ros.runtime import Runtime
from affordance_ros.table import print_table
from affordance_ros.training.parts.photos import as_example, labelled_photos
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import PART_NAMES

BODY, HANDLE = PART_NAMES.index("body"), PART_NAMES.index("handle")
FALSE_PART_SHARE = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds objects/")
    parser.add_argument("--split", choices=("train", "test"), default="test")


def run(arguments: argparse.Namespace) -> None:
    config, runtime, rng = Config(), Runtime(), np.random.default_rng(0)
    encode, attributes, reason, find_parts = (
        load_stage(name, config, runtime) for name in ("encode", "attributes", "reason", "parts")
    )
    figures = defaultdict(list)
    for photo in labelled_photos(arguments.data, arguments.split):
        example = as_example(photo, rng, vary=False)
        if not example.is_usable:
            continue
        frame, seen = example.frame, example.segmentation()
        assert frame.intrinsics is not None
        embeddings = encode(frame.color, [seen.segments[0].box], (), False, seen.labels)
        identities = reason(attributes(embeddings), None, config)
        (parts,) = find_parts(frame, seen, embeddings, identities)
        pixels = project(parts.points, frame.intrinsics).round().astype(int)
        truth, found = example.parts[pixels[:, 1], pixels[:, 0]], parts.scores.argmax(1)
        if not photo.traits:
            plain = np.mean(found != BODY) < FALSE_PART_SHARE
            figures["things without parts, seen so"].append((plain, 0))
            continue
        on_handle, guesses = truth == HANDLE, (found == HANDLE, _narrower_half(pixels))
        figures["tools whose seen handle lies mostly on the true one"].append(
            tuple(2 * np.sum(guess & on_handle) > guess.sum() for guess in guesses)
        )
        figures["overlap of the two handles (IoU)"].append(
            tuple(np.sum(guess & on_handle) / np.sum(guess | on_handle) for guess in guesses)
        )
    rows = [
        (title, len(own), *(f"{share:.1%}" for share in np.mean(own, 0)))
        for title, own in figures.items()
    ]
    print_table((arguments.split, "photographs", "ours", "baseline"), rows)


def _narrower_half(pixels: Array) -> Array:
    across, along = (pixels @ np.linalg.eigh(np.cov(pixels.T))[1]).T
    first = along < (along.min() + along.max()) / 2
    return first if np.ptp(across[first]) < np.ptp(across[~first]) else ~first
