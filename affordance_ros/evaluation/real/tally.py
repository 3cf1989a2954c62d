"""Counting checks, and a contact sheet of those that failed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageOps

from affordance_ros.evaluation.real.checks import Check
from affordance_ros.files.overlay import draw_overlay
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

TILE_PX = 640, 480
COLUMNS = 4
MAX_TILES = 80
WHITE, RED = (255, 255, 255), (255, 0, 0)


class Tally:
    def __init__(self) -> None:
        self.passed, self.total = Counter[str](), Counter[str]()
        self.scores: defaultdict[str, list[float]] = defaultdict(list)
        self.tiles: list[Array] = []

    def value(self, figure: str) -> float:
        """How many passed, or the mean score in percent."""
        scores = self.scores.get(figure)
        return round(100 * float(np.mean(scores)), 1) if scores else self.passed[figure]

    def shown(self, figure: str) -> str:
        if figure in self.scores:
            return f"{self.value(figure)} on {len(self.scores[figure])} frames"
        return f"{self.passed[figure]} of {self.total[figure]}" if self.total[figure] else ""

    def add(self, name: str, frame: Frame, result: Result, checks: Iterable[Check]) -> None:
        failed = []
        for check in checks:
            self.total[check.figure] += 1
            self.passed[check.figure] += check.passed
            failed += [] if check.passed else [check]
        if failed and len(self.tiles) < MAX_TILES:
            self.tiles.append(_tile(name, draw_overlay(frame, result), failed))

    def sheet(self) -> Array:
        """RGB. Each tile rings the points that failed, and names their figures."""
        rows = max(1, math.ceil(len(self.tiles) / COLUMNS))
        tiles = np.zeros((rows * COLUMNS, *TILE_PX[::-1], 3), np.uint8)
        for at, tile in enumerate(self.tiles):
            tiles[at] = tile
        return np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])


def _tile(name: str, overlay: Array, failed: list[Check]) -> Array:
    for check in failed:
        if check.point:
            for color, width_px in ((WHITE, 6), (RED, 3)):
                cv2.circle(overlay, (check.point.column, check.point.row), 10, color, width_px)
    tile = np.array(ImageOps.pad(Image.fromarray(overlay), TILE_PX))
    lines = [name, *dict.fromkeys(f"not: {check.figure}" for check in failed)]
    top = TILE_PX[1] - 16 * len(lines) - 4
    tile[top:] //= 3
    for number, line in enumerate(lines, 1):
        cv2.putText(tile, line, (4, top + 16 * number), cv2.FONT_HERSHEY_SIMPLEX, 0.45, WHITE)
    return tile
