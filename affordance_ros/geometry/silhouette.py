"""The surface of a thing from its silhouette, if it is round and stands upright on a plane.

Such a thing is a stack of level circles. From a camera at height H, a circle at height h covers a
circle of the plane that is H / (H - h) times as large and as far away. So the silhouette, projected
onto the plane, is a row of circles, and each one's distance tells its height.
"""

from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Plane

STEPS = np.linspace(0, 1, 96)
END_SLOPE = 0.6
"""The row ends where the radius of the largest circle that fits changes faster than this."""
SLACK = 1.08
"""A point counts as inside a circle up to this many radii from its centre."""
LEAST_DIP = 0.08
"""The sine of the least angle below the horizon at which a ray can be placed on the plane."""


class Upright(NamedTuple):
    depths_m: Array
    """Along each ray. What no circle explains, such as a handle, is put beside the axis."""
    explained: float
    """The share of the rays that circles explain."""
    foot: Array
    """The centre of its base, in the camera's frame."""


def stand_upright(rays: Array, rim: Array, plane: Plane) -> Upright | None:
    """`rays` (n, 3) fill the silhouette and `rim` outlines it. None if no row of circles fits."""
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
    far_m = along.min() * (along.max() / along.min()) ** STEPS
    squares = (edge**2).sum(axis=1) - np.outer(2 * far_m, along)
    radii_m = np.sqrt((far_m**2 + squares.min(axis=1)).clip(0))
    first, last = np.argmax(radii_m - END_SLOPE * far_m), np.argmax(radii_m + END_SLOPE * far_m)
    if last <= first:
        return None
    row = np.s_[first : last + 1]
    farthest_m = _first_hits(hidden @ way, hidden @ (-way[1], way[0]), far_m[row], radii_m[row])
    foot = np.append(far_m[first] * way, -plane.offset_m) @ axes
    explained = np.isfinite(farthest_m)
    farthest_m = np.where(explained, farthest_m, np.maximum(hidden @ way, far_m[first]))
    return Upright(ground_m * far_m[first] / farthest_m, float(explained.mean()), foot)


@kernel
def _first_hits(along_m: Array, aside_m: Array, far_m: Array, radii_m: Array) -> Array:
    """For each point, the distance of the farthest circle that holds it; infinite if none does."""
    hits = np.empty(len(along_m))
    for point in range(len(hits)):
        hits[point], before = np.inf, 0.0
        for k in range(len(far_m) - 1, -1, -1):
            away_m = np.sqrt((along_m[point] - far_m[k]) ** 2 + aside_m[point] ** 2)
            outside = away_m - SLACK * radii_m[k]
            if outside <= 0:
                step_m = far_m[min(k + 1, len(far_m) - 1)] - far_m[k]
                hits[point] = far_m[k] + step_m * outside / (outside - before - 1e-12)
                break
            before = outside
    return hits
