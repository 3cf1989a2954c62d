"""Grasps against the true meshes of rendered scenes."""

import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from grasp_scenes import Seen, gap_to_hand, hand_corners

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import matrix_from_xyzw, transform_points
from affordance_ros.grasp import load_hand
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, join, plain, tube
from affordance_ros.simulation.physics import Tabletop
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import Body, builtin_scene, empty_table, pose, rest
from affordance_ros.types.frame import Frame, depth_to_metres
from affordance_ros.types.pose import Orientation

GREY = plain((128, 128, 128))
CAMERAS = {
    "usual": look_at(),
    "rolled": look_at((0.55, 0.25, 0.5), roll_deg=70, fov_deg=70),
    "overhead": look_at((0.02, 0.0, 0.85), (0, 0, 0), fov_deg=62),
    "low": look_at((0.75, 0.0, 0.24), (0, 0, 0.1)),
}


@pytest.fixture(scope="module")
def views():
    return {name: Seen(builtin_scene(), camera) for name, camera in CAMERAS.items()}


@pytest.fixture(scope="module")
def usual(views):
    return views["usual"]


def alone(name, mesh, yaw_deg=0, tilt_deg=0):
    scene = empty_table().add(rest(name, mesh, (0, 0), yaw_deg, tilt_deg))
    return Seen(scene, look_at((0.45, 0, 0.42), (0, 0, 0.06), 400, 300, 46))


@pytest.mark.parametrize("hand_name", ["icub", "franka", "robotiq_2f85"])
@pytest.mark.parametrize("camera", CAMERAS)
def test_every_grasp_is_clear_and_has_the_object_between_its_fingers(views, camera, hand_name):
    seen, hand, served = views[camera], load_hand(hand_name), 0
    for body in seen.scene.objects:
        grasps = seen.plan(body.name, hand=hand_name)
        assert bool(grasps.items) == (grasps.reason is None)
        served += bool(grasps.items)
        for grasp in grasps.items:
            world = seen.in_world(grasp)
            assert 0 < grasp.width_m < grasp.opening_m <= hand.max_opening_m
            assert world[2, 2] < 0.01, "from below"
            assert transform_points(world, hand_corners(hand, grasp.opening_m))[:, 2].min() > 0
            for other in seen.scene.objects:
                points = seen.surface_in_hand(other.name, grasp)
                allowed_m = -0.004 if other is body else 0
                assert gap_to_hand(points, hand, grasp.opening_m) > allowed_m, (
                    body.name,
                    other.name,
                )
            x, y, z = seen.surface_in_hand(body.name, grasp).T
            pads = (np.abs(x) < hand.finger.width_m / 2) & (z < hand.finger.tip_m)
            assert np.any(pads & (np.abs(y) < grasp.opening_m / 2)), body.name
    assert served >= (6 if camera == "usual" else 3)


def test_grasps_are_ranked_and_differ(usual):
    grasps = usual.plan("box", hand="robotiq_2f85").items
    scores = [grasp.score for grasp in grasps]
    assert len(grasps) >= 3
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] <= scores[0] <= 1
    for first, second in combinations(map(usual.in_world, grasps), 2):
        apart_m = np.linalg.norm(first[:3, 3] - second[:3, 3])
        assert apart_m > 0.019 or np.abs((first[:3, 1:3] * second[:3, 1:3]).sum(0)).min() < 0.88


@pytest.mark.parametrize(
    ("hand", "semi_axes_m"), [("icub", (0.06, 0.03, 0.03)), ("franka", (0.04, 0.04, 0.023))]
)
def test_a_closed_box_is_taken_across_its_thin_side(usual, hand, semi_axes_m):
    best = usual.plan("box", hand=hand).items[0]
    pose = usual.in_object("box", best)
    assert best.rule == "dense_slices" and best.semi_axes_m == semi_axes_m
    assert best.width_m == pytest.approx(0.05, abs=0.005)
    assert abs(pose[0, 1]) > 0.99
    if hand == "franka":
        assert pose[2, 2] < -0.85, "from above"
    else:  # A weak hand may come from the side, to get nearer to the centre of mass.
        table = Tabletop(usual.scene.only("box"), load_hand(hand))
        table.set_material("box", friction=0.8, mass_factor=0.5)
        assert table.lift("box", usual.in_world(best), best.opening_m).lifted


