"""How close a body comes to each object, with allowance for what the camera cannot see."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

TOUCH_M = 0.035
NEAR_M = 0.06
# Along the line of sight, a hand may be hidden behind its own forearm or behind the object.
HIDDEN_BY_ARM_M, HIDDEN_BY_OBJECT_M = 0.45, 0.2
BESIDE_M = 0.025  # across the line of sight, for that to be possible
# Stray depth on an outline hangs in the air, so one sample proves nothing.
LEAST_SAMPLES = 3
BOX_MARGIN = 0.25  # of the object's size
EDGE = np.ones((9, 9), np.uint8)
CLEAR, NEAR, TOUCHED = range(3)


def find_contacts(
    body: Array, depth_m: Array, owner: Array, owner_depth_m: Array, count: int, focal: float
) -> Array:
    """CLEAR, NEAR or TOUCHED for each of `count` objects.

    All maps have one shape, for which `focal` is in pixels. `owner` numbers the objects from 0,
    with -1 for none. Depths are 0 where missing; such a body may be at any distance.
    """
    if not count or not body.any():
        return np.zeros(count, np.int8)
    body_m = np.where(body, depth_m, np.float32(0))
    # Sensors leave a thin hole along an outline, which is as far away as the body beside it.
    body_m = np.where(body_m > 0, body_m, cv2.dilate(body_m, EDGE))
    return _contacts(body, body_m, owner, owner_depth_m, count, np.float32(focal))


@kernel
def _contacts(
    body: Array, body_m: Array, owner: Array, owner_m: Array, count: int, focal: float
) -> Array:
    """Each sample of an object's outline looks at the body's samples round it."""
    rows, columns = body.shape
    near, touched = np.zeros(count, np.int64), np.zeros(count, np.int64)
    tiles = np.zeros((rows // 8 + 1, columns // 8 + 1), np.bool_)
    for row in range(0, rows, 2):
        for column in range(0, columns, 2):
            tiles[row // 8, column // 8] |= body[row, column]
    for row in range(rows):
        for column in range(row % 2, columns, 2):
            own, z = owner[row, column], owner_m[row, column]
            if own < 0 or z == 0 or touched[own] >= LEAST_SAMPLES:
                continue
            above, below = owner[max(row - 3, 0), column], owner[min(row + 3, rows - 1), column]
            left, right = owner[row, max(column - 3, 0)], owner[row, min(column + 3, columns - 1)]
            if (above == own) & (below == own) & (left == own) & (right == own):
                continue
            cell_m, is_near, is_touched = z / focal, False, False
            reach = int(NEAR_M / cell_m) + 1
            top, bottom = max(row - reach, 0) // 8, min(row + reach, rows - 1) // 8
            first, last = max(column - reach, 0) // 8, min(column + reach, columns - 1) // 8
            for tile_row in range(top, bottom + 1):
                for tile_column in range(first, last + 1):
                    if not tiles[tile_row, tile_column]:
                        continue
                    for v in range(8 * tile_row, min(8 * tile_row + 8, rows), 2):
                        for u in range(8 * tile_column, min(8 * tile_column + 8, columns), 2):
                            aside = ((v - row) ** 2 + (u - column) ** 2) * cell_m**2
                            if not body[v, u] or aside > NEAR_M**2:
                                continue
                            behind_m = body_m[v, u] - z
                            hidden = -HIDDEN_BY_ARM_M < behind_m < HIDDEN_BY_OBJECT_M
                            is_near |= (body_m[v, u] == 0) | (hidden & (aside < BESIDE_M**2))
                            is_near |= aside + behind_m**2 < NEAR_M**2
                            is_touched |= aside + behind_m**2 < TOUCH_M**2
            near[own] += is_near
            touched[own] += is_touched
    return (near >= LEAST_SAMPLES).astype(np.int8) + (touched >= LEAST_SAMPLES).astype(np.int8)


def is_at(box: BoxXyxy, body: Array, image_width_px: int) -> bool:
    """For an object without depth: whether a body is in or beside its box. `body` is a map of
    the whole image at any resolution."""
    x1, y1, x2, y2 = np.multiply(box, body.shape[1] / image_width_px)
    margin = BOX_MARGIN * max(x2 - x1, y2 - y1) + 1
    left, top = max(int(x1 - margin), 0), max(int(y1 - margin), 0)
    return bool(body[top : int(y2 + margin) + 1, left : int(x2 + margin) + 1].any())


def with_hands(frame: Frame, segmentation: Segmentation, hands: Sequence[int]) -> Segmentation:
    """Count these segments as a body too: grasps keep clear of them, and what they are at is
    not free. It is for what the encoder takes for a hand and the body mask missed."""
    labels, camera = segmentation.labels, frame.intrinsics
    if not hands:
        return segmentation
    # They are not held, or `receive` would take fingers.
    own = [
        replace(segment, touched_by_body=False, near_body=True) if index in hands else segment
        for index, segment in enumerate(segmentation.segments)
    ]
    if labels is None or camera is None or frame.depth_m is None:
        return replace(segmentation, segments=tuple(own))
    mask = np.isin(labels, np.add(hands, 1))
    stride = max(1, camera.width // 320)
    cells = np.s_[::stride, ::stride]
    depth_m, owner = np.nan_to_num(frame.depth_m[cells]), labels[cells].astype(np.int32) - 1
    count, focal = len(segmentation.segments), camera.fx / stride
    contacts = find_contacts(mask[cells].copy(), depth_m, owner, depth_m, count, focal)
    segments = tuple(
        replace(segment, near_body=segment.near_body or bool(contact))
        for segment, contact in zip(own, contacts, strict=True)
    )
    bodies = mask if segmentation.bodies is None else mask | segmentation.bodies
    return replace(segmentation, segments=segments, bodies=bodies)
