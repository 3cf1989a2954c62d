"""Noticing depth that is not aligned to colour, where no calibration or frame id says so.

An outline in depth is nearly always an edge in colour too. Depth is refused only on evidence:
its outlines miss colour's edges where they lie, and meet them once shifted, scaled or mirrored.
Lengths here are pixels of a copy whose longer side is SIDE_PX.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array

Verdict: TypeAlias = Literal["aligned", "unsure", "misaligned"]

SIDE_PX = 240
POINTS, MIN_POINTS = 300, 40
MIN_JUMP, FULL_JUMP = 0.02, 0.1
"""Steps in depth, as shares of it."""
DIRECTIONS = 4
BOX = np.ones((3, 3), np.uint8)


class Moves(NamedTuple):
    """Every combination of these is tried."""

    scales: Array
    right_px: Array
    down_px: Array


NEAR = Moves(np.array([0.98, 1.0, 1.02]), np.arange(-3.0, 4), np.arange(-3.0, 4))
"""A well calibrated camera stays within these."""
FAR = Moves(1.03 ** np.arange(-17, 19), np.arange(-30.0, 31, 2), np.arange(-12.0, 13, 2))

CLEAR_FIT = 0.2
MAX_FIT_SHARE = 0.55
MIN_FIT_IN_SPREADS = 4.0
MIN_GAIN = 0.03
TILE_PX, MIN_AGREEMENT = 12, 2.5

RECHECK_FRAMES: dict[Verdict, int] = {"aligned": 150, "unsure": 30, "misaligned": 1}
THUMBNAIL = (16, 12)


class AlignmentCheck:
    """For one camera's frames, in order. It checks when the scene changes, and now and then."""

    def __init__(self, fix: str) -> None:
        self._fix = fix
        self._verdict: Verdict = "unsure"
        self._ever_aligned = False
        self._frames_left = 0
        self._seen_m = np.zeros(THUMBNAIL[::-1], np.float32)
        # Compiled now, so that the first frame does not wait for it.
        nowhere = _Outlines(np.zeros(1), np.zeros(1), np.zeros(1, int), np.ones(1))
        _best_fit(np.zeros((DIRECTIONS, 1, 1), np.float32), nowhere, NEAR)

    def __call__(self, color: Array, depth_m: Array) -> None:
        now_m = cv2.resize(depth_m, THUMBNAIL, interpolation=cv2.INTER_NEAREST)
        now_m = np.nan_to_num(now_m)
        changed = (abs(now_m - self._seen_m) > 0.05 * now_m).sum() > 0.3 * (now_m > 0).sum()
        self._frames_left -= 1
        if changed or self._frames_left <= 0:
            verdict = judge(color, depth_m)
            self._ever_aligned |= verdict == "aligned"
            # A camera that has only ever been misaligned stays so in a scene without edges.
            if verdict != "unsure" or self._verdict != "misaligned" or self._ever_aligned:
                self._verdict = verdict
            self._seen_m, self._frames_left = now_m, RECHECK_FRAMES[self._verdict]
        if self._verdict == "misaligned":
            raise AffordanceError(
                "depth and colour do not show the same edges, so depth is not aligned to colour "
                f"or is of another moment; {self._fix}, or set assume_aligned if it already is"
            )


@dataclass(frozen=True)
class _Outlines:
    x: Array
    y: Array
    direction: Array
    """Which way depth changes, in steps of 45 degrees."""
    parallax: Array
    """How far a sideways shift moves each point."""