@pytest.mark.parametrize("camera", ["usual", "rolled", "overhead"])
@pytest.mark.parametrize("name", ["box", "apple", "bowl", "bottle"])
def test_the_reconstruction_takes_in_the_hidden_side(views, camera, name):
    seen = views[camera]
    bounds, body = seen.plan(name).bounds, seen.scene[name]
    size_m = np.ptp(body.mesh.vertices, axis=0)
    center = transform_points(seen.rendering.world_from_camera, np.array(bounds.center))
    assert bounds.size_m == pytest.approx([*sorted(size_m[:2])[::-1], size_m[2]], abs=0.012)
    assert center[:2] == pytest.approx(body.world_from_object[:2, 3], abs=0.006)
    assert matrix_from_xyzw(bounds.orientation_xyzw)[:, 2] == pytest.approx(seen.rendering.up)


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_mug_is_gripped_at_mid_height_with_its_opening_clear(camera):
    scene = empty_table().add(rest("mug", shapes.mug(0.034), (0, 0), 140))
    seen, hand = Seen(scene, CAMERAS[camera]), load_hand("franka")
    grasps = seen.plan("mug", hand="franka").items
    height_m = seen.scene["mug"].mesh.vertices[:, 2].max()
    assert grasps
    for grasp in grasps:
        pose = seen.in_object("mug", grasp)
        assert grasp.rule == "central_slices" and not grasp.wall_grasp
        assert 0.3 < pose[2, 3] / height_m < 0.72
        above = np.mgrid[-0.02:0.021:0.01, -0.02:0.021:0.01, height_m:0.25:0.01].reshape(3, -1).T
        assert gap_to_hand(transform_points(np.linalg.inv(pose), above), hand, grasp.opening_m) > 0


def test_a_cavity_makes_an_unnamed_object_a_container(usual):
    assert usual.plan("mug", traits=(), hand="franka").items[0].rule == "central_slices"
    best = usual.plan("bowl", traits=()).items[0]
    assert best.wall_grasp and best.rule == "wall" and best.width_m < 0.02
    assert np.hypot(*usual.in_object("bowl", best)[:2, 3]) > 0.05


def test_what_may_be_open_is_gripped_so_unless_known_to_be_turned_over():
    seen = alone("mug", shapes.mug(0.032, 0.1), 90, tilt_deg=180)
    down = Orientation(up=tuple(-np.array(seen.rendering.up)), confidence=0.95)
    assert (
        seen.plan("mug", orientation=replace(down, confidence=0.5)).items[0].rule != "dense_slices"
    )
    assert seen.plan("mug", orientation=down).items[0].rule == "dense_slices"


SPATULA = join([cuboid((0.08, 0.06, 0.008), [GREY]).moved(pose((-0.07, 0, 0))),
                tube([(-0.04, 0, 0.008), (0.12, 0, 0.008)], 0.008, GREY)])  # fmt: skip
TOOLS = {
    "handle_thick": (shapes.knife(), 0.0),
    "handle_thin": (SPATULA, -0.03),
    "handle_loop": (SPATULA.moved(pose(yaw_deg=180)), 0.0),
}


