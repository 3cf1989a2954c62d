"""Segmentation of rendered scenes, against the renderer's own labels and the meshes' geometry."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file

from affordance_ros.config import Config
from affordance_ros.evaluation.segment.osd import overlap_scores
from affordance_ros.geometry.pinhole import organised_cloud, project
from affordance_ros.geometry.planes import level_axes
from affordance_ros.runtime.perceptron import Perceptron
from affordance_ros.segment import Segmenter
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.merging import WEIGHTS, merge_patches, score_borders
from affordance_ros.segment.oversegmentation import oversegment
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain, tube
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, empty_table, pose, rest
from affordance_ros.types.detection import Detection
from affordance_ros.types.frame import Frame, Intrinsics

SEGMENTER = Segmenter()
SMALL = {"width": 320, "height": 240}


def segment(frame, *detections, **settings):
    return SEGMENTER(frame, detections, Config(**settings))


def shoot(scene, seed=0, **camera):
    return render(scene, look_at(**SMALL | camera), noise_seed=seed)


@cache
def builtin():
    return render(builtin_scene(), noise_seed=0)


def index_of(found, view, label, least_iou=0.7):
    """The segment that covers a true object, which must exist."""
    true = view.labels == label
    own = np.bincount(found.labels[true], minlength=2)[1:].argmax() + 1
    mask = found.labels == own
    assert (mask & true).sum() / (mask | true).sum() > least_iou, f"object {label}"
    return own - 1


def assert_all_found(found, view, least_iou=0.7):
    labels = np.unique(view.labels)[1:]
    assert len({index_of(found, view, label, least_iou) for label in labels}) == len(labels)
    assert len(found.segments) == len(labels)
    assert found.bodies is None


def block(name, size_m, position, rgb=(225, 225, 220), yaw_deg=0):
    return Body(name, cuboid(size_m, [plain(rgb)]), pose(position, yaw_deg))


def test_builtin_objects_are_whole_and_centred():
    view, scene = builtin(), builtin_scene()
    found = segment(view.frame)
    assert_all_found(found, view, 0.8)
    assert np.dot(found.up, view.up) > 0.9999
    for body in scene.objects:
        item = found.segments[index_of(found, view, scene.label(body.name))]
        corners = body.mesh.vertices
        centre = view.camera_from_object[body.name] @ [*(corners.min(0) + corners.max(0)) / 2, 1]
        assert np.linalg.norm(item.position - centre[:3]) < 0.01, body.name
        assert item.support.offset_m == pytest.approx(view.world_from_camera[2, 3], abs=0.003)
        assert item.valid_depth_share > 0.8
        assert (item.touching, item.touched_by_body) == ((), False)


@pytest.mark.parametrize(
    "camera",
    [
        {"roll_deg": 35},
        {"roll_deg": 90, "fov_deg": 70},
        {"roll_deg": 180},
        {"eye": (0.02, 0, 0.85)},
        {"eye": (0.62, 0.25, 0.36), "fov_deg": 62},
    ],
    ids=str,
)
def test_any_viewpoint(camera):
    view = shoot(builtin_scene().only("mug", "bowl", "bottle", "box", "apple"), **camera)
    found = segment(view.frame)
    assert_all_found(found, view)
    assert np.dot(found.up, view.up) > 0.999


@pytest.mark.parametrize(("width", "height"), [(333, 251), (1280, 960), (1920, 1440)])
def test_any_resolution(width, height):
    view = builtin()
    color, depth_m, labels = (
        cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        for image in (view.frame.color, view.frame.depth_m, view.labels)
    )
    focal = view.frame.intrinsics.fx * width / 640
    camera = Intrinsics(width, height, focal, focal, width / 2 - 0.5, height / 2 - 0.5)
    assert_all_found(segment(Frame(color, depth_m, camera)), replace(view, labels=labels))


def test_stacked_and_touching_objects_are_apart_and_know_each_other():
    scene = empty_table().add(
        rest("base", shapes.box((0.16, 0.2, 0.05)), (0, 0), 15),
        Body("mug", shapes.mug(), pose((0, 0, 0.05), 90)),
        rest("bottle", shapes.bottle(), (0, 0.136)),
        rest("apple", shapes.apple(), (0.05, -0.23)),
    )
    view = shoot(scene)
    found = segment(view.frame)
    assert_all_found(found, view)
    base, mug, _, apple = (index_of(found, view, label) for label in range(1, 5))
    assert found.segments[mug].touching == (base,)
    assert mug in found.segments[base].touching
    assert found.segments[apple].touching == ()
    height_m = (view.world_from_camera @ [*found.segments[mug].position, 1])[2]
    assert height_m == pytest.approx(0.05 + 0.095 / 2, abs=0.01)


def test_an_object_seen_on_both_sides_of_another_is_one():
    behind = rest("box", shapes.box((0.06, 0.24, 0.08)), (-0.08, 0))
    view = shoot(empty_table().add(behind, rest("bottle", shapes.bottle(), (0.02, 0))))
    assert_all_found(segment(view.frame), view)


def test_a_white_bowl_on_a_white_table_keeps_its_floor():
    white = (235, 233, 228)
    table = block("table", (2, 2, 0.02), (0, 0, -0.02), white)
    view = shoot(
        Scene((rest("bowl", shapes.bowl(rgb=white), (0, 0)),), (table,)), eye=(0.1, 0, 0.5)
    )
    assert_all_found(segment(view.frame), view, 0.88)


@pytest.mark.parametrize("eye", [(0.56, 0, 0.44), (0.05, 0, 0.8)])
def test_identical_objects_side_by_side_stay_apart(eye):
    mugs = [rest(f"mug {y}", shapes.mug(), (-0.08, y)) for y in (-0.09, 0, 0.09)]
    apples = [rest(f"apple {y}", shapes.apple(), (0.1, y)) for y in (-0.075, 0, 0.075)]
    view = shoot(empty_table().add(*mugs, *apples), eye=eye)
    assert_all_found(segment(view.frame), view)


def test_shelves_each_carry_their_own():
    boards = [block("board", (0.3, 0.9, 0.02), (0, 0, z - 0.02)) for z in (0, 0.3)]
    sides = [block("side", (0.3, 0.02, 0.9), (0, y, -0.3)) for y in (-0.45, 0.45)]
    back = block("back", (0.02, 0.9, 0.9), (-0.15, 0, -0.3))
    things = (
        rest("mug", shapes.mug(), (0.07, -0.12), 90),
        Body("apple", shapes.apple(), pose((0.04, 0.1, 0.3))),
    )
    view = shoot(Scene(things, (*boards, *sides, back)), eye=(0.85, 0, 0.62), target=(0, 0, 0.18))
    found = segment(view.frame)
    assert_all_found(found, view)
    for label, board_m in ((1, 0.0), (2, 0.3)):
        support = found.segments[index_of(found, view, label)].support
        assert support.offset_m == pytest.approx(0.62 - board_m, abs=0.015)


def test_kept_scores_equal_fresh_ones():
    networks = [
        Perceptron.from_state_dict(load_file(WEIGHTS), own) for own in ("same.", "same_alike.")
    ]
    kept = []

    def score(graph, _):
        kept.append(np.isfinite(graph.logits).sum())
        fresh = score_borders(graph._replace(logits=np.full_like(graph.logits, np.nan)), *networks)
        assert score_borders(graph, *networks) == pytest.approx(fresh, abs=1e-3)
        return fresh

    merge_patches(oversegment(make_grid(builtin().frame, 2.0), None).graph, score)
    assert sum(kept) > 0


def test_normals_follow_a_sphere():
    camera, centre, radius_m = builtin().frame.intrinsics, np.array([0.05, -0.03, 0.6]), 0.1
    rays = organised_cloud(np.ones((480, 640), np.float32), camera)
    along, squares = rays @ centre, (rays**2).sum(axis=2)
    with np.errstate(invalid="ignore"):
        depth_m = (along - np.sqrt(along**2 - squares * (centre @ centre - radius_m**2))) / squares
    cells = oversegment(
        make_grid(Frame(builtin().frame.color, depth_m.astype(np.float32), camera), 2.0), None
    ).cells
    true = (cells.level - cells.level_from_camera @ centre) / radius_m
    assert len(true) > 5000
    assert np.percentile((true * cells.normal).sum(axis=1), 10) > 0.999


def test_with_no_surface_in_view():
    view = shoot(Scene(builtin_scene().only("mug", "bottle").objects))
    found = segment(view.frame)
    assert_all_found(found, view)
    assert found.up is None
    assert all(item.support is None for item in found.segments)


def test_a_thin_pen_is_found_but_not_print_or_shadow():
    pen = tube([(0, 0, 0.0025), (0.06, 0.12, 0.0025)], (0.005, 0.0025), plain((20, 30, 150)))
    view = render(empty_table().add(Body("pen", pen, pose())), noise_seed=1)
    color = view.frame.color.copy()
    color[300:400, 80:200] //= 2
    for column in range(440, 600, 40):
        color[300:380, column : column + 12] = (20, 30, 150)
    assert_all_found(segment(replace(view.frame, color=color)), view, 0.55)


def test_boxes_name_objects_and_a_stale_box_makes_none():
    view = builtin()
    cup = Detection("cup", 0.9, view.box(1))
    doubtful = Detection("bowl", 0.5, view.box(2))
    others = (
        Detection("dining table", 1, (0, 60, 640, 480)),
        Detection("cup", 1, (520, 400, 600, 470)),
    )
    found = segment(view.frame, cup, doubtful, *others)
    assert_all_found(found, view)
    assert [item.detection for item in found.segments if item.detection] == [cup]
    assert found.segments[index_of(found, view, 1)].detection == cup
    found = segment(view.frame, doubtful, detection_threshold=0.4)
    assert found.segments[index_of(found, view, 2)].detection == doubtful


def test_limits_drop_the_farthest():
    view = builtin()
    everything = [item.box for item in segment(view.frame).segments]
    assert [item.box for item in segment(view.frame, max_objects=2).segments] == everything[:2]
    near = segment(view.frame, max_range_m=0.7)
    assert 0 < len(near.segments) < 6
    assert max(item.points[:, 2].max() for item in near.segments) < 0.7
    assert "max_range_m" in segment(view.frame, max_range_m=0.2).note


def test_excluded_pixels_are_never_an_object():
    view = builtin()
    excluded = cv2.dilate((view.labels == 1).view(np.uint8), np.ones((5, 5))).view(bool)
    found = segment(replace(view.frame, excluded=excluded), Detection("cup", 1, view.box(1)))
    assert_all_found(found, replace(view, labels=view.labels * ~excluded))
    assert not found.labels[excluded].any()


@pytest.mark.parametrize(("scale", "word"), [(np.nan, "empty"), (1e3, "median"), (1e-3, "median")])
def test_bad_depth_is_named_and_leaves_the_boxes(scale, word):
    frame, cup = builtin().frame, Detection("cup", 0.9, (10, 10, 90, 90))
    found = segment(replace(frame, depth_m=frame.depth_m * np.float32(scale)), cup)
    assert word in found.note
    assert [(item.box, item.position) for item in found.segments] == [(cup.box, None)]


def test_without_depth():
    frame, box = Frame(builtin().frame.color), (10, 10, 90, 90)
    cup, chair = Detection("cup", 0.9, box), Detection("chair", 0.9, (0, 0, 300, 300))
    person = Detection("person", 0.9, (0, 0, 200, 400))
    assert [item.detection for item in segment(frame, cup, chair).segments] == [cup]
    assert [item.box for item in segment(frame).segments] == [(0, 0, 640, 480)]
    assert [item.detection for item in segment(frame, person, chair).segments] == [chair]
    assert segment(frame, person).segments == ()


@pytest.mark.parametrize("seed", range(12))
def test_any_depth_gives_finite_repeatable_answers(seed):
    rng = np.random.default_rng(seed)
    width, height = [(8, 8), (9, 200), (64, 48), (201, 151)][seed % 4]
    coarse = rng.uniform(0.2, 2.5, (seed + 1, seed + 1)).astype(np.float32)
    depth_m = cv2.resize(coarse, (width, height), interpolation=seed % 2)
    depth_m[rng.random(depth_m.shape) < seed / 40] = [np.nan, 0, np.inf][seed % 3]
    side = max(width, height)
    camera = Intrinsics(width, height, side, side, width / 2, height / 2)
    frame = Frame(rng.integers(0, 256, (height, width, 3), np.uint8), depth_m, camera)
    boxes = Detection("cup", 1, (-5, 2, 6, 900)), Detection("person", 1, (0, 0, width / 2, height))
    first, second = segment(frame, *boxes), segment(frame, *boxes)
    assert np.array_equal(first.labels, second.labels)
    assert first.labels.max() <= len(first.segments)
    for item in first.segments:
        assert np.isfinite([*item.box, *(item.position or ()), *item.points.ravel()]).all()


def test_pixels_survive_a_round_trip_and_axes_are_a_rotation():
    frame = builtin().frame
    cloud = organised_cloud(np.nan_to_num(frame.depth_m, nan=1), frame.intrinsics, stride=7)
    assert project(cloud[3, 5], frame.intrinsics) == pytest.approx((35, 21), abs=1e-3)
    for up in [*np.eye(3), builtin().up]:
        axes = level_axes(up)
        assert axes @ up == pytest.approx((0, 0, 1))
        assert np.linalg.det(axes) == pytest.approx(1)


def test_overlap_scores_match_masks_one_to_one():
    truth = np.array([[1, 1, 1, 1, 2, 2, 0, 0]])
    assert overlap_scores(3 * truth, truth) == (1, 1, 1, 1)
    merged = np.array([[1, 1, 1, 1, 1, 1, 1, 1]])
    assert overlap_scores(merged, truth) == pytest.approx((4 / 8, 4 / 6, 8 / 14, 0))
