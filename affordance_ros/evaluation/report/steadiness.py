"""Whether a run's ids and grasps hold from frame to frame. It needs no labels."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from affordance_ros.evaluation.jitter import Jump, grasp_jump
from affordance_ros.evaluation.report.runs import FrameRecord, ObjectRecord
from affordance_ros.geometry.rigid import pose_matrix, transform_points
from affordance_ros.types.basic import Array
from affordance_ros.world.matching import cheapest_first

SAME_PLACE_M = 0.03


def id_switches(frames: list[FrameRecord]) -> tuple[int, int]:
    """How often an object stands where one with another id was last seen, and how often an object
    stands where any was."""
    last: dict[object, Array] = {}
    switches = returns = 0
    for frame in _comparable(frames):
        now = {
            id_: transform_points(frame.fixed_from_results, np.array(item.position))
            for id_, item in _by_id(frame).items()
            if item.position
        }
        ids, earlier = list(now), list(last)
        if now and last:
            gaps_m = cdist(list(now.values()), list(last.values()))
            # An id that keeps its place has the first claim on it.
            costs = gaps_m + np.not_equal.outer(np.array(ids, object), np.array(earlier, object))
            pairs = cheapest_first(np.where(gaps_m < SAME_PLACE_M, costs, np.inf))
            returns += len(pairs)
            for row, column in pairs.items():
                if ids[row] != earlier[column]:
                    switches += 1
                    del last[earlier[column]]
        last |= now
    return switches, returns


def grasp_steps(frames: list[FrameRecord]) -> tuple[list[Jump], int]:
    """The best grasp's jump for each object that has one in two frames running, and how often an
    object that stays in view loses its grasps."""
    jumps, lost = [], 0
    for before, after in pairwise(_comparable(frames)):
        later = _by_id(after)
        for id_, item in _by_id(before).items():
            if id_ not in later or (then := _best_pose(item, before)) is None:
                continue
            if (now := _best_pose(later[id_], after)) is None:
                lost += 1
            else:
                jumps.append(grasp_jump(then, now, item.grasps[0].suction))
    return jumps, lost


def _comparable(frames: list[FrameRecord]) -> Iterator[FrameRecord]:
    """Where some frames have a pose, the others' lengths are in another frame."""
    has_poses = any(frame.fixed_pose for frame in frames)
    return (frame for frame in frames if frame.fixed_pose or not has_poses)


def _by_id(frame: FrameRecord) -> dict[object, ObjectRecord]:
    return {item.id: item for item in frame.objects or () if item.id is not None}


def _best_pose(item: ObjectRecord, frame: FrameRecord) -> Array | None:
    if not (item.grasps and (xyzw := item.grasps[0].orientation_xyzw)):
        return None
    return frame.fixed_from_results @ pose_matrix(item.grasps[0].position, xyzw)
