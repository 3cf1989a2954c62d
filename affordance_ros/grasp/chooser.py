"""Trying a task's rules on one reconstructed object."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp import candidates, clearance, features, search, suction
from affordance_ros.grasp.candidates import APPROACH, WEIGHT
from affordance_ros.grasp.contacts import (
    CLOSING,
    POSITION,
    WIDTH,
    lost_rim,
    opposed_contacts,
    wall_contacts,
)
from affordance_ros.grasp.hand import Gripper, Hand, Suction
from affordance_ros.grasp.handover import presented
from affordance_ros.grasp.leaning import Leaning, leaning
from affordance_ros.grasp.part_map import PartMap
from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.scorer import Scorer, load_scorer
from affordance_ros.grasp.view import View
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import USUAL_COUNT, Grasp, GraspRequest, Grasps, OrientedBox

# Without a grasp, the reason is the last of these filters that any candidate reached, unless
# nearly all of the object was too wide.
FILTER_ORDER = (
    *("too_wide", "no_seal", "out_of_view", "part", "slice", "open_container", "handle_covered"),
    *("approach_cone", "support", "no_room", "collision", "near_person", "unsteady", "low_score"),
    *("outside_workspace", "out_of_reach", "no_way_out", "arm_collision", "arm_near_person"),
)
GOOD = 0.8
"""A grasp that scores this ends the search."""
WEAK = 0.3
"""A rule that leaves less gives way to a later one that scores twice as much."""
HOPELESS = 0.05
"""A grasp that scores less is not offered."""
KEPT_PROMISE = 0.8
WORST_SHARE = 0.6
"""A grasp with less than this share of the best one's score is not offered."""
FIRST, LATER = 1200, 3000
"""How many candidates the first search and the second have."""
SPARSE_SHELL = 192
BACK_OFFS = 2
MAX_ROUNDS = 8
"""How often a search is taken up again, to fill a reply."""
ROOMY_M = 0.005


@dataclass(frozen=True, eq=False)
class Clear:
    """Poses at which the hand is clear, and what the scorer was told of them."""

    poses: Array
    """(n, 4, 3) in the level frame."""
    sizes_m: Array
    """(n, 2) widths and openings."""
    scores: Array
    own: Array
    shared: Array
    promise: Array
    """The features that ordered the candidates, before the fit."""
    hindered: bool = False
    """The poses fall well short of what the best candidate promised."""


