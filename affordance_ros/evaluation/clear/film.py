"""A short animation of an episode, from beside the table."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from affordance_ros.simulation.arm import Workcell
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Scene

CAMERA = look_at((1.5, 0.1, 0.9), (0.35, 0.05, 0.24), 420, 300, 52)
EVERY_S = 0.5
FRAME_MS = 110
COLORS = 96
STEADY = 10
"""A pixel that changes less keeps its colour, which makes the file far smaller."""


class Film:
    def __init__(self, cell: Workcell) -> None:
        self._cell, self._due_s = cell, 0.0
        self._scenes: list[Scene] = []
        cell.on_tick = self._note

    def _note(self) -> None:
        if self._cell.time_s >= self._due_s:
            self._due_s = self._cell.time_s + EVERY_S / (3 if self._cell.visitors else 1)
            self._scenes.append(self._cell.scene())

    def save(self, path: Path) -> None:
        colors = [render(scene, CAMERA).frame.color for scene in self._scenes]
        for last, color in pairwise(colors):
            np.copyto(color, last, where=cv2.absdiff(color, last).max(2, keepdims=True) < STEADY)
        palette = Image.fromarray(np.vstack(colors[::4])).quantize(
            COLORS, Image.Quantize.MAXCOVERAGE, 2
        )
        first, *rest = (
            Image.fromarray(color).quantize(palette=palette, dither=Image.Dither.NONE)
            for color in colors
        )
        durations = [FRAME_MS] * len(rest) + [10 * FRAME_MS]
        first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
