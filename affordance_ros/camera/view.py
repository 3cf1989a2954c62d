"""A frame, with what is needed to give its result in the target frame and the source's pixels."""

from dataclasses import dataclass, replace

from affordance_ros.camera.lens import Undistortion
from affordance_ros.geometry.reframe import transform_result
from affordance_ros.geometry.rigid import invert
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result

UNNAMED_FRAME = "camera_optical_frame"


@dataclass(frozen=True, eq=False)
class View:
    frame: Frame
    camera_frame: str = UNNAMED_FRAME
    frame_id: str = UNNAMED_FRAME
    """The frame of finished results."""
    target_from_camera: Array | None = None
    undistortion: Undistortion | None = None
    warnings: tuple[str, ...] = ()

    @property
    def fixed_from_results(self) -> Array | None:
        """The pose of `frame_id` in the frame that stays still, if that is known."""
        pose, target = self.frame.fixed_from_camera, self.target_from_camera
        return pose if pose is None or target is None else pose @ invert(target)

    def finish(self, result: Result) -> Result:
        """The pipeline's result in `frame_id`, and in the pixels of the image that came in."""
        if self.undistortion is not None:
            result = _in_source_pixels(result, self.undistortion)
        if self.target_from_camera is not None:
            result = transform_result(result, self.target_from_camera)
        return result


def _in_source_pixels(result: Result, lens: Undistortion) -> Result:
    return replace(
        result,
        objects=tuple(replace(item, box=lens.source_box(item.box)) for item in result.objects),
        interactions=tuple(
            replace(pair, person_box=lens.source_box(pair.person_box))
            for pair in result.interactions
        ),
        mask=None if result.mask is None else lens.source_mask(result.mask),
    )
