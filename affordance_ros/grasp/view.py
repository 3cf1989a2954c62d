"""One object's visible surface, in a level frame: x away from the camera, y left, z up."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from affordance_ros.geometry.jit import inner, kernel
from affordance_ros.geometry.planes import heading_axes
from affordance_ros.geometry.voxels import seen_free
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.world import Space

MAX_SAMPLES = 4000
MIN_SAMPLES = 12
MIN_VALID_SHARE = 0.2
LOW_OBJECT_M = 0.04
SUPPORT_LEVEL_M = 0.0035
MIN_RAISED_SHARE = 0.02
RAMP_SLOPE = 4.0
BEHIND_M = 0.008
IMAGE_UP = (0.0, -1.0, 0.0)

Projection: TypeAlias = tuple[float, ...]
"""3x4 by rows, from the level frame to an image in which pixels begin at whole numbers."""


class DepthMap(NamedTuple):
    depth_m: Array
    labels: Array
    pinhole: tuple[float, float, float, float]
    """fx, fy, cx, cy."""

    def projection(self, camera_from_level: Array) -> Projection:
        fx, fy, cx, cy = self.pinhole
        matrix = np.array([[fx, 0, cx + 0.5], [0, fy, cy + 0.5], [0, 0, 1]]) @ camera_from_level
        return tuple(matrix.ravel().tolist())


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
    image: DepthMap
    camera_from_level: Array
    """3x4."""
    projection: Projection
    space: Space | None = None

    def with_earlier(self, shape: Array | None, space: Space | None) -> "View":
        """With those points of its fused shape, in the camera's frame, that this frame hides."""
        if shape is None:
            return self
        earlier = self.from_camera(shape.compress(out_of_sight(self.image, shape), 0))
        if self.supported:
            earlier = earlier.compress(earlier[:, 2] > SUPPORT_LEVEL_M, 0)
        return replace(self, points=np.concatenate([self.points, earlier]), space=space)

    def to_camera(self, points: Array) -> Array:
        return points @ self.level_from_camera + self.camera_from_level[:, 3]

    def from_camera(self, points: Array) -> Array:
        return points @ self.level_from_camera.T + (0.0, 0.0, self.camera_height_m)

    def sees_past(self, points: Array) -> Array:
        """Whether a view measured something behind each point, which is therefore empty."""
        past = _sees_past(points, self.projection, self.image.depth_m)
        return past | seen_free(self.space, self.to_camera(points)) if self.space else past

    def colors(self, points: Array) -> Array:
        """(n, 3) of the pixels in which the points appear."""
        matrix, (height, width, _) = np.reshape(self.projection, (3, 4)), self.color.shape
        u, v, z = matrix[:, :3] @ points.T + matrix[:, 3:]
        return self.color[
            (v / z).astype(int).clip(0, height - 1), (u / z).astype(int).clip(0, width - 1)
        ]


def depth_map(frame: Frame, segmentation: Segmentation) -> DepthMap | None:
    camera, labels = frame.intrinsics, segmentation.labels
    depth_m = frame.depth_m if segmentation.depth_m is None else segmentation.depth_m
    if camera is None or depth_m is None or labels is None:
        return None
    pinhole = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
    # A read-only or strided array is another type to the kernels.
    depth_m, labels = (np.require(image, requirements=("C", "W")) for image in (depth_m, labels))
    return DepthMap(depth_m, labels, pinhole)


def up_at(segment: Segment, segmentation: Segmentation) -> Array:
    support = segment.support
    return np.array(support.normal if support else segmentation.up or IMAGE_UP, float)


def surface_sampler(frame: Frame, segmentation: Segmentation) -> Callable[[int], Array | None]:
    """From a segment's index to the points that the planner would see, in the camera's frame."""

    def surface_of(index: int) -> Array | None:
        image = depth_map(frame, segmentation)
        view = image and view_of(frame.color, image, segmentation, index)
        return view.to_camera(view.points) if view else None

    return surface_of


def view_of(color: Array, image: DepthMap, segmentation: Segmentation, index: int) -> View | None:
    """None if the segment has too little depth to tell its shape."""
    segment, label = segmentation.segments[index], index + 1
    has_depth = segment.estimated or segment.valid_depth_share >= MIN_VALID_SHARE
    if segment.position is None or not has_depth:
        return None
    x1, y1, x2, y2 = window = tuple(max(int(edge), 0) for edge in segment.box)
    area = int(np.count_nonzero(image.labels[y1 : y2 + 1, x1 : x2 + 1] == label))
    stride = max(math.ceil(math.sqrt(area / MAX_SAMPLES)), 1)
    support = segment.support
    up = up_at(segment, segmentation)
    rotation = heading_axes(up, np.array(segment.position))
    points, hole_rays, range_m = _sample(image, label, window, stride, rotation)
    if len(points) < MIN_SAMPLES:
        return None

    heights_m = points[:, 2]
    camera_height_m = float(support.offset_m if support else -heights_m.min())
    heights_m += camera_height_m
    pixel_m, flat = range_m / image.pinhole[0], False
    if support:
        raised = heights_m > SUPPORT_LEVEL_M
        share = np.count_nonzero(raised) / len(points)
        flat = bool(share < MIN_RAISED_SHARE)
        if heights_m.max() < LOW_OBJECT_M < camera_height_m:
            points = _with_outline(points, raised, hole_rays, camera_height_m)
        elif not flat and share < 1:
            points = points.compress(raised, 0)
    camera_from_level = np.empty((3, 4))
    camera_from_level[:, :3], camera_from_level[:, 3] = rotation.T, -camera_height_m * up
    return View(
        *(points, rotation, camera_height_m, support is not None, flat, stride * pixel_m),
        *(label, color, image, camera_from_level, image.projection(camera_from_level)),
    )


