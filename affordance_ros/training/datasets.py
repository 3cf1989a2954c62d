"""Labelled photographs of objects and rooms, in our layout or the papers' own, and OSD's scenes."""

import codecs
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image
from pydantic import BaseModel, TypeAdapter, ValidationError

from affordance_ros.camera.pictures import open_picture, to_rgb, upright
from affordance_ros.errors import AffordanceError, reading
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, Intrinsics, depth_to_metres

MIT_INDOOR_ROOMS = {
    "bathroom": "bathroom",
    "bedroom": "bedroom",
    "children_room": "play_room",
    "closet": "closet",
    "kitchen": "kitchen",
    "livingroom": "living_room",
    "office": "office",
}
# These sets' cups have handles, which in our vocabulary makes them mugs.
RENAMED = {("eth80", "cup"): "mug", ("caltech101", "cup"): "mug"}
WASHINGTON_VIEWS = 24  # of an instance's 700 or so, which differ little from their neighbours
TEST_SHARE = 0.3


@dataclass(frozen=True)
class Photo:
    path: Path
    label: str
    """The object's category, or the room."""
    group: str
    """Photographs of one physical object share this, and never straddle a split."""
    source: str
    split: str


class _Row(BaseModel):
    file: str
    source: str
    split: str


class _ObjectRow(_Row):
    category: str
    instance: str | None = None


class _RoomRow(_Row):
    room: str


Row = TypeVar("Row", bound=_Row)


def read_rgb(path: Path) -> Array:
    with reading(path):
        return to_rgb(upright(open_picture(path)))


def object_photos(data: Path, split: str) -> list[Photo]:
    """From `objects/objects.json`, and from Washington RGB-D in `rgbd-dataset/`."""
    photos = [
        Photo(
            data / "objects" / row.file,
            RENAMED.get((row.source, row.category), row.category),
            row.instance or row.file,
            row.source,
            row.split,
        )
        for row in _rows(data / "objects" / "objects.json", _ObjectRow)
    ]
    for category in sorted((data / "rgbd-dataset").glob("*/")):
        instances = sorted(category.glob(f"{category.name}_*/"))
        held_out = instances[len(instances) - round(TEST_SHARE * len(instances)) :]
        for instance in instances:
            views = sorted(instance.glob("*_crop.png"))
            own = "test" if instance in held_out else "train"
            photos += [
                Photo(view, category.name, instance.name, "rgbd-dataset", own)
                for view in views[:: len(views) // WASHINGTON_VIEWS + 1]
            ]
    return _of_split(photos, split, f"objects/objects.json or rgbd-dataset/ in {data}")


def room_photos(data: Path, split: str) -> list[Photo]:
    """From `rooms/rooms.json`, and from MIT Indoor in `Images/`."""
    photos = [
        Photo(data / "rooms" / row.file, row.room, row.file, row.source, row.split)
        for row in _rows(data / "rooms" / "rooms.json", _RoomRow)
    ]
    for folder, room in MIT_INDOOR_ROOMS.items():
        for path in sorted((data / "Images" / folder).glob("*.jpg")):
            held_out = zlib.crc32(path.name.encode()) < TEST_SHARE * 2**32
            photos.append(
                Photo(path, room, path.name, "mit_indoor", "test" if held_out else "train")
            )
    return _of_split(photos, split, f"rooms/rooms.json or Images/ in {data}")


def read_osd(data: Path, split: str) -> Iterator[tuple[str, Frame, Array]]:
    """Each scene's group, frame and object labels (0 for the table and for missing depth)."""
    folder = data / "rgbd_scenes"
    listed = json.loads((folder / "scenes.json").read_bytes())
    scenes = [scene for scene in listed if scene["set"] == "osd" and scene["id"].startswith(split)]
    if not scenes:
        raise AffordanceError(f"{folder / 'scenes.json'} lists no OSD {split} scene")
    for scene in scenes:
        color, depth, mask = (
            np.array(Image.open(folder / scene[key])) for key in ("rgb", "depth", "mask")
        )
        camera = Intrinsics(*(scene[key] for key in ("width", "height", "fx", "fy", "cx", "cy")))
        frame = Frame(color, depth_to_metres(depth.astype(np.uint16)), camera)
        yield scene["group"], frame, np.where(mask > 1, mask - 1, 0)


def _rows(path: Path, kind: type[Row]) -> list[Row]:
    if not path.exists():
        return []
    try:
        rows = TypeAdapter(list[kind])  # type: ignore[valid-type]
        return rows.validate_json(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        first = error.errors()[0]
        raise AffordanceError(
            f"{path} at {list(first['loc'])}: {first['msg']}; "
            f"give a list of {', '.join(kind.model_fields)}"
        ) from None


def _of_split(photos: list[Photo], split: str, wanted: str) -> list[Photo]:
    if own := [photo for photo in photos if photo.split == split]:
        return own
    raise AffordanceError(f"there is no `{split}` photograph; put some in {wanted}")
