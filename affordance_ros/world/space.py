"""Free, occupied and unseen space, from the key frames' depth."""

from collections import deque

import cv2
import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.geometry.rigid import invert, pose_matrix, transform_points
from affordance_ros.geometry.voxels import (
    BLOCK,
    FIRST_TICK,
    OCCUPIED,
    UNSEEN,
    VOXEL_M,
    block_row,
    empty_voxels,
    voxel_at,
    voxel_of,
)
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.world import Voxels
from affordance_ros.world.small_frame import (
    AROUND,
    SmallFrame,
    cell_of,
    has_blob,
    tolerance_m,
    transformed,
)

SIDE_BLOCKS = 64
"""The map wraps round after 5.12 m, and what lay there is forgotten."""
MAX_BLOCKS = 32768
"""32 MB, or 16 cubic metres. Past that, the block that was made first makes room."""
RANGE_M = 1.5
FREE_FOR_NS = 30 * SECOND_NS
LAST_TICK = 2**16 - 1
HALF_DIAGONAL = 0.87
MAP_FROM_VOXEL = pose_matrix((VOXEL_M / 2,) * 3, (0, 0, 0, 1)) @ np.diag([*(VOXEL_M,) * 3, 1])
"""From a voxel's whole coordinates to its centre."""


class SpaceMap:
    """A free voxel holds the number, or tick, of the key frame that last saw through it. Something
    that arrives also fills space that is hidden behind it, so every earlier tick then lapses."""

    def __init__(self) -> None:
        self.voxels = empty_voxels(SIDE_BLOCKS, MAX_BLOCKS)
        self.free_from_tick = self._next_tick = FIRST_TICK
        self._ticks_ns: deque[int] = deque()
        """The stamps of the ticks that still count."""

    def new_tick(self, stamp_ns: int) -> int:
        if self._next_tick == LAST_TICK:
            self.voxels.blocks[self.voxels.blocks >= FIRST_TICK] = UNSEEN
            self._next_tick = FIRST_TICK
            self.doubt_free_space()
        self._ticks_ns.append(stamp_ns)
        self._next_tick += 1
        return self._next_tick - 1

    def doubt_free_space(self) -> None:
        self.free_from_tick = self._next_tick
        self._ticks_ns.clear()

    def check(self, image: SmallFrame, map_from_camera: Array, robot: Array, stamp_ns: int) -> None:
        """Let free space lapse that is old, or in which anything but the robot shows."""
        while self._ticks_ns and stamp_ns - self._ticks_ns[0] > FREE_FOR_NS:
            self._ticks_ns.popleft()
            self.free_from_tick += 1
        if self._ticks_ns:
            arrived = _in_free_space(self.voxels, image, map_from_camera, self.free_from_tick)
            if has_blob(arrived & ~robot, AROUND):
                self.doubt_free_space()

    def fuse(self, image: SmallFrame, map_from_camera: Array, scenery: Array, tick: int) -> None:
        """Only the `scenery` cells become occupied: not people, the robot, or objects."""
        depth_m, (fx, fy, cx, cy) = image.depth_m, image.pinhole
        far_m = min(float(depth_m.max()), RANGE_M)
        rows, columns = depth_m.shape
        rays = [((u - cx) / fx, (v - cy) / fy, 1) for u in (0, columns) for v in (0, rows)]
        corners = transform_points(map_from_camera, np.array([*rays, (0, 0, 0)]) * far_m)
        low, high = np.floor([corners.min(0), corners.max(0)] / np.array(BLOCK * VOXEL_M))
        camera_from_voxel = invert(map_from_camera) @ MAP_FROM_VOXEL
        _carve(self.voxels, image, camera_from_voxel, low.astype(int), high.astype(int), tick)
        measured = (depth_m > 0) & (depth_m < RANGE_M)
        # Sensors put points in the air between an edge and what lies behind it.
        to_either_m = np.minimum(depth_m - image.nearest_m, cv2.dilate(depth_m, AROUND) - depth_m)
        solid = scenery & (to_either_m < 2 * tolerance_m(depth_m))
        for chosen, value in ((~scenery, UNSEEN), (solid, OCCUPIED)):
            points = transform_points(map_from_camera, image.points(measured & chosen))
            _mark(self.voxels, points, value)


