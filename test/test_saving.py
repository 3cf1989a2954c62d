"""What we write survives a full disk and a killed process, and plays as it was recorded."""

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from camera_messages import COLOR, mug, result_with
from full_disk import contents, room_for
from PIL import Image

from affordance_ros.camera.view import View
from affordance_ros.cli.main import main
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.report.runs import read_run
from affordance_ros.files.bag_writer import BagWriter
from affordance_ros.files.output import RunWriter
from affordance_ros.knowledge.store import load_knowledge, save_knowledge
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.saving import save_file, save_files
from affordance_ros.types.frame import Frame


def test_no_file_of_a_set_is_replaced_unless_all_fit(tmp_path):
    small, large = tmp_path / "new" / "small", tmp_path / "new" / "large"
    save_files({small: b"old", large: b"older"})
    with pytest.raises(AffordanceError, match=r"large .*make room"), room_for(100_000):
        save_files({small: b"new", large: bytes(200_000)})
    assert contents(tmp_path) == {small: b"old", large: b"older"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to(file)
    save_file(link, b"new")
    assert link.is_symlink()
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o640)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_plain_file_is_replaced(tmp_path, make):
    make(tmp_path / "special")
    with pytest.raises(AffordanceError, match="not a plain file"):
        save_file(tmp_path / "special", b"new")
    assert not contents(tmp_path)


def test_a_bag_tells_the_player_to_latch_static_tf(tmp_path):
    """Humble and Jazzy read a version 8 bag's offers from a string, with rmw's numbers."""
    transient_local, volatile, reliable = 1, 2, 1
    with closing(BagWriter(tmp_path / "bag")) as writer:
        for topic in ("/tf", "/tf_static", "/robot/tf_static"):
            writer.write(topic, "tf2_msgs/msg/TFMessage", 1, b"\0\1\0\0\0\0\0\0")
        writer.write("/info", "sensor_msgs/msg/CameraInfo", 1, b"", latched=True)
    [bag] = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_bytes()).values()
    assert bag["version"] == 8
    for entry in bag["topics_with_message_count"]:
        topic = entry["topic_metadata"]
        [offer] = yaml.safe_load(topic["offered_qos_profiles"])
        assert offer["durability"] == (volatile if topic["name"] == "/tf" else transient_local)
        assert offer["reliability"] == reliable
        assert offer["deadline"] == offer["lifespan"] == {"sec": 0, "nsec": 0}


def write_frames(writer, count):
    for index in range(count):
        writer.write(str(index), View(Frame(COLOR * 0)), result_with(mug(), stamp_ns=index))


def test_a_full_disk_leaves_the_earlier_knowledge(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    shipped = load_knowledge()
    save_knowledge(shipped, tmp_path)
    before = contents(tmp_path)
    changed = replace(shipped, vocabulary=shipped.vocabulary.model_copy(update={"habitats": {}}))
    with pytest.raises(AffordanceError, match=r"knowledge\.safetensors"), room_for(500_000):
        save_knowledge(changed, tmp_path)
    assert contents(tmp_path) == before
    save_knowledge(changed, tmp_path)
    assert not load_knowledge(tmp_path).vocabulary.habitats
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_report(tmp_path, capsys):
    with RunWriter(tmp_path / "run", {}) as writer:
        write_frames(writer, 1)
    run, out = str(tmp_path / "run"), tmp_path / "report.html"
    words = ["eval", "report", run, run, "--out", str(out), "--overwrite"]
    assert main(words) == 0
    before = contents(tmp_path)
    with room_for(out.stat().st_size // 2):
        assert main(words) == 1
    assert contents(tmp_path) == before
    assert f"cannot write {out} (File too large); make room" in capsys.readouterr().err


@pytest.mark.parametrize("with_bag", [False, True])
def test_a_full_disk_ends_a_run_after_a_whole_frame(tmp_path, with_bag):
    full = pytest.raises(AffordanceError, match=r"cannot write .*(results.jsonl|bag) .*make room")
    with full, room_for(30_000), RunWriter(tmp_path, {}, with_bag) as writer:
        write_frames(writer, 200)
    lines = (tmp_path / "results.jsonl").read_text().splitlines()
    names = [json.loads(line)["frame"] for line in lines]
    assert names and names == [str(index) for index in range(len(names))]
    assert all((tmp_path / "overlays" / f"{name}.jpg").exists() for name in names)
    assert not with_bag or len(read_run(tmp_path / "bag").frames) >= len(names)


def test_a_killed_run_has_every_finished_frame_in_its_bag(tmp_path):
    script = """
import os, signal, sys
from test_saving import Path, RunWriter, write_frames
write_frames(RunWriter(Path(sys.argv[1]), {}, with_bag=True), 12)
os.kill(os.getpid(), signal.SIGKILL)
"""
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent)
    assert killed.returncode == -signal.SIGKILL
    lines, messages = read_run(tmp_path).frames, read_run(tmp_path / "bag").frames
    assert len(lines) >= 8
    assert [m.stamp_ns for m in messages[: len(lines)]] == [line.stamp_ns for line in lines]


def test_a_full_cache_is_named_and_filled_later(tmp_path, monkeypatch):
    def fill(folder):
        (folder / "big").write_bytes(bytes(200_000))

    monkeypatch.setenv("AFFORDANCE_CACHE", str(tmp_path))
    with pytest.raises(AffordanceError, match="AFFORDANCE_CACHE"), room_for(100_000):
        cached_folder("model", fill)
    assert (cached_folder("model", fill) / "big").stat().st_size == 200_000


@pytest.mark.parametrize(
    ("command", "name", "fix"),
    [
        ("demo", "notes.txt", "ends in .png"),
        ("demo", "holiday.png", "--overwrite"),
        ("train segment --data .", "notes.txt", "ends in .safetensors"),
        ("train interact --data .", "notes.txt", "ends in .safetensors"),
        ("teach lab.yaml --overwrite", "notes.txt", "is a file"),
    ],
)
def test_a_slip_in_out_costs_no_other_file(tmp_path, capsys, command, name, fix):
    Image.fromarray(np.zeros((8, 8), np.uint8)).save(tmp_path / "holiday.png")
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert main([*command.split(), "--out", str(tmp_path / name)]) == 1
    assert fix in capsys.readouterr().err
    assert contents(tmp_path) == before
