"""A grid over a floor: how high each cell is, and whether it is seen and bare."""

import math

import cv2
import numpy as np

from affordance_ros.geometry.planes import height_above
from affordance_ros.geometry.voxels import seen_free
from affordance_ros.place.floors import CELL_M, SLACK_M, SPECK_M, Floor
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.cloud import Points
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.result import Result

MAX_SIDE_M = 2.0
PERSON_GAP_M = 0.15
SEEN_FREE_AT_M = 0.025
HOLES = np.ones((3, 3), np.uint8)


class HeightMap:
    """Cells along the floor's two axes. Points above `ceiling_m` are left out, since the hand may
    come in under them."""

    def __init__(
        self,
        floor: Floor,
        known: Points,
        result: Result,
        region: OrientedBox | None,
        ceiling_m: float,
    ) -> None:
        self.floor, flat = floor, floor.outline @ floor.axes[:2].T
        nearest = np.zeros(2).clip(flat.min(0), flat.max(0))
        low, high = np.clip([flat.min(0), flat.max(0)], nearest - MAX_SIDE_M, nearest + MAX_SIDE_M)
        self._corner_m = low - 2 * CELL_M
        self.shape = tuple(np.ceil((high - low) / CELL_M).astype(int) + 4)
        self.cells = np.moveaxis(np.indices(self.shape), 0, -1)
        self.centres = (self._corner_m + (self.cells + 0.5) * CELL_M) @ floor.axes[:2]
        self.centres -= floor.plane.offset_m * floor.axes[2]
        self.allowed = self._under(floor.outline)
        if region:
            corners = hulls.box_corners(region)
            ends_m = height_above(floor.plane, corners)
            self.allowed &= self._under(corners) & (ends_m.min() - SLACK_M < 0 < ends_m.max())
        cells = np.floor((known.points @ floor.axes[:2].T - self._corner_m) / CELL_M).astype(int)
        heights_m = height_above(floor.plane, known.points).astype(np.float32)
        counts = ((cells >= 0) & (cells < self.shape)).all(1) & (heights_m > -SLACK_M)
        counts &= heights_m < ceiling_m
        self.heights_m = np.full(self.shape, -SLACK_M, np.float32)
        """The highest thing over each cell."""
        np.maximum.at(self.heights_m, (*cells[counts].T,), heights_m[counts])
        counts[known.measured :] = False
        self.seen = np.zeros(self.shape, bool)
        self.seen[(*cells[counts].T,)] = True
        self.taken = np.zeros(self.shape, bool)
        """An object is there, however flat."""
        others = counts & (known.owners > 0) & (known.owners != floor.owner)
        self.taken[(*cells[others].T,)] = True
        self._fill_holes()
        self._add_remembered(result)
        people = (known.kinds == cloud.PERSON) & (np.abs(heights_m) < ceiling_m + PERSON_GAP_M)
        self.near_person = self._near(cells[people], math.ceil(PERSON_GAP_M / CELL_M))

    def _fill_holes(self) -> None:
        """Close gaps of one cell, and smooth the specks that noise leaves on a floor."""
        holes = cv2.morphologyEx(self.seen.view(np.uint8), cv2.MORPH_CLOSE, HOLES) > self.seen
        self.heights_m[holes] = cv2.dilate(self.heights_m, HOLES)[holes]
        self.seen |= holes
        low = (np.abs(self.heights_m) < SPECK_M) & (cv2.erode(self.seen.view(np.uint8), HOLES) > 0)
        self.heights_m[low] = cv2.medianBlur(self.heights_m.clip(None, SPECK_M), 3)[low]

    def _add_remembered(self, result: Result) -> None:
        """Out of sight, a known surface is bare where the camera has lately seen it so."""
        for surface in result.surfaces:
            if (
                result.space
                and abs(height_above(self.floor.plane, surface.outline).mean()) < CELL_M
            ):
                bare = self.allowed & ~self.seen & self._under(surface.outline)
                over = self.centres[bare] + SEEN_FREE_AT_M * self.floor.axes[2]
                bare[bare] = seen_free(result.space, over)
                self.heights_m[bare], self.seen[bare] = self.heights_m[bare].clip(0), True

    def _near(self, cells: Array, within: int) -> Array:
        if not len(cells):
            return np.zeros(self.shape, bool)
        clear, at = np.ones(np.add(self.shape, 2 * within), np.uint8), cells + within
        clear[(*at[((at >= 0) & (at < clear.shape)).all(1)].T,)] = 0
        return cv2.distanceTransform(clear, cv2.DIST_L2, 5)[within:-within, within:-within] < within

    def _under(self, outline: Array) -> Array:
        """The cells under the convex hull of these points."""
        level = self.floor.axes[:2].T
        corners = cv2.convexHull((outline @ level).astype(np.float32)).reshape(-1, 2)
        inward = (np.roll(corners, -1, 0) - corners)[:, ::-1] * (-1, 1)
        return (self.centres @ (level @ inward.T) >= (corners * inward).sum(1) - 1e-7).all(-1)
