"""A cone fitted to a cup whose rim depth does not show.

A stereo camera widens a cup, fills in its opening, and draws a tail of false points behind it.
"""

import math
from dataclasses import dataclass

import numpy as np

from affordance_ros.geometry.circles import fit_circles
from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.grasp.rim import PROBES, SECTORS, Rim
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array

MIN_POINTS = 30
MAX_POINTS = 300
STRAY_SHARE = 0.02
RADII_M = (0.02, 0.06)
LEANS = (0.0, 0.16)
"""How much the radius may grow with height."""
ON_WALL_M = 0.005
MIN_ON_WALL_SHARE = 0.45
SMEAR_M = 0.012
"""How far a stereo camera's matching window spreads an edge at arm's length."""
MIN_SEEN_DEPTH_M = 0.03
"""An opening that looks shallower than this may be a lid."""
HANDLE_M = 0.05
MAX_EXCESS_SHARE = 0.4
STEP_M = 0.004
FRONT = np.array([(-math.cos(turn), math.sin(turn), 0) for turn in np.linspace(-1, 1, 7)])


@dataclass(frozen=True, eq=False)
class Cone:
    """An upright, truncated cone."""

    rim: Rim
    lean: float
    seen_open: bool
    """Depth reaches into the opening. Otherwise it may have a lid, and no finger goes in."""

    def outside_m(self, points: Array) -> Array:
        return self.lean * (self.rim.height_m - points[:, 2]) - self.rim.inset_m(points)

    def wall(self) -> Array:
        """(n, 3) points all round."""
        top_m, radius_m = self.rim.height_m, self.rim.radii_m[0]
        heights_m = np.arange(top_m, 0, -STEP_M)[:, None]
        turns = np.exp(1j * np.arange(0, 2 * np.pi, STEP_M / radius_m))
        rings = complex(*self.rim.center) + (radius_m - self.lean * (top_m - heights_m)) * turns
        return np.stack(np.broadcast_arrays(rings.real, rings.imag, heights_m), 2).reshape(-1, 3)

    def extras(self, seen: Array) -> Array:
        """The handle and the contents. What hangs behind the cup is the sensor's tail."""
        outside_m, offset = self.outside_m(seen), seen[:, :2] - self.rim.center
        is_tail = (offset[:, 0] > 0) & (np.abs(offset[:, 1]) < self.rim.radii_m[0] + ON_WALL_M)
        is_tail |= (outside_m > HANDLE_M) | (seen[:, 2] < SMEAR_M)
        return seen[(outside_m < -SMEAR_M) | ((outside_m > SMEAR_M) & ~is_tail)]


