"""Deciding which segment continues which track."""

from collections.abc import Sequence

import numpy as np

from affordance_ros.geometry.boxes import box_iou
from affordance_ros.types.basic import Array
from affordance_ros.world.appearance import Appearance

GATE_M = 0.05  # plus half the object's size
MAX_CAMERA_STEP_M = 0.3
OTHER_COLORS = 0.7
MIN_IOU = 0.2


def match(
    before: Sequence[Appearance], now: Sequence[Appearance], may_shift: bool
) -> dict[int, int]:
    """Index in `before` for each index in `now` that has a partner."""
    if not before or not now:
        return {}
    colors_now, colors_before = (np.array([a.colors for a in side]) for side in (now, before))
    change = np.sqrt((1 - colors_now @ colors_before.T).clip(0))
    change[change > OTHER_COLORS] = np.inf
    overlap = box_iou([a.box for a in now], [a.box for a in before])
    steps = _positions(now)[:, None] - _positions(before)
    gates = GATE_M + np.minimum.outer([a.size_m for a in now], [a.size_m for a in before]) / 2

    def assign(shift: Array) -> dict[int, int]:
        distance = np.linalg.norm(steps - shift, axis=2) / gates
        # Boxes decide where either has no depth.
        distance = np.where(np.isnan(distance), (1 - overlap) / (1 - MIN_IOU), distance)
        return cheapest_first(np.where(distance <= 1, distance + change, np.inf))

    still = assign(np.zeros(3))
    if not may_shift or len(still) == min(len(before), len(now)):
        return still
    # A camera of unknown pose moves everything alike: try the step that look-alikes agree on.
    lengths = np.nan_to_num(np.linalg.norm(steps, axis=2), nan=np.inf) / MAX_CAMERA_STEP_M
    alike = cheapest_first(np.where(lengths <= 1, change + 0.3 * lengths, np.inf))
    if not alike:
        return still
    shifted = assign(np.median([steps[pair] for pair in alike.items()], axis=0))
    return shifted if len(shifted) > len(still) else still


def cheapest_first(costs: Array) -> dict[int, int]:
    """Pair rows with columns, each once. Infinite costs never pair.

    It is greedy on purpose. The assignment of least total cost may break up a sure pair to make two
    doubtful ones, and so pass an id to a neighbour.
    """
    rows, columns = np.nonzero(np.isfinite(costs))
    pairs: dict[int, int] = {}
    taken = set()
    for at in np.argsort(costs[rows, columns], kind="stable"):
        row, column = int(rows[at]), int(columns[at])
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


def _positions(appearances: Sequence[Appearance]) -> Array:
    return np.array(
        [(np.nan,) * 3 if a.position_map is None else a.position_map for a in appearances]
    )
