"""A user's own masks, on scenes whose true masks are known, and a user's own stage."""

import json
import runpy
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import camera_messages as messages
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation

from affordance_ros import AffordanceError, Config, Frame, Pipeline
from affordance_ros.camera.instances import MaskPairing
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.view import View
from affordance_ros.files.folder import open_files
from affordance_ros.pipeline import load_stages
from affordance_ros.simulation import shapes
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import Body, builtin_scene, pose
from affordance_ros.types.people import Bodies

SCENE = builtin_scene().only("mug", "bottle", "apple")


@cache
def plain():
    return render(SCENE)


def mask_of(seen, name):
    return seen.labels == 1 + list(seen.camera_from_object).index(name)


def outlined(seen, values, names=None):
    """The frame, with the true masks of these objects under these values."""
    mask = sum(value * mask_of(seen, name).astype(np.int32) for name, value in values.items())
    return replace(seen.frame, instances=mask, instance_names=names or {})


def by_value(result):
    return {item.segment.instance: item for item in result.objects}


def test_only_the_outlined_objects_are_reported_with_the_usual_answers(pipeline):
    usual = {item.identity.name.label: item for item in pipeline.process(plain().frame).objects}
    pipeline.reset()
    found = by_value(pipeline.process(outlined(plain(), {"mug": 70_000, "apple": 3})))
    assert found.keys() == {70_000, 3}
    for item in found.values():
        same = usual[item.identity.name.label]
        assert item.position == pytest.approx(same.position, abs=0.005)
        assert item.identity.affordance.label == same.identity.affordance.label
        assert item.state == "free" and item.grasps.items


def test_the_masks_decide_what_belongs_together(pipeline):
    """Depth and colour show one box here, and the user knows of two."""
    seen = render(builtin_scene().only("bottle"))
    rows = np.nonzero(mask := mask_of(seen, "bottle"))[0]
    halves = mask * np.where(np.arange(480)[:, None] < rows.mean(), 1, 2)
    result = pipeline.process(replace(seen.frame, instances=halves))
    assert by_value(result).keys() == {1, 2}
    for value, item in by_value(result).items():
        ours, theirs = result.mask == item.id, halves == value
        assert (ours & theirs).sum() > 0.8 * (ours | theirs).sum()


def test_a_mask_that_spills_onto_the_table_moves_nothing(pipeline):
    (exact,) = pipeline.process(outlined(plain(), {"apple": 1})).objects
    wide = binary_dilation(mask_of(plain(), "apple"), iterations=8)
    pipeline.reset()
    (loose,) = pipeline.process(replace(plain().frame, instances=wide)).objects
    assert loose.position == pytest.approx(exact.position, abs=0.003)


def test_a_mask_of_the_table_changes_nothing(pipeline):
    frame = outlined(plain(), {"mug": 1})
    (alone,) = pipeline.process(frame).objects
    pipeline.reset()
    (beside,) = pipeline.process(
        replace(frame, instances=frame.instances + 2 * (plain().labels == 0))
    ).objects
    assert beside.grasps.items[0].position == pytest.approx(
        alone.grasps.items[0].position, abs=2e-3
    )


def test_a_given_name_is_kept_and_decides_the_affordance(pipeline):
    def named(name, stamp_s):
        frame = outlined(plain(), {"apple": 1}, {1: name})
        (item,) = pipeline.process(replace(frame, stamp_ns=int(stamp_s * 1e9))).objects
        return item.identity.name.label, item.identity.affordance.label, item.state

    assert named("Sponge", 1) == ("Sponge", "clean", "free")
    assert named("braeburn", 1.03)[::2] == ("braeburn", "unknown")  # not as the sponge that it was
    assert named("braeburn", 1.3) == ("braeburn", "eat", "free")


def test_an_object_left_out_is_still_in_the_way(pipeline):
    """The apple is so near that no finger fits between."""
    counts = []
    for scene in (SCENE.only("bottle"), SCENE.only("bottle", "apple")):
        beside = SCENE["bottle"].world_from_object[:2, 3] + (0, -0.075)
        seen = render(scene.move("apple", beside) if len(scene.objects) > 1 else scene)
        pipeline.reset()
        (bottle,) = pipeline.process(outlined(seen, {"bottle": 1})).objects
        counts.append(dict(bottle.grasps.removed))
    assert sum(counts[1].values()) > sum(counts[0].values())


