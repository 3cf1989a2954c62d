"""One object's visible surface, in a level frame: x away from the camera, y left, z up."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation

MAX_SAMPLES = 4000
MIN_SAMPLES = 12
MIN_VALID_SHARE = 0.2
LOW_OBJECT_M = 0.04
SUPPORT_LEVEL_M = 0.0035
MIN_RAISED_SHARE = 0.02
SMALL_AREA_M2 = 0.006
RAMP_SLOPE = 4.0
IMAGE_UP = (0.0, -1.0, 0.0)


@dataclass(frozen=True, eq=False)
class View:
    points: Array
    """(n, 3) in the level frame. With a support, z is the height above it."""
    level_from_camera: Array
    """3x3 rotation."""
    camera_height_m: float
    """The camera is at (0, 0, this)."""
    supported: bool
    flat: bool
    """Depth shows next to nothing above the support."""
    spacing_m: float
    """Between neighbouring points."""
    label: int
    color: Array
    depth_m: Array
    labels: Array
    pinhole: Array
    """fx, fy, cx, cy."""

    def to_camera(self, points: Array) -> Array:
        return points @ self.level_from_camera - self.camera_height_m * self.level_from_camera[2]

    def from_camera(self, points: Array) -> Array:
        return points @ self.level_from_camera.T + (0.0, 0.0, self.camera_height_m)

    def sees_past(self, points: Array) -> Array:
        """Whether the camera measured something behind each point, which is therefore empty."""
        pixels, z = self._project(points)
        return self.depth_m.take(pixels) > z

    def colors(self, points: Array) -> Array:
        """(n, 3) of the pixels in which the points appear."""
        return self.color.reshape(-1, 3).take(self._project(points)[0], 0)

    def _project(self, points: Array) -> tuple[Array, Array]:
        x, y, z = self.to_camera(points).T
        fx, fy, cx, cy = self.pinhole
        z = np.maximum(z, 1e-3)
        rows, columns = (fy * y / z + cy + 0.5).astype(int), (fx * x / z + cx + 0.5).astype(int)
        return np.ravel_multi_index((rows, columns), self.depth_m.shape, mode="clip"), z


def view_of(frame: Frame, segmentation: Segmentation, index: int) -> View | None:
    """None if the segment has too little depth to tell its shape."""
    segment, camera = segmentation.segments[index], frame.intrinsics
    depth_m, labels = frame.depth_m, segmentation.labels
    if depth_m is None or labels is None or camera is None or segment.position is None:
        return None
    if segment.valid_depth_share < MIN_VALID_SHARE:
        return None
    depth_m, labels = np.ascontiguousarray(depth_m), np.ascontiguousarray(labels)
    pinhole = np.array([camera.fx, camera.fy, camera.cx, camera.cy], float)
    x1, y1, x2, y2 = segment.box
    window = (
        *(max(int(x1), 0), max(int(y1), 0)),
        *(min(int(x2) + 1, camera.width), min(int(y2) + 1, camera.height)),
    )
    area = np.count_nonzero(labels[window[1] : window[3], window[0] : window[2]] == index + 1)
    stride = max(math.ceil(math.sqrt(area / MAX_SAMPLES)), 1)
    support = segment.support
    up = np.array(support.normal if support else segmentation.up or IMAGE_UP, float)
    rays, ranges = _sample(depth_m, labels, index + 1, window, stride, pinhole, up)
    seen = ranges > 0
    if np.count_nonzero(seen) < MIN_SAMPLES:
        return None

    rotation = _level_rotation(up, np.array(segment.position))
    rays = rays @ rotation.T
    points = (rays * ranges[:, None]).compress(seen, 0)
    camera_height_m = support.offset_m if support else -float(points[:, 2].min())
    points[:, 2] += camera_height_m
    pixel_m, flat = float(ranges[seen].mean()) / camera.fx, False
    if support:
        raised = points[:, 2] > SUPPORT_LEVEL_M
        share = np.count_nonzero(raised) / len(points)
        # Glass also reads as the table behind it, and only small things can be told from glass.
        flat = bool(share < (MIN_RAISED_SHARE if area * pixel_m**2 < SMALL_AREA_M2 else 0.3))
        if points[:, 2].max() < LOW_OBJECT_M < camera_height_m:
            points = _with_outline(points, raised, rays[ranges == 0], camera_height_m)
        elif not flat:
            points = points.compress(raised, 0)
    return View(
        *(points, rotation, camera_height_m, support is not None, flat),
        *(stride * pixel_m, index + 1),
        *(frame.color, depth_m, labels, pinhole),
    )


def _with_outline(points: Array, raised: Array, hole_rays: Array, camera_height_m: float) -> Array:
    """A low object's pixels are placed well enough by their rays, where depth missed them."""
    camera = np.array([0, 0, camera_height_m])
    rays = np.concatenate([points[~raised] - camera, hole_rays])
    heights_m = np.full(len(rays), SUPPORT_LEVEL_M)
    heights_m[len(rays) - len(hole_rays) :] = max(points[:, 2].mean(), SUPPORT_LEVEL_M)
    steep = rays[:, 2] < -0.2 * np.abs(rays[:, 0])
    placed = camera + rays[steep] * ((heights_m[steep] - camera_height_m) / rays[steep, 2])[:, None]
    return np.concatenate([points[raised], placed]) if steep.any() else points


