"""The depth image as a map of free space: all that lies behind a measured surface is occupied."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from affordance_ros.geometry.pinhole import back_project
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

MAX_SIDE_CELLS = 320
FRINGE_CELLS = 4
MAX_POINTS = 4000
STEP_M = 0.02
SKIRT_M = 0.015
SKIRT_SLOPE = 1.5
AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Obstacles:
    depth_m: Array
    """Subsampled, with holes filled; 0 where nothing is known."""
    owner: Array
    """The label of each cell. Unlabelled cells at an object's edge count as that object."""
    pinhole: Array
    body_points: Array
    """(n, 3) on people, in the camera's frame."""
    edge_points: Array
    edge_owners: Array
    """The near side of each step in depth. Thin things, which samples could miss, are all edge."""


def map_obstacles(frame: Frame, segmentation: Segmentation) -> Obstacles:
    depth_m, camera = frame.depth_m, frame.intrinsics
    labels, bodies = segmentation.labels, segmentation.bodies
    assert depth_m is not None and camera is not None and labels is not None
    stride = math.ceil(max(depth_m.shape) / MAX_SIDE_CELLS)
    pinhole = np.array([camera.fx, camera.fy, camera.cx, camera.cy]) / stride
    measured = np.ascontiguousarray(depth_m[::stride, ::stride])
    owner = np.ascontiguousarray(labels[::stride, ::stride])
    owner = cv2.copyTo(owner, (owner > 0).view(np.uint8), cv2.dilate(owner, AROUND))
    _claim_skirts(measured, owner, pinhole[0])

    def cells_and_points(chosen: Array) -> tuple[Array, Array]:
        cells = np.flatnonzero(chosen)
        cells = cells[:: len(cells) // MAX_POINTS + 1]
        v, u = np.divmod(cells, chosen.shape[1])
        return cells, back_project(u * stride, v * stride, measured.take(cells), camera).astype(
            float
        )

    body_points = np.empty((0, 3))
    if bodies is not None:
        on_body = bodies[::stride, ::stride]
        owner[on_body] = 0
        _, body_points = cells_and_points(on_body & (measured > 0))
    filled, owner = _fill_holes(measured, owner)
    edges, edge_points = cells_and_points(cv2.dilate(filled, AROUND) - measured > STEP_M)
    return Obstacles(filled, owner, pinhole, body_points, edge_points, owner.take(edges))


@njit(cache=True, nogil=True)
def _claim_skirts(measured: Array, owner: Array, focal: float) -> None:
    """Give each object the ramp by which the sensor joins its edge to what lies behind.

    A ramp falls away at every step. Another thing's surface does not, and stays an obstacle.
    """
    height, width = measured.shape
    labelled = owner.copy()
    for v in range(1, height - 1):
        for u in range(1, width - 1):
            if not labelled[v, u]:
                continue
            if (
                labelled[v - 1, u]
                and labelled[v + 1, u]
                and labelled[v, u - 1]
                and labelled[v, u + 1]
            ):
                continue
            for dv, du in ((0, -1), (-1, 0), (0, 1), (1, 0)):
                row, column, last = v + dv, u + du, measured[v, u]
                cell_m, run_m = last / focal, 0.0
                while 0 <= row + dv < height and 0 <= column + du < width and run_m < SKIRT_M:
                    if not (0 <= row < height and 0 <= column < width) or labelled[row, column]:
                        break
                    z, onward = measured[row, column], measured[row + dv, column + du]
                    if not (z > last > 0 and onward > z + SKIRT_SLOPE * cell_m):
                        break
                    owner[row, column] = labelled[v, u]
                    row, column, last, run_m = row + dv, column + du, z, run_m + cell_m


@njit(cache=True, nogil=True)
def _fill_holes(measured: Array, owner: Array) -> tuple[Array, Array]:
    """A hole may hide glass, so it is taken to be as near as the nearest surface round it.

    An object lends its depth only to the fringe that sensors leave along its edge.
    """
    height, width = measured.shape
    filled, filled_owner = measured.copy(), owner.copy()
    holes = np.empty(height * width, np.int32)
    count = 0
    for v in range(height):
        for u in range(width):
            if not measured[v, u] > 0:
                filled[v, u] = 0
                holes[count] = v * width + u
                count += 1
    steps = np.zeros((height, width), np.int32)
    for dv, du in ((0, -1), (-1, 0), (0, 1), (1, 0)):
        for n in range(count):
            v, u = divmod(holes[n if dv + du < 0 else count - 1 - n], width)
            if not (0 <= v + dv < height and 0 <= u + du < width):
                steps[v, u] = -1
                continue
            onward = steps[v + dv, u + du]
            steps[v, u] = distance = onward + 1 if onward >= 0 else -1
            if distance < 0:
                continue
            z = measured[v + distance * dv, u + distance * du]
            label = owner[v + distance * dv, u + distance * du]
            lends = label == 0 or distance <= FRINGE_CELLS or label == owner[v, u]
            if lends and (filled[v, u] == 0 or z < filled[v, u]):
                filled[v, u] = z
            if label and distance <= FRINGE_CELLS and filled_owner[v, u] == 0:
                filled_owner[v, u] = label
    return filled, filled_owner
