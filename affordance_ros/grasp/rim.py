"""The opening of a container, where depth shows a cavity inside a level rim."""

import math
from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.circles import fit_circles
from affordance_ros.geometry.jit import kernel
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
SPOKES = -np.exp(2j * np.pi * (np.arange(SECTORS) + 0.5) / SECTORS)
"""The middle of each sector, as x + iy."""
FIVE_ROUND = (np.arange(SECTORS)[:, None] + np.arange(-2, 3)) % SECTORS
SECTOR_SLOPES = np.tan(np.arange(1, SECTORS // 4) * (2 * np.pi / SECTORS))


@dataclass(frozen=True, eq=False)
class Rim:
    center: Array
    """(2,) in the level frame."""
    height_m: float
    radii_m: Array
    """(SECTORS,) along the SPOKES, anticlockwise from -x. It need not be round."""

    def inset_m(self, points: Array) -> Array:
        """How far inside the rim each of the (n, 3) points is, seen from above."""
        sector, distance_m = _polar(points, self.center)
        return self.radii_m.take(sector) - distance_m


def find_rim(view: View, top_m: float, expected: bool) -> Rim | None:
    """Where a rim is `expected`, a round arc of it is enough; the inside may be hidden."""
    if top_m < (MIN_CAVITY_M if expected else MIN_UNEXPECTED_M):
        return None
    band = view.points.compress(view.points[:, 2] > top_m - max(0.007, 0.1 * top_m), 0)
    (x1, y1, _), (x2, y2, _) = extent(band)
    x, y, radius_m = (x1 + x2) / 2, (y1 + y2) / 2, min(x2 - x1, y2 - y1) / 2
    if radius_m < MIN_RADIUS_M:
        return None
    if not expected:
        probes = (x, y, top_m - MIN_CAVITY_M) + PROBES * radius_m
        if np.count_nonzero(view.sees_past(probes)) < 3:
            return None
    band = band[:: len(band) // MAX_BAND_POINTS + 1].copy()
    center = _center_of(band)
    sector, distance_m = _polar(band, center)
    if np.count_nonzero(distance_m < 0.55 * distance_m.sum() / len(band)) > 0.05 * len(band):
        return None  # A lid, not a ring.
    counts = np.bincount(sector, minlength=SECTORS)
    (present,) = counts.nonzero()
    radii_m = np.bincount(sector, distance_m, SECTORS)[present] / counts[present]
    if len(present) < MIN_ENCLOSED_SHARE * SECTORS:
        is_arc = expected and radii_m.std() < 0.06 * radii_m.mean()
        if not is_arc or len(present) < MIN_ARC_SHARE * SECTORS:
            return None
    if len(present) < SECTORS:
        radii_m = np.interp(np.arange(SECTORS), present, radii_m, period=SECTORS)
    # A handle or a spout pulls single sectors outwards.
    radii_m = np.sort(radii_m[FIVE_ROUND])[:, 2].copy()
    return Rim(center, top_m, radii_m) if radii_m.min() >= MIN_RADIUS_M else None


@kernel
def _polar(points: Array, center: Array) -> tuple[Array, Array]:
    """Each point's sector, and its level distance from the centre."""
    sectors, distances_m = np.empty(len(points), np.int64), np.empty(len(points))
    for n in range(len(points)):
        x, y, sector = points[n, 0] - center[0], points[n, 1] - center[1], 0
        for k in range(len(SECTOR_SLOPES)):  # Several times faster than atan2.
            sector += abs(y) >= SECTOR_SLOPES[k] * abs(x)
        sector = sector if x < 0 else SECTORS // 2 - 1 - sector
        sectors[n] = sector if y < 0 else SECTORS - 1 - sector
        distances_m[n] = math.sqrt(x * x + y * y)
    return sectors, distances_m


def _center_of(points: Array) -> Array:
    """Of a circle that is reweighted, so that a handle does not pull it."""
    fit = fit_circles(points)
    for _ in range(2):
        fit = fit_circles(points, weights=1 / (1 + (fit.errors_m / 0.005) ** 2))
    return fit.center
