"""What the labels say, and do not say, about each pair and crop of a scene."""

from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.boxes import box_iou, share_inside
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.candidates import label_of, score_of
from affordance_ros.training.interact.bank import ActionTable, CropExample
from affordance_ros.training.interact.photos import MATCH_IOU, NEITHER, Photo, TruePair
from affordance_ros.training.interact.scenes import Scene, labelled
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.people import Pairs

LOOSE_IOU = 0.2  # a poor box on a held object must not be taught as an object not held
UNSURE = 0.3  # the weight of what nobody labelled, and which is mostly not an interaction


class Targets(NamedTuple):
    """One value for each pair."""

    roles: Array
    weights: Array
    accurate: Array
    """1 where the paper's mAP would accept the boxes, 0 where not; NaN where it does not apply."""


def pair_overlaps(pairs: Pairs, truths: list[TruePair]) -> Array:
    """(pairs, truths): the lesser of the person's and the object's IoU."""
    people = [pairs.people[pair.person_index].box for pair in pairs.items]
    objects = [pairs.objects[pair.object_index].box for pair in pairs.items]
    return np.minimum(
        box_iou(people, [truth.person_box for truth in truths]),
        box_iou(objects, [truth.object_box or (0, 0, 0, 0) for truth in truths]),
    )


def truths_of(photo: Photo, person: BoxXyxy) -> list[TruePair]:
    overlap = box_iou(person, [pair.person_box for pair in photo.pairs])[0]
    return [pair for pair, iou in zip(photo.pairs, overlap, strict=True) if iou >= MATCH_IOU]


def pair_targets(scene: Scene, table: ActionTable, answers: Array) -> Targets:
    """`answers` is the untrained bank's answer for the scene's crops."""
    truths, pairs = labelled(scene.photo), scene.pairs
    unknown = np.full(len(pairs.items), np.nan)
    if scene.segmentation is None:
        return Targets(np.array([truth.role for truth in truths]), np.ones(len(truths)), unknown)
    if any(truth.object_box is None for truth in truths):
        return Targets(*_guess_object(scene, table, answers), unknown)
    labels = [label_of(pairs.objects[pair.object_index], scene.detections) for pair in pairs.items]
    named = np.array([[label in t.classes for t in truths] for label in labels], bool)
    named, overlap = named.reshape(-1, len(truths)), pair_overlaps(pairs, truths)
    matched = overlap >= np.where(named, LOOSE_IOU, MATCH_IOU)
    roles = (matched * [truth.role for truth in truths]).max(1).astype(int)
    annotated = [bool(truths_of(scene.photo, person.box)) for person in pairs.people]
    trusted = np.array([annotated[pair.person_index] for pair in pairs.items], bool)
    accurate = ((overlap >= MATCH_IOU) & named).any(1)
    weights = np.where(trusted | matched.any(1), 1.0, UNSURE)
    return Targets(roles, weights, np.where(roles == NEITHER, np.nan, accurate))


def _guess_object(scene: Scene, table: ActionTable, answers: Array) -> tuple[Array, Array]:
    """Stanford 40 names the object but does not box it: take the box that looks most handled."""
    pairs = scene.pairs
    roles, weights, likelihood = (np.zeros(len(pairs.items)) for _ in range(3))
    for row, pair in enumerate(pairs.items):
        person, thing = pairs.people[pair.person_index], pairs.objects[pair.object_index]
        truths, label = truths_of(scene.photo, person.box), label_of(thing, scene.detections)
        if not truths or thing.detection_index is None:
            continue
        handled = 0.5
        if thing.crop_index is not None:
            by_role = answers[thing.crop_index].reshape(-1, 3)[table.group(label)]
            handled = 1 - by_role[NEITHER] / by_role.sum()
        inside = share_inside(thing.box, person.box)[0, 0]
        if table.group(label) in map(table.group, truths[0].classes):
            score = score_of(thing, scene.detections)
            likelihood[row] = handled * score * (0.3 + inside) * (handled > 0.3)
            weights[row] = UNSURE * (handled < 0.5)
        elif in_hand(label):
            weights[row] = UNSURE
    if likelihood.any():
        roles[likelihood.argmax()], weights[likelihood.argmax()] = scene.photo.pairs[0].role, 0.5
    return roles.astype(int), weights


def crop_examples(
    scene: Scene, table: ActionTable, roles: Array, weights: Array
) -> list[CropExample]:
    examples = []
    for person in scene.pairs.people:
        if person.crop_index is not None:
            examples += _person_examples(scene, table, person.box, person.crop_index)
    for index, thing in enumerate(scene.pairs.objects):
        rows = [row for row, pair in enumerate(scene.pairs.items) if pair.object_index == index]
        if thing.crop_index is not None:
            role = roles[rows].max()
            weight = weights[rows][roles[rows] == role].max() if role else weights[rows].min()
            if not role and scene.photo.action:  # only one person of these images is labelled
                weight = weights[rows].max()
            actions = table.actions((label_of(thing, scene.detections),))
            vector = scene.crops[thing.crop_index]
            examples.append(CropExample(vector, False, actions[role], actions.max(0), weight))
    return [example for example in examples if example.weight]


def _person_examples(
    scene: Scene, table: ActionTable, box: BoxXyxy, crop_index: int
) -> list[CropExample]:
    """What is in the hands comes first: someone who sits and drinks is drinking."""
    vector, truths = scene.crops[crop_index], truths_of(scene.photo, box)
    doing = [truth for truth in truths if truth.role]
    handling = [truth for truth in doing if in_hand(truth.classes[0])]
    if not doing:
        empty_hands = table.actions((None,))[NEITHER]
        weight = 0 if scene.photo.action else 1 if truths else UNSURE
        return [CropExample(vector, True, empty_hands, empty_hands, weight)]
    examples = []
    for truth in handling or doing:
        actions = table.actions(truth.classes)
        right = actions[truth.role] | (table.idle & (not handling))
        rivals = right | actions[1:].any(0)
        examples.append(CropExample(vector, True, right, rivals, 0.5))  # true and detected box
    return examples
