"""What people do with objects: AffordanceUPT."""

from affordance_ros.interact.candidates import pick_detections
from affordance_ros.interact.pairs import encode_pairs, propose_pairs
from affordance_ros.interact.scorer import InteractionScorer
from affordance_ros.interact.without_depth import is_doubtful, name_without_depth, phantoms

__all__ = [
    "InteractionScorer",
    "encode_pairs",
    "is_doubtful",
    "name_without_depth",
    "phantoms",
    "pick_detections",
    "propose_pairs",
]