def judge(color: Array, depth_m: Array) -> Verdict:
    height, width = depth_m.shape
    scale = SIDE_PX / max(width, height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    with_parallax = _outlines(cv2.resize(depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT))
    if with_parallax is None:
        return "unsure"
    edges, points = _edges(color, size), replace(with_parallax, parallax=np.ones(POINTS))
    here, _ = _best_fit(edges, points, NEAR)
    if here.mean() > CLEAR_FIT:
        return "aligned"
    shifted, spread = _best_fit(edges, points, FAR)
    fits = [shifted, _best_fit(edges, with_parallax, FAR)[0]]
    fits += [_best_fit(edges, mirrored, NEAR)[0] for mirrored in _mirrors(points, size)]
    best = max(fits, key=np.mean)
    if best.mean() <= MIN_FIT_IN_SPREADS * spread:
        return "unsure"
    if here.mean() > 0.9 * best.mean():
        return "aligned"
    # One long line or one small patch can meet an edge by chance, so the gain must come from
    # several directions and several tiles.
    gain = best - here
    by_direction = np.bincount(points.direction, gain)
    by_tile = np.bincount((points.y // TILE_PX * SIDE_PX + points.x // TILE_PX).astype(int), gain)
    proven = (
        here.mean() < MAX_FIT_SHARE * best.mean()
        and gain.sum() - by_direction.max() > MIN_GAIN * POINTS
        and gain.sum() > MIN_AGREEMENT * np.linalg.norm(by_tile)
    )
    return "misaligned" if proven else "unsure"


def _outlines(depth_m: Array) -> _Outlines | None:
    """POINTS samples of where depth jumps; None if there is too little of that."""
    depth_m = np.nan_to_num(depth_m)
    for _ in range(2):  # fill the hole beside an object with the background's depth
        depth_m = np.where(depth_m > 0, depth_m, cv2.dilate(depth_m, BOX))
    known = cv2.erode((depth_m > 0).view(np.uint8), BOX, iterations=2, borderValue=[0]).view(bool)
    log_depth = cv2.medianBlur(np.log(np.maximum(depth_m, 1e-3)), 3)
    right, down = (cv2.Sobel(log_depth, -1, *axis, scale=0.25) for axis in ((1, 0), (0, 1)))
    # The top-hat removes the even gradient of a slanted surface, and keeps the steps.
    jump = cv2.morphologyEx(cv2.magnitude(right, down), cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))
    y, x = np.nonzero(known & (jump > MIN_JUMP))
    if len(x) < MIN_POINTS:
        return None
    weights = np.cumsum(np.minimum(jump[y, x], FULL_JUMP))
    chosen = np.searchsorted(weights, (np.arange(POINTS) + 0.5) / POINTS * weights[-1])
    y, x = y[chosen], x[chosen]
    eighths = np.rint(np.arctan2(down[y, x], right[y, x]) / np.pi * DIRECTIONS).astype(int)
    nearness = 1 / cv2.erode(depth_m, BOX)[y, x].astype(float)
    return _Outlines(x * 1.0, y * 1.0, eighths % DIRECTIONS, nearness / np.median(nearness))


def _edges(color: Array, size: tuple[int, int]) -> Array:
    """(DIRECTIONS, height, width): how much more of an edge each pixel is than those round it."""
    double = cv2.resize(color, (2 * size[0], 2 * size[1]))
    small = cv2.resize(double, size, interpolation=cv2.INTER_AREA)
    right, down = (cv2.Sobel(small, cv2.CV_32F, *axis) for axis in ((1, 0), (0, 1)))
    xx, xy, yy = (
        cv2.transform(product, np.ones((1, 3), np.float32))
        for product in (right * right, right * down, down * down)
    )
    usual = cv2.blur(np.sqrt(xx + yy), (15, 15)) + 30  # the constant hides noise on plain surfaces
    edges = []
    for across_less_along in xx - yy, 2 * xy, yy - xx, -2 * xy:
        strength = np.sqrt(np.maximum(across_less_along, 0))
        edge = cv2.dilate(strength / (strength + usual), BOX)
        edges.append(edge - cv2.blur(edge, (21, 21)))
    return np.stack(edges)


def _mirrors(points: _Outlines, size: tuple[int, int]) -> list[_Outlines]:
    x, y, direction = size[0] - 1 - points.x, size[1] - 1 - points.y, -points.direction % DIRECTIONS
    return [
        replace(points, x=x, direction=direction),
        replace(points, y=y, direction=direction),
        replace(points, x=x, y=y),
    ]


def _best_fit(edges: Array, points: _Outlines, moves: Moves) -> tuple[Array, float]:
    """The edge under each point after the best of the moves, and the spread of all moves' fits."""
    fits = _fits(edges, points.x, points.y, points.direction, points.parallax, *moves)
    index = np.unravel_index(fits.argmax(), fits.shape)
    scale, right, down = (values[at] for values, at in zip(moves, index, strict=True))
    _, height, width = edges.shape
    x = (points.x - (width - 1) / 2) * scale + width / 2 + right * points.parallax
    y = (points.y - (height - 1) / 2) * scale + height / 2 + down
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    under = edges[points.direction, (y * inside).astype(int), (x * inside).astype(int)]
    return under * inside, float(fits.std())


@kernel
def _fits(
    edges: Array,
    xs: Array,
    ys: Array,
    directions: Array,
    parallax: Array,
    scales: Array,
    rights: Array,
    downs: Array,
) -> Array:
    """(scales, rights, downs): the mean edge under the points after each move."""
    _, height, width = edges.shape
    fits = np.zeros((len(scales), len(rights), len(downs)), np.float32)
    for s in range(len(scales)):
        for point in range(len(xs)):
            x = (xs[point] - (width - 1) / 2) * scales[s] + width / 2
            y = (ys[point] - (height - 1) / 2) * scales[s] + height / 2
            for d in range(len(downs)):
                if 0 <= y + downs[d] < height:
                    row = edges[directions[point], int(y + downs[d])]
                    for r in range(len(rights)):
                        column = x + rights[r] * parallax[point]
                        if 0 <= column < width:
                            fits[s, r, d] += row[int(column)]
    return fits / len(xs)
