"""A labelled photograph as the interact stage meets it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from affordance_ros.config import Config
from affordance_ros.encode import square_crop
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.interact import pick_detections, propose_pairs
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.graph import TOKEN_SIZE
from affordance_ros.interact.pairs import object_crop
from affordance_ros.segment import Segmenter
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import detect, embed_images
from affordance_ros.training.interact.photos import MATCH_IOU, Photo, TruePair
from affordance_ros.types.basic import UNKNOWN, Array, BoxXyxy
from affordance_ros.types.detection import PERSON, Detection, Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Pair, Pairs, Participant
from affordance_ros.types.scene import Segmentation

Embed = Callable[[Sequence[BoxXyxy]], Array]

_segmenter = cache(Segmenter)


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    detections: Detections
    pairs: Pairs
    crops: Array
    segmentation: Segmentation | None = None
    """None where the boxes are the true ones."""


def scenes_of(photo: Photo) -> tuple[Scene, Scene]:
    """With the detector's boxes, and with the true ones."""
    color = read_rgb(photo.path)
    detections = detect(color)

    def embed(boxes: Sequence[BoxXyxy]) -> Array:
        return embed_images((square_crop(color, box) for box in boxes), merge=False)

    return detected_scene(photo, detections, embed), true_scene(photo, detections, embed)


def detected_scene(photo: Photo, detections: Detections, embed: Embed) -> Scene:
    """From the bare image, by the pipeline's own steps."""
    # Without depth these steps read only the image's size.
    frame = Frame(np.broadcast_to(np.uint8(0), (*photo.size[::-1], 3)))
    boxes = pick_detections(frame, detections, Config.detection_threshold)
    segmentation = _segmenter()(frame, boxes, Config())
    pairs = propose_pairs(frame, detections, segmentation)
    return Scene(photo, detections, pairs, embed(pairs.crop_boxes), segmentation)


def true_scene(photo: Photo, found: Detections, embed: Embed) -> Scene:
    """With the true boxes and classes: one pair for each of `labelled(photo)`, in order.

    Each box takes the token of the detection on it, if any. An object without a box takes the
    person's, and has no name if its set lists several classes.
    """
    items: list[Detection] = []
    tokens: list[Array] = []
    crop_boxes: list[BoxXyxy] = []

    def add(label: str, box: BoxXyxy, crop: BoxXyxy | None, has_box: bool = True) -> Participant:
        if crop:
            crop_boxes.append(crop)
        crop_index = len(crop_boxes) - 1 if crop else None
        if label == UNKNOWN:
            return Participant(box, crop_index=crop_index)
        overlap = box_iou(box, [item.box for item in found.items])[0] * has_box
        matched = overlap.max(initial=0) >= MATCH_IOU
        tokens.append(found.tokens[overlap.argmax()] if matched else np.zeros(TOKEN_SIZE))
        items.append(Detection(label, 1.0, box))
        return Participant(box, len(items) - 1, crop_index=crop_index)

    boxes = list(dict.fromkeys(pair.person_box for pair in labelled(photo)))
    people = [add(PERSON, box, box) for box in boxes]
    objects, pairs = [], []
    for index, pair in enumerate(labelled(photo)):
        label = pair.classes[0] if len(pair.classes) == 1 else UNKNOWN
        box = pair.object_box
        crop = object_crop(box, pair.person_box) if box and in_hand(label) else None
        objects.append(add(label, box or pair.person_box, crop, has_box=box is not None))
        pairs.append(Pair(boxes.index(pair.person_box), index))
    return Scene(
        photo,
        Detections(tuple(items), np.array(tokens, np.float32), found.scene_feature),
        Pairs(tuple(crop_boxes), tuple(people), tuple(objects), tuple(pairs)),
        embed(crop_boxes),
    )


def labelled(photo: Photo) -> list[TruePair]:
    return [pair for pair in photo.pairs if pair.role is not None]
