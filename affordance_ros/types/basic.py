"""Small shared types."""

from typing import Any, TypeAlias

import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Vector: TypeAlias = tuple[float, float, float]
QuaternionXyzw: TypeAlias = tuple[float, float, float, float]
BoxXyxy: TypeAlias = tuple[float, float, float, float]

UNKNOWN = "unknown"
SECOND_NS = 10**9
