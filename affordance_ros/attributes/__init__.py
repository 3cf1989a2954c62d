"""Name, shape, texture and category of each object."""

from affordance_ros.attributes.heads import AttributeHeads

__all__ = ["AttributeHeads"]