@pytest.mark.parametrize("yaw_deg", [20, 250])
@pytest.mark.parametrize("trait", TOOLS)
def test_use_takes_the_handle_and_handover_leaves_it(trait, yaw_deg):
    mesh, handle_from_m = TOOLS[trait]
    seen = alone("tool", mesh, yaw_deg)
    for task, on_handle in (("use", True), ("handover", False)):
        parts = lambda points: np.where(points[:, 0] > handle_from_m, 1, 2)  # noqa: E731
        grasps = seen.plan("tool", (trait,), part_of=parts, task=task, hand="franka").items
        assert grasps
        assert (seen.in_object("tool", grasps[0])[0, 3] > handle_from_m) == on_handle


def test_a_knife_is_not_moved_by_its_blade(usual):
    assert all(usual.in_object("knife", grasp)[0, 3] > 0 for grasp in usual.plan("knife").items)


def test_a_drill_is_used_by_its_grip():
    grip = tube([(0, 0, 0.03), (0.012, 0, 0.14)], (0.021, 0.017), GREY)
    head = tube([(-0.1, 0, 0.155), (0.06, 0, 0.155)], 0.027, GREY)
    seen = alone("drill", join([cuboid((0.09, 0.06, 0.035), [GREY]), grip, head]), 70)
    for task, on_grip in (("use", True), ("handover", False)):
        parts = lambda points: (abs(points[:, 2] - 0.082) < 0.045) * 1  # noqa: E731
        best = seen.plan("drill", ("handle_pistol",), part_of=parts, task=task).items[0]
        assert (0.04 < seen.in_object("drill", best)[2, 3] < 0.125) == on_grip


def test_a_mug_is_used_by_its_handle_and_handed_over_away_from_it():
    seen, hand = alone("mug", shapes.mug(0.034, 0.1), 80), load_hand("franka")
    used = seen.plan("mug", task="use", hand="franka").items[0]
    assert used.rule == "container_handle" and seen.in_object("mug", used)[0, 3] > 0.04
    offered = seen.plan("mug", task="handover", hand="franka").items
    assert offered
    for grasp in offered:
        hand_from_mug = np.linalg.inv(seen.in_object("mug", grasp))
        handle = transform_points(hand_from_mug, np.array([[0.06, 0, 0.05]]))
        assert gap_to_hand(handle, hand, grasp.opening_m) > 0.015


@pytest.mark.parametrize("yaw_deg", [-100, 90])
def test_the_handle_of_a_full_mug_is_not_taken_for_its_wall(yaw_deg):
    coffee = shapes.lathe([(0.039, 0.085), (0, 0.085)], GREY)
    scene = empty_table().add(rest("mug", join([shapes.mug(0.042, 0.09), coffee]), (0, 0), yaw_deg))
    for seed in range(2):
        seen = Seen(scene, look_at((0.55, 0, 0.45), (0, 0, 0.05), 240, 180, 26), seed)
        grasps = seen.plan("mug", hand="franka")
        assert grasps.items and grasps.bounds.size_m[1] == pytest.approx(0.084, abs=0.01)


def test_the_approach_cone_is_kept_or_is_the_reason(usual):
    camera_from_world = usual.rendering.world_from_camera[:3, :3].T
    forward = tuple(camera_from_world @ (-3.0, 0, -1.7))
    grasps = usual.plan("bottle", approach=forward, approach_tolerance_rad=0.15).items
    assert grasps
    for grasp in grasps:
        approach = matrix_from_xyzw(grasp.orientation_xyzw)[:, 2]
        assert approach @ forward / np.linalg.norm(forward) > np.cos(0.151)
    assert usual.plan("bottle", approach=usual.rendering.up).reason == "approach_cone"


@pytest.mark.parametrize(
    "request_",
    [
        {"task": "juggle"},
        {"hand": "claw"},
        {"approach": (0, 0, 0)},
        {"approach": (np.nan, 0, 1)},
        {"approach": (0, 0, 1), "approach_tolerance_rad": 30},
    ],
)
def test_a_bad_request_is_refused(usual, request_):
    with pytest.raises(AffordanceError):
        usual.plan("box", **request_)


