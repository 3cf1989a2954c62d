"""Feeding a pipeline as a camera would."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from affordance_ros.geometry.pinhole import camera_matrix, organised_cloud
from affordance_ros.geometry.rigid import pose_from_rpy
from affordance_ros.pipeline import Pipeline
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame, Intrinsics, depth_to_metres
from affordance_ros.types.result import Result

DEPTH_NOISE_M, COLOR_NOISE = 0.001, 2
POSE_NOISE_M, POSE_NOISE_RAD = 0.005, 0.005
"""The usual length of a pose's error."""


def play(pipeline: Pipeline, frames: Iterable[Frame], rate_hz: float) -> Iterator[Result]:
    pipeline.reset()
    for index, frame in enumerate(frames):
        yield pipeline.process(at(frame, index / rate_hz))


def at(frame: Frame, seconds: float) -> Frame:
    return replace(frame, stamp_ns=round(seconds * SECOND_NS))


def with_noise(frame: Frame, rng: np.random.Generator) -> Frame:
    assert frame.depth_m is not None
    depth_m = frame.depth_m + DEPTH_NOISE_M * rng.standard_normal(frame.depth_m.shape, np.float32)
    color = frame.color + COLOR_NOISE * rng.standard_normal(frame.color.shape, np.float32)
    return replace(frame, depth_m=depth_m, color=color.round().clip(0, 255).astype(np.uint8))


def roughly(pose: Array, rng: np.random.Generator) -> Array:
    position, angles = rng.standard_normal((2, 3)) / np.sqrt(3)
    return pose @ pose_from_rpy(POSE_NOISE_M * position, (POSE_NOISE_RAD * angles).tolist())


def panned(frame: Frame, angle_rad: float) -> Frame:
    """Exactly what the camera would show, were it turned about its centre. The rest is blank."""
    assert frame.intrinsics and frame.depth_m is not None
    pose, matrix = pose_from_rpy((0, 0, 0), (0, angle_rad, 0)), camera_matrix(frame.intrinsics)
    depth_m = (organised_cloud(frame.depth_m, frame.intrinsics) @ pose[:3, 2]).astype(np.float32)
    warp, size = matrix @ pose[:3, :3].T @ np.linalg.inv(matrix), frame.color.shape[1::-1]
    depth_m = cv2.warpPerspective(depth_m, warp, size, flags=cv2.INTER_NEAREST)
    color = cv2.warpPerspective(frame.color, warp, size)
    return Frame(color, depth_m, frame.intrinsics, fixed_from_camera=pose)


def read_recorded(data: Path, name: str) -> list[Frame]:
    """One set of rgbd_scenes/, with its poses if it has them."""
    folder, frames = data / "rgbd_scenes", []
    for row in json.loads((folder / "scenes.json").read_bytes()):
        if row["set"] == name:
            color, depth = (np.array(Image.open(folder / row[key])) for key in ("rgb", "depth"))
            camera = Intrinsics(*(row[key] for key in ("width", "height", "fx", "fy", "cx", "cy")))
            pose = row.get("camera_to_world")
            frames.append(Frame(color, depth_to_metres(depth), camera, fixed_from_camera=pose))
    return frames
