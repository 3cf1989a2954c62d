"""How frames get in. `affordance run` makes options of these, and the nodes parameters."""

import math
from dataclasses import dataclass

from affordance_ros.config import check_settings, setting
from affordance_ros.errors import AffordanceError

AUTO = "auto"
OFF = "none"
MAX_WORKSPACE_M = 10.0
"""A box with no side shorter than this was not given in metres."""


@dataclass(frozen=True)
class InputConfig:
    camera: str = setting(
        AUTO,
        "whose topics to use; auto is realsense live, and what a bag holds",
        choices=(AUTO, "realsense", "zed", "azure_kinect", "orbbec", "oak", "gazebo"),
    )
    compressed: bool = setting(False, "use the camera's compressed and compressedDepth topics")
    color_topic: str = setting("", "Image or CompressedImage topic, in place of the camera's")
    depth_topic: str = setting(
        "", "Image, CompressedImage or organised PointCloud2 topic; none for colour only"
    )
    info_topic: str = setting("", "the colour camera's CameraInfo; empty for the one beside it")
    depth_info_topic: str = setting(
        "", "the depth camera's CameraInfo, for unaligned depth; empty for the one beside it"
    )
    rectified: bool = setting(
        False, "the images have no lens distortion; implied by `rect` in the colour topic"
    )
    assume_aligned: bool = setting(
        False, "depth is aligned to colour, whatever its frame id, calibration and edges"
    )
    depth_unit_m: float = setting(
        0.0,
        "metres in one step of 16-bit depth; 0 for what the input states, or else 0.001",
        limits=(0.0, 0.01),
    )
    pair_tolerance_s: float = setting(
        0.04, "largest gap between the stamps of colour and depth", limits=(0.0, 0.5)
    )
    camera_frame: str = setting("", "the colour camera's optical frame, if its header is wrong")
    target_frame: str = setting("", "TF frame of the results; empty for the optical frame")
    fixed_frame: str = setting(
        AUTO,
        "a level TF frame that stays still; auto takes odom, world, map, base_footprint or "
        "base_link, and none takes up from the supporting surface",
    )
    tf_wait_s: float = setting(
        0.5, "how long a frame waits for its transforms, in image time", limits=(0.0, 5.0)
    )
    workspace: str = setting(
        "", "only objects in this box count: 'x_min y_min z_min x_max y_max z_max' in metres"
    )
    workspace_frame: str = setting("", "TF frame of the workspace; empty for that of the results")
    self_filter: str = setting("", "YAML file of volumes on TF links that are the robot itself")
    mask_topic: str = setting("", "image topic whose non-zero pixels are the robot itself")

    def __post_init__(self) -> None:
        check_settings(self)
        self.workspace_limits_m()

    def workspace_limits_m(self) -> list[float]:
        """The workspace's lowest corner and then its highest; empty if there is none."""
        try:
            limits = [float(word) for word in self.workspace.strip("[] ").replace(",", " ").split()]
        except ValueError:
            limits = [math.nan]
        ordered = len(limits) == 6 and all(
            -math.inf < limits[axis] < limits[axis + 3] < math.inf for axis in range(3)
        )
        if limits and not ordered:
            raise AffordanceError(
                f"workspace is {self.workspace!r}; give six numbers, "
                "'x_min y_min z_min x_max y_max z_max', each minimum below its maximum"
            )
        if limits and min(limits[axis + 3] - limits[axis] for axis in range(3)) > MAX_WORKSPACE_M:
            raise AffordanceError(
                f"workspace is {self.workspace!r}, over {MAX_WORKSPACE_M:g} m every way; "
                "give metres, not millimetres or centimetres"
            )
        return limits
