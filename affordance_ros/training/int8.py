"""`affordance train int8`: measure the input ranges that the eight-bit layers need."""

import argparse
import json
import re
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from affordance_ros.detect import detector
from affordance_ros.encode import encoder
from affordance_ros.encode.crops import fit
from affordance_ros.outline import sam
from affordance_ros.people import finder
from affordance_ros.runtime import model_folder
from affordance_ros.runtime.int8 import measure_ranges
from affordance_ros.saving import save_file
from affordance_ros.training.datasets import object_photos, read_rgb

# DETR's transformer stays in floating point, as do two of the encoder's layers that see outliers.
DETECTOR_LAYERS = r"detr\.model\.backbone.*stages.*(convolution|layers\.\d+)"
ENCODER_LAYERS = r"blocks\.(\d+\.(qkv|out|fc1)|(?![58]\.)\d+\.fc2)"
BODY_LAYERS = r"backbone\.blocks\.\d+\.(qkv|mix|widen|narrow)"
SAM_LAYERS = r".*backbone\.blocks\.\d+\.(attn\.(qkv|proj)|mlp\.proj_(in|out))"

Inputs = tuple[np.ndarray, ...]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder with coco/ and objects/")
    parser.add_argument("--out", type=Path, required=True, help="folder for the range files")


def run(arguments: argparse.Namespace) -> None:
    coco = arguments.data / "coco"
    listed = json.loads((coco / "labels.json").read_bytes())["images"]
    scenes = [
        read_rgb(coco / "images" / i["file_name"]) for i in listed if i["split"] == "calibration"
    ]
    photos = object_photos(arguments.data, "train")
    crops = [fit(read_rgb(photo.path)) for photo in photos[:: len(photos) // 64 + 1]]
    crops += [fit(scene) for scene in scenes]
    order = np.random.default_rng(0).permutation(len(crops))
    arguments.out.mkdir(parents=True, exist_ok=True)

    network = detector.detector_spec(model_folder(detector.DEFAULT_MODEL), False).build()
    batches: list[Inputs] = [(detector.network_input(scene),) for scene in scenes]
    _save(network, DETECTOR_LAYERS, batches, arguments.out / detector.INT8_RANGES.name)
    network = encoder.encoder_spec(model_folder(encoder.ENCODER_MODEL)).build()
    whole = np.ones((len(crops), encoder.GRID_SIDE, encoder.GRID_SIDE), np.float32)
    parts = np.array_split(np.stack(crops)[order], 12)
    batches = [(part, whole[: len(part)], *encoder.token_slots()) for part in parts]
    _save(network, ENCODER_LAYERS, batches, arguments.out / encoder.INT8_RANGES.name)
    batches = [(finder.network_input(scene)[None],) for scene in scenes]
    _save(finder.body_spec().build(), BODY_LAYERS, batches, arguments.out / finder.INT8_RANGES.name)
    batches = [(sam.network_input(scene),) for scene in scenes]
    _save(sam.sam_specs()[0].build(), SAM_LAYERS, batches, arguments.out / sam.INT8_RANGES.name)


def _save(network: nn.Module, pattern: str, batches: list[Inputs], path: Path) -> None:
    layers = [name for name, _ in network.named_modules() if re.fullmatch(pattern, name)]
    ranges = measure_ranges(network, layers, (map(torch.from_numpy, own) for own in batches))
    save_file(path, save({name: own.half() for name, own in ranges.items()}))
    print(f"Wrote the ranges of {len(layers)} layers to {path}")