def fit_cone(view: View, top_m: float) -> Cone | None:
    """The cone through the middle of the wall, which is smeared least, if there is one."""
    seen = view.points
    middle = seen[np.abs(seen[:, 2] - 0.5 * top_m) < 0.3 * top_m]
    if len(middle) < MIN_POINTS:
        return None
    middle = middle[:: len(middle) // MAX_POINTS + 1]
    # A handle that points at the camera is not the front.
    front_m = trimmed_extent(middle[:, 0], 1 / 6)[0] - ON_WALL_M
    right_m, left_m = trimmed_extent(middle[middle[:, 0] < front_m + RADII_M[1], 1], STRAY_SHARE)
    # A handle at one side widens that half of the outline, so the narrower half gives the radius.
    axis_y = np.median(middle[middle[:, 0] < front_m + 2 * ON_WALL_M, 1])
    radius_m = min(left_m - axis_y, axis_y - right_m)
    center = np.array([front_m + radius_m, axis_y])
    rises_m = middle[:, 2] - top_m / 2
    error_m = np.hypot(*(middle[:, :2] - center).T) - radius_m
    for scale_m in (0.006, 0.005, 0.004, 0.004):
        center, radii_m, error_m = fit_circles(middle, 1, 1 / (1 + (error_m / scale_m) ** 2) ** 2)
    low, high = rises_m.argmin(), rises_m.argmax()
    lean = (radii_m[high] - radii_m[low]) / (rises_m[high] - rises_m[low] + 1e-6)
    radius_m, lean = np.mean(radii_m - lean * rises_m), min(max(lean, LEANS[0]), LEANS[1])
    # A filled opening and its tail hide the far wall, and so say nothing against the cone.
    on_wall = np.abs(error_m) < ON_WALL_M
    on_wall = on_wall[on_wall | (middle[:, 0] < center[0])]
    if on_wall.sum() <= MIN_ON_WALL_SHARE * len(on_wall):
        return None

    def excess_m(share: float, reach: float) -> float:
        """Of the radius at a share of the height, over the outline within `reach` of there."""
        chosen = (np.abs(seen[:, 2] / top_m - share) < reach) & (seen[:, 0] < center[0])
        half_m = np.ptp(seen[chosen, 1]) / 2 if chosen.any() else np.inf
        return max(radius_m + (share - 0.5) * lean * top_m - half_m, 0.0)

    # A blurred front gives too wide a circle, but no cup is wider than its outline.
    shrink_m = min(excess_m(0.6, 0.4), MAX_EXCESS_SHARE * radius_m)
    probes = (*center, top_m - MIN_SEEN_DEPTH_M) + PROBES * radius_m
    seen_open = bool(shrink_m < ON_WALL_M / 2 and view.sees_past(probes).mean() > 0.5)
    if not seen_open:  # The outline below a handle is often cut short, so it is trusted less.
        shrink_m = max(shrink_m, min(excess_m(0.35, 0.1), SMEAR_M / 2))
    center, radius_m = center - (shrink_m, 0), radius_m - shrink_m
    if not _is_cup_shaped(radius_m, top_m):
        return None
    cone = Cone(Rim(center, top_m, np.full(SECTORS, radius_m + lean * top_m / 2)), lean, seen_open)
    return cone if _front_is_seen(view, middle, cone) else None


def _front_is_seen(view: View, seen: Array, cone: Cone) -> bool:
    """A circle also fits a corner or a hollow, but its front then stands in empty space."""
    top_m, rings = cone.rim.height_m, []
    for share in (0.25, 0.45):
        radius_m = cone.rim.radii_m[0] - cone.lean * (1 - share) * top_m - ON_WALL_M
        rings.append(FRONT * radius_m + (*cone.rim.center, share * top_m))
    front = np.concatenate(rings)
    gaps_m = np.sqrt(((front[..., None] - seen.T.copy()) ** 2).sum(1).min(1))
    return bool(view.sees_past(front).mean() < 0.5 and np.mean(gaps_m < SMEAR_M + ON_WALL_M) > 0.7)


def without_ramp(view: View, seen: Array, rim: Rim) -> Array:
    """Drop the false slope that joins the near rim to the far wall, along the line of sight.

    A shallow opening is left alone, and all that reaches the rim stays.
    """
    if not _is_cup_shaped(rim.radii_m.mean(), rim.height_m):  # A bowl's slope is real.
        return seen
    below_m, over_m = rim.height_m - seen[:, 2], view.camera_height_m - rim.height_m
    inset_m = rim.inset_m(seen)
    deepest_m = below_m[(inset_m > SMEAR_M / 2) & (seen[:, 0] > rim.center[0])].max(initial=0)
    if over_m <= 0 or deepest_m < MIN_SEEN_DEPTH_M:
        return seen
    inside = np.flatnonzero((below_m > SMEAR_M / 2) & (inset_m > ON_WALL_M + 0.1 * below_m))
    crossing = seen[inside] * (over_m / (over_m + below_m[inside, None]))
    nearer = crossing - (SMEAR_M * math.hypot(over_m, rim.center[0]) / over_m, 0, 0)
    return np.delete(seen, inside[rim.inset_m(nearer) < 0], 0)


def _is_cup_shaped(radius_m: float, height_m: float) -> bool:
    return RADII_M[0] < radius_m < min(RADII_M[1], height_m / 1.3)
