"""Frames and intrinsics as other programs hand them over."""

from dataclasses import astuple

import numpy as np
import pytest

from affordance_ros import Frame, Intrinsics
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError

CAMERA = Intrinsics(64, 48, 52.5, 52.5, 31.5, 23.5)
COLOR, DEPTH_M = np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.float32)
MASK = np.zeros((48, 64), bool)
MASK[10:20, 30:50] = True
POSE = np.array([[0, 0, 1, 0.1], [-1, 0, 0, 0.2], [0, -1, 0, 0.3], [0, 0, 0, 1]])


def frame(**changes):
    return Frame(**{"color": COLOR, "depth_m": DEPTH_M, "intrinsics": CAMERA} | changes)


@pytest.mark.parametrize("name", ["excluded", "robot"])
@pytest.mark.parametrize(
    "mask",
    [MASK * np.uint8(255), MASK * 256, MASK * 1.0, MASK[::2, ::2], MASK[..., None], MASK.tolist()],
    ids=["uint8", "int", "float", "half size", "one channel", "lists"],
)
def test_masks(name, mask):
    made = frame(**{name: mask})
    for found in getattr(made, name), made.excluded:
        assert found.dtype == bool and np.array_equal(found, MASK)


@pytest.mark.parametrize("pose", [POSE.tolist(), POSE[:3], POSE.astype("f4")])
def test_poses(pose):
    found = frame(fixed_from_camera=pose).fixed_from_camera
    assert found.dtype == float and np.allclose(found, POSE)


def test_depth_up_and_stamps():
    depth_m = np.where(MASK, np.inf, 1.0)[..., None]
    depth_m[0, 0] = 0
    made = frame(depth_m=depth_m, up=np.array([0, -1, 0]), stamp_ns=2e9, color=COLOR[..., ::-1])
    assert made.depth_m.dtype == np.float32 and np.isnan(made.depth_m).sum() == MASK.sum() + 1
    assert made.up == (0.0, -1.0, 0.0) and made.color.flags.c_contiguous
    assert repr(made.stamp_ns) == "2000000000"


def test_intrinsics_of_any_kind_of_number():
    camera = Intrinsics(64.0, np.uint16(48), np.float32(52.5), 52, np.array([31.5]), 23.5)
    assert repr(astuple(camera)) == "(64, 48, 52.5, 52.0, 31.5, 23.5)"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"excluded": MASK.T}, "excluded is 48x64 but colour is 64x48"),
        ({"excluded": MASK * 0.3}, "fractions"),
        ({"excluded": COLOR}, r"give \(height, width\)"),
        ({"robot": True}, "robot has shape"),
        ({"fixed_from_camera": POSE[:3, :3]}, r"give shape \(4, 4\)"),
        ({"fixed_from_camera": POSE.T}, "no rigid pose"),
        ({"fixed_from_camera": POSE * np.nan}, "no rigid pose"),
        ({"fixed_from_camera": np.diag([1, 1, -1, 1])}, "no rigid pose"),
        ({"up": (0, 1)}, "up has shape"),
        ({"up": "z"}, "give numbers"),
        ({"stamp_ns": 1.5}, "whole number of nanoseconds"),
        ({"stamp_ns": None}, "whole number of nanoseconds"),
        ({"color": None}, "colour is a NoneType"),
        ({"depth_m": DEPTH_M.astype("u2")}, "depth_to_metres"),
        ({"intrinsics": np.eye(3)}, "give Intrinsics"),
    ],
)
def test_what_is_ambiguous_is_named(changes, words):
    with pytest.raises(AffordanceError, match=words):
        frame(**changes)


@pytest.mark.parametrize(
    "values",
    [
        (384, 480, 525, 525, 63.5, 239.5),
        (384, 480, 525, 525, 319.5, 239.5),
        (640, 288, 525, 525, 319.5, 47.5),
        (384, 288, 525, 525, 63.5, 239.5),
        (384, 288, 525, 525, 63.5, 47.5),
    ],
)
def test_a_crop_moves_the_centre(values):
    assert astuple(Intrinsics(*values)) == values


@pytest.mark.parametrize(
    "values",
    [
        (640.5, 480, 525, 525, 320, 240),
        (None, 480, 525, 525, 320, 240),
        (640, 480, "525", 525, 320, 240),
        (640, 480, 525, 525, 0, 0),
        (640, 480, 525, 525, 0.5, 0.5),
        (640, 480, 525, 525, float("inf"), 240),
        (640, 480, 910, 910, 640, 360),
        (1280, 720, 615, 615, 320, 240),
        (720, 1280, 910, 910, 640, 360),
    ],
)
def test_the_calibration_of_another_image_is_still_refused(values):
    with pytest.raises(AffordanceError):
        Intrinsics(*values)


@pytest.mark.parametrize("box", ["-300 -300 200 300 300 900", "-30 -30 0 30 30 15"])
def test_a_workspace_in_millimetres_or_centimetres(box):
    with pytest.raises(AffordanceError, match="give metres"):
        InputConfig(workspace=box)
    assert InputConfig(workspace="-1000 -1000 0 1000 1000 1").workspace_limits_m()
