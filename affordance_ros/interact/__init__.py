"""What people do with objects: AffordanceUPT."""

from affordance_ros.interact.candidates import pick_detections
from affordance_ros.interact.listing import is_doubtful, name_without_depth, phantoms
from affordance_ros.interact.pairs import encode_pairs, propose_pairs
from affordance_ros.interact.scorer import InteractionScorer

__all__ = [
    "InteractionScorer",
    "encode_pairs",
    "is_doubtful",
    "name_without_depth",
    "phantoms",
    "pick_detections",
    "propose_pairs",
]
