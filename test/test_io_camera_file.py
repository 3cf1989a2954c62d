"""The optional keys of camera.json, and keys that are nearly right."""

import json

import pytest
from camera_messages import write_folder

from affordance_ros.errors import AffordanceError
from affordance_ros.io.folder import open_files
from affordance_ros.io.settings import InputConfig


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
    ],
)
def test_a_wrong_value_or_key_is_named(tmp_path, keys, words):
    with pytest.raises(AffordanceError, match=f"camera.json: .*{words}"):
        frames(tmp_path, keys)


def test_notes_may_stay(tmp_path, caplog):
    assert len(frames(tmp_path, {"serial": "0123", "note": "left camera"})) == 3
    assert "serial, note not used" in caplog.text
