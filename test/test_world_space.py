"""The map's limits, and registration against known motions."""

import numpy as np
import pytest

from affordance_ros.geometry.rigid import pose_from_rpy, transform_points
from affordance_ros.geometry.voxels import occupied_points, seen_free
from affordance_ros.types.basic import SECOND_NS
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.world import Space
from affordance_ros.world import space
from affordance_ros.world.registration import displacement_m, register
from affordance_ros.world.small_frame import shrink

CAMERA = Intrinsics(160, 120, 130, 130, 79.5, 59.5)
WALL = shrink(Frame(np.zeros((120, 160, 3), np.uint8), np.full((120, 160), 0.505, "f"), CAMERA))
ALL, NONE = np.ones((120, 160), bool), np.zeros((120, 160), bool)


def space_of(own, pose):
    return Space(own.voxels, pose, own.free_from_tick)


@pytest.mark.parametrize("blocks", [600, space.MAX_BLOCKS])
def test_an_endless_wall_fills_no_more_than_the_map_holds_and_leaves_no_echo(monkeypatch, blocks):
    monkeypatch.setattr(space, "MAX_BLOCKS", blocks)
    own = space.SpaceMap()
    for step in range(40):  # 16 m, so the map wraps three times, and 10 cm further back each time
        pose = pose_from_rpy((0.4 * step, 0, 0.1 * (step // 13)), (0, 0, 0))
        own.fuse(WALL, pose, ALL, own.new_tick(0))
    x, _, z = occupied_points(space_of(own, pose)).T
    assert own.voxels.blocks.shape[0] == blocks
    assert -5.2 < x.min() < -0.5
    assert (abs(x) < 0.05).sum() > 400
    np.testing.assert_allclose(z[x > -0.05], 0.505, atol=0.006)
    assert seen_free(space_of(own, pose), [[0, 0, 0.3], [0, 0, 0.6]]).tolist() == [True, False]


def test_free_space_lapses_with_age_and_when_the_ticks_run_out(monkeypatch):
    monkeypatch.setattr(space, "LAST_TICK", 5)
    own, pose, point = space.SpaceMap(), np.eye(4), [[0, 0, 0.3]]
    own.fuse(WALL, pose, ALL, own.new_tick(0))
    for seconds, free in (29, True), (31, False):
        own.check(WALL, pose, NONE, seconds * SECOND_NS)
        assert seen_free(space_of(own, pose), point) == [free]
    own.fuse(WALL, pose, ALL, own.new_tick(0))
    for _ in range(6):
        own.new_tick(0)
    assert not seen_free(space_of(own, pose), point)


@pytest.mark.parametrize("seed", range(6))
def test_registration_undoes_a_known_error(builtin, seed):
    image, rng = shrink(builtin.frame), np.random.default_rng(seed)
    chosen = (image.depth_m > 0) & (rng.random(image.depth_m.shape) < 0.04)
    error = pose_from_rpy(rng.uniform(-0.01, 0.01, 3), rng.uniform(-0.01, 0.01, 3))
    points = transform_points(np.linalg.inv(error), image.points(chosen))
    fit = register(image, points, image.grey[chosen], np.eye(4), 0.02)
    assert displacement_m(np.eye(4), error, points) > 0.005
    assert displacement_m(fit.camera_from_points, error, points) < 0.001
    assert fit.agreement > 0.9
