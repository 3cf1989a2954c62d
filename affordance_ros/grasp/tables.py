"""Tables: named tuples of arrays that have a row for each item. Kernels take them as they are."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from affordance_ros.types.basic import Array

Table = TypeVar("Table", bound=tuple[Array, ...])


def select(table: Table, rows: Array) -> Table:
    """The rows with these indices, or those for which this mask is true."""
    if rows.dtype == bool:
        (rows,) = rows.nonzero()
    return type(table)(*(column.take(rows, 0) for column in table))


def concatenate(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))
