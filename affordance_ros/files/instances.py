"""A frame folder's instances/, which holds the masks of a user's own segmenter."""

from dataclasses import replace
from pathlib import Path

from affordance_ros.camera.instances import instance_values, with_instances
from affordance_ros.camera.pictures import open_picture
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError, reading
from affordance_ros.files.source import Item
from affordance_ros.yaml_file import MAX_BYTES, parse_json

FOLDER = "instances"


def with_files(item: Item, folder: Path) -> Item:
    return replace(item, load=lambda: _read_files(item.load(), folder, item.name))


def _read_files(view: View, folder: Path, name: str) -> View:
    """`NAME.png`, with the names in `NAME.json` if there is one."""
    path, names_path = folder / f"{name}.png", folder / f"{name}.json"
    with reading(path):
        if not path.is_file():
            raise AffordanceError("it is missing; give every frame a mask, all zero for no objects")
        view = with_instances(view, instance_values(open_picture(path)), {})
    with reading(names_path):
        return _with_names(view, names_path) if names_path.is_file() else view


def _with_names(view: View, path: Path) -> View:
    try:
        names = parse_json(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except (ValueError, RecursionError):
        names = None
    if not isinstance(names, dict):
        raise AffordanceError('give JSON with a name for each value, such as {"1": "mug"}')
    return replace(view, frame=replace(view.frame, instance_names=names))
