"""Frames from files: one image, or color/, depth/, camera.json and poses.json."""

import logging
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, partial
from pathlib import Path

from affordance_ros.camera.alignment import AlignmentCheck
from affordance_ros.camera.depth import depth_warnings, reproject
from affordance_ros.camera.exclusion import Volume, outside_and_robot, read_volumes
from affordance_ros.camera.pictures import SUFFIXES, open_picture, to_rgb, to_sixteen_bits, upright
from affordance_ros.camera.settings import AUTO, OFF, InputConfig
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError, reading
from affordance_ros.files import instances
from affordance_ros.files.camera_file import CameraFile, Timing, read_camera_file
from affordance_ros.files.pose_checks import check_convention, is_level
from affordance_ros.files.poses_file import read_poses_file
from affordance_ros.files.source import Item, Source, natural_key
from affordance_ros.geometry.planes import as_vector
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame, Intrinsics, depth_to_metres, resize_to

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Rig:
    camera: Intrinsics
    depth_camera: Intrinsics | None
    depth_unit_m: float
    volumes: tuple[Volume, ...]
    check_alignment: AlignmentCheck | None


def open_files(path: Path, settings: InputConfig) -> Source:
    """A frame folder or a single image. Files have no stamps, so the frame rate gives them."""
    volumes = read_volumes(settings)
    named_frames = settings.target_frame or settings.fixed_frame not in (AUTO, OFF)
    if named_frames or settings.mask_topic or any(volume.frame for volume in volumes):
        raise AffordanceError(
            f"{path} has no TF or topics; use a bag, or leave out --target-frame, --fixed-frame, "
            "--workspace-frame, --self-filter and --mask-topic"
        )
    colors = _pictures(path / "color") if path.is_dir() else {path.stem: path}
    if not colors:
        raise AffordanceError(f"{path / 'color'} holds no images; add NAME.jpg or NAME.png files")
    depths = {} if settings.depth_topic == OFF else _depths(path / "depth", colors)
    rig, camera_path = None, path / "camera.json"
    if depths:
        camera = read_camera_file(camera_path, CameraFile)
        with reading(camera_path):
            rig, fps = _rig(camera, settings, volumes), camera.fps
    else:
        fps = _timing(camera_path).fps
    stamps_ns = (int(index * SECOND_NS / fps) for index in range(len(colors)))
    items = [
        Item(name, stamp_ns, partial(_load, colors[name], depths.get(name), rig, stamp_ns))
        for name, stamp_ns in zip(_in_order(list(colors)), stamps_ns, strict=True)
    ]
    if (path / "poses.json").exists() and settings.fixed_frame != OFF:
        items = _with_poses(items, path / "poses.json")
    if (path / instances.FOLDER).is_dir():
        items = [instances.with_files(item, path / instances.FOLDER) for item in items]
    return Source((item for item in items), len(colors))


def _with_poses(items: list[Item], path: Path) -> list[Item]:
    by_name = {item.name: item for item in items}
    poses = read_poses_file(path, by_name)

    @cache
    def sample(name: str) -> Frame | None:
        try:
            frame = by_name[name].load().frame
        except AffordanceError:  # it is reported when its turn comes
            return None
        return None if frame.depth_m is None else frame

    with reading(path):
        check_convention(poses, sample)
    level = is_level(poses, sample)
    log.info("%s: up is %s", path, "its z" if level else "taken from the supporting surface")

    def load(item: Item) -> View:
        view = item.load()
        if (pose := poses.get(item.name)) is None:
            return replace(view, warnings=(*view.warnings, f"{path} has no pose for {item.name!r}"))
        up = as_vector(pose[2, :3]) if level else None
        return replace(view, frame=replace(view.frame, up=up, fixed_from_camera=pose))

    return [replace(item, load=partial(load, item)) for item in items]


