"""`affordance replay`: a recording, or the built-in scene, as a live camera."""

import argparse
import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.view import View
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.inputs import is_bag, open_input
from affordance_ros.files.source import forth_and_back
from affordance_ros.geometry.planes import level_axes
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.ros.layout import require_ros
from affordance_ros.segment import Segmenter
from affordance_ros.types.basic import Array, Vector
from affordance_ros.types.frame import Frame

CACHED_FRAMES = 128
SWEEP_VIEWS, SWEEP_STEP_M = 20, 0.005


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        type=Path,
        help="a ROS 2 bag or a frame folder (default: built-in scene)",
    )
    parser.add_argument("--loop", action="store_true", help="repeat; frames run forth and back")
    parser.add_argument("--rate", type=float, default=30.0, help="frames a second, unless a bag")
    parser.add_argument(
        "--pose",
        nargs=7,
        type=float,
        metavar=("X", "Y", "Z", "QX", "QY", "QZ", "QW"),
        help="of a frame folder's optical frame in base_link (default: as poses.json has it, or "
        "else base_link is at the camera, level with the supporting surface)",
    )


def run(arguments: argparse.Namespace) -> None:
    path, pose = arguments.input, arguments.pose
    if not 0 < arguments.rate < math.inf:
        raise AffordanceError(f"--rate is {arguments.rate}; give frames a second, above 0")
    if pose and not (all(map(math.isfinite, pose)) and any(pose[3:])):
        raise AffordanceError(f"--pose is {pose}; give a position and a quaternion")
    plays_bag = path and is_bag(path)
    if pose and (plays_bag or not path):
        raise AffordanceError("--pose is only for a frame folder; leave it out")
    require_ros()
    from affordance_ros.ros.observer import Observer
    from affordance_ros.ros.replay import play_bag, play_frames

    with Observer("affordance_replay") as observer:
        if plays_bag:
            play_bag(observer.node, path, arguments.loop)
            return
        loaders = _recorded(path, pose) if path else _built_in()
        load = lru_cache(CACHED_FRAMES)(lambda index: loaders[index]())
        frames = [partial(load, index) for index in range(len(loaders))]
        forever = arguments.loop or not path
        play_frames(observer.node, forth_and_back(frames) if forever else frames, arguments.rate)


def _recorded(path: Path, pose: list[float] | None) -> list[Callable[[], Frame]]:
    segment, has_poses = Segmenter(), (path / "poses.json").exists()
    base_from_fixed: Array | None = None

    def levelled(frame: Frame) -> Array | None:
        up = segment(frame, (), Config()).up
        return _level_from_optical(up) if up else None

    def placed(load: Callable[[], View]) -> Frame:
        nonlocal base_from_fixed
        frame = load().frame
        if pose:
            return replace(frame, fixed_from_camera=pose_matrix(pose[:3], pose[3:]))
        if not has_poses:
            return replace(frame, fixed_from_camera=levelled(frame))
        if frame.up or frame.fixed_from_camera is None:
            return frame
        # base_link must be level, and the poses' frame is not: it stays at the first camera.
        if base_from_fixed is None and (level := levelled(frame)) is not None:
            base_from_fixed = level @ invert(frame.fixed_from_camera)
        moved = None if base_from_fixed is None else base_from_fixed @ frame.fixed_from_camera
        return replace(frame, fixed_from_camera=moved)

    return [
        partial(placed, item.load) for item in open_input(path, InputConfig(), ExitStack()).items
    ]


def _level_from_optical(up: Vector) -> Array:
    """A frame at the camera with x ahead, y left and z up."""
    right, ahead, above = level_axes(up)
    pose = np.eye(4)
    pose[:3, :3] = ahead, -right, above
    return pose


def _built_in() -> list[Callable[[], Frame]]:
    """A camera that sways sideways. base_link is the middle of the table's top."""
    from affordance_ros.simulation.render import look_at, render
    from affordance_ros.simulation.scene import builtin_scene

    loaders: list[Callable[[], Frame]] = []
    for step in range(SWEEP_VIEWS):
        eye = look_at().world_from_camera[:3, 3] + (0, SWEEP_STEP_M * (step - SWEEP_VIEWS / 2), 0)
        view = render(builtin_scene(), look_at(eye), noise_seed=step)
        loaders.append(partial(replace, view.frame, fixed_from_camera=view.world_from_camera))
    return loaders
