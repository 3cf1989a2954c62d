"""Seen parts, judged against the meshes that were rendered, and the grasps that rest on them."""

from dataclasses import replace

import numpy as np
import pytest

from affordance_ros import Config, GraspRequest, Pipeline
from affordance_ros.geometry.rigid import invert, matrix_from_xyzw, transform_points
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import cuboid, join, plain, tube
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import empty_table, rest
from affordance_ros.types.semantics import Affordance


def hairbrush():
    """Lying on its back, with the bristles up and at x > 0."""
    along = np.linspace(0, 1, 9)
    oval = np.sqrt(1.05 - (2 * along - 1) ** 2)[:, None]
    head = np.outer(along, (0.1, 0, 0))
    tufts = np.random.default_rng(0).choice([20, 20, 200], (32, 32, 1)).repeat(3, 2)
    return join(
        [
            tube([(-0.12, 0, 0.01), (-0.06, 0, 0.01), (0.01, 0, 0.01)], (0.012, 0.01), plain(70)),
            tube(head + np.array([0, 0, 0.008]), oval * (0.033, 0.008), plain(70)),
            tube(head + np.array([0, 0, 0.02]), oval * (0.029, 0.013), tufts.astype(np.uint8)),
        ]
    )


def drill():
    """Standing on its battery. The handle is from 3.5 to 12.5 cm up."""
    return join(
        [
            cuboid((0.09, 0.06, 0.035), [plain(30)]),
            tube([(0, 0, 0.035), (0, 0, 0.135)], 0.017, plain((230, 190, 20))),
            tube([(-0.05, 0, 0.15), (0.08, 0, 0.15)], 0.028, plain((230, 190, 20))),
            tube([(0.08, 0, 0.15), (0.12, 0, 0.15)], 0.016, plain(30)),
        ]
    )


def look(stages, mesh, yaw_deg):
    scene = empty_table().add(rest("thing", mesh, (0, 0), yaw_deg))
    seen = render(scene, look_at(), noise_seed=0)
    pipeline = Pipeline(Config(hand="franka"), stages)
    result = pipeline.process(seen.frame)
    (item,) = result.objects

    def plan(known_as=item.identity.affordance.label, **request):
        identity = replace(item.identity, affordance=Affordance(known_as))
        known = replace(result, objects=(replace(item, identity=identity),))
        return pipeline.plan(seen.frame, known, [item.id], GraspRequest("franka", **request))[0]

    def x_of(points):
        return transform_points(invert(seen.camera_from_object["thing"]), np.array(points))[..., 0]

    return seen, item, plan, x_of


@pytest.mark.parametrize("yaw_deg", [60, 250])
def test_a_hairbrush_is_not_gripped_by_its_bristles(stages, yaw_deg):
    _, item, plan, x_of = look(stages, hairbrush(), yaw_deg)
    assert np.mean(x_of(item.parts.points_of("working_end")) > 0) > 0.95
    for grasps in (item.grasps, plan(task="use"), plan(task="handover", known_as="brush")):
        assert grasps.items
        assert x_of([grasp.position for grasp in grasps.items]).max() < 0.015


@pytest.mark.parametrize("yaw_deg", [70, 130])
def test_a_standing_drill_is_used_by_the_handle_under_its_head(stages, yaw_deg):
    seen, _, plan, _ = look(stages, drill(), yaw_deg)
    position = np.array(plan(task="use").items[0].position)
    x, y, z = transform_points(invert(seen.camera_from_object["thing"]), position)
    assert np.hypot(x, y) < 0.015 and 0.035 < z < 0.125


def test_a_mug_shows_its_handle_and_opening_and_a_bottle_neither(stages):
    _, mug, _, x_of = look(stages, shapes.mug(), 80)
    assert np.median(x_of(mug.parts.points_of("handle"))) > 0.045
    assert np.mean(np.abs(x_of(mug.parts.points_of("opening"))) < 0.04) > 0.95
    _, bottle, _, _ = look(stages, shapes.bottle(), 0)
    assert len(bottle.parts.points_of("body")) > 0.95 * len(bottle.parts.points)


@pytest.mark.parametrize(("mesh", "handle_x"), [(shapes.mug(), 0.06), (hairbrush(), -0.06)])
def test_a_handover_turns_the_handle_to_the_receiver_and_spills_nothing(stages, mesh, handle_x):
    seen, item, plan, _ = look(stages, mesh, 80)
    up = np.array(seen.up)
    handle = transform_points(seen.camera_from_object["thing"], np.array([handle_x, 0, 0.02]))
    assert plan(task="handover").items[0].presented_xyzw is None
    for side in (-1, 1):
        receiver = np.add(item.position, (side, 0, 0))
        best = plan(task="handover", receiver=tuple(receiver)).items[0]
        turn = matrix_from_xyzw(best.presented_xyzw) @ matrix_from_xyzw(best.orientation_xyzw).T
        offered = turn @ (handle - best.position)
        offered -= (offered @ up) * up
        assert side * offered[0] > 0.9 * np.linalg.norm(offered)
        np.testing.assert_allclose(turn @ up, up, atol=0.03)
