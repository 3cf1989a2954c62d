"""A result that goes on holding while nothing changes but the camera's pose."""

from dataclasses import replace

from affordance_ros.config import Config
from affordance_ros.geometry.reframe import transform_result
from affordance_ros.geometry.rigid import invert
from affordance_ros.pipeline.joining import id_mask
from affordance_ros.pipeline.still_image import are_alike, are_near
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result
from affordance_ros.world.change import only_camera_moved
from affordance_ros.world.odometry import apart_m
from affordance_ros.world.reproject import reproject
from affordance_ros.world.small_frame import SmallFrame

MAX_STILL_NS = 3 * SECOND_NS
MAX_MOVED_NS, MAX_MOVED_M = SECOND_NS // 5, 0.06
"""A moving camera shows more of the scene, and small changes are lost in its motion."""
SAME_UP = 0.03
SWEPT_CELLS = 12
"""By so much the edge of a workspace moves over the image meanwhile."""
BEHIND_M = 0.3
"""Further than this behind the last object, nothing can touch one or be in a hand's way."""


class Reusable:
    """The last frame that was segmented, and its result."""

    def __init__(
        self,
        frame: Frame,
        image: SmallFrame,
        map_from_camera: Array,
        config: Config,
        result: Result,
    ) -> None:
        assert frame.depth_m is not None
        labels = result.segmentation.labels
        self._objects = None if labels is None else image.cells_of(labels) > 0
        self._frame, self._image, self._map_from_camera = frame, image, map_from_camera
        self._config, self._result = config, result
        # A driver may write the next frame into the same arrays.
        self._depth_m = frame.depth_m.copy()
        self._excluded, self._robot = map(image.cells_or_none, (frame.excluded, frame.robot))

    def if_still(self, frame: Frame, image: SmallFrame, config: Config) -> Result | None:
        """The same result, if the camera's image has been held since."""
        holds = image is self._image and self._is_recent(frame, config, MAX_STILL_NS)
        return self._aged(self._result, frame) if holds else None

    def if_moved(
        self, frame: Frame, image: SmallFrame, map_from_camera: Array, config: Config
    ) -> Result | None:
        """The result as the camera has it now, if nothing else has moved."""
        then, result = self._frame, self._result
        now_from_then = invert(map_from_camera) @ self._map_from_camera
        travel_m = apart_m(map_from_camera, self._map_from_camera)
        # If TF stands still, what moves may be a conveyor or a tray.
        tf, tf_then = frame.fixed_from_camera, then.fixed_from_camera
        camera_moved = travel_m > 0 if tf is None else not are_near(tf, tf_then)
        distances_m = [own.position[2] for own in result.segmentation.segments if own.position]
        within_m = max(distances_m, default=config.max_range_m) + BEHIND_M
        holds = (
            self._is_recent(frame, config, MAX_MOVED_NS)
            and camera_moved
            and self._objects is not None
            and result.segmentation.bodies is None
            and travel_m < MAX_MOVED_M
            and are_near(frame.up, then.up and now_from_then[:3, :3] @ then.up, SAME_UP)
            and frame.instances is None
            and then.instances is None
            and are_alike(image.cells_or_none(frame.excluded), self._excluded, SWEPT_CELLS)
            and only_camera_moved(
                self._image.without(self._robot),
                image.without(image.cells_or_none(frame.robot)),
                now_from_then,
                within_m,
                self._objects,
            )
        )
        found = holds and reproject(result.segmentation, self._depth_m, frame, now_from_then)
        if not found:
            return None
        segments = dict(zip(result.segmentation.segments, found.segments, strict=True))
        moved = transform_result(result, now_from_then)
        objects = tuple(
            replace(item, segment=segments[old.segment], box=segments[old.segment].box)
            for old, item in zip(result.objects, moved.objects, strict=True)
        )
        moved = replace(moved, objects=objects, mask=id_mask(objects, found), segmentation=found)
        return self._aged(moved, frame)

    def _is_recent(self, frame: Frame, config: Config, within_ns: int) -> bool:
        same = (config, frame.intrinsics) == (self._config, self._frame.intrinsics)
        return same and 0 < frame.stamp_ns - self._frame.stamp_ns < within_ns

    def _aged(self, result: Result, frame: Frame) -> Result:
        later_s = (frame.stamp_ns - self._frame.stamp_ns) / SECOND_NS
        objects = tuple(
            item
            if item.knowledge_age_s is None
            else replace(item, knowledge_age_s=item.knowledge_age_s + later_s)
            for item in result.objects
        )
        remembered = tuple(replace(own, age_s=own.age_s + later_s) for own in result.remembered)
        return replace(result, stamp_ns=frame.stamp_ns, objects=objects, remembered=remembered)
