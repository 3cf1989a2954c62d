"""What people do with objects: AffordanceUPT, and each object's state in one frame."""

from affordance_ros.interact.candidates import pick_detections
from affordance_ros.interact.pairs import propose_pairs
from affordance_ros.interact.scorer import InteractionScorer

__all__ = ["InteractionScorer", "pick_detections", "propose_pairs"]
