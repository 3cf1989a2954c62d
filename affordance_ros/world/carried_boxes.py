"""Carrying the detector's boxes from a key frame to the frames after it."""

from dataclasses import replace

import cv2

from affordance_ros.types.basic import Array
from affordance_ros.types.detection import Detection

SMALL_WIDTH_PX = 160
SEARCH_PX = 12
PAD_PX = 2
MIN_CORRELATION = 0.7


class CarriedBoxes:
    """A box follows its patch of image, and lapses when the patch is no longer there."""

    def __init__(self, color: Array, detections: tuple[Detection, ...]) -> None:
        self._shape = color.shape
        self._scale = min(1.0, SMALL_WIDTH_PX / color.shape[1])
        small = self._shrink(color)
        self._patches = []
        for detection in detections:
            x1, y1, x2, y2 = (round(value * self._scale) for value in detection.box)
            x, y = max(x1 - PAD_PX, 0), max(y1 - PAD_PX, 0)
            self._patches.append((detection, small[y : y2 + PAD_PX, x : x2 + PAD_PX], (x, y)))
        self._last_corners = [corner for _, _, corner in self._patches]

    def __call__(self, color: Array) -> tuple[Detection, ...]:
        if color.shape != self._shape or not self._patches:
            return ()
        small = self._shrink(color)
        height, width = color.shape[:2]
        carried = []
        for index, (detection, patch, (key_x, key_y)) in enumerate(self._patches):
            x, y = self._last_corners[index]
            left, top = max(x - SEARCH_PX, 0), max(y - SEARCH_PX, 0)
            window = small[top : y + len(patch) + SEARCH_PX, left : x + patch.shape[1] + SEARCH_PX]
            scores = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
            _, best, _, (column, row) = cv2.minMaxLoc(scores)
            if best >= MIN_CORRELATION:
                x, y = self._last_corners[index] = left + column, top + row
            else:
                continue
            dx, dy = (x - key_x) / self._scale, (y - key_y) / self._scale
            x1, y1, x2, y2 = detection.box
            box = max(x1 + dx, 0.0), max(y1 + dy, 0.0), min(x2 + dx, width), min(y2 + dy, height)
            if box[0] < box[2] and box[1] < box[3]:
                carried.append(replace(detection, box=box))
        return tuple(carried)

    def _shrink(self, color: Array) -> Array:
        size = [max(1, round(side * self._scale)) for side in color.shape[1::-1]]
        return cv2.resize(
            cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA
        )
