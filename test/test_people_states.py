"""`free` needs evidence: the whole pipeline on rendered streams in which things happen."""

import time
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from test_pipeline import SCENE, at, by_name

from affordance_ros import AffordanceError, Config, GraspRequest, Pipeline
from affordance_ros.people import Evidence, decide_state
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, empty_table, pose, rest
from affordance_ros.types.people import Bodies
from affordance_ros.types.semantics import Identity, Scored
from affordance_ros.world.carried_bodies import CarriedBodies

CALM = SCENE.only("mug", "apple")
MUG_TOP_M = SCENE["mug"].mesh.vertices[:, 2].max()
REACHED = CALM.add(Body("arm", shapes.arm(0.2), pose((0.05, -0.27, MUG_TOP_M + 0.02), yaw_deg=90)))


def shoot(scene, seed=0, eye=(0.56, 0, 0.44), **more):
    return render(scene, look_at(eye, width=320, height=240, **more), noise_seed=seed)


def states(pipeline, scene, index, change=lambda view: view.frame, **camera):
    view = shoot(scene, index, **camera)
    found = by_name(pipeline.process(at(change(view), index)), view, scene)
    assert all(item.state == "free" for item in found.values() if item.grasps.items)
    return {name: item.state for name, item in found.items()}


def sees_nobody(_color):
    return Bodies(*np.zeros((2, 8, 8), np.float32))


def test_only_all_the_evidence_makes_free():
    flags, contacts = (True, False), ("clear", "near", "touched")
    rows = product(flags, contacts, (True, False, None), flags, flags, (0.0, 0.6), (0.0, 0.7))
    free = {row for row in rows if decide_state(Evidence(*row)) == "free"}
    assert free == {(True, "clear", rests, True, True, 0.0, 0.0) for rests in (True, None)}


@pytest.mark.parametrize("kind", ["as it is", "without depth", "of the table's colour"])
def test_anything_new_withdraws_free_between_key_frames(stages, kind):
    def changed(view):
        on_arm = view.labels == 3
        if kind == "without depth":
            return replace(view.frame, depth_m=np.where(on_arm, np.nan, view.frame.depth_m))
        hidden = np.where(on_arm[..., None], shoot(CALM).frame.color, view.frame.color)
        return view.frame if kind == "as it is" else replace(view.frame, color=hidden)

    pipeline = Pipeline(stages=replace(stages, people=sees_nobody))
    assert states(pipeline, CALM, 0) == {"mug": "free", "apple": "free"}
    after = states(pipeline, REACHED, 1, changed)
    assert after.pop("apple") == "free"
    assert set(after.values()) == {"unknown"}


def test_a_shadow_withdraws_nothing(pipeline):
    def shaded(view):
        color = view.frame.color.copy()
        color[:, :100] //= 2
        color[view.labels > 0] = view.frame.color[view.labels > 0]
        return replace(view.frame, color=color)

    states(pipeline, CALM, 0)
    assert states(pipeline, CALM, 1, shaded) == {"mug": "free", "apple": "free"}


@pytest.mark.parametrize("moves", ["mug", "camera", "both"])
@pytest.mark.parametrize("tf", ["none", "right", "carried along"])
def test_what_slides_is_not_free_and_what_the_camera_passes_is(pipeline, moves, tf):
    def placed(view):
        poses = {"none": None, "right": view.world_from_camera, "carried along": np.eye(4)}
        return replace(view.frame, fixed_from_camera=poses[tf])

    pipeline.configure(Config(key_frame_period_s=0.0))
    for index in range(4):
        slid_m, panned_m = (0.01 * index * (moves != still) for still in ("camera", "mug"))
        scene = CALM.move("mug", (0.07, -0.19 + slid_m), yaw_deg=-100)
        camera = {"eye": (0.56, panned_m, 0.44), "target": (-0.03, panned_m, 0.04)}
        found = states(pipeline, scene, index, placed, **camera)
        assert found == {"mug": "unknown" if slid_m else "free", "apple": "free"}


def test_what_hangs_is_not_offered(pipeline):
    hanging = replace(SCENE["mug"], world_from_object=pose((0, 0, 0.06)))
    assert states(pipeline, empty_table().add(hanging), 0) == {"mug": "unknown"}


def test_a_failed_body_mask_withdraws_free(stages):
    working = [True]

    def people(color):
        if not working[0]:
            raise AffordanceError("the network failed")
        return stages.people(color)

    pipeline = Pipeline(stages=replace(stages, people=people))
    assert states(pipeline, CALM, 0)["mug"] == "free"
    working[0] = False
    with pytest.raises(AffordanceError):
        states(pipeline, CALM, 100)
    with pytest.raises(AffordanceError):
        states(pipeline, CALM, 101)

    working[0], frame = True, shoot(CALM).frame
    live, seen, index = Pipeline(stages=replace(stages, people=people), live=True), [], 0
    while seen[-2:] != ["failed", "unknown"] and index < 3000:
        try:
            seen.append(live.process(at(frame, index := index + 1)).objects[0].state)
        except AffordanceError:
            seen.append("failed")
        working[0] &= seen[-1] != "free"
        time.sleep(0.02)
    live.close()
    assert seen[-3:] == ["free", "failed", "unknown"]


