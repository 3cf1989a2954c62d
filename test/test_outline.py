"""Outlines of rendered scenes, against the renderer's own labels and the meshes' geometry."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from test_segment_objects import SEGMENTER, assert_all_found, block, index_of

from affordance_ros import AffordanceError, Config
from affordance_ros.evaluation.reaches import reach_scene
from affordance_ros.evaluation.segment.osd import overlap_scores
from affordance_ros.outline import Outliner, doubt, selection
from affordance_ros.outline.cues import view_depth
from affordance_ros.outline.outliner import WEIGHTS
from affordance_ros.outline.sam import MASK_PX, SAM_MODEL, SIDE_PX, Sam
from affordance_ros.outline.sam_network import ImageEncoder, load_sam
from affordance_ros.runtime import Runtime, model_folder
from affordance_ros.runtime.torch_backend import TorchNetwork
from affordance_ros.segment import Segmenter, merging
from affordance_ros.segment.grid import make_grid
from affordance_ros.segment.outlines import measure_looks
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, plain, tube
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, empty_table, pose, rest
from affordance_ros.training.outline.views import with_glass
from affordance_ros.types.scene import Outlines

CONFIG = Config()
ABOVE = look_at((0.05, 0, 0.7), (0, 0, 0))


def outline(stages, frame, earlier=None):
    bodies = stages.people(frame.color)
    return stages.outline(frame, SEGMENTER(frame, (), CONFIG, bodies), bodies, CONFIG, earlier)


def find(stages, frame):
    return SEGMENTER(frame, (), CONFIG, None, outline(stages, frame))


def true_outlines(view, lacks_depth=()):
    labels, numbers = view.labels[::2, ::2].copy(), np.arange(1, view.labels.max() + 1)
    looks = measure_looks(labels, len(numbers), make_grid(view.frame, 2.0))
    return Outlines(labels, numbers > 0, np.isin(numbers, lacks_depth), looks)


def in_a_bin(*things):
    blue = (60, 90, 170)
    walls = [block("wall", (0.01, 0.42, 0.12), (x, 0, 0), blue) for x in (-0.15, 0.15)]
    walls += [block("wall", (0.3, 0.01, 0.12), (0, y, 0), blue) for y in (-0.205, 0.205)]
    floor = block("floor", (0.3, 0.42, 0.005), (0, 0, -0.004), blue)
    return Scene(things, (*empty_table().furniture, *walls, floor))


@cache
def packed(count=9):
    label = np.full((96, 128, 3), (40, 140, 70), np.uint8)
    label[24:72, 30:98] = 240
    box = cuboid((0.092, 0.128, 0.06), [label])
    places = [(0.095 * row, 0.131 * column, 0) for row in (-1, 0, 1) for column in (-1, 0, 1)]
    boxes = [Body(str(at), box, pose(at)) for at in places[:count]]
    return render(in_a_bin(*boxes), ABOVE, noise_seed=0)


def test_an_ordinary_table_does_not_pay_for_sam(stages, builtin):
    assert outline(stages, builtin.frame) is None


def lone_card():
    """Too flat for depth, and plain."""
    card = block("card", (0.06, 0.1, 0.001), (0, 0, 0), (30, 60, 190), 20)
    return render(empty_table().add(card), noise_seed=0)


def test_a_lone_thing_that_depth_misses_is_outlined_without_sam(stages, monkeypatch):
    monkeypatch.delattr(stages.outline, "sam")
    view = lone_card()
    assert SEGMENTER(view.frame, (), CONFIG).segments == ()
    assert_all_found(find(stages, view.frame), view)


def test_a_lone_thing_is_not_lost_when_no_mask_of_sams_fits(stages, monkeypatch):
    monkeypatch.setattr(doubt, "LEAST_MEASURED", 2)  # so that SAM is asked
    monkeypatch.setattr(selection, "LEAST_SCORE", 2)
    view = lone_card()
    assert_all_found(find(stages, view.frame), view)


@pytest.mark.parametrize("share", [0.1, 0.18, 0.22, 0.26, 0.35])
def test_an_outlined_thing_has_a_position_however_little_depth_it_has(share):
    view = render(empty_table().add(rest("b", shapes.bottle(), (0, 0), 90, 90)))
    rows = np.arange(480)[:, None].repeat(640, 1)
    blind = (view.labels > 0) & (rows > np.quantile(rows[view.labels > 0], share))
    frame = replace(view.frame, depth_m=np.where(blind, np.nan, view.frame.depth_m))
    nothing = np.zeros((240, 320), bool)
    depth = view_depth(frame, SEGMENTER(frame, (), CONFIG), None, 2.0)
    outlines = selection.make_outlines(view.labels[::2, ::2], 1, (), nothing, nothing, depth)
    (bottle,) = SEGMENTER(frame, (), CONFIG, None, outlines).segments
    assert bottle.position is not None


def test_boxes_packed_flush_are_apart_and_are_no_table(stages):
    view = packed()
    assert overlap_scores(SEGMENTER(view.frame, (), CONFIG).labels, view.labels)[2] < 0.5
    found = find(stages, view.frame)
    assert_all_found(found, view)
    assert all(own.plane.offset_m > 0.68 for own in found.supports)
    assert np.dot(found.up, view.up) > 0.99


def test_outlines_are_kept_until_something_moves(stages):
    first = outline(stages, packed().frame)
    assert outline(stages, packed().frame, first) is first
    assert outline(stages, packed(8).frame, first).is_object.sum() == 8


@pytest.mark.parametrize("eye", [(0.05, 0, 0.75), (0.4, 0.1, 0.7)])
def test_a_bins_walls_are_not_objects(stages, eye):
    box = rest("box", shapes.box((0.08, 0.12, 0.04)), (-0.04, -0.08), 20)
    scene = in_a_bin(rest("apple", shapes.apple(), (-0.03, 0.1)), box)
    view = render(scene, look_at(eye), noise_seed=0)
    assert_all_found(find(stages, view.frame), view)


@pytest.mark.parametrize("seed", [1008, 1201])
def test_neither_the_foot_of_a_wall_nor_its_corner_is_an_object(stages, seed):
    scene, _, camera = reach_scene(seed)
    view = render(scene, camera, noise_seed=seed)
    found = find(stages, view.frame)
    for number in range(1, len(found.segments) + 1):
        assert (view.labels[found.labels == number] > 0).mean() > 0.5
    assert len(found.segments) >= 2


def test_a_tool_that_runs_out_of_the_image_is_found(stages):
    rod = tube([(0, 0, 0.004), (0.02, 0.22, 0.004)], (0.009, 0.004), plain((200, 40, 30)))
    view = render(empty_table().add(Body("rod", rod, pose((0.05, 0.22, 0)))), noise_seed=0)
    assert view.labels[:, -1].any()
    assert_all_found(find(stages, view.frame), view, 0.55)
    assert_all_found(SEGMENTER(view.frame, (), CONFIG), view, 0.55)


@pytest.mark.parametrize("shift_px", [0, 2, 4])
def test_outlines_that_are_a_little_off_move_nothing(builtin, shift_px):
    exact = true_outlines(builtin)
    off = replace(exact, labels=np.roll(exact.labels, shift_px // 2, axis=1))
    found, usual = (SEGMENTER(builtin.frame, (), CONFIG, None, own) for own in (off, None))
    assert_all_found(found, builtin)
    for label in range(1, 7):
        ours, theirs = (own.segments[index_of(own, builtin, label)] for own in (found, usual))
        assert ours.position == pytest.approx(theirs.position, abs=0.008)


def test_stale_or_empty_outlines_leave_depth_to_decide(builtin):
    later = render(builtin_scene().only("mug", "bottle").move("mug", (0.15, 0.05)), noise_seed=1)
    stale = true_outlines(builtin)
    for outlines in (stale, replace(stale, labels=0 * stale.labels)):
        assert_all_found(SEGMENTER(later.frame, (), CONFIG, None, outlines), later)


def test_glass_is_placed_from_its_outline_and_grasped_as_an_estimate(pipeline):
    tumbler = shapes.vessel([(0.026, 0), (0.032, 0.12)], 0.002, *[plain((235, 235, 235))] * 2)
    scene = builtin_scene().only("apple", "box").add(rest("glass", tumbler, (0.06, -0.03)))
    frame, labels, _ = with_glass(scene, camera := look_at(), np.random.default_rng(0))
    result = pipeline.process(frame)
    (glass,) = (item for item in result.objects if item.segment.estimated)
    position = camera.world_from_camera @ [*glass.position, 1]
    assert position[:3] == pytest.approx((0.06, -0.03, 0.06), abs=0.01)
    errors_m = (result.segmentation.depth_m - render(scene).frame.depth_m)[labels == 3]
    assert np.nanmedian(np.abs(errors_m)) < 0.01
    assert glass.grasps.items and all(grasp.estimated for grasp in glass.grasps.items)


@pytest.mark.parametrize(("tilt_deg", "eye"), [(90, (0.56, 0, 0.44)), (0, (0.1, 0, 0.7))])
def test_what_an_outline_cannot_place_is_only_an_obstacle(tilt_deg, eye):
    view = render(empty_table().add(rest("b", shapes.bottle(), (0, 0), 20, tilt_deg)), look_at(eye))
    blind = replace(view.frame, depth_m=np.where(view.labels, np.nan, view.frame.depth_m))
    found = SEGMENTER(blind, (), CONFIG, None, true_outlines(replace(view, frame=blind), [1]))
    (bottle,) = found.segments
    assert bottle.estimated and not bottle.well_placed
    table_m = render(empty_table(), look_at(eye)).frame.depth_m
    assert (found.depth_m < table_m - 0.02)[view.labels == 1].mean() > 0.85


def test_the_fast_sam_agrees_with_the_librarys(stages, builtin):
    color = np.ascontiguousarray(builtin.frame.color[:SIDE_PX, :SIDE_PX])
    points = np.array([np.argwhere(builtin.labels == own).mean(axis=0)[::-1] for own in (1, 4)])
    logits, _ = stages.outline.sam(color)((points + 0.5) / SIDE_PX)
    unrounded = SimpleNamespace(load=lambda spec: TorchNetwork(spec, "cpu", fast=False))
    exact, quality = Sam(unrounded)(color)((points + 0.5) / SIDE_PX)
    model = load_sam(model_folder(SAM_MODEL), SIDE_PX)
    model.backbone_feature_sizes = [[MASK_PX // step] * 2 for step in (1, 2, 4)]
    encoder = ImageEncoder(model)
    pixels = (torch.from_numpy(color).permute(2, 0, 1)[None] - encoder.mean) / encoder.std
    with torch.no_grad():
        theirs = model(pixels.float(), input_points=torch.tensor(points).float()[None, :, None])
    masks = theirs.pred_masks.flatten(0, 2).numpy() > 0
    for ours, least_iou in ((exact > 0, 0.99), (logits > 0, 0.9)):
        assert (ours & masks).sum() > least_iou * (ours | masks).sum()
    assert quality == pytest.approx(theirs.iou_scores.ravel().numpy(), abs=0.01)


@pytest.mark.parametrize("stage", ["outline", "segment"])
def test_weights_for_other_features_are_refused(tmp_path, stage):
    path = tmp_path / "weights.safetensors"
    save_file(
        load_file(WEIGHTS if stage == "outline" else merging.WEIGHTS), path, {"features": "0"}
    )
    with pytest.raises(AffordanceError, match=f"version '0'.*train {stage}"):
        Outliner(Runtime(), path) if stage == "outline" else Segmenter(path)
