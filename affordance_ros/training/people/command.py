"""Train the body mask. It takes minutes on a GPU, and many hours without one."""

import argparse
import os
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from affordance_ros.people.finder import BACKBONE_MODEL
from affordance_ros.people.network import BodyNetwork
from affordance_ros.runtime import model_folder
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.simulation.mesh import read_scans
from affordance_ros.training.people.fit import fit
from affordance_ros.training.people.photos import read_photos
from affordance_ros.training.people.pictures import read_pictures, write_pictures

BLOCKS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the data folder, with people/")
    parser.add_argument("--out", type=Path, required=True, help="the .safetensors file to write")
    parser.add_argument(
        "--pictures",
        type=Path,
        default=Path("out/people"),
        help="folder for the packed pictures; what is there is reused (default: out/people)",
    )
    parser.add_argument("--steps", type=int, default=5000, help="batches of 32 (default: 5000)")
    parser.add_argument("--start-from", type=Path, help="a trained file to go on from")


def run(arguments: argparse.Namespace) -> None:
    check_suffix(arguments.out, ".safetensors")
    photos, renders = (arguments.pictures / f"{name}.zip" for name in ("photos", "renders"))
    if not photos.exists():
        write_pictures(photos, read_photos(arguments.data, arguments.data / "people"))
    if not renders.exists():
        from affordance_ros.training.people.renders import render_pictures

        scans = [mesh for _, mesh in read_scans(arguments.data, "train")]
        write_pictures(renders, render_pictures(scans))
    torch.manual_seed(0)
    network = BodyNetwork(load_file(model_folder(BACKBONE_MODEL) / "model.safetensors"), BLOCKS)
    if arguments.start_from:
        network.load_state_dict(load_file(arguments.start_from))
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    pictures = read_pictures(photos) + read_pictures(renders)
    fit(network, pictures, arguments.steps, 32, os.cpu_count() or 1)
    save_file(arguments.out, save(network.cpu().half().state_dict()))
