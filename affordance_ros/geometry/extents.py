"""How far measured points reach, when a few of them are the sensor's strays."""

import numpy as np

from affordance_ros.types.basic import Array


def trimmed_extent(values: Array, stray_share: float) -> Array:
    """The least and the greatest along the first axis, without this share at either end."""
    strays = int(stray_share * len(values))
    return np.sort(values, axis=0)[[strays, -1 - strays]]
