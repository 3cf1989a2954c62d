"""Reading public photographs of people, hands and empty scenes. docs/people.md has the layout."""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat

from affordance_ros.geometry.boxes import box_iou
from affordance_ros.training.people.pictures import (
    BACKGROUND,
    SKIN,
    THING,
    UNLABELLED,
    Picture,
    label_people,
)
from affordance_ros.types.basic import Array

MAX_PEOPLE = 9  # beyond that, COCO leaves some to a crowd label, which has no box
MIN_PEOPLE_SHARE = 0.02
EMPTY_SOURCES = ("cornell", "umd_gt", "trashnet")


def read_photos(data: Path, people: Path) -> Iterator[Picture]:
    vcoco = json.loads((data / "hoi" / "vcoco" / "labels.json").read_bytes())["images"]
    held_out = {int(Path(row["file"]).stem) for row in vcoco if row["split"] == "test"}
    yield from _coco(people / "coco", held_out)
    yield from _egohands(people / "egohands")
    # Many of these cartons are in a hand. The half-trained network labels them.
    for path in sorted((people / "grocery").glob("Packages/*/*/*.jpg"))[::2]:
        yield _plain("grocery", path, UNLABELLED)
    for row in json.loads((data / "rgbd_scenes" / "scenes.json").read_bytes()):
        if row["set"] == "osd" and row["id"].startswith("learn"):
            objects = np.array(Image.open(data / "rgbd_scenes" / row["mask"])) > 1
            color = _read(data / "rgbd_scenes" / row["rgb"])
            yield Picture("empty", color, objects * np.uint8(THING))
    rows = json.loads((data / "objects" / "objects.json").read_bytes())
    for row in [r for r in rows if r["split"] == "train" and r["source"] in EMPTY_SOURCES][::2]:
        yield _plain("objects", data / "objects" / row["file"], BACKGROUND)
    for row in [r for r in rows if r["split"] == "train" and r["source"] == "clothing"]:
        yield _plain("objects", data / "objects" / row["file"], BACKGROUND)


def _read(path: Path) -> Array:
    return np.array(Image.open(path).convert("RGB"))


def _plain(source: str, path: Path, label: int) -> Picture:
    color = _read(path)
    return Picture(source, color, np.full(color.shape[:2], label, np.uint8))


def _coco(folder: Path, held_out: set[int]) -> Iterator[Picture]:
    """The panoptic maps name no classes, so a person is the segment that fits a person's box."""
    for path in sorted((folder / "images").glob("*.jpg")):
        listed = folder / "labels" / f"{path.stem}.txt"
        boxes = np.loadtxt(listed, ndmin=2)[:, 1:] if listed.exists() else np.empty((0, 4))
        if int(path.stem) in held_out or len(boxes) > MAX_PEOPLE:
            continue
        codes = _read(folder / "panoptic" / f"{path.stem}.png") @ np.array([1, 256, 65536])
        segments = np.searchsorted(np.unique(codes), codes)
        size = np.array(codes.shape[::-1] * 2)
        spans = ndimage.find_objects(segments + 1)
        own = np.array([(x.start, y.start, x.stop, y.stop) for y, x in spans]) / size
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        people = np.isin(segments, box_iou(corners * size, own * size).argmax(axis=1))
        if len(boxes) and people.mean() < MIN_PEOPLE_SHARE:
            continue
        inside = (own[:, :2] > 0).all(axis=1) & (own[:, 2:] < 1).all(axis=1)
        labels = np.where(inside[segments], THING, BACKGROUND)
        # What no segment covers is mostly things of no COCO class, often in someone's hand.
        labels[codes == 0] = BACKGROUND
        color = _read(path)
        yield Picture("coco" if len(boxes) else "empty", color, label_people(color, labels, people))


def _egohands(folder: Path) -> Iterator[Picture]:
    """Only the hands are labelled; the half-trained network labels the rest."""
    for video in sorted(folder.iterdir()):
        outlines = loadmat(video / "polygons.mat")["polygons"][0]
        for path, hands in list(zip(sorted(video.glob("*.jpg")), outlines, strict=True))[::2]:
            picture = _plain("egohands", path, UNLABELLED)
            for outline in hands:
                if outline.size:
                    cv2.fillPoly(picture.labels, [outline.round().astype(np.int32)], SKIN)
            yield picture
