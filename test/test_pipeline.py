"""The whole pipeline with the real models, on scenes of known geometry."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from affordance_ros import (
    AffordanceError,
    Config,
    Frame,
    GraspRequest,
    Intrinsics,
    Pipeline,
    depth_to_metres,
)
from affordance_ros.cli.main import main
from affordance_ros.files.jsonl import result_record
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, builtin_scene, empty_table, pose, rest

FRAME_NS = 33_333_333
EXPECTED = {
    "mug": "contain",
    "bowl": "contain",
    "bottle": "contain",
    "box": "contain",
    "knife": "hand_over",
    "apple": "eat",
}
SCENE = builtin_scene()


def by_name(result, rendering, scene=SCENE):
    """The result's object that covers most of each true one."""
    objects, found = {item.id: item for item in result.objects}, {}
    for body in scene.objects:
        ids = np.bincount(result.mask[rendering.labels == scene.label(body.name)], minlength=1)
        if ids.argmax():
            found[body.name] = objects[ids.argmax()]
    return found


def at(frame, index):
    return replace(frame, stamp_ns=index * FRAME_NS)


def comparable(result):
    return {**result_record("", result, None), "timing_ms": None}


def test_the_built_in_scene_is_understood(pipeline, builtin):
    result = pipeline.process(builtin.frame)
    found = by_name(result, builtin)
    assert len(result.objects) == 6
    assert {name: item.identity.affordance.label for name, item in found.items()} == EXPECTED
    for name, item in found.items():
        assert name in item.identity.name.label.split("_")
        assert item.identity.affordance.active
        assert item.state == "free"
        assert item.grasps.items, (name, item.grasps)
    mug_from_camera = np.linalg.inv(builtin.camera_from_object["mug"])
    height_m = (mug_from_camera @ (*found["mug"].grasps.items[0].position, 1))[2]
    assert 0.3 < height_m / SCENE["mug"].mesh.vertices[:, 2].max() < 0.7


def test_a_plain_block_is_an_object_although_it_looks_like_nothing(pipeline):
    block = rest("block", cuboid((0.05, 0.12, 0.09), [plain((170, 170, 170))]), (0, 0))
    (found,) = pipeline.process(render(empty_table().add(block), noise_seed=0).frame).objects
    assert found.identity.name.label != "background"
    assert found.grasps.items[0].width_m == pytest.approx(0.05, abs=0.01)


def test_millimetres_and_metres_give_the_same_result(pipeline, builtin):
    millimetres = np.nan_to_num(builtin.frame.depth_m * 1000).round().astype(np.uint16)
    records = []
    for depth in (millimetres, (millimetres / 1000).astype(np.float32)):
        pipeline.reset()
        frame = replace(builtin.frame, depth_m=depth_to_metres(depth))
        records.append(comparable(pipeline.process(frame)))
    assert records[0] == records[1]


def test_a_moving_camera_keeps_ids_and_runs_the_networks_on_key_frames_only(pipeline):
    ids, key_frames = set(), 0
    for index in range(6):
        view = render(SCENE, look_at((0.56, 0.02 * index, 0.44)), noise_seed=index)
        result = pipeline.process(at(view.frame, index))
        ids.add(tuple(item.id for item in by_name(result, view).values()))
        key_frames += "people" in result.timing_ms
        assert "detect" not in result.timing_ms  # nobody is in view
    assert len(ids) == 1
    assert len(ids.pop()) == 6
    assert key_frames == 1


