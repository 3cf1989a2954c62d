"""Cups through a stereo camera's smear, judged against their true meshes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from grasp_scenes import Seen, gap_to_hand

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.grasp import load_hand
from affordance_ros.grasp.obstacles import map_obstacles
from affordance_ros.grasp.view import DepthMap, depth_map
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, join, plain
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import Body, empty_table, pose, rest

PINK, HEIGHT_M = plain((190, 60, 170)), 0.1
LOW, MIDDLE, HIGH = (0.7, 0, 0.35), (0.55, 0, 0.5), (0.35, 0, 0.62)


def cup(foot_m, rim_m):
    wall = shapes.vessel([(foot_m, 0), (rim_m, HEIGHT_M)], 0.003, PINK, PINK)
    return rest("cup", wall, (0, 0))


def smeared(eye, *bodies, halo_px=0):
    """Block matching averages disparity across edges, and widens what is near."""
    seen = Seen(empty_table().add(*bodies), look_at(eye, (0, 0, 0.05), 320, 240, 30))
    window = np.ones((2 * halo_px + 1,) * 2, np.uint8)
    depth_m = cv2.erode(np.nan_to_num(seen.frame.depth_m, nan=9), window[:1])
    depth_m[depth_m == 9] = np.nan
    valid = (depth_m > 0).astype(np.float32)
    disparity = cv2.GaussianBlur(np.where(valid, 1 / depth_m, np.float32(0)), (0, 0), 3.5)
    depth_m = cv2.GaussianBlur(valid, (0, 0), 3.5) / disparity.clip(1e-3)
    seen.frame = replace(seen.frame, depth_m=depth_m)
    labels = cv2.dilate(seen.rendering.labels, window)
    segments = tuple(
        replace(segment, box=tuple(np.add(segment.box, np.array([-1, -1, 1, 1]) * halo_px)))
        for segment in seen.segmentation.segments
    )
    seen.segmentation = replace(seen.segmentation, labels=labels, segments=segments)
    return seen


def assert_clear(seen, grasps):
    for grasp in grasps:
        for body in seen.scene.objects:
            points = seen.surface_in_hand(body.name, grasp)
            assert gap_to_hand(points, load_hand("icub"), grasp.opening_m) > -0.003, body.name


@pytest.mark.parametrize("halo_px", [0, 8])
@pytest.mark.parametrize("eye", [LOW, MIDDLE, HIGH])
def test_a_smeared_cup_that_fits_is_gripped_across_its_middle(eye, halo_px):
    seen = smeared(eye, cup(0.026, 0.036), halo_px=halo_px)
    grasps = seen.plan("cup", traits=("open",)).items
    assert grasps and grasps[0].rule == "central_slices"
    position = seen.in_object("cup", grasps[0])[:3, 3]
    assert 0.3 < position[2] / HEIGHT_M < 0.7 and np.hypot(*position[:2]) < 0.015
    assert_clear(seen, grasps)


@pytest.mark.parametrize("eye", [MIDDLE, HIGH])
def test_a_smeared_wide_cup_is_gripped_deep_on_its_wall(eye):
    seen = smeared(eye, cup(0.042, 0.044))
    grasps = seen.plan("cup", traits=("open",)).items
    assert grasps and grasps[0].wall_grasp
    assert seen.in_object("cup", grasps[0])[2, 3] < HEIGHT_M * 2 / 3
    assert_clear(seen, grasps)


@pytest.mark.parametrize("eye", [LOW, MIDDLE, HIGH])
@pytest.mark.parametrize("below_m", [0, 0.012])
def test_no_finger_goes_through_a_lid(eye, below_m):
    top_m = HEIGHT_M - below_m
    outline = [(0, 0), (0.044, 0), (0.044, HEIGHT_M), (0.041, HEIGHT_M), (0.04, top_m), (0, top_m)]
    seen = smeared(eye, rest("cup", shapes.lathe(outline, PINK), (0, 0)))
    grasps = seen.plan("cup", traits=("open",))
    assert grasps.bounds is not None and not grasps.items


@pytest.mark.parametrize("yaw_deg", [0, 45, 180, 225])
def test_a_corner_that_is_called_open_gets_no_grasp_on_a_guessed_wall(yaw_deg):
    side = cuboid((0.004, 0.07, HEIGHT_M), [PINK]).moved(pose((0.035, 0, 0)))
    corner = join([side, side.moved(pose(yaw_deg=90))])
    seen = smeared(MIDDLE, rest("corner", corner, (0, 0), yaw_deg))
    for grasp in seen.plan("corner", traits=("open",)).items:
        x, y, z = seen.surface_in_hand("corner", grasp).T
        assert np.any((np.abs(x) < 0.015) & (np.abs(y) < grasp.opening_m / 2) & (z < 0.008))


def test_the_ramp_at_an_edge_is_the_objects_but_an_unlabelled_neighbour_is_not():
    block = rest("block", cuboid((0.05, 0.04, 0.05), [PINK]), (0, 0.06))
    seen = smeared(HIGH, cup(0.034, 0.036), block)
    truth = seen.rendering.labels
    segmentation = replace(seen.segmentation, labels=np.where(truth == 1, truth, 0))
    owner = map_obstacles(depth_map(seen.frame, segmentation), None).image.labels
    table = segmentation.segments[0].support
    cloud = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics)
    raised = (cloud @ table.normal + table.offset_m > 0.012) & (truth == 0)
    away_from_block = cv2.dilate((truth == 2).view(np.uint8), np.ones((21, 21), np.uint8)) == 0
    assert np.mean(owner[raised & away_from_block] == 1) > 0.9
    assert np.mean(owner[truth == 2] == 1) < 0.15


@pytest.mark.parametrize(
    ("size_m", "place", "reason"),
    [
        ((0.06, 0.04, 0.04), (0, 0, 0.06), "carries_another"),
        ((0.025, 0.025, 0.03), (0, 0, 0.06), None),
        ((0.06, 0.04, 0.12), (-0.07, 0, 0), None),
    ],
    ids=["load", "cap", "behind"],
)
def test_an_object_under_another_is_not_offered(size_m, place, reason):
    base = rest("base", cuboid((0.08, 0.05, 0.06), [PINK]), (0, 0))
    seen = touching(base, Body("other", cuboid(size_m, [PINK]), pose(place)))
    assert seen.plan("base").reason == reason
    assert seen.plan("other").reason != "carries_another"


@pytest.mark.parametrize("turn_deg", [135, 158, 180, 202])
def test_a_can_beside_a_round_plate_is_not_its_load(turn_deg):
    plate = rest(
        "plate", shapes.lathe([(0, 0), (0.13, 0), (0.13, 0.012), (0, 0.012)], PINK), (0, 0)
    )
    can = shapes.lathe([(0, 0), (0.03, 0), (0.03, 0.1), (0, 0.1)], PINK)
    place = 0.163 * np.exp(1j * np.radians(turn_deg))
    seen = touching(plate, rest("can", can, (place.real, place.imag)), fov_deg=50)
    assert seen.plan("plate", hand="suction").items


def touching(*bodies, fov_deg=30):
    seen = Seen(empty_table().add(*bodies), look_at(MIDDLE, (0, 0, 0.05), 320, 240, fov_deg))
    cloud = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics)
    segments = tuple(
        replace(
            segment,
            points=cloud[(seen.segmentation.labels == n + 1) & (cloud[..., 2] > 0)],
            touching=(1 - n,),
        )
        for n, segment in enumerate(seen.segmentation.segments)
    )
    seen.segmentation = replace(seen.segmentation, segments=segments)
    return seen


@pytest.mark.parametrize(("left_m", "expected_m"), [(0.7, 0.7), (1.0, 0.4)], ids=["edge", "rod"])
def test_the_hole_along_an_edge_is_no_rod_that_stands_on_a_shelfs_lip(left_m, expected_m):
    depth_m, labels = np.ones((100, 200), np.float32), np.zeros((100, 200), np.uint16)
    depth_m[20:, :100], depth_m[20:, 100:103], depth_m[90:] = left_m, np.nan, 0.4
    filled_m = map_obstacles(DepthMap(depth_m, labels, (200.0, 200.0, 100.0, 50.0)), None).image[0]
    assert filled_m[25:75, 100:103] == pytest.approx(expected_m)


@pytest.mark.parametrize(("gap_px", "lent"), [(3, False), (30, True)])
def test_the_stereo_shadow_beside_an_object_is_not_taken_for_glass(gap_px, lent):
    depth_m, labels = np.ones((100, 200), np.float32), np.zeros((100, 200), np.uint16)
    depth_m[20:80, 100:160] = 0.5
    depth_m[20:80, 80:100] = np.nan
    labels[20:80, 100 + gap_px : 160] = 1  # The depth image fattens it past its mask.
    filled_m = map_obstacles(DepthMap(depth_m, labels, (200.0, 200.0, 100.0, 50.0)), None).image[0]
    assert np.all(filled_m[25:75, 97:100] == 0.5)
    assert np.all(filled_m[25:75, 80:92] == (0.5 if lent else 1))
