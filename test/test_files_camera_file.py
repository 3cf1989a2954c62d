"""The optional keys of camera.json, and keys that are nearly right."""

import json

import numpy as np
import pytest
from camera_messages import DEPTH_MM, write_folder

from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.files.folder import open_files


def frames(folder, keys, **settings):
    path = write_folder(folder, "abc") / "camera.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))
    return [item.load().frame for item in open_files(folder, InputConfig(**settings)).items]


@pytest.mark.parametrize("depth_topic", ["", "none"])
def test_the_frame_rate_sets_the_stamps(tmp_path, depth_topic):
    found = frames(tmp_path, {"fps": 2.5}, depth_topic=depth_topic)
    assert [frame.stamp_ns for frame in found] == [0, 400_000_000, 800_000_000]


def test_colour_alone_survives_a_bad_file(tmp_path, caplog):
    assert frames(tmp_path, {"fps": "fast"}, depth_topic="none")[1].stamp_ns == 33_333_333
    assert "fps is 'fast'" in caplog.text


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fps": 0}, "fps is 0"),
        ({"fps": float("nan")}, "fps is nan"),
        ({"FPS": 5}, "'FPS' is not a key; write 'fps'"),
        ({"fsp": 5}, "write 'fps'"),
        ({"frame_rate": 5}, "write 'fps'"),
        ({"Fx": 90}, "write 'fx'"),
        ({"heigth": 90}, "write 'height'"),
        ({"depth_scale": 0.1}, "write .depth_unit_m."),
        ({"depthUnits": 0.0001}, "write .depth_unit_m."),
        ({"factor_depth": 5000}, "write .depth_unit_m."),
        ({"depth_unit_m": 5000}, "depth_unit_m is 5000"),
        ({"depth_camera": {"fx": 90}}, "depth_camera.width: Field required"),
        ({"depth_camra": {}}, "write .depth_camera."),
    ],
)
def test_a_wrong_value_or_key_is_named(tmp_path, keys, words):
    with pytest.raises(AffordanceError, match=f"camera.json: .*{words}"):
        frames(tmp_path, keys)


def test_notes_may_stay(tmp_path, caplog):
    assert len(frames(tmp_path, {"serial": "0123", "note": "left camera"})) == 3
    assert "serial, note not used" in caplog.text


@pytest.mark.parametrize("unit_m", [0.0001, 0.0002])
def test_the_depth_unit_comes_from_the_file_or_the_setting(tmp_path, unit_m):
    expected_m = np.where(DEPTH_MM > 0, DEPTH_MM * unit_m, np.nan)
    stated = frames(tmp_path / "a", {"depth_unit_m": unit_m})
    overridden = frames(tmp_path / "b", {"depth_unit_m": 0.005}, depth_unit_m=unit_m)
    for found in stated, overridden:
        np.testing.assert_allclose(found[0].depth_m, expected_m, rtol=1e-6)


@pytest.mark.parametrize("keys", [{"depth_unit": "mm"}, {"depth_scale": 1000.0}])
def test_other_ways_to_say_millimetres_may_stay(tmp_path, keys):
    assert frames(tmp_path, keys)[0].depth_m[0, 0] == pytest.approx(DEPTH_MM[0, 0] / 1000)
