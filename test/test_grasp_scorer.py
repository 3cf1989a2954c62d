"""The learned score against physics, and poses for things that lean or lie close together."""

import numpy as np
import pytest
from grasp_scenes import Seen, gap_to_hand
from safetensors.numpy import load_file, save_file

from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import load_hand
from affordance_ros.grasp.scorer import WEIGHTS, Scorer, load_scorer
from affordance_ros.simulation.mesh import cuboid, lathe, plain
from affordance_ros.simulation.physics import OUT_OF_SHELF, Tabletop
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import Body, empty_table, pose, rest
from affordance_ros.simulation.storage import with_shelf
from affordance_ros.training.grasp import command
from affordance_ros.training.grasp.ranking import auc
from affordance_ros.training.grasp.trials import trials_in_scene

GREY, FRANKA = plain((128, 128, 128)), load_hand("franka")
ABOVE = look_at((0.08, 0, 0.6), (0, 0, 0.03), 400, 300, 50)
NOTHING = np.empty(0, np.float32)


@pytest.fixture(scope="module")
def trials():
    """In scenes that training never made."""
    return [t for seed in range(70_000, 70_008) for t in trials_in_scene(seed, load_scorer())]


def test_scores_predict_lifts_of_new_shapes(trials):
    inputs, answers = command.examples("fingers", trials)
    scores, lifted = load_scorer().fingers(inputs, NOTHING), answers[:, 0] > 0
    assert 10 < np.count_nonzero(~lifted) < len(lifted) / 2
    assert auc(scores, lifted) > 0.8
    assert lifted[scores > 0.8].mean() > 0.9


def test_trained_weights_score_as_the_network_did(trials, monkeypatch):
    monkeypatch.setattr(command, "STEPS", 150)
    inputs, answers = command.examples("fingers", trials)
    scores = Scorer.of(command.train(trials)).fingers(inputs, NOTHING)
    assert auc(scores, answers[:, 0] > 0) > 0.9


def test_weights_for_other_features_are_refused(tmp_path):
    save_file(load_file(WEIGHTS), tmp_path / "old.safetensors", {"features": "0"})
    with pytest.raises(AffordanceError, match="affordance train grasp"):
        load_scorer(tmp_path / "old.safetensors")


def test_a_tall_tapered_bottle_is_lifted():
    outline = [(0, 0), (0.038, 0), (0.038, 0.08), (0.03, 0.17), (0.008, 0.27), (0, 0.27)]
    table = Tabletop(empty_table().add(rest("bottle", lathe(outline, GREY), (0, 0))), FRANKA)
    table.set_material("bottle", friction=0.45, mass_factor=1.5)
    seen = Seen(table.scene, look_at((0.55, 0, 0.55), (0, 0, 0.1), 400, 300, 50))
    best = seen.plan("bottle", hand="franka").items[0]
    assert seen.in_object("bottle", best)[2, 3] < 0.19
    assert table.lift("bottle", seen.in_world(best), best.opening_m).lifted


def test_a_leaning_box_that_is_too_wide_for_level_fingers_is_gripped_square():
    box = Body("box", cuboid((0.16, 0.066, 0.06), [GREY]), pose((0, 0, 0.02), tilt_deg=35))
    seen = Seen(empty_table().add(box), ABOVE)
    best = seen.plan("box", hand="franka").items[0]
    assert np.abs(seen.in_object("box", best)[:3, 1]).max() > 0.98
    assert gap_to_hand(seen.surface_in_hand("box", best), FRANKA, best.opening_m) > -0.002


def test_what_stands_a_centimetre_above_its_neighbours_is_taken_by_the_fingertips():
    low = cuboid((0.2, 0.1, 0.04), [GREY])
    beside = (rest(f"low{y}", low, (0, y)) for y in (-0.071, 0.071))
    scene = empty_table().add(rest("box", cuboid((0.12, 0.04, 0.054), [GREY]), (0, 0)), *beside)
    seen = Seen(scene, ABOVE)
    best = seen.plan("box", hand="franka").items[0]
    assert Tabletop(scene, FRANKA).lift("box", seen.in_world(best), best.opening_m).lifted


def test_a_box_comes_out_of_a_shelf():
    table = Tabletop(
        with_shelf().add(rest("box", cuboid((0.1, 0.05, 0.24), [GREY]), (0.05, 0))), FRANKA
    )
    seen = Seen(table.scene, look_at((0.7, 0.1, 0.25), (0, 0, 0.12), 400, 300, 60))
    best = seen.plan("box", hand="franka").items[0]
    outcome = table.lift("box", seen.in_world(best), best.opening_m, OUT_OF_SHELF)
    assert outcome.lifted and not outcome.bumped
