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
LONG_HOLE = 2
"""A hole is long where its end is this many of its widths away."""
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
    holes = np.flatnonzero(~(measured > 0))
    _fill_holes(measured, owner, holes, _steps_to_depth(measured, holes), filled, filled_owner)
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
    measured: Array, owner: Array, holes: Array, steps: Array, filled: Array, filled_owner: Array
) -> None:
    """A hole may hide glass, so it is taken to be as near as the nearest surface round it.

    Sensors also leave narrow holes beside every edge. So an object lends its depth only to the
    first few cells of a hole, and no depth is carried far along a hole that follows an edge.
    """
    width = measured.shape[1]
    for hole in holes:
        v, u = hole // width, hole % width
        filled[v, u] = 0
        for way in range(len(WAYS)):
            (dv, du), distance = WAYS[way], steps[v, u, way]
            if distance < 0:
                continue
            row, column = v + distance * dv, u + distance * du
            z, label, at_fringe = (
                measured[row, column],
                owner[row, column],
                distance <= FRINGE_CELLS,
            )
            if label and at_fringe and filled_owner[v, u] == 0:
                filled_owner[v, u] = label
            if filled[v, u] != 0 and z >= filled[v, u]:
                continue
            if not at_fringe:
                lender = _lender(measured, owner, row, column, dv, du)
                if (lender and lender != owner[v, u]) or _follows_an_edge(
                    measured, steps, v, u, way
                ):
                    continue
            filled[v, u] = z


@kernel
def _steps_to_depth(measured: Array, holes: Array) -> Array:
    """For each hole's cell and each of the WAYS: how far the next depth is, or -1 if none is."""
    height, width = measured.shape
    steps = np.empty((height, width, len(WAYS)), np.int16)
    for way in range(len(WAYS)):
        dv, du = WAYS[way]
        for count in range(len(holes)):
            hole = holes[count if dv + du < 0 else len(holes) - 1 - count]
            v, u, onward = hole // width, hole % width, -1
            if 0 <= v + dv < height and 0 <= u + du < width:
                onward = 0 if measured[v + dv, u + du] > 0 else steps[v + dv, u + du, way]
            steps[v, u, way] = onward + 1 if onward >= 0 else -1
    return steps


@inner
def _follows_an_edge(measured: Array, steps: Array, v: int, u: int, way: int) -> bool:
    """Whether the hole is long in this direction, and its two sides are at different depths."""
    side = (way + 1) % len(WAYS)
    (dv, du), first, second = WAYS[side], steps[v, u, side], steps[v, u, (side + 2) % len(WAYS)]
    if min(first, second) < 0 or steps[v, u, way] < LONG_HOLE * (first + second):
        return False
    step_m = measured[v + first * dv, u + first * du] - measured[v - second * dv, u - second * du]
    return bool(abs(step_m) > STEP_M)


@inner
def _lender(measured: Array, owner: Array, v: int, u: int, dv: int, du: int) -> int:
    """Whose surface this is. A stereo camera carries an object's depth a little past its mask."""
    for step in range(FRINGE_CELLS + 1):
        at = clamp(v + step * dv, owner.shape[0]), clamp(u + step * du, owner.shape[1])
        if owner[at] and abs(measured[at] - measured[v, u]) < STEP_M:
            return int(owner[at])
    return 0
