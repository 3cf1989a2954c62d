"""Objects as a user's own segmenter has outlined them, in `Frame.instances`.

The masks say which cells belong together and which are objects. Depth still says what is support,
and the body mask what is a person. Whatever the masks leave out is segmented as usual, so that it
still counts as a neighbour or a hand, and is dropped only from the result.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from affordance_ros.config import Config
from affordance_ros.people.contact import is_at
from affordance_ros.segment.assembly import flat_segment
from affordance_ros.segment.grid import Grid
from affordance_ros.segment.outlines import GridOutlines
from affordance_ros.segment.surfaces import MAX_OBJECT_M
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Bodies
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.yaml_file import as_name

BODY_NAMES = ("person", "human", "hand", "arm")
BODY_MAP_WIDTH = 160
LEAST_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class UserSegment(Segment):
    """One that a mask outlines. Its detection, if it has one, holds the mask's name."""

    instance: int = 0
    """Its value in `Frame.instances`."""


class UserMasks:
    def __init__(self, frame: Frame) -> None:
        assert frame.instances is not None
        self._frame, self._names = frame, frame.instance_names
        marked = frame.instances > 0
        self._values, numbers, self._sizes = np.unique(
            frame.instances[marked], return_inverse=True, return_counts=True
        )
        is_body = np.array(
            [as_name(self._name(value)) in BODY_NAMES for value in self._values], bool
        )
        self._people = np.zeros(marked.shape, bool)
        self._people[marked] = is_body[numbers]
        self._numbers = np.zeros(marked.shape, np.int32)
        """Each pixel's index among the values, plus one; 0 on people."""
        self._numbers[marked] = (numbers + 1) * ~is_body[numbers]

    def add_people(self, bodies: Bodies | None) -> Bodies | None:
        """A mask can show a person, and never hide one."""
        if not self._people.any():
            return bodies
        height, width = self._people.shape
        size = BODY_MAP_WIDTH, max(1, round(BODY_MAP_WIDTH * height / width))
        theirs = cv2.resize(self._people.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        if bodies is None:
            return Bodies(theirs, 0 * theirs)
        return replace(bodies, people=np.maximum(theirs, cv2.resize(bodies.people, size)))

    def on_grid(self, grid: Grid) -> GridOutlines:
        (rows, columns), middles = grid.depth_m.shape, np.s_[grid.stride // 2 :: grid.stride]
        owner = self._numbers[middles, middles][:rows, :columns].astype(np.uint16)
        is_object = np.arange(len(self._values) + 1) > 0
        return GridOutlines(owner, is_object, np.zeros_like(is_object), from_user=True)

    def mark(self, found: Segmentation, config: Config) -> Segmentation:
        """Say which mask each segment is, and add the masks that depth gave no segment."""
        segments, left = [], set(range(1, len(self._values) + 1))
        for index, segment in enumerate(found.segments):
            number = self._number_under(found, index) if segment.detection else 0
            unmarked = replace(segment, detection=None)
            segments.append(self._as(number, segment) if number in left else unmarked)
            left.discard(number)
        labels = None if found.labels is None else found.labels.copy()
        for number in sorted(left):
            mask = self._numbers == number
            if len(segments) >= config.max_objects or self._is_ruled_out(mask, found, config):
                continue
            x, y, width, height = map(float, cv2.boundingRect(mask.view(np.uint8)))
            box = x, y, x + width, y + height
            near_body = found.bodies is not None and is_at(
                box, found.bodies, self._frame.color.shape[1]
            )
            segments.append(self._as(number, flat_segment(box, None, near_body)))
            if labels is not None:
                taken = labels > 0 if found.bodies is None else (labels > 0) | found.bodies
                labels[mask & ~taken] = len(segments)
        return replace(found, segments=tuple(segments), labels=labels)

    def _number_under(self, found: Segmentation, index: int) -> int:
        """0 if the segment is only a scrap of its mask, as on a table that has one."""
        assert found.labels is not None
        x1, y1, x2, y2 = map(int, found.segments[index].box)
        under = self._numbers[y1:y2, x1:x2][found.labels[y1:y2, x1:x2] == index + 1]
        counts = np.bincount(under[under > 0], minlength=1)
        number = int(counts.argmax())
        return number if number and counts[number] > LEAST_SHARE * self._sizes[number - 1] else 0

    def _name(self, value: int) -> str:
        return self._names.get(int(value), "")

    def _as(self, number: int, segment: Segment) -> Segment:
        value = int(self._values[number - 1])
        named = Detection(name, 1.0, segment.box) if (name := self._name(value)) else None
        return UserSegment(**vars(replace(segment, detection=named)), instance=value)

    def _is_ruled_out(self, mask: Array, found: Segmentation, config: Config) -> bool:
        """Mostly on a person, outside the workspace or out of range; or as large as furniture."""
        frame = self._frame
        barred = [own[mask] for own in (found.bodies, frame.excluded) if own is not None]
        if frame.depth_m is not None and frame.intrinsics and not found.note:
            depth_m, side_px = frame.depth_m[mask], max(cv2.boundingRect(mask.view(np.uint8))[2:])
            farthest_m = MAX_OBJECT_M * frame.intrinsics.fx / max(side_px, 1)
            barred.append(depth_m > min(config.max_range_m, farthest_m))
        return not mask.any() or any(own.mean() > 0.5 for own in barred)
