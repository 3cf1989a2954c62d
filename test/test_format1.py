"""What users stored with release 0.1.0 opens whole, and is left as it was."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from full_disk import contents
from PIL import Image

from affordance_ros.cli.main import main
from affordance_ros.evaluation.report.runs import read_run
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.grasp import load_hand
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.yaml_file import read_yaml


@pytest.fixture
def stored(tmp_path):
    copy = shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "stored")
    before = contents(copy)
    yield copy
    assert contents(copy) == before


def objects_of(run):
    return json.loads((run / "results.jsonl").read_text())["objects"]


@pytest.mark.parametrize("results", ["run", "run/bag"])
def test_results_hold_every_object(stored, results):
    [frame] = read_run(stored / results).frames
    assert len(frame.objects) == 6
    for item, saved in zip(frame.objects, objects_of(stored / "run"), strict=True):
        assert (item.label, item.state) == (saved["label"], saved["state"])
        assert item.affordance == saved["affordance"]["label"]
        assert item.box == pytest.approx(saved["box"])
        assert item.position == pytest.approx(saved["position"], abs=1e-6)
        best = [grasp["position"] for grasp in saved["grasps"][:1]]
        np.testing.assert_allclose([grasp.position for grasp in item.grasps], best, atol=1e-6)


def test_a_run_and_its_bag_make_a_report(stored, tmp_path, capsys):
    run, out = read_run(stored / "run"), tmp_path / "report.html"
    assert (run.settings["hand"], list(run.overlays)) == ("icub", ["table"])
    assert main(["eval", "report", str(run.path), str(run.path / "bag"), "--out", str(out)]) == 0
    assert "(recall) 100.0 % (6 of 6)" in " ".join(capsys.readouterr().out.split())


def test_the_lesson_and_the_hands_load(stored):
    lesson = read_yaml(stored / "lab.yaml", Vocabulary, load_knowledge().vocabulary)
    assert lesson.objects.keys() <= load_knowledge(stored / "knowledge").vocabulary.objects.keys()
    panda, icub = (load_hand(str(stored / "hands" / f"{n}.yaml")) for n in ("franka", "icub"))
    assert panda.link.name == "panda_hand"
    assert panda.posture(0.05)["panda_finger_joint1"] == pytest.approx(0.025)
    assert icub.posture(0.0375)["r_hand_index_1_joint"] == pytest.approx(0.575)


def test_the_taught_folder_still_names_the_mug_in_the_stored_frame(stored, tmp_path):
    out, knowledge = tmp_path / "out", str(stored / "knowledge")
    assert main(["run", str(stored / "frames"), "--out", str(out), "--knowledge", knowledge]) == 0
    boxes, masks = [], []
    for run in stored / "run", out:
        [mug] = [item for item in objects_of(run) if item["label"] == "lab_mug"]
        boxes.append([mug["box"]])
        masks.append(np.asarray(Image.open(run / "masks" / "table.png")) == mug["id"])
    assert box_iou(*boxes).item() > 0.8
    assert np.sum(masks[0] & masks[1]) > 0.8 * np.sum(masks[0] | masks[1])
