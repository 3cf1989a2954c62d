"""What colour alone says about an object's axes: our head, or the released PoseContrast."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from affordance_ros.encode.encoder import CHANNELS, GRID_SIDE
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.geometry.vectors import softmax, unit
from affordance_ros.orient.axes import VIEWER_FROM_OPTICAL
from affordance_ros.orient.belief import SPHERE, Belief
from affordance_ros.orient.viewpoint import axes_from_angles, best_angles
from affordance_ros.runtime import HEADS, NetworkSpec, weights_identity
from affordance_ros.runtime.imagenet import IMAGENET_MEAN, IMAGENET_STD
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Intrinsics

if TYPE_CHECKING:
    from torch import nn

COLOR_HEAD = HEADS / "orient.safetensors"
GRID_SHAPE = (GRID_SIDE, GRID_SIDE, CHANNELS)
RELEASED_PX = 224
VIEWPOINT_SHARE = 0.25
"""The most that the bin-and-offset answer weighs beside the direction bins."""


class Axes(NamedTuple):
    front: Belief
    up: Belief


def head_spec(path: Path = COLOR_HEAD) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.orient.head import load_head

        return load_head(path)

    example = (np.zeros((2, *GRID_SHAPE), np.float32),)
    return NetworkSpec("orient", weights_identity(path), build, example, ((0,),), exact=True)


def released_spec(path: Path) -> NetworkSpec:
    def build() -> "nn.Module":
        from affordance_ros.orient.posecontrast import load_released

        return load_released(path)

    if not path.is_file():
        raise AffordanceError(f"orient_checkpoint {path} is not a file; give PoseContrast's .pth")
    example = (np.zeros((2, 3, RELEASED_PX, RELEASED_PX), np.float32),)
    return NetworkSpec("posecontrast", weights_identity(path), build, example, ((0,),), exact=True)


def released_input(color: Array, box: BoxXyxy) -> Array:
    """The box, scaled and centred on a black square, as normalised channels."""
    size = np.array(color.shape[1::-1])
    x1, y1 = low = np.clip(box[:2], 0, size - 1).astype(int)
    x2, y2 = high = np.clip(box[2:], low + 1, size).astype(int)
    width, height = ((high - low) * RELEASED_PX // (high - low).max()).clip(1).tolist()
    method = cv2.INTER_AREA if width < x2 - x1 else cv2.INTER_LINEAR
    square = np.zeros((RELEASED_PX, RELEASED_PX, 3), np.float32)
    left, top = (RELEASED_PX - width + 1) // 2, (RELEASED_PX - height + 1) // 2
    crop = cv2.resize(color[y1:y2, x1:x2], (width, height), interpolation=method)
    square[top : top + height, left : left + width] = crop
    return ((square / 255 - IMAGENET_MEAN) / IMAGENET_STD).transpose(2, 0, 1)


def read_outputs(outputs: Sequence[Array], camera_from_viewer: Array) -> list[Axes]:
    """For n objects: PoseContrast's six outputs and, from our head, two sets of direction bins."""
    logits, offsets, directions = outputs[:3], outputs[3:6], outputs[6:]
    azimuth, elevation, roll = map(_share_near_best, logits)
    # From here on, the first index is the object and the second its front or up.
    share = np.array([azimuth * elevation * roll, elevation * roll]).T[..., None]
    share *= VIEWPOINT_SHARE if directions else 1
    count = len(share)
    rest = softmax(np.stack(directions, 1) if directions else np.zeros((count, 2, len(SPHERE))))
    probabilities = np.concatenate([(1 - share) * rest, share], 2, dtype=float)
    candidates = np.empty((count, 2, len(SPHERE) + 1, 3))
    candidates[:, :, :-1] = SPHERE
    candidates[:, 0, -1], candidates[:, 1, -1] = axes_from_angles(best_angles(logits, offsets))
    candidates = candidates @ camera_from_viewer.swapaxes(1, 2)[:, None]
    return [Axes(*map(Belief, candidates[n], probabilities[n])) for n in range(count)]


def viewer_rotation(box: BoxXyxy, camera: Intrinsics | None) -> Array:
    """camera_from_viewer. A crop shows its object as seen along the ray through its centre."""
    if camera is None:
        return VIEWER_FROM_OPTICAL
    x = ((box[0] + box[2]) / 2 - camera.cx) / camera.fx
    y = ((box[1] + box[3]) / 2 - camera.cy) / camera.fy
    return heading_axes(unit(np.array([-x, -y, -1.0])), np.array([1.0, 0, 0])).T


def _share_near_best(logits: Array) -> Array:
    near = (logits.argmax(1)[:, None] + (-1, 0, 1)) % logits.shape[1]
    return softmax(logits)[np.arange(len(logits))[:, None], near].sum(1)
