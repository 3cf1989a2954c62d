"""`affordance eval real` on rendered frames, whose labels are known to be right or wrong."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from test_people_states import CALM, REACHED, shoot

from affordance_ros.cli.main import main
from affordance_ros.evaluation.real import command


def deepest(view, label):
    distances = cv2.distanceTransform(
        np.pad(view.labels == label, 1).view(np.uint8), cv2.DIST_L2, 3
    )
    return [value - 1 for value in cv2.minMaxLoc(distances)[3]]


def save_set(folder, view, truth):
    frames = folder / "one" / "frames"
    depth_mm = np.nan_to_num(view.frame.depth_m * 1000).round().astype(np.uint16)
    for kind, image in (("color", view.frame.color), ("depth", depth_mm)):
        (frames / kind).mkdir(parents=True)
        Image.fromarray(image).save(frames / kind / "0.png")
    camera = {
        key: getattr(view.frame.intrinsics, key)
        for key in ("width", "height", "fx", "fy", "cx", "cy")
    }
    (frames / "camera.json").write_text(json.dumps(camera))
    (folder / "one" / "truth.json").write_text(json.dumps({"0": truth}))
    (folder / "sets.json").write_text(json.dumps({"one": {"split": "tune", "kind": "table"}}))


@pytest.mark.parametrize("apple_is", ["free", "held"])
def test_a_grasp_on_a_held_thing_is_counted_drawn_and_fails_the_floor(
    pipeline, apple_is, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(command, "Pipeline", lambda _: pipeline)  # its models are loaded already
    reached, calm = shoot(REACHED), shoot(CALM)
    truth = {
        "body": [deepest(reached, 3)],
        "robot": [],
        "held": [[*deepest(reached, 1), "mug"]],
        "free": [],
    }
    truth[apple_is].append([*deepest(reached, 2), "apple"])
    save_set(tmp_path / "hands", reached, truth)
    things = [[*deepest(calm, label), "thing"] for label in (1, 1, 2)]  # the mug twice: not apart
    save_set(tmp_path / "scenes", calm, {"objects": things, "background": [[160, 200, "table"]]})
    safe = "Frames with no grasp on a body or a held thing, as recorded"
    (tmp_path / "floors.yaml").write_text(f"stills:\n  {safe}: 1\nsequences: {{}}\n")
    words = ["--data", tmp_path, "--split", "tune", "--parts", "hands", "scenes"]
    words += ["--out", tmp_path / "sheet.png", "--at-least", tmp_path / "floors.yaml"]
    assert main(["eval", "real", *map(str, words)]) == (apple_is == "held")
    printed = " ".join(capsys.readouterr().out.split())
    assert f"{safe} {int(apple_is == 'free')} of 1" in printed
    assert "Body points in the mask 1 of 1" in printed
    assert "Objects found apart 1 of 3" in printed
    assert np.array(Image.open(tmp_path / "sheet.png"))[:, 640:1280].any() == (apple_is == "held")
