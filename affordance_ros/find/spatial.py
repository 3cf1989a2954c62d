"""Orders and relations by place and size. What cannot be measured is NaN, and meets nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from affordance_ros.find.layout import Layout
from affordance_ros.types.basic import Array

SAME_PLACE_M = 0.01
SAME_PLACE_PX = 5.0
SAME_LOG_SIZE = 0.05
NEXT_TO_M = 0.2
SLACK_M = 0.02
# A direction holds in full within 45 degrees, and not at all from 75.
CONE_COSINES = (0.26, 0.7)
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "behind": (0, 1), "in front of": (0, -1)}
IMAGE_DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "above": (0, -1), "below": (0, 1)}
COMPARISONS = {
    "larger than": "largest",
    "smaller than": "smallest",
    "taller than": "tallest",
    "shorter than": "shortest",
    "longer than": "longest",
}


class Measure(NamedTuple):
    least: str
    most: str
    """The orders that ask for the least of it and for the most."""
    of: Callable[[Layout], Array]
    tie: float


def _log_bulk(layout: Layout) -> Array:
    """Mostly by the two longer sides, so that a large flat thing is not small."""
    return np.log(np.sort(layout.sizes_m, axis=1) + 0.02) @ (0.1, 0.45, 0.45)


def _log(sizes_m: Array) -> Array:
    return np.log(sizes_m + 0.005)


MEASURES = (
    Measure("leftmost", "rightmost", lambda own: own.places[:, 0], SAME_PLACE_M),
    Measure("nearest", "farthest", lambda own: np.linalg.norm(own.places, axis=1), SAME_PLACE_M),
    Measure("frontmost", "backmost", lambda own: own.places[:, 1], SAME_PLACE_M),
    Measure("lowest", "highest", lambda own: own.bounds[1, :, 2], SAME_PLACE_M),
    Measure("topmost", "bottommost", lambda own: own.in_image[:, 1], SAME_PLACE_PX),
    Measure("smallest", "largest", _log_bulk, SAME_LOG_SIZE),
    Measure("", "tallest", lambda own: _log(own.sizes_m[:, 2]), SAME_LOG_SIZE),
    Measure("shortest", "longest", lambda own: _log(own.sizes_m.max(1)), SAME_LOG_SIZE),
    Measure("thinnest", "widest", lambda own: _log(np.sort(own.sizes_m)[:, 1]), SAME_LOG_SIZE),
)


def order_keys(order: str, layout: Layout, among: Array) -> Array:
    """For these indices: least for the one that the order asks for. Keys within 1 tie."""
    no_depth = np.isnan(layout.places[among]).any()
    if order == "middle":
        places = layout.in_image / SAME_PLACE_PX if no_depth else layout.places / SAME_PLACE_M
        places = places[among, :2]
        return np.linalg.norm(places - (places.min(0) + places.max(0)) / 2, axis=1)
    if order == "medium":
        keys = order_keys("smallest", layout, among)
        return np.abs(keys - np.median(keys))
    measure = next(own for own in MEASURES if order in (own.least, own.most))
    if measure.least == "leftmost" and no_depth:
        measure = measure._replace(of=lambda own: own.in_image[:, 0], tie=SAME_PLACE_PX)
    return measure.of(layout)[among] / (measure.tie if order == measure.least else -measure.tie)


class Chosen(NamedTuple):
    """Some objects of a layout. Relations pair the rows of two of these."""

    layout: Layout
    rows: Array

    @property
    def places(self) -> Array:
        return self.layout.places[self.rows]


def gaps_m(own: Chosen, anchors: Chosen) -> Array:
    """Between their nearest points."""
    ours, theirs = (side.layout.points[side.rows, ::2] for side in (own, anchors))
    squares = (ours**2).sum(2)[..., None] + (theirs**2).sum(2)[:, None]
    squares -= 2 * ours @ theirs.swapaxes(1, 2)
    return np.sqrt(squares.reshape(len(ours), -1).min(1).clip(0))


def holds(relation: str, own: Chosen, anchors: Chosen, gaps: Array) -> Array:
    """From 0 to 1, how well each stands so to its anchor. `gaps` is from `gaps_m`."""
    if relation in ("nearest", "farthest from"):
        return np.ones(len(gaps))
    if relation in DIRECTIONS or relation in IMAGE_DIRECTIONS:
        on_table = _within_cone((own.places - anchors.places)[:, :2], DIRECTIONS.get(relation))
        offsets_px = own.layout.in_image[own.rows] - anchors.layout.in_image[anchors.rows]
        in_image = _within_cone(offsets_px, IMAGE_DIRECTIONS.get(relation))
        return np.nan_to_num(np.where(np.isnan(on_table), in_image, on_table))
    if relation == "next to":
        return gaps < NEXT_TO_M
    if relation == "under":
        return holds("on", anchors, own, gaps)
    if relation in COMPARISONS:
        ours, theirs = (order_keys(COMPARISONS[relation], *side) for side in (own, anchors))
        return ours < theirs - 1
    lows, highs = anchors.layout.bounds[:, anchors.rows]
    bottoms, tops = own.layout.bounds[:, own.rows, 2]
    over = ((lows < own.places) & (own.places < highs))[:, :2].all(1)
    if relation == "in":
        narrower = own.layout.sizes_m[own.rows, 1] < anchors.layout.sizes_m[anchors.rows, 1]
        within = (lows[:, 2] - SLACK_M < bottoms) & (bottoms < highs[:, 2] + SLACK_M)
        return over & within & narrower
    higher = (tops > highs[:, 2] - SLACK_M) & (own.places[:, 2] > anchors.places[:, 2])
    return over & higher & (gaps < 4 * SLACK_M)


def off_the_line(places: Array, ones: Array, others: Array) -> Array:
    """How far each place is from the nearest line between one of `ones` and one of `others`, as a
    share of that line's length. It is infinite beyond their ends."""
    starts = ones[:, None, :2]
    lines, offsets = others[:, :2] - starts, places[:, None, None, :2] - starts
    squares = np.maximum((lines**2).sum(-1), 1e-9)
    along = (offsets * lines).sum(-1) / squares
    off = np.linalg.norm(offsets - along[..., None] * lines, axis=-1) / np.sqrt(squares)
    return np.where((along > 0.1) & (along < 0.9), off, np.inf).min((1, 2))


def _within_cone(offsets: Array, direction: tuple[int, int] | None) -> Array:
    if direction is None:
        return np.full(len(offsets), np.nan)
    cosines = offsets @ direction / np.maximum(np.linalg.norm(offsets, axis=1), 1e-9)
    return np.interp(cosines, CONE_COSINES, (0, 1))
