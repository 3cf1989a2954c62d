"""The interact stage."""

import numpy as np

from affordance_ros.config import Config
from affordance_ros.interact.candidates import nearness
from affordance_ros.interact.state import judge_states
from affordance_ros.runtime import Runtime
from affordance_ros.types.detection import Detections
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Interaction, Interactions, Pairs
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.semantics import Embeddings


class InteractionScorer:
    """Scores by nearness alone, and never says telic."""

    def __init__(self, runtime: Runtime, config: Config) -> None:
        pass

    def __call__(
        self,
        frame: Frame,
        detections: Detections,
        segmentation: Segmentation,
        pairs: Pairs,
        embeddings: Embeddings,
    ) -> Interactions:
        scores = np.zeros((len(pairs.items), 2))
        found = []
        for row, pair in enumerate(pairs.items):
            person, thing = pairs.people[pair.person_index], pairs.objects[pair.object_index]
            scores[row, 0] = 0.4 * nearness([person.box], [thing.box])[0, 0]
            if thing.segment_index is not None:
                found.append(Interaction(person.box, thing.segment_index, *scores[row].tolist()))
        return Interactions(tuple(found), judge_states(detections, segmentation, pairs, scores))
