"""Frames are not segmented while the scene stands still, and only then."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from test_world import SCENE, best_grasp, named, pipeline, show, usual, view

from affordance_ros import GraspRequest, Pipeline
from affordance_ros.evaluation.jitter import grasp_jump
from affordance_ros.evaluation.world.playing import at, with_noise
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.pipeline.still_image import StillImage
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.scene import Body, pose, rest
from affordance_ros.types.people import Bodies

__all__ = ["pipeline"]
ASIDE = (0.55, 0.025, 0.45)


@cache
def changed(how):
    x, y, _ = SCENE["mug"].world_from_object[:3, 3]
    scenes = {
        "a hand": SCENE.add(Body("arm", shapes.arm(0.2), pose((x, y - 0.1, 0.1), 90))),
        "removed": SCENE.only("bottle", "box"),
        "pushed": SCENE.move("mug", (x, y + 0.02), yaw_deg=-100),
        "a card": SCENE.add(
            rest("card", cuboid((0.05, 0.05, 0.001), [plain((20, 20, 200))]), (0, 0))
        ),
    }
    return view(scenes[how], ASIDE)


@pytest.mark.parametrize("with_tf", [True, False])
def test_masks_boxes_and_grasps_follow_the_camera_without_segmenting(pipeline, with_tf):
    def process(seen, seconds):
        tf = seen.world_from_camera if with_tf else None
        return pipeline.process(at(replace(seen.frame, fixed_from_camera=tf), seconds))

    first, seen = process(usual(), 0), usual(ASIDE)
    result = process(seen, 0.15)
    assert "segment" not in result.timing_ms
    assert result.stamp_ns == 150_000_000
    for name in "mug", "bottle", "box":
        old, item = named(first, usual(), SCENE, name), named(result, seen, SCENE, name)
        ours, true = result.mask == item.id, seen.labels == SCENE.label(name)
        assert (ours & true).sum() > 0.9 * (ours | true).sum()
        np.testing.assert_allclose(item.box, seen.box(SCENE.label(name)), atol=6)
        assert np.less(
            grasp_jump(best_grasp(old, usual()), best_grasp(item, seen)), (0.002, 1)
        ).all()
        place = transform_points(seen.world_from_camera, np.array(item.position))
        assert np.abs(place - SCENE[name].world_from_object[:3, 3])[:2].max() < 0.02
    (other,) = pipeline.plan(seen.frame, result, [item.id], GraspRequest("suction"))
    assert other.items
    assert "segment" in process(seen, 0.25).timing_ms


@pytest.mark.parametrize("how", ["a hand", "removed", "pushed", "a card"])
def test_a_change_is_segmented_in_the_frame_that_shows_it(pipeline, how):
    show(pipeline, usual(), 0)
    assert "segment" in show(pipeline, changed(how), 0.03).timing_ms


def test_a_hand_without_depth_shows_against_a_far_background(pipeline):
    def without_depth(seen, missing):
        depth_m = np.where(missing, np.nan, seen.frame.depth_m)
        return replace(seen, frame=replace(seen.frame, depth_m=depth_m))

    first, then = usual(), usual(ASIDE)
    first, then = (without_depth(own, own.frame.depth_m > 0.9) for own in (first, then))
    show(pipeline, first, 0)
    assert "segment" not in show(pipeline, then, 0.03).timing_ms
    x1, y1, _, _ = map(int, then.box(SCENE.label("bottle")))
    hand = np.s_[y1 - 30 : y1 + 10, x1 - 35 : x1]
    assert np.isnan(then.frame.depth_m[hand]).all()
    color = then.frame.color.copy()
    color[hand] = 96, 65, 52
    then = replace(then, frame=replace(then.frame, color=color))
    assert "segment" in show(pipeline, then, 0.06).timing_ms


def test_a_sleeve_without_depth_or_colour_of_its_own_is_a_change(pipeline):
    show(pipeline, usual(), 0)
    seen = usual(ASIDE)
    depth_m = np.where(changed("a hand").labels == 4, np.nan, seen.frame.depth_m)
    seen = replace(seen, frame=replace(seen.frame, depth_m=depth_m))
    assert "segment" in show(pipeline, seen, 0.03).timing_ms


@pytest.mark.parametrize("wire", [False, True])
def test_noise_never_replaces_a_still_image_but_a_wire_does_within_seconds(wire):
    still, rng, held = StillImage(), np.random.default_rng(0), []
    first = with_noise(usual().frame, rng)
    still.shrink(first, True)
    for seconds in 1, 3:
        frame = at(with_noise(usual().frame, rng), seconds)
        if wire:
            frame.color[401:403, 100:300] = 0
        still.shrink(frame, True)
        assert still.stand_in(frame).stamp_ns == frame.stamp_ns
        held.append(np.array_equal(still.stand_in(frame).color, first.color))
    assert held == [True, not wire]


def test_a_resting_arm_costs_nothing_and_its_touch_counts_at_once(stages):
    resting = view(SCENE.add(Body("arm", shapes.arm(0.2), pose((0.15, 0.3, 0.06), -90))))
    x, y, _ = SCENE["bottle"].world_from_object[:3, 3]
    touching = view(SCENE.add(Body("arm", shapes.arm(0.2), pose((x, y + 0.1, 0.1), -90))))
    arm = (resting.labels == 4).astype(np.float32)
    own = replace(stages, people=lambda _: Bodies(arm, 0 * arm), detect=IDLE["detect"])
    pipeline = Pipeline(stages=own)
    first = show(pipeline, resting, 0)
    assert first.segmentation.bodies is not None
    bottle = named(first, resting, SCENE, "bottle")
    assert bottle.grasps.items
    assert "segment" not in show(pipeline, resting, 0.03).timing_ms
    assert not named(show(pipeline, touching, 0.06), resting, SCENE, "bottle").grasps.items
