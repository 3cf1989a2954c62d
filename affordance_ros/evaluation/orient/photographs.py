"""Orientation from colour alone, on ETH-80 and VOC."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from affordance_ros.geometry.planes import heading_axes
from affordance_ros.orient.axes import VIEWER_FROM_OPTICAL
from affordance_ros.orient.habitats import SURE_POSE
from affordance_ros.pipeline import Stages
from affordance_ros.segment.assembly import flat_segment
from affordance_ros.table import print_table
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.orient.photos import Label, Photo, labelled_photos
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Identity, Scored

FACINGS = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])


def within_30_degrees(label: Label, front: Array, up: Array) -> bool:
    """By the whole rotation."""
    trace = (heading_axes(up, front) * heading_axes(label.up, label.front)).sum()
    return bool((trace - 1) / 2 > np.cos(np.radians(30)))


def faces_the_same_way(label: Label, front: Array, up: Array) -> bool:
    """Left, right, towards the camera or away."""
    return bool((FACINGS @ front).argmax() == (FACINGS @ label.front).argmax())


def report_photographs(data: Path, split: str, stages: Stages) -> None:
    rows = []
    for source, is_right in (("eth80", within_30_degrees), ("voc", faces_the_same_way)):
        photos = labelled_photos(data, source, split)
        answers = [_answer(photo, stages) for photo in tqdm(photos, source, disable=None)]
        labels = [photo.label for photo in photos]
        right = np.array([is_right(a, *b[:2]) for a, b in zip(labels, answers, strict=True)])
        usual = _usual_answer_is_right(labelled_photos(data, source, "train"), labels, is_right)
        names = np.array([label.name for label in labels])
        groups = {"all": names != "", "confident": np.array([a[2] >= SURE_POSE for a in answers])}
        groups |= {name: names == name for name, n in Counter(names).items() if n >= 40}
        rows += [
            (source, name, part.sum(), f"{usual[part].mean():.1%}", f"{right[part].mean():.1%}")
            for name, part in groups.items()
            if part.any()
        ]
    print_table(("set", "part", "objects", "most frequent answer", "ours"), rows)
    print()


def _answer(photo: Photo, stages: Stages) -> tuple[Array, Array, float]:
    """The stage is told which axes to give: those that are labelled."""
    frame = Frame(read_rgb(photo.path))
    segment = flat_segment(photo.box, None)
    traits = (Scored("has_front", 1), Scored("has_up", float(np.isfinite(photo.label.up).all())))
    embeddings = stages.encode(frame.color, (photo.box,), (), False)
    segmentation = Segmentation((segment,), None, None, None)
    (found,) = stages.orient(frame, segmentation, embeddings, (Identity(traits=traits),))
    front, up = (VIEWER_FROM_OPTICAL @ (axis or (0, 0, 0)) for axis in (found.front, found.up))
    return front, up, found.confidence


def _usual_answer_is_right(
    training: Sequence[Photo], labels: Sequence[Label], is_right: Callable[..., bool]
) -> Array:
    """For each label, the training pose of its class that is right for most training views."""
    usual = {}
    for name in {label.name for label in labels}:
        alike = [photo.label for photo in training if photo.label.name == name]
        poses = list({(*a.front, *np.nan_to_num(a.up)): a for a in alike}.values())
        hits = [sum(is_right(a, pose.front, pose.up) for a in alike) for pose in poses]
        usual[name] = poses[int(np.argmax(hits))]
    return np.array([is_right(a, usual[a.name].front, usual[a.name].up) for a in labels])
