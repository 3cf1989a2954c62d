"""Checking poses.json against depth, since poses in a file follow no fixed convention."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud, project
from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points
from affordance_ros.segment import Segmenter
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame

Loader: TypeAlias = Callable[[str], Frame | None]
"""Gives the frame of that name, unless it lacks depth or cannot be used."""

VIEWS = 5
APART = 0.08
"""Metres of travel, or about as many radians of turn, between the views that are compared."""
SAMPLE_PX = 8
SAME_DEPTH_SHARE = 0.02
MIN_AGREEMENT = 0.3
LEVEL_RAD = math.radians(5)
UPRIGHT_COSINE = math.cos(math.radians(30))
OPENGL_FROM_OPTICAL = np.diag([1.0, -1, -1, 1])
BODY_FROM_OPTICAL = pose_matrix((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))
OPTICAL = "give those of the optical frame (x right, y down, z forward)"


def _scaled(factor: float) -> Callable[[Array], Array]:
    return lambda pose: np.c_[pose[:, :3], pose[:, 3] * (factor, factor, factor, 1)]


MISTAKES: dict[str, Callable[[Array], Array]] = {
    "are the fixed frame's in the camera's; invert each matrix": invert,
    "are in millimetres; give metres": _scaled(0.001),
    "are in centimetres; give metres": _scaled(0.01),
    f"have OpenGL's axes (y up, z back); {OPTICAL}": lambda pose: pose @ OPENGL_FROM_OPTICAL,
    f"are of the camera's body (x forward); {OPTICAL}": lambda pose: pose @ BODY_FROM_OPTICAL,
}
"""Each with its correction."""


def check_convention(poses: Mapping[str, Array], load: Loader) -> None:
    """Refuse poses under which the views do not line up, if they do under a usual correction."""
    # A correction must also beat a camera that stands still: there the poses are just noisy.
    still = dict.fromkeys(poses, np.eye(4))
    found = []
    for mistake, correct in MISTAKES.items():
        corrected = {name: correct(pose) for name, pose in poses.items()}
        views = _spaced(corrected, load)
        share, *rivals = (_agreement(views, tried) for tried in (corrected, poses, still))
        if share > MIN_AGREEMENT and share > 2 * rivals[0] and share > rivals[1] + 0.1:
            found.append((share, rivals[0], mistake))
    if found:
        share, given, mistake = max(found)
        raise AffordanceError(
            f"{given:.0%} of depth lines up between views, and {share:.0%} would if corrected: "
            f"the poses {mistake}"
        )


def is_level(poses: Mapping[str, Array], load: Loader) -> bool:
    """Whether the fixed frame's z is up.

    A view votes yes if the supporting surface that depth finds is level in that frame. It also does
    if that surface is vertical and the image is upright, as when the camera looks into a shelf.
    """
    segment, votes = Segmenter(), []
    for name, frame in _spaced(poses, load).items():
        if normal := segment(frame, (), Config()).up:
            z = poses[name][2, :3]
            is_wall = abs(z @ normal) < math.sin(LEVEL_RAD) and -z[1] > UPRIGHT_COSINE
            votes.append(is_wall or z @ normal > math.cos(LEVEL_RAD))
    return 2 * sum(votes) > len(votes)


def _spaced(poses: Mapping[str, Array], load: Loader) -> dict[str, Frame]:
    """The first few frames between which the camera has moved."""
    names: list[str] = []
    for name, pose in poses.items():
        if not names or abs(pose - poses[names[-1]]).max() > APART:
            names.append(name)
        if len(names) == VIEWS:
            break
    return {name: frame for name in names if (frame := load(name))}


def _agreement(views: Mapping[str, Frame], poses: Mapping[str, Array]) -> float:
    """The share of each view's points that the next view sees at the same depth."""
    shares = []
    for (name, one), (next_name, other) in pairwise(views.items()):
        assert one.depth_m is not None and other.depth_m is not None and one.intrinsics
        cloud = organised_cloud(one.depth_m, one.intrinsics, SAMPLE_PX)
        other_from_one = invert(poses[next_name]) @ poses[name]
        points = transform_points(other_from_one, cloud[np.isfinite(cloud).all(-1)])
        ahead = points[points[:, 2] > 0.01]
        pixels = project(ahead, one.intrinsics).round()
        inside = ((pixels >= 0) & (pixels < one.depth_m.shape[::-1])).all(1)
        columns, rows = pixels[inside].astype(int).T
        same = abs(other.depth_m[rows, columns] / ahead[inside, 2] - 1) < SAME_DEPTH_SHARE
        shares.append(same.sum() / max(len(points), 1))
    return float(np.mean(shares or 0))
