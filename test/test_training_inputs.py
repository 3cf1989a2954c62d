"""The lists of photographs, and the cache of what the networks make of them."""

import json

import numpy as np
import pytest
from PIL import Image

from affordance_ros.cli.main import main
from affordance_ros.training import features

ROW = {"file": "a.png", "source": "lab", "category": "mug", "split": "test"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[{", "objects.json"),
        (json.dumps([ROW, {"file": "b.png", "source": "lab", "split": "test"}]), "[1, 'category']"),
        (json.dumps([ROW | {"split": "train"}]), "no `test` photograph"),
        ("\ufeff" + json.dumps([ROW | {"category": "anvil"}]), "teach them first"),
        (json.dumps([ROW]), "a.png"),
    ],
)
def test_a_faulty_list_of_photographs_is_named(tmp_path, capsys, content, message):
    (tmp_path / "objects").mkdir()
    (tmp_path / "objects" / "objects.json").write_text(content, encoding="utf-8")
    assert main(["eval", "objects", "--data", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


def test_cached_embeddings_follow_the_pixels(stages, tmp_path):
    path = tmp_path / "a.bmp"
    for seed in (0, 1, 0):
        image = np.random.default_rng(seed).integers(0, 256, (40, 60, 3), np.uint8)
        Image.fromarray(image).save(path)
        np.testing.assert_allclose(
            features.embed_photos([path]), stages.encode.embed([image])[0], atol=1e-5
        )


def test_cached_boxes_follow_the_way_that_the_detector_is_run(stages, builtin, monkeypatch):
    color = builtin.frame.color
    before = features.detect(color).items
    assert features.detect(color).items == before
    with monkeypatch.context() as changed:
        changed.setattr("affordance_ros.detect.detector.INPUT_PIXELS", 320 * 240)
        features._detector.cache_clear()
        after = features.detect(color).items
        assert [item.label for item in after] == [i.label for i in stages.detect(color).items]
    features._detector.cache_clear()
    assert after != before
