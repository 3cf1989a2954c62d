"""What the scorer sees of a candidate: its inside, its rim, its surroundings and its shape.

Nothing here depends on which colours a thing has, so that simulated goods can stand for real ones.
"""

import math

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.outline.candidates import RATINGS, SQUARE, Candidates
from affordance_ros.outline.cues import EDGE, MAPS, OBJECT, DepthView, nearest, soft
from affordance_ros.outline.sam import MASK_PX
from affordance_ros.types.basic import Array

# The first of a pixel's channels for each of its values. Those from MEASURED on are listed in
# `_pixels`, and are averaged over a mask and round it.
POINT, NORMAL, TONE, LABEL, MEASURED, FIRST_MAP = 0, 3, 6, 9, 10, 20
CHANNELS = FIRST_MAP + MAPS
# What lies between two pixels, in depth and then in colour.
BOTH_MEASURED, STEP_AWAY, STEP_NEARER, STEP, CONCAVE, CONVEX, TURN, OFFSET, FLUSH = range(9)
LIGHT, HUE, SEAM, ON_EDGE, PARTED, LINKS = range(9, 15)
MEANS, SHAPE = CHANNELS - MEASURED, 19
FEATURES = RATINGS + 2 * MEANS + 2 * LINKS + SHAPE
ON_OBJECT = RATINGS + FIRST_MAP + OBJECT - MEASURED
ON_SURFACE = MEASURED + 2
SURFACE_AROUND = RATINGS + MEANS + ON_SURFACE - MEASURED
AROUND = np.ones((5, 5), np.uint8)
WAYS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def describe(found: Candidates, depth: DepthView, maps: Array, patches: Array) -> Array:
    """(candidates, FEATURES) float32."""
    masks, pixels = found.logits > 0, _pixels(found, depth, maps)
    rows, columns = found.window
    height, width = depth.labels.shape
    view_ends = np.array(
        [columns.stop == width, rows.stop == height, not columns.start, not rows.start]
    )
    means, links, moments, fits = _measure(masks, pixels, view_ends, int(depth.labels.max()) + 1)

    sizes = found.shared.diagonal()
    measured = np.maximum(moments[:, 3, 3], 1)
    centres = moments[:, :3, 3] / measured[:, None]
    spread = moments[:, :3, :3] / measured[:, None, None] - centres[:, :, None] * centres[:, None]
    sides_m = np.sqrt(12 * np.linalg.eigvalsh(spread).clip(0))
    # Where the mask has no depth, it is about as far as what is round it.
    distance_m = np.exp(2 * means[:, :, 1].sum(axis=1) / (means[:, :, 0].sum(axis=1) + 1e-6))
    cells = sizes * (rows.stop - rows.start) * (columns.stop - columns.start) / MASK_PX**2
    shape = (
        np.log(sizes) / 3,
        np.log(cells * (distance_m / depth.grid.focal) ** 2) / 3,
        *np.log(sides_m.T + 0.002),
        *fits.T,
        *np.array([_outline(mask) for mask in masks]).reshape(-1, 7).T,
        *_likeness(masks, patches, found, depth.labels.shape),
    )
    parts = found.ratings, means.reshape(-1, 2 * MEANS), links.reshape(-1, 2 * LINKS)
    return np.hstack([*parts, np.transpose(shape)], dtype=np.float32)


