"""Following, starting and fusing the shapes of the objects in one frame."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.scene import Segmentation
from affordance_ros.world.shape import Shape, Sight
from affordance_ros.world.small_frame import SmallFrame
from affordance_ros.world.track import Alignment, Track
from affordance_ros.world.tracks import Tracks

AT_HAND_M = 0.02
LEAP_ERROR_M = 0.02
"""After a leap of the camera, an object that is further than this from its place has moved."""
ALIGN_EVERY_NS = SECOND_NS // 5
SAME_AGREEMENT, SAME_AREA = 0.03, 0.1

SurfaceOf: TypeAlias = Callable[[int], Array | None]
"""From a segment's index, its (n, 3) measured points without the sensor's strays."""


def sights_of(image: SmallFrame, map_from_camera: Array, found: Segmentation) -> list[Sight | None]:
    """None for a segment without depth."""
    assert found.labels is not None
    (fx, fy, _, _), poses = image.pinhole, (map_from_camera, invert(map_from_camera))
    labels, count = image.cells_of(found.labels).ravel(), len(found.segments)
    areas_m2 = np.bincount(labels, image.depth_m.ravel() ** 2, count + 1)[1:] / (fx * fy)
    return [
        Sight(image, *poses, segment.points, area_m2, segment.estimated)
        if len(segment.points)
        else None
        for segment, area_m2 in zip(found.segments, areas_m2, strict=True)
    ]


def follow_shapes(
    tracks: Tracks, sights: Sequence[Sight | None], surface_of: SurfaceOf, leapt: bool
) -> None:
    """One that no longer fits starts again from this view."""
    for index, (track, sight) in enumerate(zip(tracks.in_view, sights, strict=True)):
        track.area_m2 = sight.area_m2 if sight else 0.0
        if sight and not leapt and _fits_as_before(track, sight):
            continue
        # A glossy face loses its depth at a slant, and a guess is worse than what was measured.
        guessed = sight and sight.estimated and track.shape and not track.shape.estimated
        if guessed and track in tracks.in_place and track.is_in_peace:
            continue
        if track.shape and sight and (shape := track.shape.followed(sight, track.shift_m)):
            track.moving |= leapt and shape.moved_m(track.shape) > LEAP_ERROR_M
            track.shape, best = shape, track.plans.best
            track.alignment = Alignment(track.seen_ns, shape.agreement(sight), sight.area_m2)
            if best and shape.has_grown_at(sight, best.position, best.width_m / 2 + AT_HAND_M):
                track.plans.withdraw()
                track.has_grown = True
        else:
            surface = surface_of(index) if sight else None
            track.reshape(Shape.first(sight, surface) if sight and surface is not None else None)


def _fits_as_before(track: Track, sight: Sight) -> bool:
    """Then aligning it again, which takes ten times as long, would change nothing."""
    then = track.alignment
    if not (then and track.shape and 0 < track.seen_ns - then.stamp_ns < ALIGN_EVERY_NS):
        return False
    same_area = abs(sight.area_m2 - then.area_m2) < SAME_AREA * then.area_m2
    return same_area and track.shape.agreement(sight) > then.agreement - SAME_AGREEMENT


def fuse_shapes(
    tracks: Sequence[Track], sights: Sequence[Sight | None], surface_of: SurfaceOf
) -> None:
    """Only a free object's, so that no shape takes in a hand."""
    for index, (track, sight) in enumerate(zip(tracks, sights, strict=False)):
        if track.state != "free" or not track.shape or not sight:
            continue
        track.was_free = True
        gains = track.has_grown or track.shape.would_gain_from(sight)
        if gains and (surface := surface_of(index)) is not None:
            track.shape, track.has_grown = track.shape.fused(sight, surface), False
