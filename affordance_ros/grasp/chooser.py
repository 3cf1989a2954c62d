"""Trying a task's rules in turn on one object."""

from collections.abc import Iterable
from typing import Any

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp.finger_search import FingerSearch
from affordance_ros.grasp.hand import Hand, Suction
from affordance_ros.grasp.handover import presented
from affordance_ros.grasp.poses import ACROSS, APPROACH, ORIGIN, best_first, distinct
from affordance_ros.grasp.rules import Rule
from affordance_ros.grasp.search import HOPELESS, Clear, Search
from affordance_ros.grasp.suction_search import SuctionSearch
from affordance_ros.grasp.tables import concatenate
from affordance_ros.types.grasp import Grasp, Grasps, OrientedBox

# Without a grasp, the reason is the last of these filters that any candidate reached, unless
# nearly all of the object was too wide.
FILTER_ORDER = (
    *("too_wide", "no_seal", "out_of_view", "part", "slice", "open_container", "handle_covered"),
    *("approach_cone", "support", "no_room", "collision", "near_person", "unsteady", "low_score"),
    *("outside_workspace", "no_way_out", "out_of_reach", "arm_collision", "arm_near_person"),
)
GOOD = 0.8
"""A grasp that scores this ends the search."""
WEAK = 0.3
"""A rule that leaves less gives way to a later one that scores twice as much."""
LEAST_IF_WIDE = 0.4
"""On an object that is mostly too wide, a weaker grasp is on a corner or on depth noise."""
WORST_SHARE = 0.6
"""A grasp with less than this share of the best one's score is not offered."""


def search_for(hand: Hand) -> type[Search[Any]]:
    return SuctionSearch if isinstance(hand, Suction) else FingerSearch


def choose(search: Search[Any], rules: Iterable[tuple[str, Rule]], bounds: OrientedBox) -> Grasps:
    """The first rule that leaves a grasp decides, unless that grasp is weak."""
    items: tuple[Grasp, ...] = ()
    for name, rule in rules:
        if items and rule.part == "working_end":  # A weak grip is better than the blade.
            break
        own = _by_rule(search, name, rule)
        if own and (not items or own[0].score > 2 * items[0].score):
            items = own
        if own and (items[0].score >= WEAK or rule.part in ("handle", "working_end")):
            break
    if items and (receiver := search.request.receiver) is not None:
        center = search.parts.handle_center
        center = None if center is None else search.view.to_camera(center)
        items = presented(items, center, search.view.level_from_camera[2], receiver)
    removed = search.removed
    names = dict.fromkeys((*FILTER_ORDER, *removed))
    counts = tuple((name, removed[name]) for name in names if removed.get(name))
    if items:
        return Grasps(items, None, counts, bounds)
    was_clear = search.screened_out or removed["low_score"]
    if _is_wide(search) and not was_clear:
        return Grasps((), "too_wide", counts, bounds)
    return Grasps((), counts[-1][0] if counts else "no_contacts", counts, bounds)


def _is_wide(search: Search[Any]) -> bool:
    return search.mostly_too_wide and search.solid.rim is None


def _by_rule(search: Search[Any], name: str, rule: Rule) -> tuple[Grasp, ...]:
    batches: list[Clear] = []
    for clear in (clear for clear in search(rule) if len(clear.poses)):
        batches.append(clear)
        if clear.scores.max() >= GOOD and not search.wants_more(batches):
            break
    if not batches:
        return ()
    clear = concatenate(batches)
    scores = clear.scores.round(4)
    rows = distinct(clear.poses, best_first(scores), search.request.count)
    least = max(WORST_SHARE * scores.max(), LEAST_IF_WIDE if _is_wide(search) else HOPELESS)
    rows = rows[search.passing("unsteady", scores[rows] >= least)]
    poses, view, is_cup = clear.poses[rows], search.view, isinstance(search.hand, Suction)
    # Half a turn about z is the same grasp. Always give the one with x up or away.
    poses[poses[:, ACROSS] @ (1, 0.1, 2) < 0, :APPROACH] *= -1
    rotations = poses[:, :ORIGIN] @ view.level_from_camera
    origins = view.to_camera(poses[:, ORIGIN]).tolist()
    return tuple(
        Grasp(
            position=tuple(origin),
            orientation_xyzw=xyzw_from_matrix(axes.T),
            width_m=float(clear.width_m[n]),
            score=float(scores[n]),
            semi_axes_m=search.hand.semi_axes_m,
            rule=name,
            wall_grasp=rule.part == "wall" and not is_cup,
            opening_m=float(clear.opening_m[n]),
            suction=is_cup,
        )
        for n, origin, axes in zip(rows.tolist(), origins, rotations, strict=True)
    )
