"""The interact stage."""

import numpy as np

from affordance_ros.config import Config
from affordance_ros.interact.actions import in_hand
from affordance_ros.interact.candidates import label_of
from affordance_ros.interact.heads import Scores, load_head
from affordance_ros.runtime import Runtime
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Interaction, Interactions, Pairs
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings

# Beyond this measured gap, the scores fade with distance, whatever the picture suggests.
CONTACT_M = 0.08
FADE_M = 0.15


class InteractionScorer:
    def __init__(self, runtime: Runtime, config: Config) -> None:
        self.head = load_head(runtime, config.interact_checkpoint)

    def __call__(
        self,
        frame: Frame,
        detections: Detections,
        segmentation: Segmentation,
        pairs: Pairs,
        embeddings: Embeddings,
    ) -> Interactions:
        """`embeddings` are those of `encode_pairs`."""
        height, width = frame.color.shape[:2]
        crops = np.concatenate([embeddings.objects, embeddings.pairs])
        scores = self.head((width, height), detections, pairs, crops)
        return join_scores(detections, segmentation, pairs, scores)


def join_scores(
    detections: Detections, segmentation: Segmentation, pairs: Pairs, scores: Scores
) -> Interactions:
    """Weigh the head's scores by depth, and add what each person handles beside the segments."""
    gaps = np.array([pair.gap_m or 0.0 for pair in pairs.items])
    weighed = scores.pairs * np.exp(-(gaps - CONTACT_M).clip(0) / FADE_M)[:, None]
    found, strongest = [], [(0.0, 0.0)] * len(segmentation.segments)
    explained = np.zeros(len(pairs.people))
    unsegmented: list[list[Array]] = [[] for _ in pairs.people]
    for pair, score, accuracy in zip(pairs.items, weighed, scores.accuracy, strict=True):
        person, thing = pair.person_index, pairs.objects[pair.object_index]
        handled = in_hand(label_of(thing, detections))
        if thing.segment_index is not None:
            # An object that depth has outlined does not depend on the detector's box.
            shown = score * accuracy if pair.gap_m is None else score
            found.append(
                Interaction(pairs.people[person].box, thing.segment_index, *shown.tolist())
            )
            at = thing.segment_index
            strongest[at] = max(strongest[at], (float(score[0]), float(score[1])), key=sum)
            explained[person] = max(explained[person], handled * score.sum())
        elif handled:
            unsegmented[person].append(score)
    for person, party in enumerate(pairs.people):
        rest = max([scores.people[person] * (1 - explained[person]), *unsegmented[person]], key=sum)
        if rest.any():
            found.append(Interaction(party.box, None, *rest.clip(0, 1).tolist()))
    found.sort(key=lambda item: -max(item.gibsonian, item.telic))
    return Interactions(tuple(found), tuple(strongest))
