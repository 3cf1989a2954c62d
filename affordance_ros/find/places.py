"""Places and sizes. What cannot be measured is NaN, and meets nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from affordance_ros.find.candidates import Candidate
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


def _bulk(own: Candidate) -> float:
    """Between volume and area, so that a large flat thing is not small."""
    longest, middle, least = np.sort(own.size_m)[::-1] + 0.01
    return float(np.log(longest * middle * least**0.5) / 2.5)


def _log(size_m: float) -> float:
    return float(np.log(size_m + 0.005))


def _range_m(own: Candidate) -> float:
    return float(np.linalg.norm(own.place))


# For each measure: the order that wants it least, the one that wants it most, and what ties.
MEASURES: tuple[tuple[str, str, Callable[[Candidate], float], float], ...] = (
    ("leftmost", "rightmost", lambda own: own.place[0], SAME_PLACE_M),
    ("nearest", "farthest", _range_m, SAME_PLACE_M),
    ("frontmost", "backmost", lambda own: own.place[1], SAME_PLACE_M),
    ("lowest", "highest", lambda own: own.bounds[1, 2], SAME_PLACE_M),
    ("topmost", "bottommost", lambda own: own.in_image[1], SAME_PLACE_PX),
    ("smallest", "largest", _bulk, SAME_LOG_SIZE),
    ("", "tallest", lambda own: _log(own.size_m[2]), SAME_LOG_SIZE),
    ("shortest", "longest", lambda own: _log(own.size_m.max()), SAME_LOG_SIZE),
    ("thinnest", "widest", lambda own: _log(np.median(own.size_m)), SAME_LOG_SIZE),
)


def order_keys(order: str, among: Sequence[Candidate]) -> Array:
    """Least for the one that the order asks for. Keys within 1 of each other tie."""
    no_depth = any(own.item.position is None for own in among)
    if order == "middle":
        places = np.array([own.in_image if no_depth else own.place[:2] for own in among])
        centre = (places.min(0) + places.max(0)) / 2
        return np.linalg.norm(places - centre, axis=1) / (
            SAME_PLACE_PX if no_depth else SAME_PLACE_M
        )
    least, _, measure, step = next(row for row in MEASURES if order in row[:2])
    if least == "leftmost" and no_depth:
        measure, step = lambda own: own.in_image[0], SAME_PLACE_PX
    return np.array([measure(own) for own in among]) / (step if order == least else -step)


def distance_m(own: Candidate, anchor: Candidate) -> float:
    """Half by their centres and half by their nearest points, as people judge it."""
    return (float(np.linalg.norm(own.place - anchor.place)) + gap_m(own, anchor)) / 2


def gap_m(own: Candidate, anchor: Candidate) -> float:
    if not (len(own.points) and len(anchor.points)):
        return np.nan
    ours, theirs = own.points[::2], anchor.points[::2]
    squares = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
    return float(np.sqrt(max(squares.min(), 0)))


def holds(relation: str, own: Candidate, anchor: Candidate) -> float:
    """From 0 to 1, how well `own` stands so to `anchor`."""
    no_depth = None in (own.item.position, anchor.item.position)
    if relation in DIRECTIONS and not (no_depth and relation in IMAGE_DIRECTIONS):
        return _within_cone((own.place - anchor.place)[:2], DIRECTIONS[relation])
    if relation in IMAGE_DIRECTIONS:
        return _within_cone(own.in_image - anchor.in_image, IMAGE_DIRECTIONS[relation])
    if relation == "next to":
        return float(gap_m(own, anchor) < NEXT_TO_M)
    if relation == "under":
        return holds("on", anchor, own)
    if relation in ("on", "in"):
        (low, high), bottom = anchor.bounds, own.bounds[0, 2]
        over = (low[:2] < own.place[:2]).all() and (own.place[:2] < high[:2]).all()
        if relation == "in":
            within = low[2] - SLACK_M < bottom < high[2] + SLACK_M
            return float(over and within and own.size_m[1] < anchor.size_m[1])
        higher = own.bounds[1, 2] > high[2] - SLACK_M and own.place[2] > anchor.place[2]
        return float(over and higher and gap_m(own, anchor) < 4 * SLACK_M)
    order = {"larger than": "largest", "smaller than": "smallest", "taller than": "tallest"}
    ours, theirs = order_keys(order[relation], (own, anchor))
    return float(ours < theirs - 1)


def off_the_line(own: Candidate, one: Candidate, other: Candidate) -> float:
    """How far it is from lying between the two, as a share of their distance; inf beyond them."""
    line, offset = (other.place - one.place)[:2], (own.place - one.place)[:2]
    along = offset @ line / max(line @ line, 1e-9)
    if not 0.1 < along < 0.9:
        return np.inf
    return float(np.linalg.norm(offset - along * line) / np.linalg.norm(line))


def _within_cone(offset: Array, direction: tuple[int, int]) -> float:
    cosine = offset @ direction / max(np.linalg.norm(offset), 1e-9)
    return float(np.interp(np.nan_to_num(cosine), CONE_COSINES, (0, 1)))
