"""Telling bags, frame folders and images apart."""

from contextlib import ExitStack
from pathlib import Path

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag import open_bag
from affordance_ros.files.bag_reader import BagReader, bag_files
from affordance_ros.files.folder import open_files
from affordance_ros.files.source import Source


def is_bag(path: Path) -> bool:
    return not (path / "color").is_dir() and bool(bag_files(path))


def open_input(path: Path, settings: InputConfig, stack: ExitStack) -> Source:
    """`stack` closes what is opened."""
    if not path.exists():
        raise AffordanceError(f"{path} does not exist; give a bag, an image or a frame folder")
    if is_bag(path):
        return open_bag(stack.enter_context(BagReader(path)), settings)
    if not (path.is_file() or (path / "color").is_dir()):
        raise AffordanceError(
            f"{path} is neither a bag nor a frame folder; put the images in {path / 'color'}"
        )
    return open_files(path, settings)
