"""One object to learn from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Plane, Segment, Segmentation
from affordance_ros.types.semantics import PART_NAMES

NO_PART = -1
MIN_POINTS = 40
FRAGMENT_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Example:
    group: str
    """Views of one object share this."""
    frame: Frame
    parts: Array
    """(height, width) int8: an index into `PART_NAMES`, or `NO_PART` outside the object's mask."""
    support: Plane | None
    traits: tuple[str, ...]

    @property
    def measured(self) -> Array:
        """(height, width) bool: the object's pixels that have depth."""
        assert self.frame.depth_m is not None
        return (self.parts != NO_PART) & (self.frame.depth_m > 0)

    @property
    def is_usable(self) -> bool:
        return np.count_nonzero(self.measured) >= MIN_POINTS

    def segmentation(self) -> Segmentation:
        """Its one segment has a point for each of the `measured` pixels."""
        assert self.frame.depth_m is not None and self.frame.intrinsics is not None
        mask = self.parts != NO_PART
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        points = organised_cloud(self.frame.depth_m, self.frame.intrinsics)[self.measured]
        box, position = (x, y, x + width, y + height), tuple(points.mean(0))
        segment = Segment(box, points, position, self.support, 1.0, None)
        return Segmentation((segment,), mask.astype(np.uint16), None, None)


def fragments(examples: Iterable[Example], rng: Generator) -> Iterator[Example]:
    """Some tools again, as a segmenter may find them: the handle alone, or the rest alone."""
    for example in examples:
        if example.traits and "open" not in example.traits and rng.random() < FRAGMENT_SHARE:
            on_handle = example.parts == PART_NAMES.index("handle")
            kept = on_handle if rng.random() < 0.75 else ~on_handle
            yield replace(example, parts=np.where(kept, example.parts, np.int8(NO_PART)))
