"""Planned grasps hold in MuJoCo, bad ones do not, and the evaluations count rightly."""

import json

import numpy as np
import pytest
from grasp_scenes import Seen

from affordance_ros.cli.main import main
from affordance_ros.evaluation.cornell import rectangle_between, score_rectangle
from affordance_ros.evaluation.lift.command import Trials
from affordance_ros.grasp import load_hand
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import save_obj
from affordance_ros.simulation.physics import OUT_OF_SHELF, Tabletop
from affordance_ros.simulation.scene import builtin_scene, empty_table, rest
from affordance_ros.simulation.storage import BIN_M, poured, with_shelf
from affordance_ros.simulation.tabletops import frontal_grasp, load_scans, tabletops

FRANKA = load_hand("franka")
DOWN = np.diag([1.0, -1, -1, 1])


def down_at(x, y, z):
    pose = DOWN.copy()
    pose[:3, 3] = x, y, z
    return pose


@pytest.fixture(scope="module")
def table():
    return Tabletop(builtin_scene().only("bowl", "box", "knife"), FRANKA)


def test_planned_grasps_survive_lifting_and_shaking(table):
    seen = Seen(table.scene)
    for body in table.scene.objects:
        best = seen.plan(body.name, hand="franka").items[0]
        outcome = table.lift(body.name, seen.in_world(best), best.opening_m)
        assert outcome.lifted and not outcome.disturbed, body.name
        assert body.name != "bowl" or outcome.tilt_deg < 15


def test_the_bowl_is_hollow(table):
    x, y = table.scene["bowl"].world_from_object[:2, 3]
    assert not table.lift("bowl", down_at(x, y, 0.04), 0.04).lifted
    assert table.lift("bowl", down_at(x, y + 0.07, 0.045), 0.05).lifted


def test_a_heavy_bar_held_by_its_end_tilts_and_a_wide_one_stays():
    table = Tabletop(empty_table().add(rest("bar", shapes.box((0.5, 0.05, 0.06)), (0, 0))), FRANKA)
    middle, end = (table.lift("bar", down_at(x, 0, 0.04), 0.08) for x in (0, 0.22))
    assert middle.lifted and middle.tilt_deg < 5
    assert end.tilt_deg > 15
    assert not table.lift("bar", down_at(0, 0, 0.04), 0.04).lifted


def test_a_cup_holds_a_flat_light_load_near_its_middle():
    block = shapes.box((0.1, 0.25, 0.02))  # 350 g
    scene = empty_table().add(
        rest("block", block, (0, 0)),
        rest("heavy", shapes.box((0.1, 0.1, 0.1)), (0.2, 0)),
        rest("rod", shapes.box((0.012, 0.1, 0.012)), (-0.2, 0)),
    )
    cup = load_hand("suction")
    table = Tabletop(scene, cup)
    middle = table.lift("block", down_at(0, 0, 0.02), 0)
    assert middle.lifted and middle.tilt_deg < 5
    assert not table.lift("block", down_at(0, 0.08, 0.02), 0).lifted, "peels"
    assert not table.lift("block", down_at(0.045, 0, 0.02), 0).lifted, "over the edge"
    assert not table.lift("block", down_at(0, 0, 0.035), 0).lifted, "stops short"
    assert not table.lift("rod", down_at(-0.2, 0, 0.012), 0).lifted
    assert table.lift("heavy", down_at(0.2, 0, 0.1), 0).lifted
    weak = Tabletop(scene, cup.model_copy(update={"payload_kg": 0.3}))
    assert not weak.lift("heavy", down_at(0.2, 0, 0.1), 0).lifted


def test_a_heap_stays_in_its_bin_and_a_shelf_has_a_roof():
    meshes = {f"box{n}": shapes.box((0.04, 0.1, 0.14)) for n in range(8)}
    heap = Tabletop(poured(meshes, np.random.default_rng(0)), FRANKA).scene
    centers = np.array([body.world_mesh.vertices.mean(0) for body in heap.objects])
    assert (np.abs(centers[:, :2]) < np.divide(BIN_M[:2], 2)).all()
    assert 0.04 < centers[:, 2].max() < 0.2
    shelf = Tabletop(
        with_shelf().add(rest("box", shapes.box((0.05, 0.05, 0.28)), (0.1, 0))), FRANKA
    )
    front = frontal_grasp(shelf.scene["box"].world_mesh.vertices, FRANKA)
    assert shelf.lift("box", front, 0.08, OUT_OF_SHELF).lifted
    assert not shelf.lift("box", front, 0.08).lifted


def test_trials_count_every_object_that_fits(tmp_path, stages):
    sizes = {"small": (0.04, 0.1, 0.06), "wide": (0.13, 0.13, 0.06)}
    entries = []
    for name, size in sizes.items():
        save_obj(shapes.box(size), tmp_path / "meshes" / name)
        flags = {"open_container": False, "fits_franka": True, "tool_handle": None}
        entries.append({"name": name, "split": "test", **flags})
    (tmp_path / "meshes" / "meshes.json").write_text(json.dumps(entries))
    scans = load_scans(tmp_path, "test")
    trials, scenes = Trials(scans, stages), tabletops(scans, 1, seed=0)
    for _ in scans:
        trials.run_scene("alone", *next(scenes))
    assert sorted(trials.ours["lifted, alone"]) == [False, True]
    assert trials.failures["alone"] == {"wide too_wide": 1}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((80, 100), (120, 100), (True, True)),
        ((120, 103), (80, 97), (True, True)),
        ((100, 80), (100, 120), (True, False)),
        ((96, 100), (104, 100), (True, False)),
        ((80, 111), (120, 111), (False, True)),
        ((180, 100), (220, 100), (False, False)),
    ],
)
def test_cornell_metrics(first, second, expected):
    labelled = np.array([[(80, 90), (120, 90), (120, 110), (80, 110)]], np.float32)
    first, second = np.array(first, float), np.array(second, float)
    rectangle = rectangle_between(first, second)
    assert score_rectangle((first + second) / 2, rectangle, labelled) == expected


@pytest.mark.parametrize("what", ["cornell", "lift"])
def test_a_folder_without_the_data_is_one_line(tmp_path, capsys, what):
    assert main(["eval", what, "--data", str(tmp_path)]) == 1
    assert capsys.readouterr().err.count("\n") == 1
