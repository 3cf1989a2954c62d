"""From the network's soft map to a body mask whose edges are those of the depth image."""

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Segmentation

SURE = 0.98
REACH_CELLS = 4
SAME_SURFACE = 0.02  # of the distance
MIN_CELLS = 12
RING = np.ones((7, 7), np.uint8)
# A picture is flat within this, plus as much again for each square metre of its distance.
FLAT_M = 0.003


def sharp_mask(probability: Array, depth_m: Array) -> Array:
    """bool, of the shape of `depth_m`, in which 0 is missing."""
    if probability.max() < 0.5:
        return np.zeros(depth_m.shape, bool)
    return _vote(cv2.resize(probability, depth_m.shape[::-1]), depth_m)


@kernel
def _vote(probability: Array, depth_m: Array) -> Array:
    """A cell in doubt follows those round it that are on the same surface."""
    rows, columns = depth_m.shape
    mask = np.empty((rows, columns), np.bool_)
    for row in range(rows):
        for column in range(columns):
            own, z = probability[row, column], depth_m[row, column]
            mask[row, column] = own > 0.5
            if z == 0 or own > SURE or own < 1 - SURE:
                continue
            votes = 2 * (own - 0.5)
            for v in range(max(row - REACH_CELLS, 0), min(row + REACH_CELLS + 1, rows), 2):
                for u in range(
                    max(column - REACH_CELLS, 0), min(column + REACH_CELLS + 1, columns), 2
                ):
                    if abs(depth_m[v, u] - z) < SAME_SURFACE * z:
                        votes += probability[v, u] - 0.5
            mask[row, column] = votes > 0
    return mask


def without_people(color: Array, segmentation: Segmentation) -> Array:
    """People painted grey, so that the encoder names a held thing and not the hand round it."""
    if segmentation.bodies is None or segmentation.labels is None:
        return color
    return cv2.copyTo(np.full_like(color, 128), segmentation.bodies.view(np.uint8), color.copy())


def without_pictures(mask: Array, depth_m: Array) -> Array:
    """Drop specks, and each part that lies in one smooth surface with what is round it, as a
    print, a screen or a reflection in a table does. A part without depth stays."""
    if not mask.any():
        return mask
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    real = stats[:, cv2.CC_STAT_AREA] >= MIN_CELLS
    real[0] = False
    for part in np.flatnonzero(real):
        x, y, width, height = stats[part, :4]
        window = np.s_[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3]
        # What runs out of the image may be an arm that reaches in, so it has to be truly flat.
        may_curve = min(x, y, mask.shape[1] - x - width, mask.shape[0] - y - height) > 0
        real[part] = not _is_flush(parts[window] == part, depth_m[window], may_curve)
    return real.take(parts)


def _is_flush(own: Array, depth_m: Array, may_curve: bool) -> bool:
    measured = depth_m > 0
    around = cv2.dilate(own.view(np.uint8), RING).view(bool) & ~own & measured
    if (own & measured).sum() < 0.7 * own.sum() or not around.any():
        return False
    (terms, z), (ring_terms, ring_z) = _samples(own & measured, depth_m), _samples(around, depth_m)
    used = 6 if may_curve else 3  # inverse depth is linear on a plane
    terms, ring_terms = terms[:, :used], ring_terms[:, :used]
    surface = np.linalg.lstsq(terms, 1 / z, rcond=None)[0]
    tolerance_m = FLAT_M * (1 + z.mean() ** 2)
    flat = np.abs(1 - z * (terms @ surface)) * z < tolerance_m
    flush = np.abs(1 - ring_z * (ring_terms @ surface)) * ring_z < tolerance_m
    return bool(flat.mean() > 0.9 and flush.mean() > 0.6)


def _samples(cells: Array, depth_m: Array) -> tuple[Array, Array]:
    rows, columns = np.nonzero(cells)
    rows, columns = (own[:: len(own) // 300 + 1] for own in (rows, columns))
    u, v = columns / 100, rows / 100
    return np.column_stack([np.ones(len(u)), u, v, u * u, u * v, v * v]), depth_m[rows, columns]
