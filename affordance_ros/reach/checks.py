"""Refusing a request's bad values."""

from numbers import Integral

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.reach import Load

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


def check_load(load: Load) -> None:
    if not isinstance(load, Load):
        raise AffordanceError(f"load is {load!r:.60}; give that of the option that the hand took")
    check_box(load.box, "the load's box")
    if not (max(load.box.size_m) < MAX_LOAD_M and 0 <= load.opening_m < MAX_LOAD_M):
        raise AffordanceError(f"load is {load!r:.300}; give its sides and its opening in metres")