@pytest.mark.parametrize(
    ("state", "task", "reason"),
    [
        *((state, task, state) for state in ("held", "in_use") for task in ("move", "handover")),
        ("unknown", "use", "state_unknown"),
        ("unknown", "receive", "state_unknown"),
        ("in_use", "receive", "in_use"),
        ("held", "receive", "holder_not_seen"),
    ],
)
def test_only_free_objects_are_offered(usual, state, task, reason):
    grasps = usual.plan("knife", state=state, task=task)
    assert (grasps.items, grasps.reason) == ((), reason)
    assert grasps.bounds is not None


def test_a_body_is_never_a_target(usual):
    assert usual.plan("bottle", traits=("fixture",)).reason == "fixture"


def test_receive_keeps_clear_of_the_hand_that_offers():
    stick = Body(
        "stick",
        tube([(0, -0.02, 0), (0, 0.2, 0)], 0.015, GREY, side=(1, 0, 0)),
        pose((0, -0.06, 0.15)),
    )
    arm = Body("arm", shapes.arm(0.9), pose((-0.02, -0.05, 0.185)))
    seen = Seen(empty_table().add(stick, arm, rest("apple", shapes.apple(0.03), (0.15, 0.2))))
    assert seen.plan("apple", state="held", task="receive").reason == "holder_not_seen"
    grasps = seen.plan("stick", state="held", task="receive").items
    assert grasps
    hand = load_hand("icub")
    for grasp in grasps:
        points = seen.surface_in_hand("arm", grasp)
        assert gap_to_hand(points, hand, grasp.opening_m) > 0.02
        x, y, z = seen.surface_in_hand("stick", grasp).T
        at_pads = (np.abs(x) < hand.finger.width_m / 2) & (z < hand.finger.tip_m)
        assert np.ptp(y[at_pads]) > 0.029, "the pads reach the stick's full width"
        assert np.abs(y[at_pads]).max() < grasp.opening_m / 2


def test_reasons_name_the_cause_and_count_the_candidates():
    wide = alone("block", cuboid((0.12, 0.12, 0.08), [GREY]), 30).plan("block")
    assert wide.reason == "too_wide" and dict(wide.removed)["too_wide"] > 50
    assert alone("card", cuboid((0.05, 0.09, 0.0003), [GREY])).plan("card").reason == "too_flat"

    cube, wall = cuboid((0.04, 0.04, 0.04), [GREY]), cuboid((0.07, 0.07, 0.09), [GREY])
    places = [(0.06, 0), (-0.06, 0), (0, 0.06), (0, -0.06)]
    walls = (rest(f"wall{n}", wall, place) for n, place in enumerate(places))
    scene = empty_table().add(rest("cube", cube, (0, 0)), *walls)
    boxed_in = Seen(scene, CAMERAS["overhead"]).plan("cube")
    assert boxed_in.reason == "collision" and dict(boxed_in.removed)["collision"] > 50


@pytest.mark.parametrize("camera", [look_at(), look_at((1.3, 0, 1.2), width=424, height=240)])
def test_sparse_samples_open_no_false_gaps_in_a_book(camera):
    seen = Seen(empty_table().add(rest("book", cuboid((0.2, 0.27, 0.02), [GREY]), (0, 0))), camera)
    assert seen.plan("book").reason == "too_wide"


def test_unseen_space_is_not_entered():
    seen = alone("cube", cuboid((0.04, 0.04, 0.04), [GREY]))
    assert seen.plan("cube").items
    own = seen.segmentation.labels > 0
    seen.frame = replace(seen.frame, depth_m=np.where(own, seen.frame.depth_m, np.float32("nan")))
    assert seen.plan("cube").reason == "collision"


