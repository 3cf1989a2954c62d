"""Fit two fingers to the candidates, the most promising first, and score some that are clear."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.geometry.planes import as_vector
from affordance_ros.grasp import candidates, clearance, features, finger_fit
from affordance_ros.grasp.candidates import Candidates
from affordance_ros.grasp.contacts import Contacts, lost_rim, opposed_contacts, wall_contacts
from affordance_ros.grasp.features import Landmarks
from affordance_ros.grasp.hand import Gripper
from affordance_ros.grasp.hand_model import HandShape, Samples, samples_of, shape_of
from affordance_ros.grasp.leaning import Leaning, leaning
from affordance_ros.grasp.poses import APPROACH, ORIGIN, as_columns, copy_pose, move, repeats
from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.search import Clear, Search
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.grasp.tables import select
from affordance_ros.types.basic import Array

FIRST, LATER = 1200, 3000
"""How many candidates the first search and the second have."""
KEPT_PROMISE = 0.8
"""If the first search scores less than this share of what it promised, there is a second."""
MAX_CLEAR = 14
MAX_FITS = 300
ENOUGH_FITS = 30
"""Once there is a grasp, the search for better and different ones ends after this many more."""
BACK_OFFS, BACK_OFF_M = 2, 0.005
SAME_M, SAME_COSINE = 0.012, 0.93
"""Poses this near to each other are scored only once."""
SPARSE_SHELL, ROUGH_SAMPLES, ROOMY_SAMPLES = 192, 250, 400
REPEAT = -2


class Target(NamedTuple):
    shell: Array
    """(3, n) points that the hand must clear."""
    sparse_shell: Array
    landmarks: Landmarks


class FingerSearch(Search[Gripper]):
    def __call__(self, rule: Rule) -> Iterator[Clear]:
        """Level pinches; then slanted and fingertip ones; then those square to a leaning face."""
        yield from self._level(rule)
        if not (rule.spills or rule.from_side or rule.slices == "central") and self._leaning:
            yield from self._square(rule, self._leaning)

    def _level(self, rule: Rule) -> Iterator[Clear]:
        solid, contacts, on_wall = self.solid, self._opposed, rule.part == "wall"
        turns = candidates.FROM_SIDE if rule.from_side else candidates.ANY_SIDE
        if on_wall:
            if solid.rim is None or not (solid.cone is None or solid.cone.seen_open):
                return
            contacts, turns = (
                wall_contacts(solid, solid.rim, self.hand.reach_m),
                candidates.DOWN_WALL,
            )
        sliced = self.passing("slice", candidates.in_slices(solid, contacts, rule.slices))
        weights = self._wanted(rule, "wall" if on_wall else "level", contacts.position, sliced)
        if not weights.any():
            return
        contacts, weights = select(contacts, weights > 0), weights[weights > 0]
        shell = solid.shell_with_headroom() if rule.from_side else solid.shell
        if solid.rim is not None and not on_wall:
            shell = np.concatenate([shell, lost_rim(solid.rim)])
        target, shared = self._target(shell, np.array(solid.centroid)), self._shared(solid, on_wall)
        found = candidates.around_contacts(contacts, weights, turns[0], FIRST, self._axis)
        clear, promised = self._fitted(rule, found, 0, target, shared)
        yield clear
        if clear.scores.max(initial=0) <= KEPT_PROMISE * promised or self.wants_more([clear]):
            found = candidates.around_contacts(contacts, weights, turns[1], LATER, self._axis)
            yield self._fitted(rule, found, 0 if rule.spills else BACK_OFFS, target, shared)[0]

    def _square(self, rule: Rule, face: Leaning) -> Iterator[Clear]:
        weights = self._wanted(rule, "leaning", face.to_level(face.contacts.position))
        if not weights.any():
            return
        contacts, weights = select(face.contacts, weights > 0), weights[weights > 0]
        found = candidates.around_contacts(contacts, weights, candidates.ANY_SIDE[0], FIRST, None)
        found.poses[:] = (found.poses.reshape(-1, 3) @ face.level_from_face.T).reshape(-1, 4, 3)
        found.poses[:, ORIGIN] += face.shift
        found = select(found, self.passing("support", found.poses[:, APPROACH, 2] <= 0))
        target = self._target(
            face.to_level(face.solid.shell), face.to_level(np.array(face.solid.centroid))
        )
        yield self._fitted(rule, found, BACK_OFFS, target, self._shared(face.solid, leans=True))[0]

    def _target(self, shell: Array, centroid: Array) -> Target:
        camera = 0.0, 0.0, self.view.camera_height_m
        sparse = shell[:: len(shell) // SPARSE_SHELL | 1]
        landmarks = Landmarks(as_vector(centroid), camera, self.solid.top_m)
        return Target(as_columns(shell), as_columns(sparse), landmarks)

    def _fitted(
        self, rule: Rule, found: Candidates, back_offs: int, target: Target, shared: Array
    ) -> tuple[Clear, float]:
        """Also the score that the best candidate promised."""
        if not (keep := self._allowed(rule, found, np.ones(len(found.poses), bool))).all():
            found = select(found, keep)
        shape = shape_of(self.hand)
        promise = features.of_candidates(found, target.landmarks, shape)
        wanted = found.weight * candidates.preference(found.poses[:, APPROACH])
        hopes = self.scorer.promise(promise, shared) * wanted

        def fit(order: Array, removed: Array) -> tuple[Clear, Array]:
            poses, rows, width_m, opening_m, own = _fit_fingers(
                found, order, back_offs, target, shape, samples_of(shape), self.around, removed
            )
            scores, each = (
                self.scorer.fingers(own, shared) * wanted[rows],
                shared[None].repeat(len(rows), 0),
            )
            return Clear(poses, width_m, opening_m, scores, own, each, promise[rows]), rows

        return self._filled(fit, found, hopes), hopes.max(initial=0)

    @cached_property
    def _opposed(self) -> Contacts:
        contacts, too_wide = opposed_contacts(self.view, self.solid, self.hand.max_opening_m)
        self.removed["too_wide"] += too_wide
        self.mostly_too_wide = too_wide > 2 * len(contacts.position)
        return contacts

    @cached_property
    def _leaning(self) -> Leaning | None:
        return leaning(self.view, self.hand.max_opening_m)


@kernel
def _fit_fingers(
    found: Candidates,
    order: Array,
    back_offs: int,
    target: Target,
    hand: HandShape,
    samples: Samples,
    around: Surroundings,
    removed: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Clear poses, their rows in `found`, their widths, their openings and their features.

    A hand that is blocked may back off so many times, to grip with its fingertips.
    """
    kept, rows = np.empty((MAX_CLEAR, 4, 3)), np.empty(MAX_CLEAR, np.int64)
    widths, openings = np.empty(MAX_CLEAR), np.empty(MAX_CLEAR)
    told = np.empty((MAX_CLEAR, features.FIT_FEATURES), np.float32)
    rough, roomy = samples.surface[:ROUGH_SAMPLES], samples.roomy[:ROOMY_SAMPLES]
    count, fits_left = 0, MAX_FITS
    for n in order:
        if not fits_left or count == MAX_CLEAR:
            break
        pose, expected = kept[count], found.width_m[n]
        copy_pose(found.poses[n], pose)
        narrowest = min(expected / 2 + finger_fit.FINGER_GAPS_M[-1], hand.opening)
        if around.supported and not finger_fit.back_off_support(pose, narrowest, hand):
            removed[clearance.SUPPORT] += 1
            continue
        if repeats(pose, kept, count, SAME_M, SAME_COSINE):
            continue
        if (
            finger_fit.retreat_from_target(pose, target.sparse_shell, hand)
            > finger_fit.MAX_RETREAT_M
        ):
            removed[clearance.NO_ROOM] += 1
            continue
        verdict, width, opening = clearance.COLLISION, 0.0, 0.0
        for attempt in range(back_offs + 1):
            move(pose, APPROACH, -BACK_OFF_M * min(attempt, 1))
            if clearance.blocked(pose, narrowest, rough, around, True):
                continue
            fits_left = max(fits_left - 1, 0)
            fitted, width, room = finger_fit.centre_on_target(pose, expected, target.shell, hand)
            if fitted != clearance.CLEAR:
                verdict = verdict if attempt else fitted
                break
            if repeats(pose, kept, count, SAME_M, SAME_COSINE):
                verdict = REPEAT
                break
            verdict, opening = finger_fit.widest_opening(pose, width, room, hand, samples, around)
            if verdict != clearance.COLLISION:
                break
        if verdict == REPEAT:
            continue
        if verdict != clearance.CLEAR:
            removed[verdict] += 1
            continue
        row, cramped = told[count], clearance.blocked(pose, opening / 2, roomy, around, True)
        sx, sy = features.describe_pose(row, pose, width, found.quality[n], target.landmarks, hand)
        features.describe_pads(row, pose, width, sx, sy, target.shell, hand)
        features.describe_fit(
            row, pose, found.poses[n], (expected, width, opening), sy, cramped, around
        )
        rows[count], widths[count], openings[count] = n, width, opening
        count, fits_left = count + 1, min(fits_left, ENOUGH_FITS)
    return kept[:count], rows[:count], widths[:count], openings[:count], told[:count]