@dataclass(eq=False)
class Chooser:
    view: View
    solid: Solid
    parts: PartMap
    hand: Hand
    request: GraspRequest
    around: clearance.Surroundings
    scorer: Scorer = field(default_factory=load_scorer)
    removed: Counter[str] = field(default_factory=Counter)
    _mostly_too_wide: bool = False
    _screened_out: bool = False
    _tried: dict[Hashable, Array] = field(default_factory=dict)

    def choose(self, rules: Iterable[tuple[str, Rule]], bounds: OrientedBox) -> Grasps:
        """The first rule that leaves a grasp decides, unless that grasp is weak."""
        items: tuple[Grasp, ...] = ()
        for name, rule in rules:
            if items and rule.part == "working_end":  # A weak grip is better than the blade.
                break
            found: list[Clear] = []
            for clear in self.searches(rule):
                found.append(clear)
                if clear.scores.max() >= GOOD and not self._wants_more(found):
                    break
            own = self._grasps(name, rule, found) if found else ()
            if own and (not items or own[0].score > 2 * items[0].score):
                items = own
            if own and (items[0].score >= WEAK or rule.part in ("handle", "working_end")):
                break
        if items and (receiver := self.request.receiver) is not None:
            center = self.parts.handle_center
            center = None if center is None else self.view.to_camera(center)
            items = presented(items, center, self.view.level_from_camera[2], receiver)
        removed = self.removed
        names = dict.fromkeys((*FILTER_ORDER, *removed))
        counts = tuple((name, removed[name]) for name in names if removed.get(name))
        if items:
            return Grasps(items, None, counts, bounds)
        was_clear = self._screened_out or removed["low_score"]
        if self.solid.rim is None and self._mostly_too_wide and not was_clear:
            return Grasps((), "too_wide", counts, bounds)
        return Grasps((), counts[-1][0] if counts else "no_contacts", counts, bounds)

    def searches(self, rule: Rule) -> Iterator[Clear]:
        """What each search finds, from the plainest poses to the rarest."""
        hand = self.hand
        found = self._by_cup(rule, hand) if isinstance(hand, Suction) else self._pinches(rule, hand)
        return (clear for clear in found if len(clear.poses))

    def _allowed(self, rule: Rule, found: Array) -> Array:
        """Every candidate passes through here before the hand is fitted to it."""
        if rule.leave_handle and (center := self.parts.handle_center) is not None:
            clear = candidates.clear_of_handle(found, center, self.hand)
            found = self._passing("handle_covered", found, clear)
        if self._axis is not None:
            within = found[:, APPROACH] @ self._axis >= math.cos(
                self.request.approach_tolerance_rad
            )
            found = self._passing("approach_cone", found, within)
        return found

    def _pinches(self, rule: Rule, hand: Gripper) -> Iterator[Clear]:
        """Level pinches; then slanted and fingertip ones; then those square to a leaning face."""
        solid, contacts = self.solid, self._opposed
        turns = candidates.FROM_SIDE if rule.from_side else candidates.ANY_SIDE
        if rule.part == "wall":
            if solid.rim is None or not (solid.cup is None or solid.cup.seen_open):
                return
            contacts, turns = wall_contacts(solid, solid.rim, hand.reach_m), candidates.DOWN_WALL
        sliced = candidates.in_slices(solid, contacts, rule.slices)
        self.removed["slice"] += int(np.count_nonzero(~sliced))
        source = "wall" if rule.part == "wall" else "level"
        weights = self._wanted(rule, source, contacts[:, POSITION], sliced)
        contacts, weights = contacts.compress(weights > 0, 0), weights[weights > 0]
        if len(contacts):
            shell = solid.shell_with_headroom() if rule.from_side else solid.shell
            if rule.part == "wall":
                weights = weights * candidates.down_the_wall(contacts)
            elif solid.rim is not None:
                shell = np.concatenate([shell, lost_rim(solid.rim)])
            where = features.places(self.view, solid)
            shared = self._shared(solid, rule.part == "wall", False)
            found = candidates.around_contacts(contacts, weights, turns[0], FIRST, self._axis)
            yield (clear := self._fitted(rule, found, 0, shell, where, shared))
            if clear.hindered:
                found = candidates.around_contacts(contacts, weights, turns[1], LATER, self._axis)
                yield self._fitted(rule, found, BACK_OFFS * (not rule.spills), shell, where, shared)
        if not (rule.spills or rule.from_side or rule.slices == "central") and self._leaning:
            yield from self._leaning_pinches(rule, self._leaning)

    def _leaning_pinches(self, rule: Rule, face: Leaning) -> Iterator[Clear]:
        weights = self._wanted(rule, "leaning", face.to_level(face.contacts[:, POSITION]))
        contacts, weights = face.contacts[weights > 0], weights[weights > 0]
        if not len(contacts):
            return
        turns = candidates.ANY_SIDE[0]
        found = candidates.around_contacts(contacts, weights, turns, FIRST, None)
        found[:, POSITION] = face.to_level(found[:, POSITION])
        for columns in (CLOSING, APPROACH):
            found[:, columns] = found[:, columns] @ face.level_from_face.T
        found = self._passing("support", found, found[:, APPROACH][:, 2] <= 0)
        where = features.places(self.view, self.solid)
        where[0], shell = (
            face.to_level(np.array(face.solid.centroid)),
            face.to_level(face.solid.shell),
        )
        yield self._fitted(
            rule, found, BACK_OFFS, shell, where, self._shared(face.solid, False, True)
        )

    def _fitted(
        self, rule: Rule, found: Array, back_offs: int, shell: Array, where: Array, shared: Array
    ) -> Clear:
        found, shape = self._allowed(rule, found), clearance.shape_of(self.hand)
        promise, counts = features.of_candidates(found, where, shape), self._no_counts()
        wanted = found[:, WEIGHT] * candidates.preference(found[:, APPROACH])
        hopes = self.scorer.promise(promise, shared) * wanted
        shells = _columns(shell), _columns(shell[:: len(shell) // SPARSE_SHELL | 1])
        samples = clearance.surface_samples(shape), clearance.surface_samples(shape, -ROOMY_M)

        def fit(order: Array) -> tuple[Clear, Array]:
            poses, rows, sizes_m, own = search.fit_fingers(
                found, order, back_offs, shells, where, shape, samples, self.around, counts
            )
            scores = self.scorer.fingers(own, shared) * wanted[rows]
            return Clear(poses, sizes_m, scores, own, shared, promise[rows]), rows

        clear = self._filled(fit, found, search.best_first(hopes))
        self.removed.update(dict(zip(clearance.FILTERS, counts.tolist(), strict=True)))
        hindered = clear.scores.max(initial=0) <= KEPT_PROMISE * hopes.max(initial=0)
        return replace(clear, hindered=bool(hindered) or self._wants_more([clear]))

    def _filled(
        self, fit: Callable[[Array], tuple[Clear, Array]], found: Array, order: Array
    ) -> Clear:
        """Where the request removes poses or asks for many, go on with the next candidates."""
        batches: list[Clear] = []
        for _ in range(MAX_ROUNDS):
            clear, rows = fit(order)
            batches.append(self._screened(clear))
            if not len(rows) or not self._wants_more(batches):
                break
            order = order[np.flatnonzero(order == rows[-1])[0] + 1 :]
            order = order[~_alike(found[order], found[rows])]
        return _joined(batches)

    def _screened(self, clear: Clear) -> Clear:
        """The best that differ and pass, as many as are wanted."""
        request, kept = self.request, list[int]()
        if request.screen is None and not request.min_score:
            return clear
        for n in search.distinct(clear.poses, search.best_first(clear.scores), len(clear.poses)):
            if len(kept) == request.count or (kept and clear.scores[n] < HOPELESS):
                break
            cause = "low_score" if clear.scores[n].round(4) < request.min_score else ""
            if request.screen and not cause:
                pose = np.eye(4)
                pose[:3, :3] = (clear.poses[n, :3] @ self.view.level_from_camera).T
                pose[:3, 3] = self.view.to_camera(clear.poses[n, 3])
                cause = request.screen(pose, float(clear.sizes_m[n, 1]))
                self._screened_out |= bool(cause)
            if cause:
                self.removed[cause] += 1
            else:
                kept.append(n)
        return _joined([clear], kept)

    def _wants_more(self, found: list[Clear]) -> bool:
        if not (self._screened_out or self.request.count > USUAL_COUNT):
            return False
        clear, count = _joined(found), self.request.count
        return len(search.distinct(clear.poses, search.best_first(clear.scores), count)) < count

    def _by_cup(self, rule: Rule, hand: Suction) -> Iterator[Clear]:
        """Slices are for fingers, so a cup heeds only the part and the side."""
        view, solid, sites = self.view, self.solid, self._sites
        weights = self._wanted(rule, "sites", sites[:, POSITION])
        sites, weights = sites[weights > 0], weights[weights > 0]
        if not len(sites):
            return
        found = candidates.onto_sites(sites, weights, hand, view.camera_height_m, self._axis)
        own = sites[found[:, candidates.SITE].astype(int)]
        keep = suction.off_contents(view, solid, own) if rule.spills else np.ones(len(own), bool)
        found, own = self._passing("open_container", found, keep), own[keep]
        if rule.from_side:
            found = self._passing("slice", found, own[:, suction.NORMAL][:, 2] < suction.SIDEWAYS)
        found, shape, counts = (
            self._allowed(rule, found),
            clearance.shape_of(hand),
            self._no_counts(),
        )
        told, shared = (
            features.of_cups(found, sites, view, solid, hand),
            self._shared(solid, False, False),
        )
        scores = self.scorer.cup(told, shared) * found[:, WEIGHT]
        scores *= candidates.preference(found[:, APPROACH])
        shell, samples = _columns(solid.shell), clearance.surface_samples(shape)

        def fit(order: Array) -> tuple[Clear, Array]:
            poses, rows = search.fit_cups(found, order, shell, shape, samples, self.around, counts)
            sizes_m = found[rows, WIDTH, None] * (1, 0)
            return Clear(poses, sizes_m, scores[rows], told[rows], shared, told[rows]), rows

        clear = self._filled(fit, found, search.best_first(scores))
        self.removed.update(dict(zip(clearance.FILTERS, counts.tolist(), strict=True)))
        yield clear

    def _grasps(self, name: str, rule: Rule, found: list[Clear]) -> tuple[Grasp, ...]:
        poses = np.concatenate([clear.poses for clear in found])
        scores = np.concatenate([clear.scores for clear in found]).round(4)
        sizes_m = np.concatenate([clear.sizes_m for clear in found]).tolist()
        rows = search.distinct(poses, search.best_first(scores), self.request.count)
        rows = self._passing(
            "unsteady", rows, scores[rows] >= max(WORST_SHARE * scores.max(), HOPELESS)
        )
        view, is_cup = self.view, isinstance(self.hand, Suction)
        # Half a turn about z is the same grasp. Always give the one with x up or away.
        poses[poses[:, 0] @ (1, 0.1, 2) < 0, :2] *= -1
        axes, origins = poses[:, :3] @ view.level_from_camera, view.to_camera(poses[:, 3]).tolist()
        return tuple(
            Grasp(
                position=tuple(origins[n]),
                orientation_xyzw=xyzw_from_matrix(axes[n].T),
                width_m=sizes_m[n][0],
                score=float(scores[n]),
                semi_axes_m=self.hand.semi_axes_m,
                rule=name,
                wall_grasp=rule.part == "wall" and not is_cup,
                opening_m=sizes_m[n][1],
                suction=is_cup,
            )
            for n in rows.tolist()
        )

    def _passing(self, name: str, rows: Array, keep: Array) -> Array:
        kept = rows.compress(keep, 0)
        self.removed[name] += len(rows) - len(kept)
        return kept

    def _wanted(
        self, rule: Rule, source: str, positions: Array, allowed: Array | bool = True
    ) -> Array:
        """How much the rule wants each of a source's places: 0 off its part, and where an earlier
        rule has tried the same poses."""
        weights = self.parts.weights(rule, positions) * allowed
        self.removed["part"] += int(np.count_nonzero((weights == 0) & allowed))
        key = source, rule.from_side, rule.spills, rule.leave_handle
        tried = self._tried.setdefault(key, np.zeros(len(positions), bool))
        weights[tried] = 0
        tried |= weights > 0
        return weights

    def _shared(self, solid: Solid, on_wall: bool, leans: bool) -> Array:
        return features.of_object(self.view, solid, self.hand, self._covered, on_wall, leans)

    @staticmethod
    def _no_counts() -> Array:
        return np.zeros(len(clearance.FILTERS), np.int64)

    @cached_property
    def _axis(self) -> Array | None:
        """The requested approach, in the level frame."""
        if self.request.approach is None:
            return None
        axis = self.view.level_from_camera @ self.request.approach
        return axis / math.hypot(*axis)

    @cached_property
    def _opposed(self) -> Array:
        assert isinstance(self.hand, Gripper)
        contacts, too_wide = opposed_contacts(self.view, self.solid, self.hand.max_opening_m)
        self.removed["too_wide"] += too_wide
        self._mostly_too_wide = too_wide > 2 * len(contacts)
        return contacts

    @cached_property
    def _sites(self) -> Array:
        assert isinstance(self.hand, Suction)
        sites, self.removed["no_seal"] = suction.seal_sites(self.view, self.solid, self.hand)
        return self._passing(
            "out_of_view", sites, np.full(len(sites), not suction.is_cut_off(self.view))
        )

    @cached_property
    def _leaning(self) -> Leaning | None:
        assert isinstance(self.hand, Gripper)
        return leaning(self.view, self.hand.max_opening_m)

    @cached_property
    def _covered(self) -> Array:
        return features.covering(self.view)


def _columns(points: Array) -> Array:
    return np.ascontiguousarray(points.T, np.float32)


def _joined(parts: list[Clear], rows: list[int] | slice = slice(None)) -> Clear:
    poses, sizes_m, scores, own, promise = (
        np.concatenate([getattr(part, name) for part in parts])[rows]
        for name in ("poses", "sizes_m", "scores", "own", "promise")
    )
    return Clear(poses, sizes_m, scores, own, parts[0].shared, promise)


def _alike(found: Array, tried: Array) -> Array:
    """For each candidate: whether it is like one of those."""
    apart_m, cosine = search.ALIKE
    near = ((found[:, None, POSITION] - tried[:, POSITION]) ** 2).sum(2) < apart_m**2
    near &= np.abs(found[:, CLOSING] @ tried[:, CLOSING].T) > cosine
    return (near & (found[:, APPROACH] @ tried[:, APPROACH].T > cosine)).any(1)
