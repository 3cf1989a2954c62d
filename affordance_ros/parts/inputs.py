"""What the network is told of an object's points."""

import numpy as np

from affordance_ros.encode.crops import crop_window
from affordance_ros.geometry.extents import trimmed_extent
from affordance_ros.geometry.pinhole import project
from affordance_ros.geometry.planes import height_above, level_axes
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.vocabulary import TRAITS
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.scene import Segment

POINTS = 256
HINTS = tuple(trait for trait in TRAITS if trait == "open" or trait.startswith("handle_"))
"""The traits that an object's name suggests. What is seen can overrule them."""
PLACE, RAY, IN_CROP, SEEN = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 20)
COLUMNS = SEEN.stop
GOLDEN = (5**0.5 - 1) / 2


def spread(available: int, count: int) -> Array:
    """Indices of which every first few are spread evenly. They repeat if there are too few."""
    return (np.arange(count) * GOLDEN % 1 * available).astype(int)


def describe(frame: Frame, segment: Segment, points: Array, up: Vector | None) -> Array:
    """(n, COLUMNS) for some of the segment's points.

    Places and rays are in a frame with z up and x along the object, and places are in its size.
    """
    assert frame.intrinsics is not None
    centre, support = points.mean(0), segment.support
    axes = level_axes(support.normal if support else up or -unit(centre))
    level = (points - centre) @ axes[:2].T
    x, y = np.linalg.eigh(level.T @ level)[1][:, 1]
    axes = np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]]) @ axes
    places_m = (points - centre) @ axes.T
    low, high = trimmed_extent(places_m, 0.01)
    sides_m = np.maximum(high - low, 0.004)
    places_m -= (low + high) / 2
    heights_m = height_above(support, points) if support else places_m[:, 2] + sides_m[2] / 2

    pixels = project(points, frame.intrinsics)
    columns, rows = pixels.round().clip(0, np.subtract(frame.color.shape[1::-1], 1)).astype(int).T
    rgb = frame.color[rows, columns] / 128
    window = np.reshape(crop_window(frame.color.shape, segment.box), (2, 2))

    table = np.empty((len(points), COLUMNS), np.float32)
    table[:, PLACE] = (2 * places_m / sides_m.max()).clip(-1.5, 1.5)
    table[:, RAY] = axes @ unit(centre)
    table[:, IN_CROP] = 2 * (pixels + 0.5 - window[0]) / (window[1] - window[0]) - 1
    seen = table[:, SEEN]
    seen[:, :3] = np.log(sides_m / 0.05)
    seen[:, 3] = (2 * np.abs(places_m[:, 1]) / sides_m[1]).clip(0, 1.5)
    seen[:, 4] = (2 * places_m[:, 2] / sides_m[2]).clip(-1.5, 1.5)
    seen[:, 5] = np.log1p(heights_m.clip(0, 0.3) / 0.004) - 2
    seen[:, 6] = (np.abs(places_m[:, 1]) / 0.015).clip(0, 3) - 1
    seen[:, 7:10] = 2 * (rgb - rgb.mean(0))
    seen[:, 10] = rgb.mean(1) - 1
    seen[:, 11] = 2 * np.ptp(rgb, axis=1) - 0.5
    return table
