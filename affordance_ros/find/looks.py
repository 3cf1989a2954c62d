"""Colours and materials. The encoder allows for the light, and the pixels keep it honest."""

import cv2
import numpy as np

from affordance_ros.find.bank import load_bank
from affordance_ros.find.names import Lineup, sigmoid
from affordance_ros.find.wording import COLORS, MATERIALS
from affordance_ros.types.basic import Array

# Hues in degrees that each name covers, and its range of brightness.
HUES = {
    "red": (-18, 12, 0, 1),
    "orange": (12, 38, 0.5, 1),
    "brown": (8, 45, 0, 0.55),
    "yellow": (38, 66, 0.4, 1),
    "gold": (28, 55, 0.4, 1),
    "beige": (20, 55, 0.45, 1),
    "green": (52, 172, 0, 1),
    "teal": (155, 200, 0, 1),
    "blue": (178, 255, 0, 1),
    "purple": (255, 325, 0, 1),
    "pink": (300, 365, 0.35, 1),
}
BRIGHTNESS = {
    "black": (-1, 0.3),
    "gray": (0.25, 0.75),
    "silver": (0.35, 0.95),
    "white": (0.55, 2),
}
SHARE_FLOOR = 0.05
# Logistic regression on the `tune` scenes, against clearly other colours.
ENCODER_WEIGHT, PIXEL_WEIGHT, BIAS = 0.95, 1.4, 3.9
MATERIAL_BIAS = 2.0
SHADES = ("dark", "light")


def has_look(lineup: Lineup, look: str, others: list[str]) -> Array:
    """The probability for each object. The `others` are asked for too, and so are no rivals."""
    names, looks = (*COLORS, *MATERIALS), load_bank().looks
    group = [n for n in (COLORS if look in COLORS else MATERIALS) if n not in (*others, *SHADES)]
    logits = lineup.likeness(looks[[names.index(name) for name in (look, *group)]], hub_share=1)
    lead = logits[:, 0] - logits.max(1)
    if look in MATERIALS:
        return sigmoid(lead + MATERIAL_BIAS)
    pixels = [own.item.colors for own in lineup.candidates if own.item.colors is not None]
    has_pixels = len(pixels) == len(lead) and all(map(len, pixels))
    if look in SHADES and has_pixels:
        levels = np.array([np.median(np.max(own, axis=1)) / 255 for own in pixels])
        return sigmoid((levels - 0.5) * (12 if look == "light" else -12))
    if look in (*HUES, *BRIGHTNESS) and has_pixels:
        shares = _shares(pixels, [look, *(n for n in group if n in HUES or n in BRIGHTNESS)])
        by_pixels = np.log((shares[:, 0] + SHARE_FLOOR) / (shares.max(1) + SHARE_FLOOR))
        return sigmoid(ENCODER_WEIGHT * lead + PIXEL_WEIGHT * by_pixels + BIAS)
    return sigmoid(lead + MATERIAL_BIAS)


def _shares(pixels: list[Array], names: list[str]) -> Array:
    """(objects, names): the share of each one's pixels that could be called so."""
    hue, saturation, value = cv2.cvtColor(
        np.vstack(pixels)[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV
    )[0].T[..., None]
    # Dark pixels are noisy, and a cast tints white things.
    vivid = _ramp(saturation * value / (value + 0.12), 0.12, 0.3)
    start, end, darkest, brightest = np.array(list(HUES.values())).T
    off = np.abs((hue - (start + end) / 2 + 180) % 360 - 180) - (end - start) / 2
    hued = vivid * _ramp(off, 6, -3) * _between(value, darkest - (darkest == 0), brightest * 1.1)
    neutral = (1 - vivid) * _between(value, *np.array(list(BRIGHTNESS.values())).T)
    columns = np.hstack([hued, neutral])[:, [[*HUES, *BRIGHTNESS].index(name) for name in names]]
    counts = np.array([len(own) for own in pixels])
    return np.add.reduceat(columns, np.cumsum(counts) - counts) / counts[:, None]


def _ramp(values: Array, zero: float, one: float) -> Array:
    return ((values - zero) / (one - zero)).clip(0, 1)


def _between(values: Array, low: Array, high: Array) -> Array:
    return _ramp(np.minimum(values - low, high - values), -0.06, 0.06)
