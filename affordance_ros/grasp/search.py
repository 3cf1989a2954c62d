"""What the searches for fingers and for a suction cup share: filters, counts and full replies."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from affordance_ros.grasp import features
from affordance_ros.grasp.candidates import Candidates, clear_of_handle
from affordance_ros.grasp.clearance import FILTERS
from affordance_ros.grasp.hand import Gripper, Suction
from affordance_ros.grasp.part_map import PartMap
from affordance_ros.grasp.poses import APPROACH, ORIGIN, are_alike, best_first, distinct
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.scorer import Scorer, load_scorer
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.grasp.tables import concatenate, select
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import USUAL_COUNT, GraspRequest

HOPELESS = 0.05
"""A grasp that scores less is not offered."""
MAX_ROUNDS = 8
"""How often a search is taken up again, to fill a reply."""

Tool = TypeVar("Tool", Gripper, Suction)


class Clear(NamedTuple):
    """A table of poses at which the hand is clear."""

    poses: Array
    """(n, 4, 3) in the level frame."""
    width_m: Array
    opening_m: Array
    scores: Array
    own: Array
    """For training: the features of the pose, and then those of the object."""
    shared: Array
    promise: Array
    """For training: the features that ordered the candidates, before the fit."""


@dataclass(eq=False)
class Search(ABC, Generic[Tool]):
    """On one reconstructed object, for one request."""

    view: View
    solid: Solid
    parts: PartMap
    hand: Tool
    request: GraspRequest
    around: Surroundings
    scorer: Scorer = field(default_factory=load_scorer)
    removed: Counter[str] = field(default_factory=Counter)
    mostly_too_wide: bool = False
    screened_out: bool = False
    _tried: dict[Hashable, Array] = field(default_factory=dict)

    @abstractmethod
    def __call__(self, rule: Rule) -> Iterator[Clear]:
        """Batches of clear poses, from the plainest to the rarest. A batch may be empty."""

    def wants_more(self, batches: list[Clear]) -> bool:
        if not (self.screened_out or self.request.count > USUAL_COUNT):
            return False
        clear, count = concatenate(batches), self.request.count
        return len(distinct(clear.poses, best_first(clear.scores), count)) < count

    def in_camera(self, pose: Array) -> Array:
        """4x4."""
        matrix = np.eye(4)
        matrix[:3, :3] = (pose[:ORIGIN] @ self.view.level_from_camera).T
        matrix[:3, 3] = self.view.to_camera(pose[ORIGIN])
        return matrix

    def passing(self, name: str, passes: Array, before: Array | bool = True) -> Array:
        """The mask of what was left `before` and passes this filter. The rest is counted."""
        self.removed[name] += int(np.count_nonzero(before & ~passes))
        return before & passes

    def _wanted(
        self, rule: Rule, source: str, positions: Array, allowed: Array | bool = True
    ) -> Array:
        """How much the rule wants each of a source's places: 0 off its part, and where an earlier
        rule has tried the same poses."""
        weights = self.parts.weights(rule, positions)
        key = source, rule.from_side, rule.spills, rule.leave_handle
        tried = self._tried.setdefault(key, np.zeros(len(positions), bool))
        fresh = self.passing("part", weights > 0, allowed) & ~tried
        tried |= fresh
        return weights.astype(float) * fresh

    def _allowed(self, rule: Rule, found: Candidates, keep: Array) -> Array:
        """Narrow the mask of the candidates to which the hand is to be fitted."""
        if rule.leave_handle and (center := self.parts.handle_center) is not None:
            keep = self.passing("handle_covered", clear_of_handle(found, center, self.hand), keep)
        if self._axis is not None:
            least = math.cos(self.request.approach_tolerance_rad)
            keep = self.passing(
                "approach_cone", found.poses[:, APPROACH] @ self._axis >= least, keep
            )
        return keep

    def _filled(
        self, fit: Callable[[Array, Array], tuple[Clear, Array]], found: Candidates, hopes: Array
    ) -> Clear:
        """Fit the hand to the most hopeful candidates, and go on to the next ones if the request
        removes poses or asks for many.

        `fit` takes their order and a count for each of the FILTERS, and also gives the rows used.
        """
        batches: list[Clear] = []
        order, counts = best_first(hopes), np.zeros(len(FILTERS), np.int64)
        for _ in range(MAX_ROUNDS):
            clear, rows = fit(order, counts)
            batches.append(self._screened(clear))
            if not len(rows) or not self.wants_more(batches):
                break
            order = order[np.flatnonzero(order == rows[-1])[0] + 1 :]
            order = order[~are_alike(found.poses[order], found.poses[rows])]
        self.removed.update(dict(zip(FILTERS, counts.tolist(), strict=True)))
        return concatenate(batches)

    def _screened(self, clear: Clear) -> Clear:
        """The best that differ and pass, as many as are wanted."""
        request, kept = self.request, list[int]()
        if request.screen is None and not request.min_score:
            return clear
        for n in distinct(clear.poses, best_first(clear.scores), len(clear.poses)):
            if len(kept) == request.count or (kept and clear.scores[n] < HOPELESS):
                break
            cause = "low_score" if clear.scores[n].round(4) < request.min_score else ""
            if request.screen and not cause:
                cause = request.screen(self.in_camera(clear.poses[n]), float(clear.opening_m[n]))
                self.screened_out |= bool(cause)
            if cause:
                self.removed[cause] += 1
            else:
                kept.append(n)
        return select(clear, np.array(kept, int))

    def _shared(self, solid: Solid, on_wall: bool = False, leans: bool = False) -> Array:
        return features.of_object(self.view, solid, self.hand, self._covered, on_wall, leans)

    @cached_property
    def _axis(self) -> Array | None:
        """The requested approach, in the level frame."""
        if self.request.approach is None:
            return None
        axis = self.view.level_from_camera @ self.request.approach
        return axis / math.hypot(*axis)

    @cached_property
    def _covered(self) -> Array:
        return features.covering(self.view)