@inner
def _claim(voxels: Voxels, i: int, j: int, k: int) -> int:
    """The row of a block, which is made if there is none."""
    row = block_row(voxels, i, j, k)
    if row > 0:
        return row
    slots, places, wrap = voxels.slots, voxels.places, len(voxels.slots) - 1
    row = slots[i & wrap, j & wrap, k & wrap]
    if not row:
        row = voxels.made[0] % (len(places) - 1) + 1
        if voxels.made[0] >= len(places) - 1:
            slots[places[row, 0] & wrap, places[row, 1] & wrap, places[row, 2] & wrap] = 0
        voxels.made[0] += 1
    for n in range(BLOCK**3):  # Before it is renamed, since other threads may be reading.
        voxels.blocks[row, n >> 6, (n >> 3) & 7, n & 7] = UNSEEN
    places[row, 0], places[row, 1], places[row, 2] = i, j, k
    slots[i & wrap, j & wrap, k & wrap] = row
    return int(row)


@inner
def _may_show(image: SmallFrame, x: float, y: float, z: float) -> bool:
    """Whether depth reaches a block with this centre, by a few cells of its outline."""
    radius_m = HALF_DIAGONAL * BLOCK * VOXEL_M
    for across in (-0.8, 0.0, 0.8):
        for down in (-0.8, 0.0, 0.8):
            v, u = cell_of(image, x + across * radius_m, y + down * radius_m, max(z, radius_m))
            if v >= 0 and -radius_m < z < min(image.depth_m[v, u], RANGE_M) + radius_m:
                return True
    return False


@kernel
def _carve(
    voxels: Voxels, image: SmallFrame, camera_from_voxel: Array, low: Array, high: Array, tick: int
) -> None:
    for i in range(low[0], high[0] + 1):
        for j in range(low[1], high[1] + 1):
            for k in range(low[2], high[2] + 1):
                a, b, c = BLOCK * i, BLOCK * j, BLOCK * k
                half = (BLOCK - 1) / 2
                centre = transformed(camera_from_voxel, a + half, b + half, c + half)
                if not _may_show(image, *centre):
                    continue
                block = voxels.blocks[_claim(voxels, i, j, k)]
                for n in range(BLOCK**3):
                    p, q, r = n >> 6, (n >> 3) & 7, n & 7
                    x, y, z = transformed(camera_from_voxel, a + p, b + q, c + r)
                    v, u = cell_of(image, x, y, z)
                    if v >= 0 and image.nearest_m[v, u] > z + VOXEL_M / 2 + tolerance_m(z):
                        block[p, q, r] = tick


@kernel
def _mark(voxels: Voxels, points: Array, value: int) -> None:
    for n in range(len(points)):
        i, j, k = voxel_of(points[n, 0], points[n, 1], points[n, 2])
        voxels.blocks[_claim(voxels, i >> 3, j >> 3, k >> 3), i & 7, j & 7, k & 7] = value


@kernel
def _in_free_space(voxels: Voxels, image: SmallFrame, map_from_camera: Array, tick: int) -> Array:
    fx, fy, cx, cy = image.pinhole
    found = np.zeros(image.depth_m.shape, np.bool_)
    for v in range(found.shape[0]):
        for u in range(found.shape[1]):
            z = image.depth_m[v, u]
            if z > 0:
                point = transformed(map_from_camera, (u - cx) / fx * z, (v - cy) / fy * z, z)
                found[v, u] = voxel_at(voxels, *point) >= tick
    return found