def _with_outline(points: Array, raised: Array, hole_rays: Array, camera_height_m: float) -> Array:
    """Add the pixels of a low object that have no depth, or the support's. It is so low that
    their rays place them well enough."""
    camera = np.array([0, 0, camera_height_m])
    rays = np.concatenate([points.compress(~raised, 0) - camera, hole_rays])
    heights_m = np.full(len(rays), SUPPORT_LEVEL_M)
    heights_m[len(rays) - len(hole_rays) :] = max(points[:, 2].mean(), SUPPORT_LEVEL_M)
    steep = rays[:, 2] < -0.2 * np.abs(rays[:, 0])
    placed = camera + rays[steep] * ((heights_m[steep] - camera_height_m) / rays[steep, 2])[:, None]
    return np.concatenate([points.compress(raised, 0), placed]) if len(placed) else points


@inner
def project(projection: Projection, x: float, y: float, z: float) -> tuple[int, int, float]:
    """The row and column of a point, which may be outside the image, and its depth."""
    p = projection
    depth_m = max(p[8] * x + p[9] * y + p[11] + p[10] * z, 1e-3)
    row, column = p[4] * x + p[5] * y + p[7] + p[6] * z, p[0] * x + p[1] * y + p[3] + p[2] * z
    return int(row * (1 / depth_m)), int(column * (1 / depth_m)), depth_m


@inner
def clamp(index: int, size: int) -> int:
    return min(max(index, 0), size - 1)


@kernel
def _sees_past(points: Array, projection: Projection, depth_m: Array) -> Array:
    height, width = depth_m.shape
    past = np.empty(len(points), np.bool_)
    for n in range(len(points)):
        v, u, z = project(projection, points[n, 0], points[n, 1], points[n, 2])
        past[n] = depth_m[clamp(v, height), clamp(u, width)] > z
    return past


@kernel
def out_of_sight(image: DepthMap, points: Array) -> Array:
    """Whether each point of the camera's frame is out of view, or well behind what is measured."""
    depth_m, (fx, fy, cx, cy) = image.depth_m, image.pinhole
    height, width = depth_m.shape
    unseen = np.ones(len(points), np.bool_)
    for n in range(len(points)):
        z = max(points[n, 2], 1e-3)
        v, u = points[n, 1] / z * fy + cy + 0.5, points[n, 0] / z * fx + cx + 0.5
        if 0 <= v < height and 0 <= u < width:
            unseen[n] = not depth_m[int(v), int(u)] > z - BEHIND_M
    return unseen


@inner
def _on_ramp(first: float, z: float, last: float, jump: float, rise: float, step: float) -> bool:
    """Sensors join an edge to what lies behind it by a ramp that runs nearly along the ray.

    The pixel's ray gains `rise` in height for each metre, and the next pixel's `step` more.
    """
    if not ((z - first > jump and last - z > jump) or (first - z > jump and z - last > jump)):
        return False
    # Depth also grows fast along a level top that is seen from low down, but its height does not.
    return abs(last * (rise + step) - first * (rise - step)) > 0.12 * abs(last - first)


@kernel
def _sample(
    image: DepthMap, label: int, window: tuple[int, int, int, int], stride: int, rotation: Array
) -> tuple[Array, Array, float]:
    """Rotated: the label's smoothed points, and the rays of its holes. Then the mean depth."""
    depth_m, labels, (fx, fy, cx, cy) = image
    x1, y1 = max(window[0], 1), max(window[1], 1)
    x2, y2 = min(window[2], depth_m.shape[1] - 2), min(window[3], depth_m.shape[0] - 2)
    size = (abs(x2 - x1) // stride + 1) * (abs(y2 - y1) // stride + 1)
    points, hole_rays = np.empty((size, 3)), np.empty((size, 3))
    count, holes, depths_m = 0, 0, 0.0
    for v in range(y1, y2 + 1, stride):
        for u in range(x1, x2 + 1, stride):
            if labels[v, u] != label:
                continue
            z, x, y = depth_m[v, u], (u - cx) / fx, (v - cy) / fy
            if not z > 0:
                for axis in range(3):
                    hole_rays[holes, axis] = _along(rotation, axis, x, y)
                holes += 1
                continue
            jump, rise = 0.002 + RAMP_SLOPE * z / fx, _along(rotation, 2, x, y)
            total, alike = 0.0, 0
            for row in range(3):
                for column in range(3):
                    at = v + row - 1, u + column - 1
                    if labels[at] == label and abs(depth_m[at] - z) < jump:
                        total += depth_m[at]
                        alike += 1
            if (
                alike < 3
                or _on_ramp(
                    depth_m[v, u - 1], z, depth_m[v, u + 1], jump, rise, rotation[2, 0] / fx
                )
                or _on_ramp(
                    depth_m[v - 1, u], z, depth_m[v + 1, u], jump, rise, rotation[2, 1] / fy
                )
            ):
                continue
            for axis in range(3):
                points[count, axis] = _along(rotation, axis, x, y) * (total / alike)
            depths_m += total / alike
            count += 1
    return points[:count], hole_rays[:holes], depths_m / max(count, 1)


@inner
def _along(rotation: Array, axis: int, x: float, y: float) -> float:
    """One component of the ray (x, y, 1), rotated."""
    return rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2]