def test_nothing_is_stale_when_objects_move_vanish_turn_over_or_swap(pipeline):
    before = SCENE.only("mug", "bowl", "apple", "bottle")
    view = render(before, noise_seed=0)
    old = by_name(pipeline.process(at(view.frame, 0)), view, before)
    after = (
        SCENE.only("mug", "bowl", "box")
        .move("mug", (0.07, -0.16), yaw_deg=-100)
        .move("bowl", (-0.05, 0.0), tilt_deg=180)
        .move("box", (-0.12, 0.2))  # where the bottle stood
    )
    view = render(after, noise_seed=1)
    result = pipeline.process(at(view.frame, 1))
    new = by_name(result, view, after)
    assert "people" not in result.timing_ms
    assert len(result.objects) == 3
    assert new["mug"].id == old["mug"].id
    moved_m = np.linalg.norm(np.subtract(new["mug"].position, old["mug"].position))
    assert moved_m == pytest.approx(0.03, abs=0.008)
    assert not new["bowl"].identity.affordance.active
    assert new["box"].identity.name.label == "unknown"
    assert not new["box"].grasps.items
    later = by_name(pipeline.process(at(view.frame, 8)), view, after)
    assert "box" in later["box"].identity.name.label


def test_a_swap_for_an_object_of_the_same_colour_and_size_is_noticed(pipeline):
    paint = plain((190, 40, 35))
    block = rest("thing", cuboid((0.07, 0.09, 0.085), [paint]), (0, 0))
    mug = rest("thing", replace(SCENE["mug"].mesh, texture=paint), (0, 0), yaw_deg=-100)
    (old,) = pipeline.process(at(render(empty_table().add(block), noise_seed=0).frame, 0)).objects
    assert old.grasps.items
    frame = render(empty_table().add(mug), noise_seed=1).frame
    (at_once,) = pipeline.process(at(frame, 1)).objects
    assert at_once.id != old.id  # colour and place alone could not tell them apart
    assert at_once.identity.trait("open") > 0.5
    assert pipeline.process(at(frame, 7)).objects[0].grasps.items


def test_a_knife_turned_end_for_end_is_looked_at_again(pipeline):
    fronts = []
    for index, yaw_deg in ((0, 75), (7, 255)):
        view = render(SCENE.only("knife").move("knife", (0.1, 0), yaw_deg), noise_seed=index)
        (knife,) = pipeline.process(at(view.frame, index)).objects
        assert (knife.id, knife.knowledge_age_s) == (1, 0)
        fronts.append(knife.orientation.front)
    assert np.dot(*fronts) < -0.8


def test_an_arm_on_the_mug_takes_its_grasps_away_in_the_same_frame(pipeline):
    calm = SCENE.only("mug", "apple")
    view = render(calm, noise_seed=0)
    assert by_name(pipeline.process(at(view.frame, 0)), view, calm)["mug"].grasps.items
    top_m = SCENE["mug"].mesh.vertices[:, 2].max()
    reached = calm.add(Body("arm", shapes.arm(0.2), pose((0.05, -0.27, top_m + 0.02), yaw_deg=90)))
    view = render(reached, noise_seed=1)
    for index in (1, 30, 60):
        found = by_name(pipeline.process(at(view.frame, index)), view, reached)
        assert found["mug"].state != "free"
        assert not found["mug"].grasps.items
        assert "arm" not in found or not found["arm"].grasps.items
        assert found["apple"].grasps.items


def test_a_held_bottle_is_offered_only_on_request_and_away_from_the_hand(pipeline):
    bottle = replace(SCENE["bottle"], world_from_object=pose((0, 0, 0.06)))
    arm = Body("arm", shapes.arm(0.2), pose((0, -0.045, 0.11), yaw_deg=90))
    scene = empty_table().add(bottle, arm)
    view = render(scene, noise_seed=0)
    result = pipeline.process(view.frame)
    held = by_name(result, view, scene)["bottle"]
    assert (held.state, held.grasps.reason) == ("held", "held")
    assert not any(item.grasps.items for item in result.objects)
    (offered,) = pipeline.plan(view.frame, result, [held.id], GraspRequest("franka", "receive"))
    places = [(view.world_from_camera @ (*grasp.position, 1))[:3] for grasp in offered.items]
    assert places
    assert np.linalg.norm(arm.world_mesh.vertices[:, None] - places, axis=2).min() > 0.03


