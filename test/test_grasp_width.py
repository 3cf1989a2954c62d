"""Missing depth must not make a wide object look narrow enough for the hand."""

from dataclasses import replace

import numpy as np
import pytest
from grasp_scenes import Seen

from affordance_ros.geometry.rigid import transform_points
from affordance_ros.simulation.mesh import cuboid, plain, tube
from affordance_ros.simulation.render import look_at
from affordance_ros.simulation.scene import empty_table, rest

GREY = plain((128, 128, 128))
HEIGHT_M = 0.13


def can(diameter_m):
    return tube([(0, 0, 0), (0, 0, HEIGHT_M)], diameter_m / 2, GREY)


def carton(side_m):
    return cuboid((side_m, side_m, HEIGHT_M), [GREY])


def with_shiny_top(mesh, beyond_m, half_width_m, yaw_deg=0):
    """The far part of the top gives no depth. The camera looks along -x."""
    scene = empty_table().add(rest("thing", mesh, (0, 0), yaw_deg))
    seen = Seen(scene, look_at((0.7, 0, 0.45), (0, 0, 0.06), 400, 300, 30))
    depth_m, camera = seen.frame.depth_m.copy(), seen.frame.intrinsics
    v, u = np.indices(depth_m.shape)
    rays = np.stack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, 1 + 0 * u], -1)
    points = (rays * depth_m[..., None]).reshape(-1, 3)
    x, y, z = transform_points(seen.rendering.world_from_camera, points).T
    depth_m.flat[(z > HEIGHT_M - 0.01) & (-x > beyond_m) & (abs(y) < half_width_m)] = np.nan
    seen.frame = replace(seen.frame, depth_m=depth_m)
    return seen


@pytest.mark.parametrize("hand", ["icub", "franka", "robotiq_2f85"])
@pytest.mark.parametrize(
    ("mesh", "beyond_m", "half_width_m"),
    [
        (can(0.102), 0.015, 0.02),
        (can(0.102), 0.015, 1),
        (can(0.095), 0.0, 1),
        (can(0.12), 0.0, 0.03),
        (carton(0.1), 0.01, 0.03),
        (carton(0.11), -0.01, 0.035),
    ],
)
def test_a_wide_object_stays_too_wide(hand, mesh, beyond_m, half_width_m):
    grasps = with_shiny_top(mesh, beyond_m, half_width_m).plan("thing", hand=hand)
    assert (grasps.items, grasps.reason) == ((), "too_wide")


@pytest.mark.parametrize("mesh", [can(0.06), carton(0.06)])
def test_a_narrow_object_keeps_its_grasp(mesh):
    best, *_ = with_shiny_top(mesh, 0.01, 0.015).plan("thing", hand="franka").items
    assert best.width_m == pytest.approx(0.06, abs=0.008)
