"""Where the common camera drivers publish."""

import re
from dataclasses import dataclass

from affordance_ros.camera.settings import OFF, InputConfig


@dataclass(frozen=True)
class Topics:
    """The topic of each stream; empty for one that is not used."""

    color: str
    depth: str = ""
    info: str = ""
    depth_info: str = ""
    mask: str = ""


@dataclass(frozen=True)
class Preset:
    prefix: str
    color: str
    depth: str
    align_hint: str
    """How to make this driver align depth to colour."""


PRESETS = {
    "realsense": Preset(
        "/camera/camera/",
        "color/image_raw",
        "aligned_depth_to_color/image_raw",
        "start the driver with align_depth.enable:=true and use aligned_depth_to_color/image_raw",
    ),
    "zed": Preset(
        "/zed/zed_node/",
        "rgb/color/rect/image",
        "depth/depth_registered",
        "use depth/depth_registered with the rgb or left image",
    ),
    "azure_kinect": Preset(
        "/",
        "rgb/image_raw",
        "depth_to_rgb/image_raw",
        "use depth_to_rgb/image_raw",
    ),
    "orbbec": Preset(
        "/camera/",
        "color/image_raw",
        "depth/image_raw",
        "start the driver with depth_registration:=true",
    ),
    "oak": Preset(
        "/oak/",
        "rgb/image_raw",
        "stereo/image_raw",
        "set the driver's stereo.i_align_depth to true",
    ),
    "gazebo": Preset(
        "/rgbd_camera/",
        "image",
        "depth_image",
        "take both images from one rgbd_camera sensor",
    ),
}
DEFAULT_PRESET = "realsense"
D405_COLOR = "color/image_rect_raw"
"""Older RealSense drivers name a D405's colour `rect`, though it is not rectified."""


def topics_for(settings: InputConfig) -> Topics:
    """The preset's topics, with any that the settings name in their place."""
    preset = PRESETS.get(settings.camera, PRESETS[DEFAULT_PRESET])
    color_suffix, depth_suffix = (
        ("/compressed", "/compressedDepth") if settings.compressed else ("", "")
    )
    color = settings.color_topic or preset.prefix + preset.color + color_suffix
    if settings.depth_topic == OFF:
        return Topics(color, mask=settings.mask_topic)
    depth = settings.depth_topic or preset.prefix + preset.depth + depth_suffix
    info = settings.info_topic or info_beside(color)
    depth_info = settings.depth_info_topic or info_beside(depth)
    return Topics(color, depth, info, depth_info if depth_info != info else "", settings.mask_topic)


def other_name(color_topic: str) -> str:
    """Where a RealSense's colour may be instead; empty for any other topic."""
    other = re.sub(r"color/image_raw(?=(/compressed)?$)", D405_COLOR, color_topic)
    return other if other != color_topic else ""


def base_topic(topic: str) -> str:
    """An image topic without image_transport's suffix."""
    return re.sub(r"/compressed(Depth)?$", "", topic)


def info_beside(image_topic: str) -> str:
    """Where image_transport expects an image's calibration."""
    return re.sub(r"[^/]*$", "camera_info", base_topic(image_topic), count=1)


def named_rectified(topic: str) -> bool:
    if base_topic(topic).endswith(D405_COLOR):
        return False
    return re.search(r"(^|[/_])(rect|rectified|undistorted)($|[/_])", topic) is not None


def named_aligned(topic: str) -> bool:
    return re.search(r"(^|[/_])(aligned|registered|depth_to_(rgb|colou?r))", topic) is not None


def align_hint(camera: str) -> str:
    if camera in PRESETS:
        return PRESETS[camera].align_hint
    return (
        "align it in the driver (RealSense: align_depth.enable:=true; "
        "Orbbec: depth_registration:=true)"
    )
