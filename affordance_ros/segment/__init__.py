"""Objects and their supports from one RGB-D frame."""

from affordance_ros.segment.segmenter import Segmenter, depth_fault

__all__ = ["Segmenter", "depth_fault"]
