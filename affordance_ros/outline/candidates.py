"""Masks that may be objects: SAM's, from points where things seem to be, and depth's own."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.outline.cues import CROSS, DOUBT, EDGE, OBJECT, DepthView, nearest
from affordance_ros.outline.sam import BATCH, MASK_PX, Sam
from affordance_ros.segment.outlines import SLACK
from affordance_ros.types.basic import Array

MAX_PROMPTS = 96
LEAST_PRIORITY = 0.25
COVERED = 0.35
"""What is left of a place's priority once a good mask is on it."""
MAX_UNIONS = 40
MIN_PIXELS = 6
SAME_IOU = 0.88
SQUARE = MASK_PX, MASK_PX
# Columns of a candidate's ratings:
#   QUALITY   the IoU that SAM expects of it; for a union, the lower score of its two parts
#   CRISP     how sharp its edge is; for a union, the higher score
#   WHOLE     the share of it that is in its largest piece
#   OUTPUT    three columns: how often each of SAM's three outputs gave it
#   VOTES     the log of how often SAM gave it
#   BY_DEPTH  1 for one of depth's segments, -1 for a union
QUALITY, CRISP, WHOLE, OUTPUT, VOTES, BY_DEPTH, RATINGS = 0, 1, 2, 3, 6, 7, 8

Window: TypeAlias = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Candidates:
    window: Window
    """The rows and columns of the grid that the square masks show."""
    logits: Array
    """(candidates, MASK_PX, MASK_PX)"""
    ratings: Array
    segment: Array
    """The label that depth gave each, or 0 for one of SAM's."""
    shared: Array
    """(candidates, candidates) pixels in both."""

    def since(self, first: int) -> "Candidates":
        logits, ratings, segment = (
            own[first:] for own in (self.logits, self.ratings, self.segment)
        )
        return Candidates(self.window, logits, ratings, segment, self.shared[first:, first:])


def propose(color: Array, depth: DepthView, maps: Array, sam: Sam) -> Candidates:
    """`maps` are the map network's, on the grid."""
    window, stride = _window(maps, depth.labels), depth.grid.stride
    rows, columns = (slice(own.start * stride, own.stop * stride) for own in window)
    prompt, labels = sam(color[rows, columns]), nearest(depth.labels[window], SQUARE)
    priority, answers = _priority(maps, window, labels), list[tuple[Array, Array]]()
    while len(answers) * BATCH < MAX_PROMPTS and len(points := _next_points(priority)):
        logits, quality = prompt((points + 0.5) / MASK_PX)
        masks = logits > 0
        good = (quality > 0.6) & (masks.sum(axis=(1, 2)) < 0.2 * MASK_PX**2)
        best = (quality * good).reshape(-1, 3).argmax(axis=1) + np.arange(0, len(good), 3)
        covered = masks[best[good[best]]].any(axis=0).view(np.uint8)
        priority[cv2.dilate(covered, SLACK) > 0] *= COVERED
        answers.append((logits, quality))

    found = [
        tidied
        for logits, quality in answers
        for number in range(len(logits))
        if (tidied := _tidy(logits[number], quality[number], number % 3))
    ]
    found.sort(key=lambda own: -own[1][QUALITY])
    segments = np.flatnonzero(np.bincount(labels.ravel())[1:] >= MIN_PIXELS) + 1
    by_depth = np.eye(RATINGS, dtype=np.float32)[BY_DEPTH]
    found += [
        (np.where(labels == own, np.float32(4), np.float32(-4)), by_depth) for own in segments
    ]
    logits = np.array([own for own, _ in found], np.float32).reshape(-1, *SQUARE)
    ratings = np.array([own for _, own in found], np.float32).reshape(-1, RATINGS)
    segment = np.append(np.zeros(len(found) - len(segments), int), segments)
    return _without_repeats(Candidates(window, logits, ratings, segment, _shared(logits > 0)))


def with_unions(found: Candidates, chosen: list[int], scores: Array) -> Candidates:
    """Add each pair of chosen masks that touch: SAM often parts a thing between two colours."""
    masks = (found.logits[chosen] > 0).view(np.uint8)
    near = np.array([cv2.dilate(own, SLACK) for own in masks]).reshape(masks.shape)
    sizes = found.shared.diagonal()[chosen]
    contact = _shared(np.concatenate([near, masks]))[: len(masks), len(masks) :]
    contact = np.triu(contact / np.sqrt(np.minimum(sizes, sizes[:, None])), 1)
    weakest = np.minimum(scores[chosen], scores[chosen, None])
    order = np.argsort(-contact * (1.2 - weakest), axis=None, kind="stable")[:MAX_UNIONS]
    pairs = np.column_stack(np.unravel_index(order[contact.take(order) > 0.5], contact.shape))
    unions = [cv2.morphologyEx(masks[a] | masks[b], cv2.MORPH_CLOSE, CROSS) for a, b in pairs]
    logits = np.concatenate([found.logits, 8 * np.reshape(unions, (-1, *SQUARE)).astype("f4") - 4])
    ratings = np.zeros((len(pairs), RATINGS), np.float32)
    ratings[:, QUALITY], ratings[:, CRISP] = np.sort(scores[chosen][pairs], axis=1).T
    ratings[:, WHOLE], ratings[:, BY_DEPTH] = 1, -1
    ratings, segment = (
        np.vstack([found.ratings, ratings]),
        np.pad(found.segment, (0, len(pairs))),
    )
    return Candidates(found.window, logits, ratings, segment, _shared(logits > 0))


