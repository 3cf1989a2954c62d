"""`affordance run` with the real networks, as an outside script sees it."""

import json
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from camera_messages import OPTICAL, encoded, recording, tf, write_bag, write_folder
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

from affordance_ros.cli.main import main
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene

SCENE = builtin_scene().only("mug", "apple")


@pytest.fixture(scope="module")
def shot():
    return render(SCENE, look_at(width=320, height=240))


@pytest.fixture(scope="module")
def pixels(shot):
    depth_mm = np.nan_to_num(shot.frame.depth_m * 1000).round().astype(np.uint16)
    return shot.frame.color, depth_mm, shot.frame.intrinsics.fx


def run(source, out, *options):
    return main(["run", str(source), "--out", str(out), *options])


def lines(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def test_a_folder_with_bad_frames_among_good_ones(tmp_path, capsys, shot, pixels):
    names = ["1", "2", "3", "4", "10"]
    folder, out = write_folder(tmp_path / "in", names, *pixels), tmp_path / "out"
    (folder / "color" / "1.png").write_bytes(encoded(pixels[0])[:500])
    (folder / "depth" / "3.png").unlink()
    (folder / "depth" / "4.png").write_bytes(encoded(pixels[1] * 0))
    out.mkdir()
    assert run(folder, out, "--find", "mug " * 99) == 1 and not any(out.iterdir())
    queries = "--find", "something to drink from", "--find", "the hammer"
    assert run(folder, out, "--stills", "--hand", "franka", *queries) == 1
    assert "1 of 5 frames could not be used" in capsys.readouterr().err

    corrupt, good, flat, empty, again = found = lines(out)
    assert [line["frame"] for line in found] == names
    assert "1.png: the image is damaged" in corrupt["error"] and corrupt.keys() == good.keys()
    assert empty["note"] and flat["objects"]
    assert not any(item["grasps"] for item in flat["objects"] + empty["objects"])
    assert again["objects"] == good["objects"]
    assert {path.stem for path in (out / "overlays").iterdir()} == {"2", "3", "4", "10"}
    assert {path.stem for path in (out / "masks").iterdir()} == {"2", "4", "10"}
    assert json.loads((out / "run.json").read_text())["settings"]["hand"] == "franka"

    mask = cv2.imread(str(out / "masks" / "2.png"), cv2.IMREAD_UNCHANGED)
    assert mask.dtype == np.uint16 and good["timing_ms"]["total"] > 0
    assert set(np.unique(mask)) == {0, *(item["id"] for item in good["objects"])}
    is_mug = shot.labels == SCENE.label("mug")
    [mug] = [item for item in good["objects"] if item["id"] == np.median(mask[is_mug])]
    np.testing.assert_allclose(mug["box"], shot.box(SCENE.label("mug")), atol=6)
    drink, hammer = good["found"]
    assert (drink["query"], drink["object_id"], drink["ambiguous"]) == (
        queries[1],
        mug["id"],
        False,
    )
    assert hammer["object_id"] is None and hammer["explanation"]
    assert [entry["object_id"] for entry in corrupt["found"]] == [None, None]
    assert {"state", "up", "front", "no_grasp_reason", "position", "label"} <= mug.keys()
    assert {"label", "score", "active", "explanation"} <= mug["affordance"].keys()
    assert {"position", "orientation_xyzw", "width", "score", "semi_axes"} <= mug["grasps"][
        0
    ].keys()


def test_an_interrupted_bag_run_keeps_whole_results_in_the_target_frame(tmp_path, shot, pixels):
    pose, out = shot.world_from_camera, tmp_path / "out"
    mount = tf("world", OPTICAL, pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_quat())
    bag, _ = write_bag(tmp_path / "in", [("/tf_static", 0, mount), *recording(150, *pixels)])
    command = [sys.executable, "-m", "affordance_ros", "run", bag, "--out", out, "--bag"]
    with subprocess.Popen([*command, "--target-frame", "world"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(out.glob("masks/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130

    found = lines(out)
    assert 0 < len(found) < 150 and found[0]["frame"] == "10000000000"
    assert sorted(path.stem for path in out.glob("masks/*")) == [line["frame"] for line in found]
    with AnyReader([out / "bag"]) as reader:
        assert [topic.msgcount for topic in reader.topics.values()] == [len(found)] * 3
    assert found[0]["frame_id"] == "world"
    apple = SCENE["apple"].world_mesh.vertices.mean(axis=0)
    assert min(np.linalg.norm(item["position"] - apple) for item in found[0]["objects"]) < 0.02


def test_a_missing_library_is_one_line(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "affordance_ros.cli.run", raising=False)
    monkeypatch.setitem(sys.modules, "tqdm", None)
    assert main(["run", "frames", "--out", "results"]) == 1
    assert capsys.readouterr().err.startswith("affordance: tqdm is not installed; ")


def test_refusals_are_one_line_and_touch_nothing(tmp_path, capsys):
    good, wrong = write_folder(tmp_path / "good", "a"), write_folder(tmp_path / "wrong", "abc")
    camera = wrong / "camera.json"
    camera.write_text(camera.read_text().replace("160", "180"))
    (tmp_path / "notes.bag").write_text("notes")
    out, before = tmp_path / "out", sorted(tmp_path.rglob("*"))
    for words, expected in [
        ((tmp_path / "nowhere", out), "does not exist"),
        ((good / "color", out), "neither a bag nor a frame folder"),
        ((camera, out), "not an image"),
        ((tmp_path / "notes.bag", out), "no readable messages"),
        ((wrong, out), "camera.json is for 180x120"),
        ((good, wrong), "not an empty folder"),
        ((good, camera), "not an empty folder"),
        ((good, out, "--hand", "claw"), "claw"),
    ]:
        assert run(*words) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert expected in line
        assert sorted(tmp_path.rglob("*")) == before