def _pixels(found: Candidates, depth: DepthView, maps: Array) -> Array:
    grid, window = depth.grid, found.window
    surface, height_m, margin_m, depth_m, labels = (
        nearest(own[window], SQUARE) for own in (*depth.height_map, grid.depth_m, depth.labels)
    )
    x, y = (
        nearest(ray[None, own], (1, MASK_PX))[0]
        for ray, own in ((grid.ray_x, window[1]), (grid.ray_y, window[0]))
    )
    measured = (depth_m > 0).astype(np.float32)
    points = np.dstack([x * depth_m, y[:, None] * depth_m, depth_m])
    smooth = cv2.blur(points, (3, 3)) / (cv2.blur(measured, (3, 3))[..., None] + 1e-6)
    normals = np.cross(*np.gradient(smooth, axis=(0, 1)))
    normals *= (measured / (np.linalg.norm(normals, axis=2) + 1e-12))[..., None]
    rise = height_m / (margin_m + 1e-4)
    channels = (
        *(cv2.resize(own[window], SQUARE) for own in grid.tone),
        labels,
        measured,
        measured * np.log(np.maximum(depth_m, 0.05)) / 2,
        measured * (surface >= 0) * (np.abs(rise) < 1),
        rise < -1,
        soft(rise, 2),
        soft(height_m, 0.05),
        measured * (surface < 0),
        normals @ depth.up,
        soft(np.abs(depth_m - smooth[..., 2]) * measured, 0.002),
        labels > 0,
        *(cv2.resize(own[window], SQUARE) for own in maps),
    )
    return np.dstack([points, normals, *channels]).astype(np.float32)


@kernel
def _measure(
    masks: Array, pixels: Array, view_ends: Array, labels: int
) -> tuple[Array, Array, Array, Array]:
    """For each mask: the mean channels in it and round it; the mean links within it and across
    its rim; the moments of its points; and how it fits. That is how much SAM's window cuts it, how
    much the view does, its share in one of depth's segments, and that segment's share in it."""
    count, side = masks.shape[:2]
    means, links = np.zeros((count, 2, MEANS)), np.zeros((count, 2, LINKS))
    moments, fits, whole = np.zeros((count, 4, 4)), np.zeros((count, 4)), np.zeros(labels)
    for row in range(side):
        for column in range(side):
            whole[int(pixels[row, column, LABEL])] += 1
    for n in range(count):
        mask, under = masks[n], np.zeros(labels)
        sampled, linked, cut, size = np.zeros(2), np.zeros(2), np.zeros(2), 0
        for row in range(side):
            for column in range(side):
                if not mask[row, column]:
                    continue
                own, size, deep = pixels[row, column], size + 1, True
                under[int(own[LABEL])] += 1
                for k in range(MEANS):
                    means[n, 0, k] += own[MEASURED + k]
                for way in range(4):
                    down, right = WAYS[way]
                    r, c = row + 2 * down, column + 2 * right
                    if not (0 <= r < side and 0 <= c < side):
                        cut[int(view_ends[way])] += 0.5
                        continue
                    outside = not mask[row + down, column + right]
                    deep &= not outside
                    r0, c0 = row - down, column - right
                    if not (0 <= r0 < side and 0 <= c0 < side and mask[r0, c0]):
                        r0, c0 = row, column
                    if outside:
                        sampled[1] += 1
                        for k in range(MEANS):
                            means[n, 1, k] += pixels[r, c, MEASURED + k]
                    elif way > 1 or (row + column) % 3 or not mask[r, c]:
                        continue
                    between = pixels[row + down, column + right]
                    _link(pixels[r0, c0], own, between, pixels[r, c], links[n, int(outside)])
                    linked[int(outside)] += 1
                if deep and own[MEASURED]:
                    point = (own[POINT], own[POINT + 1], own[POINT + 2], np.float32(1))
                    for i in range(4):
                        for j in range(4):
                            moments[n, i, j] += np.float64(point[i]) * point[j]
        sampled[0] = size
        for part in range(2):
            for k in range(MEANS):
                means[n, part, k] /= max(sampled[part], 1)
            for k in range(LINKS):
                links[n, part, k] /= max(linked[part], 1)
        by_window, by_view = np.sqrt(cut / (cut + sampled[1] + 1))
        in_segment = of_segment = 0.0
        for label in range(1, labels):
            if under[label] / size > in_segment:
                in_segment, of_segment = under[label] / size, under[label] / whole[label]
        fits[n] = by_window, by_view, in_segment, of_segment
    return means, links, moments, fits


