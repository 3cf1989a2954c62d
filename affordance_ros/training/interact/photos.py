"""Photographs with labelled person-object pairs: V-COCO, Stanford 40 and HICO-DET."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.types.basic import BoxXyxy

NEITHER, GIBSONIAN, TELIC = 0, 1, 2
ROLES = {"gibsonian": GIBSONIAN, "telic": TELIC, "G": GIBSONIAN, "T": TELIC}
HICO_FOLDER = "hico_20160224_det"
MATCH_IOU = 0.5


@dataclass(frozen=True)
class TruePair:
    person_box: BoxXyxy
    object_box: BoxXyxy | None
    """None in Stanford 40, which marks the person only."""
    classes: tuple[str, ...]
    """The object is one of these."""
    verbs: tuple[str, ...]
    role: int | None
    """None where no verb of the pair is in the table. Such pairs are ignored."""


@dataclass(frozen=True)
class Photo:
    path: Path
    size: tuple[int, int]
    """Width, height."""
    source: str
    split: str
    pairs: tuple[TruePair, ...]
    action: str = ""

    @property
    def has_object_boxes(self) -> bool:
        return self.pairs[0].object_box is not None


def read_photos(data: Path) -> list[Photo]:
    """All that `data` holds of hoi/vcoco, hoi/stanford40 and HICO-DET as it is published."""
    photos = []
    try:
        for path in sorted(data.glob("hoi/*/labels.json")):
            if path.parent.name != "verb_object_table":
                photos += _read_labels(path)
        if (path := data / HICO_FOLDER / "anno_bbox.mat").exists():
            photos += _read_hico(path, _verb_table(data))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, MatReadError) as error:
        raise AffordanceError(
            f"{path} is not in the layout of docs/people.md ({error!r}); copy it again"
        ) from None
    if not photos:
        raise AffordanceError(
            f"{data} has neither hoi/*/labels.json nor {HICO_FOLDER}/anno_bbox.mat; "
            "give the folder that holds one of them"
        )
    return photos


def hold_out(photos: list[Photo], thing: str, verb: str) -> list[Photo]:
    """The paper's splits: test on an object, a verb or both, and train on images with neither.

    The given splits are pooled first, as in the paper. An empty name holds nothing out.
    """
    if not thing and not verb:
        return photos
    thing = thing.replace("_", " ")
    resplit = []
    for photo in photos:
        wanted = tuple(
            pair
            for pair in photo.pairs
            if (not thing or thing in pair.classes) and (not verb or verb in pair.verbs)
        )
        if wanted:
            resplit.append(replace(photo, split="test", pairs=wanted))
        elif not any(thing in pair.classes or verb in pair.verbs for pair in photo.pairs):
            resplit.append(replace(photo, split="train"))
    if not any(photo.split == "test" for photo in resplit):
        raise AffordanceError(
            f"no pair has object {thing!r} and verb {verb!r}; use names of the verb table"
        )
    return resplit


def _read_labels(path: Path) -> list[Photo]:
    return [
        Photo(
            path.parent / image["file"],
            (image["width"], image["height"]),
            path.parent.name,
            image["split"],
            tuple(
                TruePair(
                    tuple(pair["human_box"]),
                    tuple(pair["object_box"]) if pair["object_box"] else None,
                    tuple(pair.get("object_candidates") or [pair["object"]]),
                    tuple(pair["verbs"]),
                    ROLES[pair["affordance"]] if pair["affordance"] else None,
                )
                for pair in image["pairs"]
            ),
            image.get("action", ""),
        )
        for image in json.loads(path.read_bytes())["images"]
    ]


def _verb_table(data: Path) -> dict[tuple[str, str], int | None]:
    """The role of each object and verb, from the authors' CSV file or its JSON form."""
    original = data / HICO_FOLDER / "textual_annotations.csv"
    converted = data / "hoi" / "verb_object_table" / "labels.json"
    if original.exists():
        lines = original.read_text(encoding="utf-8-sig").splitlines()
        cells = [[cell.strip() for cell in line.split(";")] for line in lines]
        rows = [(row[1], row[2], row[4] or row[3]) for row in cells if row[0].isdigit()]
    elif converted.exists():
        rows = [
            (r["object"], r["verb"], r["affordance"]) for r in json.loads(converted.read_bytes())
        ]
    else:
        raise AffordanceError(f"HICO-DET needs the authors' verb table; put it at {original}")
    return {(thing.replace("_", " "), verb): ROLES.get(role) for thing, verb, role in rows}


def _read_hico(path: Path, table: dict[tuple[str, str], int | None]) -> list[Photo]:
    content = loadmat(path, squeeze_me=True, struct_as_record=False)
    actions = [(a.nname.replace("_", " "), a.vname) for a in np.atleast_1d(content["list_action"])]
    photos = []
    for split in ("train", "test"):
        for image in np.atleast_1d(content[f"bbox_{split}"]):
            pairs: list[TruePair] = []
            for hoi in np.atleast_1d(image.hoi):
                thing, verb = actions[hoi.id - 1]
                if hoi.invis or (role := table.get((thing, verb))) is None:
                    continue
                people, things = np.atleast_1d(hoi.bboxhuman), np.atleast_1d(hoi.bboxobject)
                for person, target in np.reshape(hoi.connection, (-1, 2)):
                    boxes = _hico_box(people[person - 1]), _hico_box(things[target - 1])
                    _merge(pairs, TruePair(*boxes, (thing,), (verb,), role))
            if pairs:
                file = path.parent / "images" / f"{split}2015" / image.filename
                size = int(image.size.width), int(image.size.height)
                photos.append(Photo(file, size, "hico", split, tuple(pairs)))
    return photos


def _hico_box(box: Any) -> BoxXyxy:
    """HICO-DET counts pixels from one, and includes the last."""
    return float(box.x1) - 1, float(box.y1) - 1, float(box.x2), float(box.y2)


def _merge(pairs: list[TruePair], new: TruePair) -> None:
    """HICO-DET draws a pair again for each verb. Telic overrides Gibsonian."""
    for index, old in enumerate(pairs):
        overlap = box_iou(*(np.array([p.person_box, p.object_box]) for p in (old, new)))
        if old.classes == new.classes and overlap.diagonal().min() > MATCH_IOU:
            role = TELIC if TELIC in (old.role, new.role) else GIBSONIAN
            pairs[index] = replace(old, verbs=old.verbs + new.verbs, role=role)
            return
    pairs.append(new)
