"""The surface of a thing from its silhouette, if it is round and stands upright on a plane.

Seen from a camera at height H, a level circle at height h hides a circle of the plane that is
H / (H - h) times as large and as far away. What the thing hides is a row of such circles.
"""

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Plane

CIRCLES = 64
END_SLOPE = 0.7
"""Towards either end of the row, the room for a circle shrinks about as fast as one moves."""
LEAST_DIP = 0.08
"""The sine of a ray's angle below the horizon."""


def upright_depths(rays: Array, rim: Array, plane: Plane) -> tuple[Array, Array] | None:
    """The depth along each of the silhouette's (n, 3) rays, 0 where no round thing explains it,
    and the middle of the foot. `rim` holds the rays of its contour. None if it has no foot."""
    axes = heading_axes(np.asarray(plane.normal), rays.mean(axis=0))
    level, edge = rays @ axes.T, rim @ axes.T
    if (-edge[:, 2] < LEAST_DIP * np.linalg.norm(edge, axis=1)).any():
        return None
    ground_m = -plane.offset_m / level[:, 2]
    hidden, edge = level[:, :2] * ground_m[:, None], edge[:, :2] * -plane.offset_m / edge[:, 2:]
    bearing = np.median(np.arctan2(hidden[:, 1], hidden[:, 0]))
    way = np.array([np.cos(bearing), np.sin(bearing)])
    along = edge @ way
    if along.min() <= 0:
        return None
    far_m = np.geomspace(along.min(), along.max(), CIRCLES)
    centres = far_m[:, None] * way
    radii_m = np.sqrt(((centres[:, None] - edge) ** 2).sum(axis=2).min(axis=1))
    slopes = np.diff(radii_m) / np.diff(far_m).clip(1e-9)
    first, last = np.argmax(slopes < END_SLOPE), CIRCLES - 1 - np.argmax(slopes[::-1] > -END_SLOPE)
    if last <= first:
        return None
    row = np.s_[first : last + 1]
    farthest_m = _first_hits(hidden @ way, hidden @ (-way[1], way[0]), far_m[row], radii_m[row])
    foot = np.append(centres[first], -plane.offset_m) @ axes
    return ground_m * far_m[first] / farthest_m, foot


@kernel
def _first_hits(along_m: Array, aside_m: Array, far_m: Array, radii_m: Array) -> Array:
    """How far away the centre of the last circle is that holds each point; else infinite."""
    hits = np.empty(len(along_m))
    for point in range(len(hits)):
        hits[point], before = np.inf, 0.0
        for k in range(len(far_m) - 1, -1, -1):
            away_m = np.sqrt((along_m[point] - far_m[k]) ** 2 + aside_m[point] ** 2)
            outside = away_m - 1.06 * radii_m[k]
            if outside <= 0:
                step_m = far_m[min(k + 1, len(far_m) - 1)] - far_m[k]
                hits[point] = far_m[k] + step_m * outside / (outside - before - 1e-12)
                break
            before = outside
    return hits
