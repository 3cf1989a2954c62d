"""Boxes for people and COCO's objects, from frozen DETR."""

from affordance_ros.detect.detector import DEFAULT_MODEL, Detector

__all__ = ["DEFAULT_MODEL", "Detector"]
