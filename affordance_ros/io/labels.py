"""Text labels that stay clear of each other, and of the objects where they can."""

from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from affordance_ros.types.basic import Array, BoxXyxy

Color: TypeAlias = tuple[int, int, int]
Line: TypeAlias = tuple[str, Color]

BACKGROUND = (22, 22, 26)
MAX_CHARACTERS = 48
COVER_COST = 14
"""A label would rather move this many text heights than lie wholly on an object."""


class Labels:
    """Finds each label a place on a coarse grid. They are drawn last, over their leader lines."""

    def __init__(self, image: Array, busy: Array, text_px: int) -> None:
        """`busy` is (height, width) uint8, 255 where a label would hide something."""
        self._image, self._text_px = image, text_px
        self._cell = max(text_px // 2, 1)
        rows, columns = (side // self._cell for side in busy.shape)
        coarse = busy[:: self._cell, :: self._cell][:rows, :columns]
        self._busy_sums = cv2.integral(np.ascontiguousarray(coarse)) / 255
        self._taken = np.zeros((rows, columns), np.uint8)
        self._cards: list[tuple[int, int, Array]] = []

    def add(self, lines: list[Line], color: Color, near: BoxXyxy, leader: bool = True) -> bool:
        """Place a label by a box; False if there is no room left for it."""
        card = _card(tuple(lines), color, self._text_px)
        rows, columns = (side // self._cell + 1 for side in card.shape[:2])
        if rows > self._taken.shape[0] or columns > self._taken.shape[1]:
            return False
        covered = _window_sums(self._busy_sums, rows, columns) / (rows * columns)
        tops, lefts = (np.arange(count) * self._cell for count in covered.shape)
        gap_x, off_x = _distances(lefts, card.shape[1], near[0], near[2])
        gap_y, off_y = _distances(tops, card.shape[0], near[1], near[3])
        distance = np.hypot(gap_x, gap_y[:, None]) + 0.25 * np.hypot(off_x, off_y[:, None])
        cost = distance + COVER_COST * self._text_px * covered
        cost[_window_sums(cv2.integral(self._taken), rows, columns) > 0] = np.inf
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        if cost[row, column] == np.inf:
            return False
        self._taken[row : row + rows, column : column + columns] = 1
        left, top = int(lefts[column]), int(tops[row])
        self._cards.append((left, top, card))
        if leader:
            self._draw_leader((left + card.shape[1] / 2, top + card.shape[0] / 2), near, color)
        return True

    @property
    def boxes(self) -> list[BoxXyxy]:
        return [(x, y, x + card.shape[1], y + card.shape[0]) for x, y, card in self._cards]

    def draw(self) -> None:
        for left, top, card in self._cards:
            self._image[top : top + card.shape[0], left : left + card.shape[1]] = card

    def _draw_leader(self, start: tuple[float, float], box: BoxXyxy, color: Color) -> None:
        inset = np.subtract(box[2:], box[:2]) / 4
        end = np.clip(start, box[:2] + inset, box[2:] - inset)
        first, last = (tuple(round(value) for value in point) for point in (start, end))
        cv2.line(self._image, first, last, color, max(self._text_px // 10, 1), cv2.LINE_AA)
        cv2.circle(self._image, last, max(self._text_px // 5, 2), color, -1, cv2.LINE_AA)


def _distances(starts: Array, length: int, low: float, high: float) -> tuple[Array, Array]:
    """Along one axis, from a label at each start to a box: the gap, and between their centres."""
    gap = np.maximum(low - starts - length, starts - high).clip(0)
    return gap, starts + (length - low - high) / 2


def _window_sums(sums: Array, rows: int, columns: int) -> Array:
    below, above = sums[rows:], sums[:-rows]
    return below[:, columns:] - below[:, :-columns] - above[:, columns:] + above[:, :-columns]


def _card(lines: tuple[Line, ...], color: Color, text_px: int) -> Array:
    strips = [_strip(text, ink, text_px) for text, ink in lines]
    bar, pad = max(text_px // 4, 2), max(text_px // 4, 2)
    height = sum(strip.shape[0] for strip in strips)
    card = np.empty((height + pad, max(s.shape[1] for s in strips) + bar + 2 * pad, 3), np.uint8)
    card[:], card[:, :bar] = BACKGROUND, color
    top = pad // 2
    for strip in strips:
        card[top : top + strip.shape[0], bar + pad : bar + pad + strip.shape[1]] = strip
        top += strip.shape[0]
    return card


@lru_cache(maxsize=1024)
def _strip(text: str, ink: Color, text_px: int) -> Array:
    text = " ".join(text.split())
    text = text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 3] + "..."
    font = _font(text_px)
    strip = Image.new("RGB", (round(font.getlength(text)) + 1, round(text_px * 1.25)), BACKGROUND)
    ImageDraw.Draw(strip).text((0, 0), text, ink, font)
    return np.asarray(strip)


@lru_cache(maxsize=8)
def _font(text_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(text_px)