def _level_rotation(up: Array, position: Array) -> Array:
    away = position - (position @ up) * up
    if away @ away < 1e-8:  # Straight below the camera, where any level direction serves.
        axis = np.eye(3)[np.argmin(np.abs(up))]
        away = axis - (axis @ up) * up
    away /= math.sqrt(away @ away)
    left = up[[1, 2, 0]] * away[[2, 0, 1]] - up[[2, 0, 1]] * away[[1, 2, 0]]
    return np.array([away, left, up])


@njit(cache=True, nogil=True, inline="always")
def _on_ramp(depth_m: Array, v: int, u: int, dv: int, du: int, pinhole: Array, up: Array) -> bool:
    """Sensors join an edge to what lies behind it by a ramp that runs nearly along the ray."""
    z, first, last = depth_m[v, u], depth_m[v - dv, u - du], depth_m[v + dv, u + du]
    steep = 0.002 + RAMP_SLOPE * z / pinhole[0]
    if not ((z - first > steep and last - z > steep) or (first - z > steep and z - last > steep)):
        return False
    # A level top seen from low down is as steep in the image, but keeps its height.
    ray_up = up[0] * (u - pinhole[2]) / pinhole[0] + up[1] * (v - pinhole[3]) / pinhole[1] + up[2]
    step_up = up[0] * du / pinhole[0] + up[1] * dv / pinhole[1]
    rise = last * (ray_up + step_up) - first * (ray_up - step_up)
    return abs(rise) > 0.12 * abs(last - first)


@njit(cache=True, nogil=True)
def _sample(
    depth_m: Array,
    labels: Array,
    label: int,
    window: tuple[int, int, int, int],
    stride: int,
    pinhole: Array,
    up: Array,
) -> tuple[Array, Array]:
    """Rays of the label's pixels and their smoothed depths: 0 if missing, -1 if not trusted."""
    x1, y1, x2, y2 = window
    height, width = depth_m.shape
    size = ((x2 - x1) // stride + 1) * ((y2 - y1) // stride + 1)
    rays, ranges = np.empty((size, 3)), np.empty(size)
    count = 0
    for v in range(max(y1, 1), min(y2, height - 1), stride):
        for u in range(max(x1, 1), min(x2, width - 1), stride):
            if labels[v, u] != label:
                continue
            z = depth_m[v, u]
            smoothed = 0.0
            if z > 0:
                jump = 0.002 + RAMP_SLOPE * z / pinhole[0]
                total, alike = 0.0, 0
                for row in range(v - 1, v + 2):
                    for column in range(u - 1, u + 2):
                        if labels[row, column] == label and abs(depth_m[row, column] - z) < jump:
                            total += depth_m[row, column]
                            alike += 1
                hangs = _on_ramp(depth_m, v, u, 0, 1, pinhole, up)
                hangs = hangs or _on_ramp(depth_m, v, u, 1, 0, pinhole, up)
                smoothed = -1.0 if hangs or alike < 3 else total / alike
            rays[count, 0] = (u - pinhole[2]) / pinhole[0]
            rays[count, 1] = (v - pinhole[3]) / pinhole[1]
            rays[count, 2] = 1.0
            ranges[count] = smoothed
            count += 1
    return rays[:count], ranges[:count]
