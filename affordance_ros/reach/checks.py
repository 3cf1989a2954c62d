"""Refusing a request's bad values."""

from numbers import Integral, Real

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.reach import ArmState, Load, PickRequest
from affordance_ros.types.result import Result

MAX_COUNT = 50
MAX_LENGTH_M = 100
MAX_LOAD_M = 2


def check_box(box: OrientedBox, name: str) -> None:
    try:
        center, turn, size_m = (np.array(own, float) for own in vars(box).values())
        good = (center.shape, turn.shape, size_m.shape) == ((3,), (4,), (3,))
        good = good and abs(center).max() < MAX_LENGTH_M and 0.5 < turn @ turn < 2
    except (TypeError, ValueError):
        good = False
    if not (good and 0 < size_m.min() <= size_m.max() < MAX_LENGTH_M):
        raise AffordanceError(
            f"{name} is {box!r:.200}; give an OrientedBox with a unit quaternion, and a centre and "
            "three sides above 0 in metres"
        )


def check_count(count: int) -> None:
    if not (isinstance(count, Integral) and 1 <= count <= MAX_COUNT):
        raise AffordanceError(f"count is {count!r}; give a whole number from 1 to {MAX_COUNT}")


def check_pick(request: PickRequest, result: Result, state: ArmState | None) -> None:
    check_count(request.count)
    if not (isinstance(request.min_score, Real) and 0 <= request.min_score <= 1):
        raise AffordanceError(f"min_score is {request.min_score!r}; give 0 to 1")
    if request.workspace is not None:
        check_box(request.workspace, "workspace")
    if not isinstance(request.object_ids, tuple | list | set):
        raise AffordanceError(f"object_ids is {request.object_ids!r}; give a tuple, such as (3,)")
    known = [item.id for item in result.objects] + [item.id for item in result.remembered]
    known += [state.load.object_id] if state and state.load else []
    if missing := [own for own in request.object_ids if own not in known]:
        raise AffordanceError(f"there is no object {missing[0]!r}; use one of {known}")


def check_load(load: Load) -> None:
    if not isinstance(load, Load):
        raise AffordanceError(f"load is {load!r:.60}; give that of the option that the hand took")
    check_box(load.box, "the load's box")
    if not (max(load.box.size_m) < MAX_LOAD_M and 0 <= load.opening_m < MAX_LOAD_M):
        raise AffordanceError(f"load is {load!r:.300}; give its sides and its opening in metres")
