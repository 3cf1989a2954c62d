"""For frames without depth: which of the detector's boxes count as objects, and their names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from affordance_ros.segment.boxes import CLASSES, Classes
from affordance_ros.types.basic import UNKNOWN
from affordance_ros.types.detection import Detection
from affordance_ros.types.people import Interaction
from affordance_ros.types.scene import Segment
from affordance_ros.types.semantics import Affordance, Identity, Scored
from affordance_ros.yaml_file import as_name, read_yaml

MIN_HANDLED_SCORE = 0.1
"""On the training split, this drops three low-score boxes in four and costs no pair mAP."""
BY_THE_DETECTOR = Affordance(explanation="only the detector names it")


def is_doubtful(segment: Segment, threshold: float) -> bool:
    return segment.detection is not None and segment.detection.score < threshold


def phantoms(
    segments: Sequence[Segment], pairs: Sequence[Interaction], threshold: float
) -> set[int]:
    """Indices of the low-score boxes that nobody seems to handle. Most are no objects."""
    handled = {pair.object_id for pair in pairs if pair.gibsonian + pair.telic >= MIN_HANDLED_SCORE}
    return {i for i, own in enumerate(segments) if is_doubtful(own, threshold) and i not in handled}


def name_without_depth(identity: Identity, detection: Detection) -> Identity:
    """Use the detector's name where the encoder's is unreliable: if the encoder sees only a person
    or the background in the crop, and for large things, whose crops show what lies on them."""
    no_object = max(identity.trait("body_part"), identity.trait("fixture"))
    unseen = identity.affordance.label == UNKNOWN and no_object >= identity.name.score
    if not unseen and detection.label not in _large_classes():
        return identity
    name = Scored(str(as_name(detection.label)), detection.score)
    return replace(identity, name=name, affordance=BY_THE_DETECTOR)


@cache
def _large_classes() -> tuple[str, ...]:
    return read_yaml(CLASSES, Classes).ignored
