"""The knowledge base: the vocabulary that users edit, and what was trained for it."""

from affordance_ros.knowledge.store import Knowledge, load_knowledge

__all__ = ["Knowledge", "load_knowledge"]
