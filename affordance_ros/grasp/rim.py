"""The opening of a container, where depth shows a cavity inside a level rim."""

from dataclasses import dataclass

import numpy as np

from affordance_ros.grasp.view import View
from affordance_ros.grasp.voxels import extent
from affordance_ros.types.basic import Array

SECTORS = 24
MIN_ENCLOSED_SHARE = 0.7
MAX_BAND_POINTS = 400
MIN_ARC_SHARE = 0.35
MIN_RADIUS_M = 0.016
MIN_CAVITY_M = 0.011
MIN_UNEXPECTED_M = 0.028
"""Lower rings are more often scissors or glasses than dishes."""
PROBES = np.array([[0, 0, 0], [0.3, 0, 0], [0.15, 0.3, 0], [0.15, -0.3, 0], [0.5, 0, 0]])


@dataclass(frozen=True, eq=False)
class Rim:
    center: Array
    """(2,) in the level frame."""
    height_m: float
    radii_m: Array
    """(SECTORS,) anticlockwise from -x. It need not be round."""

    def inset_m(self, points: Array) -> Array:
        """How far inside the rim each point is, seen from above."""
        sector, radius_m = _polar(points, self.center)
        return self.radii_m[sector] - radius_m

    def outline(self) -> Array:
        """(SECTORS, 2)."""
        angles = (np.arange(SECTORS) + 0.5) * (2 * np.pi / SECTORS) - np.pi
        return self.center + self.radii_m[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)


def find_rim(view: View, top_m: float, expected: bool) -> Rim | None:
    """Where a rim is `expected`, a round arc of it is enough; the inside may be hidden."""
    if top_m < (MIN_CAVITY_M if expected else MIN_UNEXPECTED_M):
        return None
    band = view.points.compress(view.points[:, 2] > top_m - max(0.007, 0.1 * top_m), 0)
    low, high = extent(band)
    center = (low[:2] + high[:2]) / 2
    radius_m = float((high - low)[:2].min()) / 2
    if radius_m < MIN_RADIUS_M:
        return None
    probes = (*center, top_m - MIN_CAVITY_M) + PROBES * radius_m
    if not expected and np.count_nonzero(view.sees_past(probes)) < 3:
        return None

    band = band[:: len(band) // MAX_BAND_POINTS + 1]
    center = _circle_center(band[:, :2], center)
    sector, distance_m = _polar(band, center)
    if np.count_nonzero(distance_m < 0.55 * distance_m.mean()) > 0.05 * len(band):
        return None  # A lid, not a ring.
    counts = np.bincount(sector, minlength=SECTORS)
    present = np.flatnonzero(counts)
    means = np.bincount(sector, distance_m, SECTORS)[present] / counts[present]
    is_arc = expected and means.std() < 0.06 * means.mean()
    if len(present) < (MIN_ARC_SHARE if is_arc else MIN_ENCLOSED_SHARE) * SECTORS:
        return None
    radii_m = np.interp(np.arange(SECTORS), present, means, period=SECTORS)
    # A handle or a spout pulls single sectors outwards.
    radii_m = np.sort(radii_m[(np.arange(SECTORS)[:, None] + np.arange(-2, 3)) % SECTORS])[:, 2]
    return Rim(center, top_m, radii_m) if radii_m.min() >= MIN_RADIUS_M else None


def _polar(points: Array, center: Array) -> tuple[Array, Array]:
    x, y = points[:, 0] - center[0], points[:, 1] - center[1]
    sector = ((np.arctan2(y, x) + np.pi) * (SECTORS / (2 * np.pi))).astype(int) % SECTORS
    return sector, np.hypot(x, y)


def _circle_center(points: Array, guess: Array) -> Array:
    """A least-squares circle, reweighted so that a handle does not pull it."""
    offsets = points - guess
    terms = np.column_stack([2 * offsets, np.ones(len(points))])
    squares = (offsets**2).sum(1)
    weights = np.ones(len(points))
    for _ in range(3):
        weighted = terms.T * weights
        shift = np.linalg.solve(weighted @ terms + 1e-9 * np.eye(3), weighted @ squares)[:2]
        distance_m = np.hypot(*(offsets - shift).T)
        weights = 1 / (1 + ((distance_m - distance_m @ weights / weights.sum()) / 0.005) ** 2)
    return guess + shift
