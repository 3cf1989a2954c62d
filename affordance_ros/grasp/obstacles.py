"""The depth image as a map of free space: all that lies behind a measured surface is occupied."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.grasp.view import DepthMap, clamp
from affordance_ros.types.basic import Array

MAX_SIDE_CELLS = 320
FRINGE_CELLS = 4
MAX_POINTS = 4000
STEP_M = 0.02
SKIRT_M = 0.015
SKIRT_SLOPE = 1.5
AROUND = np.ones((3, 3), np.uint8)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
WAYS = ((0, -1), (-1, 0), (0, 1), (1, 0))


@dataclass(frozen=True, eq=False)
class Obstacles:
    image: DepthMap
    """Subsampled, with holes filled, and 0 where nothing is known.

    Unlabelled cells at an object's edge count as that object.
    """
    body_points: Array
    """(3, n) on people, in the camera's frame."""
    edge_points: Array
    edge_owners: Array
    """The near side of each step in depth. Thin things, which samples could miss, are all edge."""


def map_obstacles(image: DepthMap, bodies: Array | None) -> Obstacles:
    stride = math.ceil(max(image.depth_m.shape) / MAX_SIDE_CELLS)
    fx, fy, cx, cy = (value / stride for value in image.pinhole)
    measured = image.depth_m[::stride, ::stride].copy()
    owner = image.labels[::stride, ::stride].copy()
    owner = cv2.copyTo(owner, (owner > 0).view(np.uint8), cv2.dilate(owner, AROUND))
    labelled = (owner > 0).view(np.uint8)
    rims = np.flatnonzero(labelled > cv2.erode(labelled, CROSS))
    _claim_skirts(measured, owner, labelled, rims, fx)

    def cells_and_points(chosen: Array) -> tuple[Array, Array]:
        cells = np.flatnonzero(chosen)
        cells = cells[:: len(cells) // MAX_POINTS + 1]
        v = cells // chosen.shape[1]
        u, z = cells - v * chosen.shape[1], measured.take(cells)
        return cells, np.array([(u - cx) / fx * z, (v - cy) / fy * z, z], np.float32)

    body_points = np.empty((3, 0), np.float32)
    if bodies is not None:
        on_body = bodies[::stride, ::stride]
        owner[on_body] = 0
        _, body_points = cells_and_points(on_body & (measured > 0))
    filled, filled_owner = measured.copy(), owner.copy()
    _fill_holes(measured, owner, np.flatnonzero(~(measured > 0)), filled, filled_owner)
    edges, edge_points = cells_and_points(cv2.dilate(filled, AROUND) - measured > STEP_M)
    free_space = DepthMap(filled, filled_owner, (fx, fy, cx, cy))
    return Obstacles(free_space, body_points, edge_points, filled_owner.take(edges))


@kernel
def _claim_skirts(measured: Array, owner: Array, labelled: Array, rims: Array, fx: float) -> None:
    """Give each object the ramp by which the sensor joins its edge to what lies behind.

    A ramp falls away at every step. Another thing's surface does not, and stays an obstacle.
    """
    height, width = measured.shape
    for n in range(len(rims)):
        v, u = rims[n] // width, rims[n] % width
        for dv, du in WAYS:
            row, column, last = v + dv, u + du, measured[v, u]
            cell_m, run_m = last / fx, 0.0
            while 0 <= row + dv < height and 0 <= column + du < width and run_m < SKIRT_M:
                z, onward = measured[row, column], measured[row + dv, column + du]
                falls = z > last > 0 and onward > z + SKIRT_SLOPE * cell_m
                if labelled[row, column] or not falls:
                    break
                owner[row, column] = owner[v, u]
                row, column, last, run_m = row + dv, column + du, z, run_m + cell_m


@kernel
def _fill_holes(
    measured: Array, owner: Array, holes: Array, filled: Array, filled_owner: Array
) -> None:
    """A hole may hide glass, so it is taken to be as near as the nearest surface round it.

    An object lends its depth only to the fringe that sensors leave along its edge.
    """
    height, width = measured.shape
    rows, steps = np.empty(len(holes), np.int64), np.empty((height, width), np.int16)
    for n in range(len(holes)):
        rows[n] = holes[n] // width
        filled[rows[n], holes[n] - rows[n] * width] = 0
    for dv, du in WAYS:
        for count in range(len(holes)):
            n = count if dv + du < 0 else len(holes) - 1 - count
            v, u = rows[n], holes[n] - rows[n] * width
            if not (0 <= v + dv < height and 0 <= u + du < width):
                steps[v, u] = -1
                continue
            onward = 0 if measured[v + dv, u + du] > 0 else steps[v + dv, u + du]
            steps[v, u] = distance = onward + 1 if onward >= 0 else -1
            if distance < 0:
                continue
            row, column = v + distance * dv, u + distance * du
            z, label = measured[row, column], owner[row, column]
            if filled[v, u] == 0 or z < filled[v, u]:
                lender = _lender(measured, owner, row, column, dv, du)
                if distance <= FRINGE_CELLS or lender == 0 or lender == owner[v, u]:
                    filled[v, u] = z
            if label and distance <= FRINGE_CELLS and filled_owner[v, u] == 0:
                filled_owner[v, u] = label


@inner
def _lender(measured: Array, owner: Array, v: int, u: int, dv: int, du: int) -> int:
    """Whose surface this is. A stereo camera carries an object's depth a little past its mask."""
    for step in range(FRINGE_CELLS + 1):
        at = clamp(v + step * dv, owner.shape[0]), clamp(u + step * du, owner.shape[1])
        if owner[at] and abs(measured[at] - measured[v, u]) < STEP_M:
            return int(owner[at])
    return 0
