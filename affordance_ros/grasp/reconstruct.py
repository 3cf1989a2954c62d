"""An object as a solid, hidden side included.

The visible surface is mirrored to the far side and extended down to the support. Whatever the
camera saw through is then carved away, which leaves handles, holes and overhangs.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.grasp import voxels
from affordance_ros.grasp.completion import hidden_side
from affordance_ros.grasp.cone import Cone, fit_cone, without_ramp
from affordance_ros.grasp.overhang import trim_to_handle
from affordance_ros.grasp.rim import Rim, find_rim
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.semantics import Parts

MIN_CELL_M = 0.003
MAX_VOXELS = 30_000
HEADROOM = np.outer(np.arange(0.01, 0.15, 0.015), (0, 0, 1))


@dataclass(frozen=True, eq=False)
class Solid:
    """In the view's level frame."""

    occupied: Array
    """(x, y, z) uint8, with an empty border round x and y. A container is filled."""
    origin: Vector
    cell_m: float
    shell: Array
    """(n, 3) points of the surface, more exact than the voxels. A container is hollow."""
    centroid: Vector
    rim: Rim | None
    cone: Cone | None
    """The cone that stands in for a wall which depth shows too poorly."""
    box_center: Array
    box_axes: Array
    """3x3, an axis in each row: the longer level side, the shorter, up."""
    box_size_m: Array
    top_m: float

    def shell_with_headroom(self) -> Array:
        """The shell, and a column over the top that keeps a hand from covering the opening."""
        heights_m = self.shell[:, 2]
        top = self.shell.compress(heights_m > min(self.top_m, heights_m.max()) - 0.008, 0)
        top = top[:: len(top) // 60 + 1]
        top = top + (top.sum(0) / len(top) - top) * (0.1, 0.1, 0)
        return np.concatenate([self.shell, (top[:, None] + HEADROOM).reshape(-1, 3)])

    def gap_m(self, points: Array) -> float:
        """From the box to the nearest of the points."""
        beyond = np.abs((points - self.box_center) @ self.box_axes.T) - self.box_size_m / 2
        return float(np.linalg.norm(beyond.clip(0), axis=1).min(initial=np.inf))


@dataclass(frozen=True)
class Prior:
    """What is known of an object besides its depth."""

    resting: bool = True
    """It reaches down to its support. Otherwise it ends where it is seen to."""
    may_be_open: bool = False
    parts: Parts | None = None


def reconstruct(view: View, prior: Prior) -> Solid:
    seen = view.points
    top_m = max(float(trimmed_extent(seen[:, 2], 0.01)[1]), 0.0)
    rim = find_rim(view, top_m, prior.may_be_open)
    cone = fit_cone(view, top_m) if prior.may_be_open and rim is None else None
    if cone is not None:
        rim = cone.rim
        points = np.concatenate([cone.wall(), without_ramp(view, cone.extras(seen), rim)])
    else:
        seen = seen if rim is None else without_ramp(view, seen, rim)
        hidden = hidden_side(view, seen, top_m, rim)
        points = np.concatenate([seen, hidden.compress(~view.sees_past(hidden), 0)])

    (x1, y1, lowest_seen_m), (x2, y2, _) = voxels.extent(points)
    z1 = 0.0 if prior.resting and view.supported else min(lowest_seen_m, top_m - 0.02)
    z2 = max(top_m, z1 + MIN_CELL_M)
    sides_m = x2 - x1, y2 - y1, z2 - z1
    padded_m = [side_m + MIN_CELL_M for side_m in sides_m]
    cell_m = max((math.prod(padded_m) / MAX_VOXELS) ** (1 / 3), max(padded_m) / 100)
    cell_m = max(cell_m, MIN_CELL_M, 1.15 * view.spacing_m)  # Finer cells would leave gaps.
    origin = x1 - voxels.BORDER * cell_m, y1 - voxels.BORDER * cell_m, z1
    nx, ny, nz = (int(side_m / cell_m) + 1 for side_m in sides_m)
    shape = nx + 2 * voxels.BORDER, ny + 2 * voxels.BORDER, nz
    slots, tops = np.zeros(shape, np.int32), np.zeros(shape[:2], np.int64)
    sums = np.zeros((len(points) + 1, 4), np.float32)
    voxels.gather(points, (x1, y1, z1), cell_m, slots, sums, tops)
    measured = slots > 0
    occupied = measured.astype(np.uint8)
    voxels.extrude(
        occupied, tops, origin, cell_m, lowest_seen_m, view.projection, view.image, view.label
    )
    if rim is not None:
        _fill_container(occupied, origin, cell_m, rim, cone)
        occupied |= measured
    elif prior.parts is not None:
        trim_to_handle(occupied, measured, origin, cell_m, prior.parts, view)
    shell, centroid = voxels.finish(occupied, slots, sums, origin, cell_m, rim is not None)

    outline = shell[:: len(shell) // 700 + 1, :2].astype(np.float32)
    (x, y), sides, degrees = cv2.minAreaRect(outline)
    yaw = math.radians(degrees) + (math.pi / 2 if sides[1] > sides[0] else 0.0)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return Solid(
        *(occupied, origin, cell_m, shell, centroid, rim, cone),
        box_center=np.array([x, y, (z1 + z2) / 2]),
        box_axes=np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]),
        box_size_m=np.maximum([max(sides), min(sides), z2 - z1], MIN_CELL_M),
        top_m=z2,
    )


def _fill_container(
    occupied: Array, origin: Vector, cell_m: float, rim: Rim, cone: Cone | None
) -> None:
    nx, ny, _ = occupied.shape
    x, y, z = (
        at + np.arange(0.5, n) * cell_m for at, n in zip(origin, occupied.shape, strict=True)
    )
    columns = np.zeros((nx, ny, 3))
    columns[..., 0], columns[..., 1] = x[:, None], y
    inset_m = rim.inset_m(columns.reshape(-1, 3)).reshape(nx, ny)
    inside = inset_m > 0
    if cone is None:
        occupied[inside] = voxels.filled_between(occupied)[inside]
    else:  # Smeared depth carves nothing from under the wall's overhang.
        occupied[inside] = inset_m[inside, None] > cone.lean * (rim.height_m - z)
