"""The shared fits, against shapes whose sizes are known."""

import numpy as np
import pytest

from affordance_ros.geometry.circles import fit_circles
from affordance_ros.geometry.extents import trimmed_extent


def test_strays_do_not_set_the_extent():
    values = np.linspace((0, 10), (1, 20), 200)
    values[[7, 90]] = (-50, 500), (50, -500)
    assert trimmed_extent(values, 0.01) == pytest.approx(np.array([(0, 10), (1, 20)]), abs=0.06)
    assert trimmed_extent(np.array([3.0]), 0.05).tolist() == [3, 3]


def test_the_near_side_of_a_cone_gives_its_axis_and_a_handle_can_be_left_out():
    turns, heights_m = np.random.default_rng(0).uniform((2, 0), (4.3, 0.1), (300, 2)).T
    radii_m = 0.03 + 0.1 * heights_m
    points = np.c_[0.6 + radii_m * np.cos(turns), radii_m * np.sin(turns) - 0.2, heights_m]
    points[:20, 0] -= 0.03
    fit = fit_circles(points, 2, np.arange(300) >= 20)
    assert fit.center == pytest.approx((0.6, -0.2), abs=1e-4)
    assert fit.radii_m == pytest.approx(radii_m, abs=1e-4) and fit.errors_m[:20].min() > 0.01
