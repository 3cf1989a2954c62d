"""Reading the sets of real frames and their labelled points."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.inputs import open_input
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame


@dataclass(frozen=True)
class Point:
    column: int
    row: int
    name: str = ""


@dataclass(frozen=True, eq=False)
class Shot:
    name: str
    frame: Frame
    points: dict[str, list[Point]]
    """By kind, such as `body` or `held`. Empty for a frame that is not labelled."""
    mask: Array | None = None
    """The objects' true masks, if the set has them."""


@dataclass(frozen=True, eq=False)
class RealSet:
    name: str
    kind: str
    is_sequence: bool
    shots: list[Shot]


def read_sets(folder: Path, split: str) -> Iterator[RealSet]:
    index = folder / "sets.json"
    if not index.is_file():
        raise AffordanceError(f"{index} is missing; give the folder that holds {folder.name}/")
    for name, about in json.loads(index.read_bytes()).items():
        if about["split"] != split:
            continue
        truth, shots = json.loads((folder / name / "truth.json").read_bytes()), []
        with ExitStack() as stack:
            for item in open_input(folder / name / "frames", InputConfig(), stack).items:
                labelled = truth.get(item.name, {}).items()
                points = {kind: [Point(*point) for point in own] for kind, own in labelled}
                path = folder / name / "mask" / f"{item.name}.png"
                mask = np.array(Image.open(path)) if path.is_file() else None
                shots.append(Shot(f"{name}/{item.name}", item.load().frame, points, mask))
        yield RealSet(name, about.get("kind", ""), about.get("sequence", False), shots)