@pytest.mark.parametrize("arm", [0, 1, 2], ids=["left out", "taken for the mug", "named"])
def test_no_mask_hides_a_hand(stages, arm):
    top_m = SCENE["mug"].mesh.vertices[:, 2].max()
    body = Body("arm", shapes.arm(0.2), pose((0.05, -0.27, top_m + 0.02), yaw_deg=90))
    frame = outlined(render(SCENE.add(body)), {"mug": 1, "arm": arm}, {1: "mug", 2: "Hand"})
    if arm == 2:  # which also serves where the body mask fails
        stages = replace(stages, people=lambda _: Bodies(*np.zeros((2, 30, 40), np.float32)))
    (mug,) = Pipeline(stages=stages).process(frame).objects
    assert mug.state != "free" and not mug.grasps.items


def test_masks_without_depth_and_without_objects(pipeline):
    frame = outlined(plain(), {"mug": 1, "apple": 2}, {2: "apple"})
    glass = np.where(mask_of(plain(), "mug"), np.nan, frame.depth_m)
    for blind in (replace(frame, depth_m=None), replace(frame, depth_m=glass)):
        pipeline.reset()
        found = by_value(pipeline.process(blind))
        assert found.keys() == {1, 2} and found[1].grasps.reason == "no_depth"
        assert found[1].identity.affordance.label == "contain"
        assert found[2].identity.affordance.label == "eat"
    for depth_m in (None, frame.depth_m):
        empty = replace(frame, depth_m=depth_m, instances=np.zeros((240, 320), np.uint8))
        assert not pipeline.process(empty).objects


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"instances": np.full((48, 64), 0.5)}, "fractions"),
        ({"instances": np.full((48, 64), np.inf)}, "out of range"),
        ({"instances": np.full((48, 64), -1)}, "out of range"),
        ({"instances": np.ones((48, 48), int)}, "another shape"),
        ({"instances": np.ones((48, 64, 3), int)}, "shape"),
        ({"instances": np.ones((48, 64), int), "instance_names": ["mug"]}, "values from 1"),
        ({"instance_names": {1: "mug"}}, "without instances"),
    ],
)
def test_a_mask_that_means_nothing_certain_is_refused(given, words):
    with pytest.raises(AffordanceError, match=words):
        Frame(np.zeros((48, 64, 3), np.uint8), **given)


def test_a_frame_folder_brings_masks_and_names(tmp_path):
    frame = outlined(plain(), {"mug": 300})
    for folder in ("color", "instances"):
        (tmp_path / folder).mkdir()
    for name in "abcd":
        Image.fromarray(frame.color).save(tmp_path / f"color/{name}.png")
    for name in "ab":
        Image.fromarray(frame.instances.astype(np.uint16)).save(tmp_path / f"instances/{name}.png")
    Image.fromarray(frame.color).save(tmp_path / "instances/c.png")
    (tmp_path / "instances/a.json").write_text('{"300": "mug"}')
    (tmp_path / "instances/b.json").write_text('["mug"]')
    (tmp_path / "camera.json").write_text(json.dumps(asdict(frame.intrinsics)))
    good, *bad = open_files(tmp_path, InputConfig()).items
    read = good.load().frame
    assert (read.instances == frame.instances).all() and read.instance_names == {300: "mug"}
    for item, words in zip(
        bad, ("b.json: give JSON", "in colour", "d.png: it is missing"), strict=True
    ):
        with pytest.raises(AffordanceError, match=words):
            item.load()


def test_a_slow_segmenters_mask_goes_with_the_image_that_it_was_made_from():
    pairing, color = MaskPairing("/masks"), np.zeros((48, 64, 3), np.uint8)
    images = [messages.image(color, "rgb8", time_s) for time_s in (1.0, 1.1, 1.2, 1.3)]
    assert not any(pairing.add("color", image) for image in images)
    assert "no mask has come" in pairing.diagnose()
    assert pairing.add("instances", messages.image(color[..., 0], "mono8", 1.15)) is None
    assert "stamp" in pairing.diagnose()
    mask = messages.image(np.full((48, 64), 7, np.uint16), "mono16", 1.2)
    assert pairing.add("instances", mask) is images[2]
    assert pairing.add("instances", messages.image(color[..., 0], "mono8", 1.0)) is None
    view = pairing.attach(View(Frame(color, stamp_ns=1_200_000_000)))
    assert (view.frame.instances == 7).all()


def test_the_example_swaps_a_stage(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples/own_stage.py"))
    room, *explanations = capsys.readouterr().out.splitlines()
    assert room == "office" and any("office 1.00" in line for line in explanations)
    with pytest.raises(AffordanceError, match="use people, detect"):
        load_stages(Config(), rooms=None)
