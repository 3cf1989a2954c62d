"""Photographs with orientation labels: ETH-80, VOC, ObjectNet3D and Pascal3D+."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.io import loadmat

from affordance_ros.encode import square_crop
from affordance_ros.errors import AffordanceError
from affordance_ros.orient.viewpoint import STORED_SHIFT_DEG, axes_from_angles
from affordance_ros.training.datasets import read_rgb
from affordance_ros.types.basic import Array, BoxXyxy

NO_AXIS = np.full(3, np.nan)


@dataclass(frozen=True, eq=False)
class Label:
    """Axes are in the viewer's frame, and NaN where absent or not labelled."""

    source: str
    name: str
    group: str
    """Views of one physical object share this."""
    front: Array
    up: Array


@dataclass(frozen=True, eq=False)
class Photo:
    path: Path
    box: BoxXyxy
    label: Label

    def crop(self) -> Array:
        return square_crop(read_rgb(self.path), self.box)


def labelled_photos(data: Path, source: str, split: str) -> list[Photo]:
    """From `orientation/SOURCE/labels.json`."""
    folder = data / "orientation" / source
    return [
        Photo(
            folder / image["file"],
            tuple(row["box"]),
            Label(
                source,
                row["object"],
                row.get("instance", image["file"]),
                np.array(row["front"], float),
                np.array(row["up"] or NO_AXIS, float),
            ),
        )
        for image in json.loads((folder / "labels.json").read_bytes())["images"]
        if image["split"] == split
        for row in image["objects"]
    ]


def viewpoint_photos(root: Path) -> list[Photo]:
    """The training images of ObjectNet3D or Pascal3D+: `Annotations/**/*.mat` and `Images/`."""
    lists = [*root.glob("Image_sets/*val.txt"), *root.glob("Image_sets/test.txt")]
    lists += root.glob("PASCAL/VOCdevkit/VOC2012/ImageSets/Main/val.txt")
    held_out = {name for path in lists for name in path.read_text().split()}
    images = {path.with_suffix(""): path for path in (root / "Images").rglob("*.*")}
    photos: list[Photo] = []
    for path in sorted((root / "Annotations").rglob("*.mat")):
        if path.stem in held_out:
            continue
        try:
            image = images[root / "Images" / path.relative_to(root / "Annotations").with_suffix("")]
            photos += _annotated(image, loadmat(path, simplify_cells=True)["record"]["objects"])
        except Exception as error:  # SciPy's reader raises many kinds for a damaged file
            raise AffordanceError(
                f"{path} is not a viewpoint annotation with an image in Images/ ({error!r})"
            ) from None
    if not photos:
        raise AffordanceError(f"{root} has no viewpoints; give the folder that holds Annotations/")
    return photos


def _annotated(image: Path, objects: Any) -> Iterator[Photo]:
    for item in [objects] if isinstance(objects, dict) else objects:
        view = item["viewpoint"]
        if not isinstance(view, dict) or np.any(item.get("difficult")):
            continue
        # A distance of 0 marks an object whose fine viewpoint was not fitted.
        fine = np.size(view.get("azimuth", ())) and np.any(view["distance"])
        suffix = "" if fine else "_coarse"
        roll = view["theta"] if np.size(view.get("theta", ())) else 0
        angles = np.array([view["azimuth" + suffix], view["elevation" + suffix], roll], float)
        front, up = axes_from_angles(angles + STORED_SHIFT_DEG)
        x1, y1, x2, y2 = map(float, item["bbox"])
        yield Photo(
            image, (x1, y1, x2, y2), Label("pascal3d", item["class"], image.stem, front, up)
        )


def augmented(
    photo: Photo, mirror: bool, roll_deg: float, rng: np.random.Generator
) -> tuple[Array, Label]:
    """Mirror, then turn anticlockwise, and disturb the box and the colours."""
    image, label = read_rgb(photo.path), photo.label
    low, high = np.reshape(photo.box, (2, 2))
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    change = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * [-1 if mirror else 1, 1, 1]
    in_pixels = change[:2, :2] * [[1, -1], [-1, 1]]  # rows count downwards
    # An ellipse's bounds turn more like an object's than a rectangle's do.
    half = np.linalg.norm(in_pixels * (high - low) / 2, axis=1)
    centre = np.ceil(1.6 * half)
    warp = np.column_stack([in_pixels, centre - in_pixels @ (low + high) / 2])
    size = (2 * centre).astype(int).tolist()
    image = cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE)
    corners = centre + half * rng.normal([[-1], [1]], 0.05, (2, 2))
    crop = recoloured(square_crop(image, tuple(corners.ravel())), rng)
    return crop, Label(
        label.source, label.name, label.group, change @ label.front, change @ label.up
    )


def recoloured(image: Array, rng: np.random.Generator) -> Array:
    """Another camera's exposure, white balance and noise, and now and then other colours."""
    channels = rng.permutation(3) if rng.random() < 0.4 else np.arange(3)
    values = (image[..., channels] / np.float32(255)) ** rng.uniform(0.75, 1.3)
    values = 255 * values * rng.uniform(0.92, 1.08, 3) * rng.uniform(0.8, 1.15)
    return (values + rng.normal(0, rng.uniform(0, 3), image.shape)).clip(0, 255).astype(np.uint8)
