"""States, postures and shapes that a request may ask for."""

import numpy as np

from affordance_ros.find.layout import Layout
from affordance_ros.knowledge.vocabulary import ATTRIBUTES
from affordance_ros.orient.habitats import SURE_POSE, posture, tilt_deg
from affordance_ros.types.basic import Array
from affordance_ros.types.result import RememberedObject

STATES = {"held": ("held", "in_use"), "in use": ("in_use",), "free": ("free",)}
POSTURES = {"upright": "upright", "lying": "fallen", "upside down": "upside_down"}
OTHER_POSTURE_SCORE = 0.7


def meets(condition: str, layout: Layout) -> Array:
    """A score for each item. In "the apple lying by the bowl", the posture only breaks a tie."""
    if condition.startswith("preferably "):
        return meets(condition.removeprefix("preferably "), layout).clip(OTHER_POSTURE_SCORE)
    return np.array([_meets(condition, layout, row) for row in range(len(layout.items))], float)


def _meets(condition: str, layout: Layout, row: int) -> bool:
    item = layout.items[row]
    if condition in ATTRIBUTES["shape"]:
        return item.identity.shape.label == condition
    if isinstance(item, RememberedObject):
        return condition == "resting"
    if condition == "resting":
        return not item.segment.in_the_air
    if condition in STATES:
        return item.state in STATES[condition]
    if item.orientation.up and item.orientation.confidence >= SURE_POSE:
        return posture(tilt_deg(item.orientation.up, tuple(layout.axes[2]))) == POSTURES[condition]
    length_m, _, height_m = layout.sizes_m[row]
    return {"upright": height_m >= length_m, "lying": height_m < length_m}.get(condition, False)
