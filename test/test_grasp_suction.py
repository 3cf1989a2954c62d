"""Suction grasps against the true meshes, and the check of a grasp on a later frame."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from grasp_scenes import Seen, gap_to_hand

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import level_axes
from affordance_ros.grasp import GraspPlanner, load_hand
from affordance_ros.grasp.hand import HANDS
from affordance_ros.grasp.obstacles import map_obstacles
from affordance_ros.grasp.recheck import still_clear
from affordance_ros.grasp.surroundings import surroundings_at
from affordance_ros.grasp.view import depth_map
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, join, lathe, plain
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import Body, builtin_scene, empty_table, pose, rest
from affordance_ros.simulation.tabletops import scatter
from affordance_ros.training.grasp.shapes import random_shape
from affordance_ros.training.grasp.trials import seen_truly
from affordance_ros.types.grasp import GraspRequest, GraspTarget
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import Identity, Scored

GREY = plain((128, 128, 128))
ABOVE = look_at((0.25, 0, 0.6), (0, 0, 0.03), 400, 300, 50)


def is_still_clear(seen, name, grasp, hand):
    found, label = seen.segmentation, seen.scene.label(name)
    obstacles = map_obstacles(depth_map(seen.frame, found), found.bodies)
    support = found.segments[label - 1].support
    axes, height_m = level_axes(support.normal), support.offset_m
    around = surroundings_at(obstacles, axes, height_m, True, label, np.zeros(3), 5.0)
    return still_clear([grasp], load_hand(hand), around, axes)[0]


def alone(mesh, *others):
    return Seen(empty_table().add(rest("thing", mesh, (0, 0), 25), *others), ABOVE)


@pytest.mark.parametrize("size_m", [(0.2, 0.27, 0.02), (0.12, 0.12, 0.09), (0.06, 0.09, 0.0005)])
def test_a_book_a_block_and_a_card_are_taken_over_their_middle(size_m):
    seen = alone(cuboid(size_m, [GREY]))
    assert not seen.plan("thing", hand="franka").items
    best = seen.plan("thing", hand="suction").items[0]
    at = seen.in_object("thing", best)
    assert best.suction and (best.width_m, best.opening_m) == (0.02, 0)
    assert np.hypot(*at[:2, 3]) < 0.015 and at[2, 3] == pytest.approx(size_m[2], abs=0.002)
    assert at[2, 2] < -0.97


def test_a_box_packed_flush_among_others_is_taken():
    box = cuboid((0.06, 0.06, 0.05), [GREY])
    places = [(x, y) for x in (-0.061, 0, 0.061) for y in (-0.061, 0, 0.061)]
    seen = Seen(empty_table().add(*(rest(str(xy), box, xy) for xy in places)), ABOVE)
    best = seen.plan("(0, 0)", hand="suction").items[0]
    assert np.abs(seen.in_object("(0, 0)", best)[:2, 3]).max() < 0.02


def test_what_is_narrow_or_ribbed_gives_no_seal():
    rib = cuboid((0.006, 0.1, 0.012), [GREY])
    ribbed = join([rib.moved(pose((x, 0, 0))) for x in np.arange(-3, 4) * 0.016])
    for mesh in (cuboid((0.012, 0.15, 0.012), [GREY]), ribbed):
        assert alone(mesh).plan("thing", hand="suction").reason == "no_seal"


def test_the_contents_of_a_container_are_never_taken_but_a_bare_plate_is():
    contents = lathe([(0.068, 0.05), (0, 0.05)], GREY)
    seen = alone(join([shapes.bowl(), contents]))
    assert seen.plan("thing", traits=("open",), hand="suction").reason == "open_container"
    plate = shapes.vessel([(0.07, 0), (0.08, 0.004), (0.12, 0.022)], 0.004, GREY, GREY)
    seen = alone(plate)
    best = seen.plan("thing", traits=("open",), hand="suction").items[0]
    assert np.hypot(*seen.in_object("thing", best)[:2, 3]) < 0.02
    seen = alone(join([plate, lathe([(0.09, 0.011), (0, 0.011)], plain((220, 120, 30)))]))
    assert not seen.plan("thing", traits=("open",), hand="suction").items, "shallow soup"


def test_the_cup_keeps_off_a_person_and_a_roof():
    book = cuboid((0.2, 0.27, 0.02), [GREY])
    seen = alone(book, Body("arm", shapes.arm(0.1), pose((-0.06, 0, 0.07))))
    grasps = seen.plan("thing", hand="suction").items
    assert grasps
    for grasp in grasps:
        assert gap_to_hand(seen.surface_in_hand("arm", grasp), load_hand("suction"), 0) > 0.02
    roof = Body("roof", cuboid((0.4, 0.5, 0.01), [GREY]), pose((0, 0, 0.15)))
    scene = empty_table().add(rest("thing", book, (0, 0)), roof)
    under = Seen(scene, look_at((0.6, 0, 0.22), (0, 0, 0.03), 400, 300, 50))
    assert all(under.in_world(g)[2, 2] > -0.5 for g in under.plan("thing", hand="suction").items)


def test_a_slip_in_a_suction_file_is_named(tmp_path):
    path = tmp_path / "cup.yaml"
    path.write_text(
        (HANDS / "suction.yaml").read_text().replace("{diameter_m: 0.02", "{diameter_m: 20")
    )
    with pytest.raises(AffordanceError, match=r"line 9: cup\.diameter_m"):
        load_hand(str(path))


@pytest.mark.parametrize("hand", ["franka", "suction"])
def test_a_grasp_stays_clear_through_noise_but_not_of_a_newcomer(hand):
    clear = partial(is_still_clear, hand=hand)
    first, later = (Seen(builtin_scene(), noise_seed=seed) for seed in (0, 1))
    planned = [
        (b.name, g) for b in first.scene.objects for g in first.plan(b.name, hand=hand).items
    ]
    assert len(planned) > 5 and all(clear(first, *pair) for pair in planned)
    assert np.mean([clear(later, *pair) for pair in planned]) > 0.9

    best = first.plan("apple", hand=hand).items[0]
    x, y, z, _ = first.in_world(best) @ (0, 0, -0.1, 1)
    block = Body("block", cuboid((0.03, 0.03, 0.03), [GREY]), pose((x, y, z)))
    assert not clear(Seen(builtin_scene().add(block)), "apple", best)
    x, y, z, _ = first.in_world(best) @ (0.045 if hand == "suction" else 0.066, 0, -0.1, 1)
    beside = replace(block, world_from_object=pose((x, y, z - 0.015)))
    assert not clear(Seen(builtin_scene().add(replace(beside, name="arm"))), "apple", best)


@pytest.mark.parametrize("hand", ["franka", "suction"])
def test_every_grasp_stands_on_the_frame_that_it_was_planned_on(hand):
    rng, planner, request, offered = np.random.default_rng(0), GraspPlanner(), GraspRequest(hand), 0
    for _ in range(8):
        meshes = {f"shape{n}": random_shape(rng).mesh for n in range(5)}
        scene = empty_table().add(*scatter(meshes, 0.2, rng))
        frame, found = seen_truly(scene, ABOVE, rng, smeared=True)
        frame.depth_m[rng.random(frame.depth_m.shape) < 0.002] -= 0.02  # Flying pixels.
        targets = tuple(GraspTarget(n, Identity(), Orientation(), "free") for n in range(5))
        planned = planner(frame, found, targets, request)
        later = tuple(replace(t, standing=own) for t, own in zip(targets, planned, strict=True))
        for first, checked in zip(planned, planner(frame, found, later, request), strict=True):
            assert checked.bounds is first.bounds and checked.items == first.items
            offered += len(first.items)
    assert offered > 40


def test_the_tube_may_leave_the_image_but_the_object_must_be_mostly_in_it():
    card = cuboid((0.05, 0.05, 0.01), [GREY])
    board = cuboid((0.2, 0.3, 0.02), [GREY])
    scene = empty_table().add(rest("card", card, (0, 0.22)), rest("board", board, (0, -0.35)))
    seen = Seen(scene, look_at((0.02, 0, 0.6), (0, 0, 0), 400, 300, 50))
    assert seen.plan("card", hand="suction").items
    assert seen.plan("board", hand="suction").reason == "out_of_view"


def test_soup_that_is_found_as_an_object_is_not_taken():
    soup = Body("soup", lathe([(0.068, 0.05), (0, 0.05)], GREY), pose())
    seen = alone(shapes.bowl(), soup, rest("card", cuboid((0.05, 0.05, 0.01), [GREY]), (0, 0.13)))
    cloud, found = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics), seen.segmentation
    segments = tuple(
        replace(segment, points=cloud[(found.labels == label) & (cloud[..., 2] > 0)])
        for label, segment in enumerate(found.segments, 1)
    )
    targets = tuple(
        GraspTarget(n, Identity(traits=(Scored("open", float(n == 0)),)), Orientation(), "free")
        for n in range(3)
    )
    planned = GraspPlanner()(
        seen.frame, replace(found, segments=segments), targets, GraspRequest("suction")
    )
    assert [grasps.reason for grasps in planned[1:]] == ["open_container", None]


@pytest.mark.parametrize("hand", ["franka", "suction"])
def test_a_pen_that_is_taken_for_part_of_the_object_ends_its_grasp(hand):
    box = cuboid((0.04, 0.12, 0.04), [GREY])
    first = Seen(empty_table().add(rest("thing", box, (0, 0))), ABOVE)
    best = first.plan("thing", hand=hand).items[0]
    x, y, _ = first.in_world(best)[:3, 3]
    pen = cuboid((0.14, 0.012, 0.01), [GREY]).moved(pose((x, y, 0.04)))
    for mesh, expected in ((box, True), (join([box, pen]), False)):
        seen = Seen(empty_table().add(Body("thing", mesh, pose())), ABOVE, noise_seed=1)
        assert is_still_clear(seen, "thing", best, hand) == expected