def test_a_hand_that_only_the_encoder_knows_is_a_body(stages):
    fist = rest("fist", cuboid((0.07, 0.07, 0.07), [plain((200, 150, 120))]), (0, 0.085))
    scene = empty_table().add(rest("bottle", shapes.bottle(), (0, 0)), fist)
    view = shoot(scene)

    def reason(attributes, *more):
        named = stages.reason(attributes, *more)
        hand = Identity(Scored("hand", 0.6), traits=(Scored("body_part", 0.6),))
        return tuple(own if "bottle" in own.name.label else hand for own in named)

    result = Pipeline(stages=replace(stages, reason=reason)).process(view.frame)
    assert [item.state for item in result.objects] == ["unknown", "unknown"]
    assert result.segmentation.bodies[view.labels == 2].mean() > 0.7  # grasps keep 3 cm from these


def test_an_interaction_ends_with_its_person(pipeline):
    assert pipeline.process(at(shoot(REACHED).frame, 0)).interactions
    gone = pipeline.process(at(shoot(CALM).frame, 1))
    assert "people" not in gone.timing_ms
    assert (gone.interactions, gone.segmentation.bodies) == ((), None)


@pytest.mark.parametrize("event", ["an earlier stamp", "another size", "a live reset"])
def test_an_id_never_names_two_objects(stages, event):
    pipeline = Pipeline(stages=stages, live=event == "a live reset")
    (mug,) = pipeline.process(at(shoot(SCENE.only("mug")).frame, 5)).objects
    frame = (render if event == "another size" else shoot)(SCENE.only("knife")).frame
    if event == "a live reset":
        pipeline.reset()
    stamp_ns = at(frame, 5).stamp_ns + (-1 if event == "an earlier stamp" else 1)
    (knife,) = pipeline.process(replace(frame, stamp_ns=stamp_ns)).objects
    pipeline.close()
    assert knife.id != mug.id


@pytest.mark.parametrize("share_inside", [0.3, 0.7])
def test_a_workspace_keeps_or_drops_a_whole_knife(pipeline, share_inside):
    view = render(SCENE.only("knife"), noise_seed=0)
    request = GraspRequest("franka", "handover")
    (whole,) = pipeline.process(view.frame).objects
    outside = np.zeros(view.labels.shape, bool)
    outside[:, int(np.quantile(np.nonzero(view.labels)[1], share_inside)) :] = True
    frame = replace(view.frame, excluded=outside)
    pipeline.reset()
    result = pipeline.process(frame)
    assert len(result.objects) == (share_inside > 0.5)
    for item in result.objects:
        assert (item.box, item.identity.name) == (whole.box, whole.identity.name)
        (grasps,) = pipeline.plan(frame, result, [item.id], request)
        knife_from_camera = np.linalg.inv(view.camera_from_object["knife"])
        assert grasps.items
        assert all((knife_from_camera @ (*grasp.position, 1))[0] < 0 for grasp in grasps.items)


@pytest.mark.parametrize(("name", "score"), [("screen", 0.95), ("chair", 0.6), ("screen", 0.35)])
def test_named_furniture_is_never_offered(stages, name, score):
    def reason(attributes, *_):
        return (Identity(Scored(name, score), traits=(Scored("fixture", score),)),) * len(
            attributes
        )

    result = Pipeline(stages=replace(stages, reason=reason)).process(shoot(SCENE.only("box")).frame)
    assert [item.grasps.reason for item in result.objects] == ["fixture"]


def test_what_may_be_open_for_one_stage_is_so_for_the_planner(stages):
    """Unless its name leaves doubt, and its top is seen from above to have no opening."""
    rules, low, high = [], (0.7, 0, 0.33), (0.56, 0, 0.6)
    for score, eye in ((0.15, low), (0.25, low), (0.25, high), (0.55, high)):
        known = Identity(Scored("box", 1.0), traits=(Scored("open", score),))
        named = replace(stages, reason=lambda attributes, *_, own=known: (own,) * len(attributes))
        (box,) = (
            Pipeline(Config(hand="franka"), named)
            .process(shoot(SCENE.only("box"), eye=eye).frame)
            .objects
        )
        rules.append(box.grasps.items[0].rule)
    assert rules == ["dense_slices", "central_slices"] * 2


def test_a_flat_hand_far_away_is_a_change():
    frame = shoot(empty_table(), eye=(0.3, 0, 1.25)).frame
    color, depth_m = frame.color.copy(), frame.depth_m.copy()
    color[110:130, 100:180], depth_m[110:130, 100:180] = 40, depth_m[110:130, 100:180] - 0.025
    carried = CarriedBodies(frame, sees_nobody(None))
    assert carried(replace(frame, color=color, depth_m=depth_m)).changed[55:65, 50:90].mean() > 0.5
    assert not carried(shoot(empty_table(), 1, eye=(0.3, 0, 1.25)).frame).has_changed


def test_frames_without_stamps_are_free_again_after_a_touch(pipeline):
    seen = []
    for scene in (REACHED, CALM, CALM):
        view = shoot(scene)
        seen.append(by_name(pipeline.process(view.frame), view, scene)["mug"].state)
    assert (seen[0], seen[-1]) == ("held", "free")


def test_nothing_is_received_while_something_new_is_at_it(pipeline):
    frame = shoot(REACHED).frame
    result = pipeline.process(frame)
    (mug,) = (item for item in result.objects if item.state == "held")
    reasons = []
    for near_change in (False, True):
        segment = replace(mug.segment, near_change=near_change)
        own = replace(result, objects=(replace(mug, segment=segment),))
        segments = tuple(segment if s is mug.segment else s for s in result.segmentation.segments)
        own = replace(own, segmentation=replace(result.segmentation, segments=segments))
        reasons.append(
            pipeline.plan(frame, own, [mug.id], GraspRequest("franka", "receive"))[0].reason
        )
    assert [reason == "holder_not_seen" for reason in reasons] == [False, True]