@inner
def _link(a: Array, first: Array, second: Array, b: Array, sums: Array) -> None:
    """Add what lies between pixels a and b: a step, a crease, a seam, a change of colour."""
    if a[MEASURED] and b[MEASURED]:
        span = off_a = off_b = agreement = 0.0
        for k in range(3):
            along = b[POINT + k] - a[POINT + k]
            span, agreement = span + along * along, agreement + a[NORMAL + k] * b[NORMAL + k]
            off_a, off_b = off_a + along * a[NORMAL + k], off_b - along * b[NORMAL + k]
        bend, step = (off_a + off_b) / (math.sqrt(span) + 1e-6), b[POINT + 2] - a[POINT + 2]
        sums[BOTH_MEASURED] += 1
        sums[STEP_AWAY] += step > 0.02
        sums[STEP_NEARER] += step < -0.02
        sums[STEP] += step / (abs(step) + 0.004)
        sums[CONCAVE] += max(bend, 0.0)
        sums[CONVEX] += max(-bend, 0.0)
        sums[TURN] += math.sqrt(max(1 - agreement, 0.0))
        sums[OFFSET] += off_b / (abs(off_b) + 0.004)
        sums[FLUSH] += max(abs(off_a), abs(off_b)) < 0.003
    hue = abs(a[TONE + 1] - b[TONE + 1]) + abs(a[TONE + 2] - b[TONE + 2])
    sums[LIGHT] += math.sqrt(abs(a[TONE] - b[TONE]))
    sums[HUE] += math.sqrt(hue)
    sums[SEAM] += math.sqrt(max(min(a[TONE], b[TONE]) - min(first[TONE], second[TONE]), 0.0))
    sums[ON_EDGE] += max(first[FIRST_MAP + EDGE], second[FIRST_MAP + EDGE])
    sums[PARTED] += a[LABEL] != b[LABEL]


def _outline(mask: Array) -> tuple[float, ...]:
    """How it fills its contours, hull and box, how slim and ragged it is, and its pieces."""
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners, size = np.vstack(contours), np.count_nonzero(mask)
    hull = cv2.convexHull(corners)
    length, around = sum(cv2.arcLength(own, True) for own in contours), cv2.arcLength(hull, True)
    short, long = sorted(side + 1 for side in cv2.minAreaRect(hull)[1])
    return (
        size / (sum(map(cv2.contourArea, contours)) + length / 2 + len(contours)),
        size / (cv2.contourArea(hull) + around / 2 + 1),
        size / (short * long),
        math.log(long / short),
        (length + 4) / (around + 4),
        math.log(size / (length + 4)),
        math.log(len(contours)),
    )


def _likeness(masks: Array, patches: Array, found: Candidates, shape: tuple[int, ...]) -> Array:
    """By DINOv2: how alike the mask is within, how alike its surroundings are, and the two."""
    side = MASK_PX // 4
    rows, columns = (
        (np.linspace(own.start, own.stop, 2 * side + 1)[1::2] * count / whole).astype(int)
        for own, count, whole in zip(found.window, patches.shape[1:], shape, strict=True)
    )
    tokens = patches[: len(patches) // 2, rows[:, None], columns].reshape(-1, side * side).T
    tokens = tokens - tokens.mean(axis=0)
    tokens /= np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-6
    weights = np.empty((2, len(masks), side, side), np.float32)
    for number, mask in enumerate(masks):
        own = cv2.resize(mask.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
        weights[:, number] = own**2, cv2.dilate(own, AROUND) - own
    flat = weights.reshape(2, len(masks), side * side)
    inside, around = flat @ tokens / (flat.sum(axis=2, keepdims=True) + 1e-6)
    return np.array(
        [(a * b).sum(axis=1) for a, b in ((inside, inside), (around, around), (inside, around))]
    )
