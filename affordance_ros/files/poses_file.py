"""A frame folder's poses.json."""

import logging
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from affordance_ros.camera.pictures import SUFFIXES
from affordance_ros.errors import AffordanceError, reading
from affordance_ros.types.basic import Array
from affordance_ros.yaml_file import read_json

MAX_BYTES = 32_000_000
"""Over an hour at 30 Hz."""
FORM = "give 4 rows of 4 numbers: a rotation beside the position in metres, over 0 0 0 1"
log = logging.getLogger(__name__)


def read_poses_file(path: Path, names: Collection[str]) -> dict[str, Array]:
    """`fixed_from_camera` for those of the frames' `names` that have one."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise AffordanceError(f"{path} is not a file of at most {MAX_BYTES:,} bytes")
    with reading(path):
        poses = _poses(read_json(path), names)
    if strays := [name for name in poses if name not in names]:
        log.warning("%s: passed over %d without colour: %.60r", path, len(strays), strays[0])
    return {name: poses[name] for name in names if name in poses}


def _poses(given: Any, names: Collection[str]) -> dict[str, Array]:
    example = f'{{"{next(iter(names))}": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}}'
    keyed: dict[str, Any] = {}
    for key in given if isinstance(given, dict) else ():
        name = key if key in names else _frame_name(key)
        if name in keyed:
            raise AffordanceError(f"frame {name!r:.60} has two poses; keep one")
        keyed[name] = given[key]
    if not any(name in names for name in keyed):
        raise AffordanceError(f"no key is the name of a colour image; write {example}")
    return {
        name: _pose(name, rows) if name in names else rows
        for name, rows in keyed.items()
        if rows is not None
    }


def _frame_name(key: str) -> str:
    """`color/0001.jpg` names frame `0001`."""
    file = PureWindowsPath(key.strip())  # which takes either kind of slash
    return file.stem if file.suffix.lower() in SUFFIXES else key.strip()


def _pose(name: str, given: Any) -> Array:
    try:
        rows = np.array(given, float)
    except (ValueError, TypeError, OverflowError):
        rows = np.empty(0)
    if rows.shape not in ((4, 4), (3, 4), (16,), (12,)) or not (abs(rows) < 1e8).all():
        raise AffordanceError(f"the pose of {name!r} is {given!r:.300}; {FORM}")
    pose = np.eye(4)
    pose.flat[: rows.size] = rows.ravel()
    if abs(pose[3] - (0, 0, 0, 1)).max() > 1e-6:
        fix = FORM if pose[:3, 3].any() else "it seems to be written by columns; transpose it"
        raise AffordanceError(f"the pose of {name!r} has the last row {pose[3].tolist()}; {fix}")
    left, stretches, right = np.linalg.svd(pose[:3, :3])
    if abs(stretches - 1).max() > 0.01 or np.linalg.det(pose[:3, :3]) < 0:
        raise AffordanceError(f"the pose of {name!r} scales, shears or mirrors; {FORM}")
    pose[:3, :3] = left @ right  # rounded digits leave it not quite a rotation
    return pose