def _window(maps: Array, labels: Array) -> Window:
    """SAM's input is small, so it is spent on the part of the view that holds things."""
    x, y, width, height = cv2.boundingRect(((maps[OBJECT] > 0.4) | (labels > 0)).view(np.uint8))
    sides = []
    for start, size, whole in zip((y, x), (height, width), labels.shape, strict=True):
        side = min(round(max(1.1 * size + 12, 0.65 * max(width, height), 0.4 * whole)), whole)
        first = min(max(start + (size - side) // 2, 0), whole - side)
        sides.append(slice(first, first + side))
    return sides[0], sides[1]


def _priority(maps: Array, window: Window, labels: Array) -> Array:
    """High in the middle of things, above all where depth is in doubt."""
    thing, edge, doubt = (cv2.resize(maps[own][window], SQUARE) for own in (OBJECT, EDGE, DOUBT))
    thing = np.maximum(np.sqrt(thing) * (thing > 0.1), 0.4 * (labels > 0), dtype=np.float32)
    return cv2.blur(thing * (1 - 0.5 * edge) * (0.4 + 0.6 * doubt), (3, 3))


def _next_points(priority: Array) -> Array:
    """Up to a batch of (x, y), well apart. Their own surroundings are not asked again."""
    left, points = priority.copy(), list[tuple[int, ...]]()
    while len(points) < BATCH:
        _, highest, _, point = cv2.minMaxLoc(left)
        if highest < LEAST_PRIORITY * (0.5 if points else 1):  # a begun batch costs no more
            break
        cv2.circle(left, point, 12, 0, -1)
        cv2.circle(priority, point, 4, 0, -1)
        points.append(tuple(point))
    return np.array(points)


def _tidy(logits: Array, quality: float, output: int) -> tuple[Array, Array] | None:
    """Without specks, and with its ratings. None for what is tiny or fills the view."""
    mask = logits > 0
    size = np.count_nonzero(mask)
    if not MIN_PIXELS <= size < 0.8 * mask.size:
        return None
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    ratings = np.zeros(RATINGS, np.float32)
    ratings[[QUALITY, WHOLE, OUTPUT + output]] = quality, 1, 1
    ratings[CRISP] = np.count_nonzero(logits > 1) / np.count_nonzero(logits > -1)
    if count > 2:
        sizes = np.bincount(pieces[mask])
        ratings[WHOLE] = sizes.max() / size
        logits = np.where(mask & (sizes < 0.15 * sizes.max()).take(pieces), -logits, logits)
    return logits, ratings


def _shared(masks: Array) -> Array:
    return _common_bits(np.packbits(masks.reshape(-1, MASK_PX**2), axis=1).view(np.uint64))


@kernel
def _common_bits(words: Array) -> Array:
    counts = np.zeros((len(words), len(words)), np.float32)
    for first in range(len(words)):
        for second in range(first + 1):
            count = 0
            for k in range(words.shape[1]):
                both = words[first, k] & words[second, k]
                while both:  # the compiler makes one instruction of this loop
                    both, count = both & (both - np.uint64(1)), count + 1
            counts[first, second] = counts[second, first] = count
    return counts


def _without_repeats(found: Candidates) -> Candidates:
    """SAM's best of several like masks stays, with the votes of them all."""
    sizes, ratings = found.shared.diagonal(), found.ratings.copy()
    same = found.shared > SAME_IOU * (sizes + sizes[:, None] - found.shared)
    left, kept = found.segment == 0, found.segment > 0
    for index in range(len(left)):
        if left[index]:
            like = same[index] & left
            ratings[index, OUTPUT:VOTES] = found.ratings[like, OUTPUT:VOTES].mean(axis=0)
            ratings[index, VOTES], kept[index], left = np.log(like.sum()), True, left & ~like
    shared = found.shared[np.ix_(kept, kept)]
    return Candidates(found.window, found.logits[kept], ratings[kept], found.segment[kept], shared)
