"""Colours and materials, judged by the encoder and by the object's own pixels.

The encoder allows for the lighting but also sees the neighbours; the pixels do neither.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.find.layout import Candidate
from affordance_ros.find.names import sigmoid
from affordance_ros.knowledge.word_embeddings import COLORS, MATERIALS, load_words
from affordance_ros.knowledge.zero_shot import TEXT_SCALE, zero_shot
from affordance_ros.types.basic import Array


class Hue(NamedTuple):
    from_deg: float
    to_deg: float
    darkest: float = -1.0
    brightest: float = 1.1


HUES = {
    "red": Hue(-18, 12),
    "orange": Hue(12, 38, darkest=0.5),
    "brown": Hue(8, 45, brightest=0.6),
    "yellow": Hue(38, 66, darkest=0.4),
    "gold": Hue(28, 55, darkest=0.4),
    "beige": Hue(20, 55, darkest=0.45),
    "green": Hue(52, 172),
    "teal": Hue(155, 200),
    "blue": Hue(178, 255),
    "purple": Hue(255, 325),
    "pink": Hue(300, 365, darkest=0.35),
}
# The range of brightness of each colour that has no hue.
GRAYS = {"black": (-1, 0.3), "gray": (0.25, 0.75), "silver": (0.35, 0.95), "white": (0.55, 2)}
PIXEL_COLORS = (*HUES, *GRAYS)
SHADES = ("dark", "light")
SHARE_FLOOR = 0.05
# Logistic regression on the `tune` scenes, against clearly other colours.
MARGIN_WEIGHT, ABOVE_MEAN_WEIGHT, PIXEL_WEIGHT = 0.76, 0.68, 1.2
HUE_BIAS, GRAY_BIAS, MATERIAL_BIAS = 2.2, 4.0, 2.0


class ColorMatcher:
    def __init__(self, items: Sequence[Candidate], embeddings: Array) -> None:
        self._items, self._embeddings = items, embeddings

    def __call__(self, look: str, asked: Sequence[str]) -> Array:
        """Each object's probability. The other colours that were `asked` for are no rivals."""
        return sigmoid(self._log_odds(look, asked))

    def _log_odds(self, look: str, asked: Sequence[str]) -> Array:
        logits = self._logits
        group = [name for name in (COLORS if look in COLORS else MATERIALS) if name not in SHADES]
        rivals = [look, *(name for name in group if name not in asked)]
        margin = logits[look] - np.max([logits[name] for name in rivals], axis=0)
        if look in SHADES and self._pixels:
            levels = np.array([np.median(np.max(own, axis=1)) / 255 for own in self._pixels])
            return (levels - 0.5) * (12 if look == "light" else -12)
        if look not in PIXEL_COLORS or not self._pixels:
            return margin + MATERIAL_BIAS
        shares = self._shares
        commonest = np.max([shares[name] for name in rivals if name in shares], axis=0)
        return (
            MARGIN_WEIGHT * margin
            + ABOVE_MEAN_WEIGHT * (logits[look] - np.mean([logits[n] for n in group], axis=0))
            + PIXEL_WEIGHT * np.log((shares[look] + SHARE_FLOOR) / (commonest + SHARE_FLOOR))
            + (HUE_BIAS if look in HUES else GRAY_BIAS)
        )

    @cached_property
    def _logits(self) -> dict[str, Array]:
        centred = self._embeddings - zero_shot().mean_photograph
        logits = TEXT_SCALE * (load_words().looks @ centred.T)
        return dict(zip((*COLORS, *MATERIALS), logits, strict=True))

    @cached_property
    def _pixels(self) -> list[Array]:
        """Empty unless every object has some."""
        pixels = [own.colors for own in self._items if own.colors is not None and len(own.colors)]
        return pixels if len(pixels) == len(self._items) else []

    @cached_property
    def _shares(self) -> dict[str, Array]:
        return _color_shares(self._pixels)


def _color_shares(pixels: list[Array]) -> dict[str, Array]:
    """For each colour, the share of each object's pixels that could be called so."""
    hsv = cv2.cvtColor(np.concatenate(pixels)[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hue, saturation, value = hsv[0].T.copy()
    # Dark pixels are noisy, and coloured light tints white things.
    vivid = _ramp(saturation * value / (value + 0.12), 0.12, 0.3)
    start, end, darkest, brightest = np.array([*HUES.values()], np.float32).T[..., None]
    turn_deg = np.abs(hue - (start + end) / 2)
    outside_deg = np.minimum(turn_deg, 360 - turn_deg) - (end - start) / 2
    hued = vivid * _ramp(outside_deg, 6, -3) * _between(value, darkest, brightest)
    gray = (1 - vivid) * _between(value, *np.array([*GRAYS.values()], np.float32).T[..., None])
    counts = np.array([len(own) for own in pixels])
    sums = np.add.reduceat(np.vstack([hued, gray]), np.cumsum(counts) - counts, axis=1)
    return dict(zip(PIXEL_COLORS, sums / counts, strict=True))


def _ramp(values: Array, zero: float, one: float) -> Array:
    return ((values - zero) / (one - zero)).clip(0, 1)


def _between(values: Array, low: Array, high: Array) -> Array:
    return _ramp(np.minimum(values - low, high - values), -0.06, 0.06)
