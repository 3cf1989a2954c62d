"""A frame's segmentation, as the camera has it after a small move in a scene that stands still."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.pinhole import back_project, project
from affordance_ros.geometry.reframe import transform_plane, transform_segment
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segmentation, Support
from affordance_ros.world.small_frame import tolerance_m, transformed

SEARCH_PX = 6
"""Round an object's box, which is moved as if all of it were as far away as its middle."""
RIM_PX = 2
"""So far off an outline may be, through the errors of the pose and of rounding."""


def reproject(
    found: Segmentation, depth_then_m: Array, frame: Frame, now_from_then: Array
) -> Segmentation | None:
    """`depth_then_m` is the depth that it was found in. None if an object has left the view."""
    camera, segments, depth_m = frame.intrinsics, found.segments, frame.depth_m
    assert camera and found.labels is not None and depth_m is not None
    distances_m = _distances_m([segment.points for segment in segments])
    corners = np.reshape([segment.box for segment in segments], (-1, 2))
    corners = back_project(corners[:, 0], corners[:, 1], distances_m.repeat(2), camera)
    corners = transform_points(now_from_then, corners)
    limits = camera.width, camera.height
    boxes = project(corners, camera).clip(0, limits).round().reshape(-1, 4)
    windows = (boxes + np.repeat((-SEARCH_PX, SEARCH_PX), 2)).clip(0, 2 * limits).astype(np.int64)
    estimated = np.array([segment.estimated for segment in segments], bool)
    depth_m = np.array(depth_m) if estimated.any() else np.require(depth_m, requirements="CW")
    labels, areas = _paint(
        found.labels,
        depth_then_m if found.depth_m is None else found.depth_m,
        depth_m,
        (float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)),
        invert(now_from_then),
        windows,
        corners[::2, 2].astype(float),
        estimated,
    )
    if not areas.all() or (boxes[:, :2] >= boxes[:, 2:]).any():
        return None
    if frame.robot is not None:
        labels *= ~frame.robot
    single = now_from_then.astype(np.float32)
    return replace(
        found,
        segments=tuple(
            replace(transform_segment(segment, now_from_then), box=tuple(box))
            for segment, box in zip(segments, boxes.tolist(), strict=True)
        ),
        labels=labels,
        up=found.up and tuple((now_from_then[:3, :3] @ found.up).tolist()),
        supports=tuple(
            Support(transform_plane(own.plane, now_from_then), transform_points(single, own.points))
            for own in found.supports
        ),
        depth_m=depth_m if estimated.any() else None,
    )


def _distances_m(surfaces: Sequence[Array]) -> Array:
    """An object without depth is taken to be as far away as the others."""
    own = np.array([points[len(points) // 2, 2] if len(points) else np.nan for points in surfaces])
    return np.where(np.isnan(own), np.nanmean([*own, 1.0]), own)


@kernel
def _paint(
    labels_then: Array,
    depth_then_m: Array,
    depth_m: Array,
    pinhole: tuple[float, float, float, float],
    then_from_now: Array,
    windows: Array,
    distances_m: Array,
    estimated: Array,
) -> tuple[Array, Array]:
    """The new labels, and each one's area. A pixel takes the label that its surface had then.
    Estimated surfaces are written into `depth_m`."""
    (fx, fy, cx, cy), (rows, columns) = pinhole, depth_m.shape
    labels, areas = np.zeros((rows, columns), np.uint16), np.zeros(len(windows), np.int64)
    for index in range(len(windows)):
        for row in range(windows[index, 1], windows[index, 3]):
            for column in range(windows[index, 0], windows[index, 2]):
                if labels[row, column]:
                    continue
                measured = depth_m[row, column] > 0 and not estimated[index]
                z = depth_m[row, column] if measured else distances_m[index]
                ray_x, ray_y = (column - cx) / fx, (row - cy) / fy
                x, y, z_then = transformed(then_from_now, ray_x * z, ray_y * z, z)
                down, across = y / z_then * fy + cy + 0.5, x / z_then * fx + cx + 0.5
                if not (0 <= down < rows and 0 <= across < columns):
                    continue
                v, u, slack_m = int(down), int(across), 2 * tolerance_m(z)
                own = labels_then[v, u] == index + 1
                if measured and not abs(depth_then_m[v, u] - z_then) < slack_m:
                    own &= not depth_then_m[v, u] > 0
                    for dv, du in (0, RIM_PX), (0, -RIM_PX), (RIM_PX, 0), (-RIM_PX, 0):
                        at = min(max(v + dv, 0), rows - 1), min(max(u + du, 0), columns - 1)
                        if labels_then[at] == index + 1:
                            own |= abs(depth_then_m[at] - z_then) < slack_m
                if own:
                    labels[row, column], areas[index] = index + 1, areas[index] + 1
                    if estimated[index]:
                        depth_m[row, column] = depth_then_m[v, u] + z - z_then
    return labels, areas