def test_a_thin_rod_in_the_way_is_avoided():
    cube, rod = cuboid((0.04, 0.04, 0.04), [GREY]), cuboid((0.005, 0.005, 0.2), [GREY])
    for y in (0.045, 0.052, 0.059, 0.066):
        scene = empty_table().add(rest("cube", cube, (0, 0)), rest("rod", rod, (0.004, y)))
        seen = Seen(scene, look_at((0.4, 0, 0.5), (0, 0, 0.06), 400, 300, 40))
        grasps = seen.plan("cube", hand="franka").items
        assert grasps
        for grasp in grasps:
            points = seen.surface_in_hand("rod", grasp)
            assert gap_to_hand(points, load_hand("franka"), grasp.opening_m) > -0.001


def test_no_depth_gives_no_grasp():
    seen = alone("cube", cuboid((0.04, 0.04, 0.04), [GREY]))
    clear = np.where(seen.rendering.labels, np.float32("nan"), seen.frame.depth_m)
    for frame in (replace(seen.frame, depth_m=clear), Frame(seen.frame.color)):
        seen.frame = frame
        grasps = seen.plan("cube")
        assert (grasps.items, grasps.reason, grasps.bounds) == ((), "no_depth", None)


def test_millimetres_and_metres_give_the_same_grasps():
    seen = alone("apple", shapes.apple(0.03))
    millimetres = np.nan_to_num(seen.frame.depth_m * 1000).round().astype(np.uint16)
    answers = []
    for depth in (millimetres, millimetres / 1000):
        seen.frame = replace(seen.frame, depth_m=depth_to_metres(depth))
        answers.append(seen.plan("apple"))
    assert answers[0].items and answers[0] == answers[1]


def test_scraps_of_depth_give_finite_answers():
    seen = Seen(builtin_scene(), look_at(width=160, height=120))
    rng, whole, depth_m = np.random.default_rng(0), seen.segmentation, seen.frame.depth_m
    for trial in range(150):
        labels = np.zeros_like(whole.labels)
        x, y = rng.integers(0, (158, 118))
        width, height = rng.integers(1, 90, 2)
        labels[y : y + height, x : x + width] = 1
        noisy = depth_m + rng.normal(0, rng.choice([0, 0.003, 0.05]), depth_m.shape)
        noisy[rng.random(depth_m.shape) < rng.choice([0, 0.5])] = np.nan
        seen.frame = replace(seen.frame, depth_m=noisy.astype(np.float32))
        segment = replace(whole.segments[0], box=(x, y, x + width, y + height))
        segment = replace(segment, support=segment.support if trial % 3 else None)
        seen.segmentation = replace(whole, segments=(segment,), labels=labels)
        traits = rng.choice(["open", "handle_side", "handle_pistol", "handle_thick", "none"], 2)
        grasps = seen.plan("mug", traits=traits, task=rng.choice(["move", "use", "handover"]))
        assert bool(grasps.items) == (grasps.reason is None)
        assert "nan" not in repr(grasps) and "inf" not in repr(grasps)


def test_nothing_compiles_after_the_warm_up():
    script = """
import sys
from dataclasses import replace
from grasp_scenes import Seen
from affordance_ros.config import Config
from affordance_ros.grasp import GraspPlanner
from affordance_ros.pipeline.warm_up import warm_up
from affordance_ros.simulation.scene import builtin_scene

def compiled():
    modules = [m for name, m in sys.modules.items() if name.startswith("affordance_ros.grasp.")]
    found = [k for m in modules for k in vars(m).values() if hasattr(k, "py_func")]
    return {k.__name__: len(k.signatures) for k in found}

warm_up(GraspPlanner(), Config())
assert set(compiled().values()) == {1}, compiled()
seen = Seen(builtin_scene())
seen.frame.depth_m.flags.writeable = False
for body in seen.scene.objects:
    for traits in (None, ["open"], ["handle_pistol"]):
        seen.plan(body.name, traits, task="handover", approach=(0, 0, 1))
        seen.plan(body.name, traits, hand="suction", approach=(0, 0, 1))
assert set(compiled().values()) == {1}, compiled()
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()