def test_live_geometry_does_not_wait_for_the_networks(stages, pipeline, builtin):
    gate = threading.Event()

    def slow_people(color):
        gate.wait(60)
        return stages.people(color)

    live = Pipeline(stages=replace(stages, people=slow_people), live=True)
    for index in range(3):
        early = live.process(at(builtin.frame, index))
        assert [(item.state, item.grasps.items) for item in early.objects] == [("unknown", ())] * 6
    gate.set()
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        index += 1
        late = live.process(at(builtin.frame, index))
        if all(item.state == "free" for item in late.objects):
            break
        time.sleep(0.1)
    after_a_stall = live.process(at(builtin.frame, index + 1800))
    assert not any(item.grasps.items for item in after_a_stall.objects)
    live.close()
    found = by_name(late, builtin)
    assert {name: item.identity.affordance.label for name, item in found.items()} == EXPECTED
    assert all(item.grasps.items for item in found.values())


def test_other_grasps_can_be_asked_for_afterwards(pipeline, builtin):
    result = pipeline.process(builtin.frame)
    knife = by_name(result, builtin)["knife"].id
    use, handover = (
        pipeline.plan(builtin.frame, result, [knife], GraspRequest("franka", task))[0].items[0]
        for task in ("use", "handover")
    )
    assert np.linalg.norm(np.subtract(use.position, handover.position)) > 0.03
    with pytest.raises(AffordanceError, match="no object 99"):
        pipeline.plan(builtin.frame, result, [99], GraspRequest())


def test_without_usable_depth_there_are_names_and_a_reason_but_no_grasps(pipeline, builtin):
    empty = replace(builtin.frame, depth_m=np.full_like(builtin.frame.depth_m, np.nan))
    for frame in (empty, Frame(builtin.frame.color)):
        pipeline.reset()
        result = pipeline.process(frame)
        assert "bowl" in [item.identity.name.label for item in result.objects]
        assert all(item.grasps.reason and item.position is None for item in result.objects)
        assert bool(result.note) == (frame is empty)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Intrinsics(640, 480, 277, 277, 160, 120), "do not fit a 640x480"),
        (lambda: Intrinsics(640, 480, float("nan"), 525, 320, 240), "fx=nan"),
        (lambda: Frame(np.zeros((48, 64), np.uint8)), "RGB"),
        (lambda: Frame(np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), "f")), "intrinsics"),
        (lambda: depth_to_metres(np.ones((8, 8), np.uint8)), "uint16 millimetres"),
        (lambda: Pipeline(Config(task="throw")), "move, use, handover"),
        (lambda: Pipeline(Config(hand="claw")), "claw"),
        (lambda: Pipeline(Config(knowledge="nowhere")), "affordance teach"),
    ],
)
def test_bad_input_names_the_value_and_the_fix(make, message):
    with pytest.raises(AffordanceError, match=message):
        make()


def test_the_demo_prints_a_table_and_saves_a_picture(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "demo.png")]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in EXPECTED)
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_a_still_scene_outlasts_a_slow_key_frame_but_not_a_stuck_one(stages, builtin):
    may_answer = threading.Event()
    may_answer.set()

    def people(color):
        may_answer.wait(60)
        return stages.people(color)

    pipeline = Pipeline(stages=replace(stages, people=people), live=True)

    def states_at(time_s):
        result = pipeline.process(replace(builtin.frame, stamp_ns=round(time_s * 1e9)))
        return {item.state for item in result.objects}

    for step in range(1, 2000):
        if states_at(step / 10_000) == {"free"}:
            break
        time.sleep(0.05)
    may_answer.clear()
    seen = [states_at(time_s) for time_s in (1, 2, 3.5, 5, 6.5, 7.5)]
    may_answer.set()
    assert seen == [{"free"}] * 5 + [{"unknown"}]
