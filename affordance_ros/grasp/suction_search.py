"""Score a suction cup at each site, and keep the best poses that are clear."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.grasp import candidates, clearance, features, suction
from affordance_ros.grasp.hand import Suction
from affordance_ros.grasp.hand_model import LIP_M, HandShape, Samples, samples_of, shape_of
from affordance_ros.grasp.poses import (
    ALIKE_COSINE,
    ALIKE_M,
    APPROACH,
    as_columns,
    copy_pose,
    repeats,
)
from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.search import Clear, Search
from affordance_ros.grasp.surroundings import Surroundings
from affordance_ros.grasp.tables import select
from affordance_ros.types.basic import Array

MAX_CLEAR = 5
OFF_CENTRE_PER_M = 0.6


class SuctionSearch(Search[Suction]):
    def __call__(self, rule: Rule) -> Iterator[Clear]:
        """Slices are for fingers, so a cup heeds only the part and the side."""
        view, solid, hand = self.view, self.solid, self.hand
        weights = self._wanted(rule, "sites", self._sites.position)
        if not weights.any():
            return
        sites, weights = select(self._sites, weights > 0), weights[weights > 0]
        found, rows = candidates.onto_sites(sites, weights, hand, view.camera_height_m, self._axis)
        sites, keep = select(sites, rows), np.ones(len(rows), bool)
        if rule.spills:
            keep = self.passing("open_container", suction.off_contents(view, solid, sites))
        if rule.from_side:
            keep = self.passing("slice", sites.normal[:, 2] < suction.SIDEWAYS, keep)
        keep = self._allowed(rule, found, keep)
        found, sites = select(found, keep), select(sites, keep)

        approach, shared = found.poses[:, APPROACH], self._shared(solid)
        told = features.of_cups(approach, sites, view, solid, hand)
        scores = self.scorer.cup(told, shared) * found.weight * candidates.preference(approach)
        # A light thing holds anywhere, but hangs level only from over its centre of mass.
        scores *= 1 - OFF_CENTRE_PER_M * np.hypot(*(sites.position - solid.centroid)[:, :2].T).clip(
            max=0.05
        )
        shell, shape = as_columns(solid.shell), shape_of(hand)

        def fit(order: Array, removed: Array) -> tuple[Clear, Array]:
            rows = _clear_cups(
                found.poses, order, shell, shape, samples_of(shape), self.around, removed
            )
            width_m, own, each = found.width_m[rows], told[rows], shared[None].repeat(len(rows), 0)
            return Clear(
                found.poses[rows], width_m, 0 * width_m, scores[rows], own, each, own
            ), rows

        yield self._filled(fit, found, scores)

    @cached_property
    def _sites(self) -> suction.Sites:
        sites, self.removed["no_seal"] = suction.seal_sites(self.view, self.solid, self.hand)
        in_view = np.full(len(sites.position), not suction.is_cut_off(self.view))
        return select(sites, self.passing("out_of_view", in_view))


@kernel
def _clear_cups(
    poses: Array,
    order: Array,
    shell: Array,
    hand: HandShape,
    samples: Samples,
    around: Surroundings,
    removed: Array,
) -> Array:
    """The rows of the first clear poses that differ. A cup cannot back off as fingers do."""
    kept, rows, count = np.empty((MAX_CLEAR, 4, 3)), np.empty(MAX_CLEAR, np.int64), 0
    for n in order:
        pose = poses[n]
        if count == MAX_CLEAR:
            break
        if repeats(pose, kept, count, ALIKE_M, ALIKE_COSINE):
            continue
        if around.supported and clearance.retreat_from_support(pose, 0.0, hand) > LIP_M:
            removed[clearance.SUPPORT] += 1
            continue
        verdict = clearance.verdict_on(pose, 0.0, hand, samples, around, np.bool_(False))
        if verdict != clearance.CLEAR:
            removed[verdict] += 1
        elif clearance.within(pose, 0.0, hand, shell, -LIP_M / 2):
            removed[clearance.NO_ROOM] += 1
        else:
            copy_pose(pose, kept[count])
            rows[count], count = n, count + 1
    return rows[:count]
