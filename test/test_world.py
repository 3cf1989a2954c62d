"""What lasts between frames, against rendered scenes whose poses are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from affordance_ros import AffordanceError, Config, GraspRequest, Pipeline
from affordance_ros.evaluation.jitter import grasp_jump
from affordance_ros.evaluation.world.playing import at, roughly, with_noise
from affordance_ros.geometry.rigid import invert, pose_from_rpy, pose_matrix, transform_points
from affordance_ros.geometry.voxels import occupied_points, seen_free
from affordance_ros.pipeline.camera_roll import turn_frame
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import (
    TABLE_SIZE_M,
    Body,
    builtin_scene,
    empty_table,
    pose,
    rest,
)
from affordance_ros.types.detection import NO_DETECTIONS
from affordance_ros.types.key_frame import Findings, Sighting
from affordance_ros.types.people import Bodies, Interaction
from affordance_ros.world.kept_grasps import Plans
from affordance_ros.world.odometry import Odometry
from affordance_ros.world.small_frame import shrink

SCENE = builtin_scene().only("mug", "bottle", "box")
FRONT, LEFT, RIGHT = (0.56, 0.0, 0.44), (0.2, 0.55, 0.44), (0.2, -0.55, 0.44)


@pytest.fixture
def pipeline(stages):
    """Nobody is in these scenes, and the body mask would take most of the time."""
    return Pipeline(Config(hand="franka"), replace(stages, people=IDLE["people"]))


def view(scene=SCENE, eye=FRONT, target=(-0.03, 0.0, 0.04)):
    return render(scene, look_at(eye, target), noise_seed=0)


@cache
def usual(eye=FRONT):
    return view(eye=eye)


@cache
def away():
    return view(target=(0.5, 0.6, -0.2))


def show(pipeline, seen, seconds, error=None):
    pose = seen.world_from_camera if error is None else error @ seen.world_from_camera
    return pipeline.process(at(replace(seen.frame, fixed_from_camera=pose), seconds))


def named(result, seen, scene, name):
    (own_id, *_) = np.bincount(result.mask[seen.labels == scene.label(name)]).argsort()[::-1]
    return next(item for item in result.objects if item.id == own_id)


def best_grasp(item, seen):
    grasp = item.grasps.items[0]
    return seen.world_from_camera @ pose_matrix(grasp.position, grasp.orientation_xyzw)


def ids(objects):
    return {item.id for item in objects}


def test_noise_moves_no_grasp_whether_frames_are_reused_or_not(pipeline):
    rng, frame = np.random.default_rng(0), usual().frame
    stamps_s = 0, 0.03, 0.06, 5, 10, 15
    frames = [with_noise(frame, rng) for _ in stamps_s]
    for index, own in enumerate(frames[3:]):
        own.color[8:12, 100 * index : 100 * index + 100] = 0  # or the first would stand in for it
    results = [pipeline.process(at(*own)) for own in zip(frames, stamps_s, strict=True)]
    assert ["segment" in own.timing_ms for own in results] == [True, False, False, True, True, True]
    assert results[2].stamp_ns == 60_000_000
    for name in "mug", "bottle", "box":
        poses = [best_grasp(named(own, usual(), SCENE, name), usual()) for own in results]
        assert max(grasp_jump(poses[0], pose) for pose in poses) < (0.002, 2)


@pytest.mark.parametrize("tf", ["none", "rough", "jumps", "frozen"])
def test_a_grasp_holds_still_in_the_world_while_the_camera_moves(pipeline, tf):
    rng, poses = np.random.default_rng(0), []
    jump = pose_from_rpy((0.2, -0.1, 0), (0, 0, 0.15))
    for step in range(5):
        seen = usual((0.56, 0.012 * step, 0.44))
        true = seen.world_from_camera
        told = {"rough": roughly(true, rng), "jumps": jump @ true if step > 2 else true}
        told["frozen"] = usual().world_from_camera
        result = pipeline.process(
            at(replace(seen.frame, fixed_from_camera=told.get(tf)), step / 15)
        )
        assert ids(result.objects) == {1, 2, 3}
        assert not result.remembered
        poses.append(best_grasp(named(result, seen, SCENE, "bottle"), seen))
    jumps = np.array([grasp_jump(poses[0], pose) for pose in poses])
    assert (jumps < (0.005, 2)).all()


def test_a_grasp_follows_an_object_that_is_nudged(pipeline):
    before = best_grasp(named(show(pipeline, usual(), 0), usual(), SCENE, "box"), usual())
    scene = SCENE.move("box", (-0.18, -0.158), yaw_deg=40)
    seen = view(scene)
    show(pipeline, seen, 1)
    after = best_grasp(named(show(pipeline, seen, 2), seen, scene, "box"), seen)
    carried = scene["box"].world_from_object @ invert(SCENE["box"].world_from_object) @ before
    assert np.less(grasp_jump(carried, after), (0.004, 3)).all()


def test_something_in_the_way_withdraws_a_grasp_at_once(pipeline):
    pose = best_grasp(named(show(pipeline, usual(), 0), usual(), SCENE, "bottle"), usual())
    block = rest("block", cuboid((0.04, 0.04, 0.04), [plain((40, 40, 200))]), (0, 0))
    in_the_path = pose_from_rpy(pose[:3, 3] - 0.13 * pose[:3, 2] - (0, 0, 0.02), (0, 0, 0))
    seen = view(
        replace(SCENE, furniture=(*SCENE.furniture, replace(block, world_from_object=in_the_path)))
    )
    for seconds in 0.03, 1:
        bottle = named(show(pipeline, seen, seconds), seen, SCENE, "bottle")
        assert not bottle.grasps.items or grasp_jump(pose, best_grasp(bottle, seen)).angle_deg > 10


@pytest.mark.parametrize("absence_s", [5, 300])
def test_objects_out_of_view_are_remembered_in_place_and_get_their_ids_back(pipeline, absence_s):
    first = show(pipeline, usual(), 0)
    show(pipeline, away(), 1)
    absent = show(pipeline, away(), absence_s)
    assert not absent.objects
    assert ids(absent.remembered) == ids(first.objects)
    for name in "mug", "bottle", "box":
        old = named(first, usual(), SCENE, name)
        (own,) = (item for item in absent.remembered if item.id == old.id)
        assert (own.age_s, own.identity.name) == (absence_s, old.identity.name)
        place = transform_points(away().world_from_camera, np.array(own.bounds.center))
        assert np.abs(place - SCENE[name].world_from_object[:3, 3])[:2].max() < 0.025
    back = show(pipeline, usual(LEFT), absence_s + 1)
    assert not back.remembered
    for name in "mug", "bottle", "box":
        now = named(back, usual(LEFT), SCENE, name)
        assert (now.id, now.state) == (named(first, usual(), SCENE, name).id, "free")


def test_a_removed_object_is_gone_at_once_and_known_again_elsewhere(pipeline):
    mug = named(show(pipeline, usual(), 0), usual(), SCENE, "mug")
    without = show(pipeline, view(SCENE.only("bottle", "box")), 0.03)
    assert mug.id not in ids(without.objects + without.remembered)
    scene = SCENE.move("mug", (0.1, 0.1), yaw_deg=-70)
    seen = view(scene)
    assert named(show(pipeline, seen, 60), seen, scene, "mug").id == mug.id


def test_a_twin_elsewhere_and_a_stranger_in_its_place_get_no_id_of_a_remembered_object(pipeline):
    first = show(pipeline, usual(), 0)
    scene = SCENE.add(rest("twin", SCENE["mug"].mesh, (0.2, 0.5), yaw_deg=-100))
    seen = view(scene, (0.6, 0.4, 0.44), (0.2, 0.55, 0))
    assert named(show(pipeline, seen, 10), seen, scene, "twin").id not in ids(first.objects)
    scene = SCENE.only("bottle", "box").add(
        rest("apple", builtin_scene()["apple"].mesh, (0.07, -0.19))
    )
    seen = view(scene)
    back = show(pipeline, seen, 20)
    assert named(back, seen, scene, "apple").id not in ids(first.objects)
    assert not ids(back.remembered) & ids(first.objects)


def test_a_hidden_object_stays_remembered(pipeline):
    box = named(show(pipeline, usual(), 0), usual(), SCENE, "box")
    screen = rest("screen", cuboid((0.01, 0.24, 0.3), [plain((90, 90, 90))]), (-0.06, -0.16))
    seen = view(SCENE.add(screen))
    for seconds in 1, 10:
        assert box.id in ids(show(pipeline, seen, seconds).remembered)


@pytest.mark.parametrize("error_m", [0, 0.005])
def test_views_add_up_to_one_shape_that_lies_on_the_object(pipeline, error_m):
    mesh = SCENE["box"].world_mesh
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), (len(mesh.triangles), 3000))
    truth = (weights @ mesh.vertices[mesh.triangles]).reshape(-1, 3)
    truth, covered = truth[truth[:, 2] > 0.01], []
    for step, eye in enumerate((FRONT, LEFT, RIGHT, (-0.36, -0.6, 0.44))):
        error = pose_from_rpy(error_m * np.eye(3)[step % 3] * (step > 0), (0, 0, 0))
        box = named(show(pipeline, usual(eye), step, error), usual(eye), SCENE, "box")
        shape = transform_points(usual(eye).world_from_camera, box.shape)
        covered.append(np.mean(KDTree(shape).query(truth)[0] < 0.008))
    assert covered[0] < 0.75 < 0.9 < covered[-1]
    assert np.percentile(KDTree(truth).query(shape[shape[:, 2] > 0.01])[0], 95) < 0.005


def test_the_map_has_free_occupied_and_unseen_space_and_the_table_its_outline(pipeline):
    show(pipeline, usual(), 0)
    result = show(pipeline, usual(LEFT), 1)
    from_world = invert(usual(LEFT).world_from_camera)
    above, below, in_the_box = (0.1, 0, 0.1), (0, 0, -0.1), (-0.19, -0.17, 0.05)
    places = transform_points(from_world, np.array([above, below, in_the_box]))
    assert seen_free(result.space, places).tolist() == [True, False, False]
    x, y, z = transform_points(invert(from_world), occupied_points(result.space)).T
    over_the_table = (abs(x) < 0.35) & (abs(y) < 0.5) & (z > -0.1)
    assert over_the_table.sum() > 2000
    assert abs(z[over_the_table]).max() < 0.02  # the objects are not in it
    (table,) = (own for own in result.surfaces if own.id == 1)
    corners = transform_points(invert(from_world), table.outline)
    assert (abs(corners) < np.multiply(TABLE_SIZE_M, (0.53, 0.53, 0.3))).all()
    assert np.ptp(corners[:, 1]) > 0.9


def test_free_space_lapses_when_something_arrives_in_front_of_it(pipeline):
    behind = transform_points(invert(usual().world_from_camera), np.array([[0.1, 0.05, 0.05]]))
    show(pipeline, usual(), 0)
    assert seen_free(show(pipeline, usual(), 5).space, behind)
    block = rest("block", cuboid((0.15, 0.1, 0.12), [plain((40, 40, 200))]), (0.13, 0.05))
    assert not seen_free(show(pipeline, view(SCENE.add(block)), 5.03).space, behind)


@pytest.mark.parametrize("who", ["person", "robot"])
def test_people_and_the_robot_are_never_fused(stages, who):
    scene = empty_table().add(rest("post", cuboid((0.1, 0.1, 0.6), [plain((99, 70, 60))]), (0, 0)))
    seen = view(scene)
    mask, nothing = seen.labels == 1, np.zeros(seen.labels.shape, np.float32)
    bodies = Bodies(mask.astype(np.float32) * (who == "person"), nothing)
    pipeline = Pipeline(stages=replace(stages, people=lambda _: bodies, detect=IDLE["detect"]))
    seen = replace(seen, frame=replace(seen.frame, robot=mask if who == "robot" else None))
    show(pipeline, seen, 0)
    space = show(pipeline, seen, 5).space
    x, y, z = transform_points(seen.world_from_camera, occupied_points(space)).T
    assert len(z) > 1000
    assert not ((abs(x) < 0.1) & (abs(y) < 0.1) & (z > 0.02)).any()
    assert not space.shapes


def test_what_is_out_of_view_is_still_in_the_hands_way(pipeline):
    post = rest("post", cuboid((0.05, 0.16, 0.25), [plain((40, 140, 60))]), (0.2, 0))
    scene = empty_table().add(rest("bottle", SCENE["bottle"].mesh, (0, 0)), post)
    close = view(scene, (0.05, -0.35, 0.4), (-0.17, 0.0, 0.03))
    assert not (close.labels == 2).any()
    request = GraspRequest(
        "franka", approach=tuple(-close.world_from_camera[0, :3]), approach_tolerance_rad=0.3
    )

    def plan(seconds):
        result = show(pipeline, close, seconds)
        frame = replace(close.frame, fixed_from_camera=close.world_from_camera)
        return pipeline.plan(frame, result, [named(result, close, scene, "bottle").id], request)[0]

    assert plan(0).items
    show(pipeline, view(scene, RIGHT), 1)
    assert plan(2).reason == "collision"


def test_a_camera_that_rolls_over_keeps_its_ids(pipeline):
    seen = usual()
    frame = replace(seen.frame, fixed_from_camera=seen.world_from_camera, up=seen.up)
    first = pipeline.process(frame)
    assert ids(pipeline.process(at(turn_frame(frame, 2), 1)).objects) == ids(first.objects)


def test_no_id_survives_a_cut_to_another_scene(pipeline):
    first = pipeline.process(usual().frame)
    others = [(name, builtin_scene()[name].mesh) for name in ("bowl", "apple", "knife")]
    places = (body.world_from_object[:2, 3] for body in SCENE.objects)
    scene = empty_table().add(*(rest(*own, at) for own, at in zip(others, places, strict=True)))
    second = pipeline.process(at(view(scene, (0.5, 0.1, 0.3)).frame, 0.03))
    assert second.objects
    assert not ids(second.objects + second.remembered) & ids(first.objects)


def test_a_driver_may_write_each_frame_into_the_same_arrays(pipeline):
    frame, other = usual().frame, view(SCENE.only("bottle", "box")).frame
    color, depth_m = frame.color.copy(), frame.depth_m.copy()
    excluded = np.zeros(depth_m.shape, bool)

    def count(seconds):
        reused = replace(frame, color=color, depth_m=depth_m, excluded=excluded)
        return len(pipeline.process(at(reused, seconds)).objects)

    assert count(0) == 3
    color[:], depth_m[:] = other.color, other.depth_m
    assert count(0.03) == count(1) == 2
    excluded[:] = True
    assert count(1.03) == 0


def test_a_cup_moves_off_something_small_that_is_laid_on_its_place(stages):
    pipeline = Pipeline(Config(hand="suction"), replace(stages, people=IDLE["people"]))
    scene = empty_table().add(
        rest("book", cuboid((0.2, 0.28, 0.04), [plain((40, 60, 150))]), (0, 0))
    )
    seen = view(scene)
    x, y, _ = best_grasp(named(show(pipeline, seen, 0), seen, scene, "book"), seen)[:3, 3]
    pen = rest("pen", cuboid((0.012, 0.05, 0.012), [plain((40, 60, 150))]), (0, 0))
    scene = scene.add(replace(pen, world_from_object=pose_from_rpy((x, y, 0.04), (0, 0, 0))))
    seen = view(scene)
    book = named(show(pipeline, seen, 1), seen, scene, "book")
    assert not book.grasps.items or np.hypot(*best_grasp(book, seen)[:2, 3] - (x, y)) > 0.015


@pytest.mark.parametrize("swapped", [False, True])
def test_what_a_hand_leaves_keeps_its_id_only_if_it_is_the_same(stages, swapped):
    touched = [False]

    def segment(*arguments):
        found = stages.segment(*arguments)
        own = tuple(replace(item, touched_by_body=touched[0]) for item in found.segments)
        return replace(found, segments=own)

    pipeline = Pipeline(stages=replace(stages, people=IDLE["people"], segment=segment))
    paint = plain((190, 40, 35))
    mug = replace(SCENE["mug"].mesh, texture=paint)
    other = replace(builtin_scene()["apple"].mesh, texture=paint)
    before = view(empty_table().add(rest("thing", mug, (0, 0), yaw_deg=-100)))
    after = view(empty_table().add(rest("thing", other if swapped else mug, (0.03, 0), yaw_deg=90)))
    (old,) = show(pipeline, before, 0).objects
    touched[0] = True
    for seconds, seen in (4, before), (4.3, after):
        assert ids(show(pipeline, seen, seconds).objects) == {old.id}
    touched[0] = False
    (new,) = [show(pipeline, after, seconds) for seconds in (5.0, 5.3)][-1].objects
    assert (new.id == old.id, new.state) == (not swapped, "free")


@pytest.mark.parametrize("wrong", [{"approach": (0, 1)}, {"receiver": (0, 1)}, {"count": 0}])
def test_a_malformed_request_is_named(pipeline, wrong):
    with pytest.raises(AffordanceError, match=next(iter(wrong))):
        pipeline.check(GraspRequest(**wrong))


def test_an_interaction_goes_with_the_new_id_of_a_swapped_object(pipeline):
    first, world = show(pipeline, usual(), 0), pipeline._world
    old = first.objects[0]
    track = world.tracks.known[old.id]
    unlike = replace(track.description, embedding=-track.description.embedding)
    track.before_hands = replace(track, description=unlike, plans=Plans())
    key = world.ask(usual().frame, first.segmentation, None)
    nobody = Sighting(IDLE["people"](), NO_DETECTIONS, ())
    pair = Interaction((0, 0, 9, 9), old.id, 0.9, 0.0)
    world.learn(key, Findings(nobody, {old.id: track.description}, {}, (pair,), None, {}))
    assert world.interactions[0].object_id == track.id != old.id


@pytest.mark.parametrize("eye", [(0.2, 0.4, 0.5), (0.25, -0.4, 0.5)])
def test_the_map_stays_with_an_exact_tf_in_a_very_different_view(eye):
    odometry, last = Odometry(), view(eye=eye, target=(eye[0] - 0.05, eye[1], 0))
    for seen in usual(), last:
        image = shrink(seen.frame)
        odometry.locate(image, seen.world_from_camera)
        odometry.keep_view(image, image.depth_m > 0)
    error = usual().world_from_camera @ odometry.map_from_camera - last.world_from_camera
    assert np.abs(error).max() < 0.001


def test_a_guessed_depth_takes_neither_the_id_nor_the_shape_of_what_was_measured(stages):
    seen, guessing = usual(LEFT), [False]

    def segment(frame, *arguments):
        found = stages.segment(frame, *arguments)
        if not guessing[0]:
            return found
        own = tuple(replace(item, estimated=True) for item in found.segments)
        too_far_m = frame.depth_m + np.float32(0.03) * (found.labels > 0)
        return replace(found, segments=own, depth_m=too_far_m)

    pipeline = Pipeline(stages=replace(stages, people=IDLE["people"], segment=segment))
    old = named(show(pipeline, usual(), 0), usual(), SCENE, "box")
    guessing[0] = True
    new = named(show(pipeline, seen, 1), seen, SCENE, "box")
    assert new.id == old.id
    then = transform_points(usual().world_from_camera, old.shape)
    np.testing.assert_allclose(
        transform_points(seen.world_from_camera, new.shape), then, atol=0.002
    )


def test_what_reaches_in_over_the_border_is_taken_for_a_hand_until_it_leaves(pipeline):
    """The body network is idle here, as if it had missed the hand."""
    scene = builtin_scene().only("knife", "bottle")
    alone = view(scene)
    reaching = view(scene.add(Body("arm", shapes.arm(0.02), pose((0.31, 0.08, 0.022), 180))))
    assert named(show(pipeline, alone, 0), alone, scene, "knife").grasps.items
    for seconds in 1, 2, 6, 60:
        result = show(pipeline, reaching, seconds)
        assert [item.id for item in result.objects if item.state == "free"] == [
            named(result, alone, scene, "bottle").id
        ]
    last = [show(pipeline, alone, seconds) for seconds in (61, 62, 63)][-1]
    assert named(last, alone, scene, "knife").grasps.items


@pytest.mark.parametrize("rgb", [(200, 120, 140), (140, 90, 60), (40, 150, 90)])
def test_the_same_mug_in_another_colour_is_another_object(pipeline, rgb):
    other = replace(SCENE["mug"], mesh=shapes.mug(rgb=rgb))
    old = named(show(pipeline, usual(), 0), usual(), SCENE, "mug")
    scene = SCENE.only("bottle", "box").add(other)
    seen = view(scene)
    assert named(show(pipeline, seen, 1), seen, scene, "mug").id != old.id
