"""Objects, supports and bodies from one RGB-D frame."""

from affordance_ros.segment.segmenter import Segmenter

__all__ = ["Segmenter"]