def _rig(camera: CameraFile, settings: InputConfig, volumes: tuple[Volume, ...]) -> _Rig:
    unit_m = settings.depth_unit_m or camera.depth_unit_m
    if settings.assume_aligned:
        return _Rig(camera.intrinsics(), None, unit_m, volumes, None)
    check = AlignmentCheck("register it, or give its calibration as camera.json's depth_camera")
    depth_camera = camera.depth_camera.intrinsics() if camera.depth_camera else None
    return _Rig(camera.intrinsics(), depth_camera, unit_m, volumes, check)


def _timing(path: Path) -> Timing:
    """Colour alone needs no camera.json, so one that cannot be read costs only the frame rate."""
    try:
        return read_camera_file(path, Timing) if path.is_file() else Timing()
    except AffordanceError as error:
        log.warning("%s; the frames are stamped at %g Hz", error, Timing().fps)
        return Timing()


def _pictures(folder: Path) -> dict[str, Path]:
    """By name. Hidden files, such as the `._` copies of macOS, are passed over."""
    found: dict[str, Path] = {}
    others = []
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() not in SUFFIXES or path.is_dir():
            others.append(path.name)
        elif found.setdefault(path.stem, path) != path:
            raise AffordanceError(f"{found[path.stem]} and {path.name} share a name; keep one")
    if others and found:
        log.warning("%s: passed over %d that are not images: %s", folder, len(others), others[0])
    return found


def _depths(folder: Path, colors: dict[str, Path]) -> dict[str, Path]:
    depths = _pictures(folder)
    strays = sorted(depths.keys() - colors.keys())
    if len(strays) == len(depths) and any(folder.glob("[!.]*")):
        raise AffordanceError(
            f"nothing in {folder} matches a colour image; "
            f"name each 16-bit PNG after its image, such as {next(iter(colors))}.png"
        )
    if strays:
        log.warning("%s: passed over %d without colour: %s", folder, len(strays), strays[0])
    if folder.is_dir() and not depths:
        log.warning("%s is empty, so there will be no positions or grasps", folder)
    for other in () if depths else folder.parent.glob("*[dD][eE][pP][tT][hH]*"):
        if other != folder:
            log.warning("passed over %s; depth is read only from %s", other, folder)
    return depths


def _in_order(names: list[str]) -> list[str]:
    """Names that are times in seconds sort as numbers: 1.25 comes before 1.5."""
    if all(re.fullmatch(r"[0-9]+\.[0-9]+", name) for name in names):
        return sorted(names, key=Decimal)
    return sorted(names, key=natural_key)


def _load(color_path: Path, depth_path: Path | None, rig: _Rig | None, stamp_ns: int) -> View:
    with reading(color_path):
        picture = open_picture(color_path)
        # Depth and calibration describe the pixels as stored, whatever an EXIF tag says.
        as_stored = rig is not None and picture.size == (rig.camera.width, rig.camera.height)
        color = to_rgb(picture if as_stored else upright(picture))
    if rig is None or depth_path is None:
        missing = (f"{color_path} has no depth image, so no positions or grasps",) if rig else ()
        return View(Frame(color, stamp_ns=stamp_ns), warnings=missing)
    camera, (height, width) = rig.camera, color.shape[:2]
    if (camera.width, camera.height) != (width, height):
        raise AffordanceError(
            f"{color_path} is {width}x{height} but camera.json is for "
            f"{camera.width}x{camera.height}; give the calibration for this resolution"
        )
    with reading(depth_path):
        depth_m = _read_depth(depth_path, rig)
        if rig.check_alignment:
            rig.check_alignment(color, depth_m)
    outside, robot = outside_and_robot(rig.volumes, {}, depth_m, camera)
    frame = Frame(color, depth_m, camera, stamp_ns, excluded=outside, robot=robot)
    return View(frame, warnings=depth_warnings(depth_m))


def _read_depth(path: Path, rig: _Rig) -> Array:
    steps = to_sixteen_bits(open_picture(path), "save millimetres as a 16-bit PNG")
    own = rig.depth_camera or rig.camera
    depth_m = resize_to(depth_to_metres(steps, rig.depth_unit_m), own.width, own.height, "depth")
    return reproject(depth_m, own, rig.camera)
