"""Which part of an object each grasp point is on."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array
from affordance_ros.types.semantics import PART_NAMES, Parts

HANDLE, WORKING_END = PART_NAMES.index("handle"), PART_NAMES.index("working_end")
VOTERS = 128
FINGER_M = 0.012
"""The surface within about a finger's width says which part a place is on."""
HANDLE_RADIUS_M = 0.03
MIN_POINTS = 4


class PartMap:
    """An object's seen parts, in the view's level frame. Without any, all of it is body."""

    def __init__(self, parts: Parts | None, view: View) -> None:
        self._parts, self._view = parts, view

    def weights(self, rule: Rule, positions: Array) -> Array:
        """From 0 where the rule forbids a grasp, to 1 well inside its part."""
        if rule.part in ("any", "wall") and not rule.leave_working_end:
            return np.ones(len(positions))
        handle, working_end = self._shares(positions).T
        if rule.part in ("handle", "working_end"):
            share = handle * self._at_handle(positions) if rule.part == "handle" else working_end
        else:
            share = 1 - handle * (rule.part == "body") - working_end * rule.leave_working_end
        return np.where(share > 0.5, share**3, 0)

    @cached_property
    def handle_center(self) -> Array | None:
        """Where a person's hand needs room."""
        points = np.empty((0, 3)) if self._parts is None else self._parts.points_of("handle")
        return self._view.from_camera(points).mean(0) if len(points) >= MIN_POINTS else None

    def _shares(self, positions: Array) -> Array:
        """(n, 2): of handle and of working end."""
        parts = self._parts
        if parts is None or parts.scores[:, [HANDLE, WORKING_END]].max() < 0.5:
            return np.zeros((len(positions), 2))
        points = (self._view.from_camera(parts.points[:VOTERS]) / FINGER_M).astype(np.float32)
        # Minus half the squared distance, but for a term that all of a position's voters share.
        nearness = (positions / FINGER_M).astype(np.float32) @ points.T - (points**2).sum(1) / 2
        votes = np.exp((nearness - nearness.max(1, keepdims=True)).clip(-30))
        return votes @ parts.scores[:VOTERS, [HANDLE, WORKING_END]] / votes.sum(1, keepdims=True)

    def _at_handle(self, positions: Array) -> Array:
        """Only seen points vote, so a place on the hidden side must also be near the handle."""
        if self._parts is None or not len(points := self._parts.points_of("handle")[:VOTERS]):
            return np.zeros(len(positions), bool)
        return cdist(positions, self._view.from_camera(points)).min(1) < HANDLE_RADIUS_M
