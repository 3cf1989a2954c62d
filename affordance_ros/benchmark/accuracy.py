"""What the timed runs got right: against the generated truth, and against fp32."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from affordance_ros.benchmark.tables import TRUE_AFFORDANCES
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.pipeline import Stages
from affordance_ros.simulation.render import Rendering
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

FOUND_IOU = 0.5
SAME_BOX_IOU = 0.8
SURE_SCORE = 0.98


def against_truth(results: Sequence[Result], views: Sequence[Rendering]) -> Counter[str]:
    counts = Counter[str]()
    for result, view in zip(results, views, strict=False):
        for label, name in enumerate(view.camera_from_object, 1):
            overlaps = box_iou(view.box(label), [item.box for item in result.objects])[0]
            counts["objects in view"] += 1
            if overlaps.max(initial=0) > FOUND_IOU:
                item, kind = result.objects[overlaps.argmax()], name.split("-")[0]
                counts["found"] += 1
                counts["right affordance"] += (
                    item.identity.affordance.label == TRUE_AFFORDANCES[kind]
                )
                counts["free, with a grasp"] += bool(item.grasps.items)
    return counts


def against_reference(results: Sequence[Result], exact: Sequence[Result]) -> Counter[str]:
    counts = Counter[str]()
    for result, reference in zip(results, exact, strict=True):
        for wanted in reference.objects:
            overlaps = box_iou(wanted.box, [item.box for item in result.objects])[0]
            if overlaps.max(initial=0) > SAME_BOX_IOU:
                ours, theirs = result.objects[overlaps.argmax()].identity, wanted.identity
                counts["box as in fp32"] += 1
                counts["name as in fp32"] += ours.name.label == theirs.name.label
                counts["affordance as in fp32"] += ours.affordance.label == theirs.affordance.label
    return counts


def network_parity(
    fast: Stages, exact: Stages, frame: Frame, result: Result
) -> tuple[float, float]:
    """The encoder's mean cosine to fp32, and the lowest IoU with fp32's surest boxes."""
    boxes = tuple(item.box for item in result.objects)
    embeddings = [stages.encode(frame.color, boxes) for stages in (fast, exact)]
    ours, theirs = (np.vstack([own.objects, np.asarray(own.scene)]) for own in embeddings)
    cosines = (ours * theirs).sum(1)
    items = exact.detect(frame.color).items
    sure = [item.box for item in items if item.score >= min(SURE_SCORE, items[0].score)]
    overlaps = box_iou(sure, [item.box for item in fast.detect(frame.color).items])
    return float(cosines.mean()), float(overlaps.max(1, initial=0).min(initial=1))
