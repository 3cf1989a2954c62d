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
CARD_OPACITY = 0.8
COVER_COST = 60
"""A label would rather move this many text heights than lie wholly on an object."""


class Labels:
    """Finds each label a place on a coarse grid. They are drawn last, over their leader lines."""

    def __init__(self, image: Array, busy: Array, text_px: int) -> None:
        """`busy` is (height, width) uint8, 255 where a label would hide something."""
        self._image, self._text_px = image, text_px
        self._cell = max(text_px // 2, 1)
        rows, columns = (side // self._cell for side in busy.shape)
        coarse = busy[:: self._cell, :: self._cell][:rows, :columns]
        self._busy_sums = cv2.integral(np.ascontiguousarray(coarse), sdepth=cv2.CV_32F)
        self._taken = np.zeros((rows, columns), np.uint8)
        self._cards: list[tuple[int, int, Array]] = []

    def add(
        self, lines: list[Line], color: Color, near: BoxXyxy, tip: BoxXyxy | None = None
    ) -> bool:
        """Place a label by a box, with a line to `tip`; False if there is no room left for it."""
        card = _card(tuple(lines), color, self._text_px)
        rows, columns = (side // self._cell + 1 for side in card.shape[:2])
        if rows > self._taken.shape[0] or columns > self._taken.shape[1]:
            return False
        covered = _window_sums(self._busy_sums, rows, columns) / (255 * rows * columns)
        tops, lefts = (np.arange(count, dtype="f4") * self._cell for count in covered.shape)
        gap_x, off_x = _distances(lefts, card.shape[1], near[0], near[2])
        gap_y, off_y = _distances(tops, card.shape[0], near[1], near[3])
        distance = _lengths(gap_x, gap_y) + 0.25 * _lengths(off_x, off_y)
        cost = distance + COVER_COST * self._text_px * covered
        cost[_window_sums(cv2.integral(self._taken), rows, columns) > 0] = np.inf
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        if cost[row, column] == np.inf:
            return False
        self._taken[row : row + rows, column : column + columns] = 1
        left, top = int(lefts[column]), int(tops[row])
        self._cards.append((left, top, card))
        if tip is not None:
            self._draw_leader(self.boxes[-1], tip, color)
        return True

    @property
    def boxes(self) -> list[BoxXyxy]:
        return [(x, y, x + card.shape[1], y + card.shape[0]) for x, y, card in self._cards]

    def draw(self) -> None:
        for left, top, card in self._cards:
            under = self._image[top : top + card.shape[0], left : left + card.shape[1]]
            blended = cv2.addWeighted(card, CARD_OPACITY, under, 1 - CARD_OPACITY, 0)
            np.maximum(blended, card, out=under)

    def _draw_leader(self, card: BoxXyxy, target: BoxXyxy, color: Color) -> None:
        end = np.clip(np.add(card[:2], card[2:]) / 2, target[:2], target[2:])
        start, tip = np.rint([np.clip(end, card[:2], card[2:]), end]).astype(int).tolist()
        width_px = max(self._text_px // 10, 1)
        cv2.circle(self._image, tip, 3 * width_px + 1, BACKGROUND, -1, cv2.LINE_AA)
        cv2.circle(self._image, tip, 3 * width_px, color, -1, cv2.LINE_AA)
        cv2.line(self._image, start, tip, color, width_px, cv2.LINE_AA)


def _distances(starts: Array, length: int, low: float, high: float) -> tuple[Array, Array]:
    """Along one axis, from a label at each start to a box: the gap, and between their centres."""
    gap = np.maximum(low - starts - length, starts - high).clip(0)
    return gap, starts + (length - low - high) / 2


def _lengths(xs: Array, ys: Array) -> Array:
    """(len(ys), len(xs)). np.hypot is several times slower."""
    return np.sqrt(xs * xs + (ys * ys)[:, None])


def _window_sums(sums: Array, rows: int, columns: int) -> Array:
    below, above = sums[rows:], sums[:-rows]
    return below[:, columns:] - below[:, :-columns] - above[:, columns:] + above[:, :-columns]


@lru_cache(maxsize=256)
def _card(lines: tuple[Line, ...], color: Color, text_px: int) -> Array:
    strips = [_strip(text, ink, text_px) for text, ink in lines]
    bar = pad = max(text_px // 4, 2)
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
